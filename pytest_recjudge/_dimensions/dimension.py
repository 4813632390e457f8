"""What a dimension is, and what it may do while it grades one request."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any, Protocol, runtime_checkable

from .._judges.judge import Answer, Inquiry, Judge, Packer
from .._model.evaluator import DimensionSpec, Evaluator
from .._model.judgment import Judgment
from .._model.ports import Question, Value
from .._model.request import Request
from .._rubrics.pictures import Pictures


@dataclass(frozen=True, slots=True)
class Grading:
    """One dimension at work on one request."""

    request: Request
    judge: Judge
    inquiry: Inquiry
    pictures: Pictures
    repeat: int = 0

    def judgment(self, **fields: Any) -> Judgment:
        dimension = self.inquiry.evaluator.dimension.name
        return Judgment(set=self.inquiry.set, case=self.request.id, dimension=dimension, **fields)

    async def ask(self, question: Question) -> Answer:
        """One answer of any shape, for a step on the way to a score."""
        return (await self.judge.ask([question], self.inquiry, self.repeat))[0]

    async def grade(self, questions: Sequence[Question], packer: Packer | None = None) -> list[Answer]:
        """Answers that hold a `score`, each the majority of the judge's repeats."""
        repeats = self.judge.spec.repeats
        if repeats == 1:
            return await self.judge.ask(questions, self.inquiry, self.repeat, packer)
        numbers = range(self.repeat * repeats, (self.repeat + 1) * repeats)
        rounds = await asyncio.gather(*(self.judge.ask(questions, self.inquiry, n, packer) for n in numbers))
        return [_majority(answers) for answers in zip(*rounds, strict=True)]


def _majority(answers: Sequence[Answer]) -> Answer:
    values: dict[str, Value] = {}
    for answer in answers:
        if answer.value is None:
            return answer
        values[answer.key] = answer.value
    scores = [value["score"] for value in values.values()]
    # The majority where there is one. Otherwise a level that was really given, and never the kinder of two.
    chosen = answers[scores.index(median_low(scores))]
    return replace(
        chosen,
        value={**values[chosen.key], "repeats": scores, "spread": max(scores) - min(scores)},
        steps=values,
        fallback=next((answer.fallback for answer in answers if answer.fallback), None),
    )


@runtime_checkable
class Dimension(Protocol):
    @property
    def spec(self) -> DimensionSpec: ...

    async def grade(self, grading: Grading) -> list[Judgment]:
        """At least one judgment. It runs on the engine's loop, so slow work belongs on a `Worker`."""


def evaluator_of(dimension: Dimension, judge: Judge) -> Evaluator:
    return Evaluator(dimension.spec, judge.spec if dimension.spec.judged else None)


def scored_fields(answer: Answer) -> Mapping[str, Any]:
    """The fields of the judgment that a grade, or the failure to get one, amounts to."""
    if answer.value is None:
        return {"status": "judge_failed", "cause": answer.cause, "reason": answer.message, "reply": answer.reply}
    detail = dict(answer.value)
    return {
        "status": "scored",
        "score": detail.pop("score"),
        "reason": detail.pop("reason"),
        "detail": detail or None,
        "source": answer.source,
        "key": answer.key,
        "steps": answer.steps,
        "fallback": answer.fallback,
    }
