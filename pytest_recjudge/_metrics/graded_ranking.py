"""precision@k and judged_ndcg@k: ranking measures from judged relevance, for lists without held-out truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .._dimensions.dimension import Dimension, Grading
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment

_QUESTIONS = {
    "precision": "What share of the first {k} places hold a passage that is at least partly relevant?",
    "judged_ndcg": "How close do the first {k} places come to {k} fully relevant passages, early ones counting more?",
}


@dataclass(frozen=True)
class _GradedRanking:
    """Both measures divide by a perfect list of k, so an empty place counts as an irrelevant passage.

    Dividing by the best order of what was returned would give 1.0 to one poor passage on its own.
    """

    formula: str
    k: int
    relevance: Dimension

    @cached_property
    def spec(self) -> DimensionSpec:
        name, graded = f"{self.formula}@{self.k}", self.relevance.spec
        return DimensionSpec(
            name=name,
            question=_QUESTIONS[self.formula].format(k=self.k),
            scope="list",
            kind="basic",
            low=0,
            high=1,
            fingerprint=fingerprint([name, graded.fingerprint]),
            judged=graded.judged,
        )

    async def grade(self, grading: Grading) -> list[Judgment]:
        top = grading.request.model_copy(update={"items": grading.request.items[: self.k]})
        grades = await self.relevance.grade(replace(grading, request=top))
        seen = fingerprint([grade.input for grade in grades])
        if not top.ordered:
            reason = "the log shuffled these items, so their ranks are unknown"
            return [grading.judgment(status="missing_input", reason=reason, input=seen)]
        if lacking := next((grade for grade in grades if grade.score is None), None):
            reason = f"item {lacking.item} has no grade: {lacking.reason}" if lacking.item else lacking.reason
            failure = {"status": lacking.status, "cause": lacking.cause, "reply": lacking.reply}
            return [grading.judgment(**failure, reason=reason, input=seen)]
        gains = self._gains(grades)
        shown = ["repeat" if gain is None else f"{grade.score:g}" for grade, gain in zip(grades, gains, strict=True)]
        unfilled = f"; {self.k - len(grades)} of {self.k} places are empty" if len(grades) < self.k else ""
        judgment = grading.judgment(
            status="scored",
            score=round(self._score([gain or 0.0 for gain in gains]), 6),
            reason=f"relevance in order: {', '.join(shown)}{unfilled}",
            source=next((grade.source for grade in grades if grade.source != "rule"), "rule"),
            input=seen,
            steps={key: answer for grade in grades for key, answer in grade.answers().items()} or None,
            fallback=next((grade.fallback for grade in grades if grade.fallback), None),
        )
        return [judgment]

    def _gains(self, grades: Sequence[Judgment]) -> list[float | None]:
        """From 0 to 1. None for a passage whose id or text came earlier, since it adds nothing."""
        low, high = self.relevance.spec.low, self.relevance.spec.high
        gains: list[float | None] = []
        items: set[str | None] = set()
        texts: set[str | None] = set()
        for grade in grades:
            assert grade.score is not None
            gains.append(None if grade.item in items or grade.input in texts else (grade.score - low) / (high - low))
            items.add(grade.item)
            texts.add(grade.input)
        return gains

    def _score(self, gains: Sequence[float]) -> float:
        if self.formula == "precision":
            return sum(gain > 0 for gain in gains) / self.k
        discounts = [1 / math.log2(rank + 1) for rank in range(1, self.k + 1)]
        return sum(gain * discount for gain, discount in zip(gains, discounts, strict=False)) / sum(discounts)


def graded_dimension(formula: str, k: int, relevance: Dimension) -> Dimension:
    if relevance.spec.scope != "item":
        raise InputError(f'{formula}@{k} needs a grade for each item. Give the relevance rubric scope = "item".')
    return _GradedRanking(formula, k, relevance)
