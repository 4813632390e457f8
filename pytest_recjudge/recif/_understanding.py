"""`item_understand`: extract, extract, match, and six F1 figures. The judge answers each step once for all six."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._dimensions.dimension import Dimension, Grading, scored_fields
from .._metrics.names import metric_spec
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment
from .._model.ports import Fault, Question, Value
from .._model.text import count, one_line
from ._bertscore import BertScore
from ._points import InformationPoint, extraction, f1, matching
from ._prompts import Prompt, provenance
from ._samples import unreadable

_WEIGHINGS = {
    "unweighted": "all alike",
    "importance_weighted": "by importance",
    "double_weighted": "by importance and by the BERTScore of each match",
}


class _UnansweredError(Exception):
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields


@dataclass
class _Steps:
    """The answers behind one judgment, from which it can be replayed."""

    grading: Grading
    answers: dict[str, Value] = field(default_factory=dict)
    fallback: str | None = None

    async def ask(self, doing: str, question: Question) -> Value:
        answer = await self.grading.ask(question)
        if answer.value is None:
            # The plugin knows a judge that has stopped by its own words.
            stopped = self.grading.judge.caller.stopped
            reason = answer.message if stopped else f"{doing}: {answer.message}"
            raise _UnansweredError({**scored_fields(answer), "reason": reason})
        self.answers[answer.key] = answer.value
        self.fallback = self.fallback or answer.fallback
        return answer.value


@dataclass(frozen=True)
class _PointsF1:
    weighing: str
    core: bool
    extract: Prompt
    match: Prompt
    #: None where every match has a quality of 1.
    bertscore: BertScore | None

    @cached_property
    def spec(self) -> DimensionSpec:
        points = "points of weight 5" if self.core else "information points"
        definition = [self.extract.fingerprint, self.match.fingerprint, self.bertscore and self.bertscore.fingerprint]
        return metric_spec(
            f"macro_wip_{self.weighing}_{'core_' if self.core else ''}f1",
            f"What is the F1 of the generated caption's {points}, weighed {_WEIGHINGS[self.weighing]}?",
            ["recif", *definition],
            judged=True,
            note=provenance(self.extract, self.match) + (f"\n{self.bertscore.note}" if self.bertscore else ""),
        )

    async def grade(self, grading: Grading) -> list[Judgment]:
        try:
            fields = unreadable(grading.request) or await self._fields(_Steps(grading))
        except _UnansweredError as error:
            fields = error.fields
        except Fault as fault:
            fields = {"status": "judge_failed", "cause": fault.cause, "reason": f"not computed: {fault}"}
        return [grading.judgment(**fields)]

    async def _fields(self, steps: _Steps) -> dict[str, Any]:
        request = steps.grading.request
        if not (request.truth and request.generations):
            return {"status": "missing_input", "reason": f"there is no {'generation' if request.truth else 'truth'}"}
        captions = str(request.truth), str(request.generations[0])
        true, generated, pairs = await self._match(steps, *captions)
        qualities = [1.0] * len(pairs)
        if self.bertscore:
            texts = [(generated[other]["text"], true[one]["text"]) for one, other in pairs]
            qualities, kept = await self.bertscore.qualities(steps.grading, fingerprint(captions), texts)
            steps.answers.update(kept)
        by_pair = dict(zip(pairs, qualities, strict=True))
        return {
            "status": "scored",
            "score": f1(true, generated, by_pair, weighted=self.weighing != "unweighted", core=self.core),
            "reason": _account(true, generated, pairs),
            "source": "model",
            "input": fingerprint(captions),
            "steps": steps.answers,
            "fallback": steps.fallback,
        }

    async def _match(
        self, steps: _Steps, truth: str, caption: str
    ) -> tuple[list[InformationPoint], list[InformationPoint], list[tuple[int, int]]]:
        true = (await steps.ask("the true caption's points", extraction(self.extract, truth, is_truth=True)))["points"]
        generated, matches = [], []
        if caption:
            question = extraction(self.extract, caption, is_truth=False)
            generated = (await steps.ask("the generated caption's points", question))["points"]
        if true and generated:
            matches = (await steps.ask("matching", matching(self.match, true, generated)))["matches"]
        return true, generated, [(one, other) for one, other in matches]


def _account(true: list[InformationPoint], generated: list[InformationPoint], pairs: list[tuple[int, int]]) -> str:
    account = f"{len(pairs)} of {count(len(true), 'true point')} matched, of {len(generated)} generated"
    matched = {one for one, _ in pairs}
    if missed := [point for n, point in enumerate(true) if n not in matched]:
        heaviest = max(missed, key=lambda point: point["weight"])
        account += f"; missed “{one_line(heaviest['text'], 60)}” (weight {heaviest['weight']})"
    return account


def understanding_metrics(prompts: Mapping[str, Prompt], bertscore: BertScore | None) -> list[Dimension]:
    """Without `bertscore`, the four that do not need it."""
    scorers = {"unweighted": None, "importance_weighted": None} | ({"double_weighted": bertscore} if bertscore else {})
    return [
        _PointsF1(weighing, core, prompts["extract"], prompts["match"], scorer)
        for weighing, scorer in scorers.items()
        for core in (False, True)
    ]
