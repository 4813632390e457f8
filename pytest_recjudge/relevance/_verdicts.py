"""What was decided about one passage, and asking a judge for it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .._dimensions.dimension import Dimension
from .._engine.engine import Plan
from .._judges.judge import Judge
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment, Source
from .._model.request import Item, Request
from .._project.project import Project

StageName = Literal["bm25", "embedded", "llm", "rule"]

_STAGE_OF: dict[Source, StageName] = {"rule": "rule", "model": "llm", "embedded": "embedded"}
_ITEMS_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`stage` names what decided. Only a 'scored' verdict has a grade and a weight."""

    #: The passage as it was given, and its index among those given.
    passage: Any
    index: int
    status: Literal["scored", "dropped", "failed"]
    stage: StageName
    reason: str
    grade: int | None = None
    #: The judge's probability that the passage holds at least part of the answer. None where it stated none.
    confidence: float | None = None
    #: What thresholds apply to: the confidence or, without one, 0 for the lowest grade and 1 for any other.
    weight: float | None = None
    #: Why a judgment failed, such as 'timeout'.
    cause: str | None = None
    #: The judge that stood in for the one that was asked.
    fallback: str | None = None


def _confidence(judgment: Judgment, spec: DimensionSpec) -> float | None:
    detail = judgment.detail or {}
    confidence: float | None = detail.get("confidence")
    if "probabilities" in detail:
        return confidence
    # "Not relevant, 0.95" is a model saying how sure it is of its grade. As a probability it would keep the passage.
    if judgment.source == "model" and judgment.score == spec.low and (confidence or 0) >= 0.5:
        return None
    return confidence


def weight_of(judgment: Judgment, spec: DimensionSpec) -> float | None:
    if judgment.score is None:
        return None
    confidence = _confidence(judgment, spec)
    return float(judgment.score > spec.low) if confidence is None else confidence


def verdict_of(judgment: Judgment, spec: DimensionSpec, judge: Judge, passage: Any, index: int) -> Verdict:
    # A judgment that failed has no source of its own.
    source = judgment.source or judge.abilities.source
    return Verdict(
        passage=passage,
        index=index,
        status="failed" if judgment.score is None else "scored",
        stage=_STAGE_OF[source],
        reason=judgment.reason,
        grade=None if judgment.score is None else int(judgment.score),
        confidence=_confidence(judgment, spec),
        weight=weight_of(judgment, spec),
        cause=judgment.cause or (None if judgment.status == "scored" else judgment.status),
        fallback=judgment.fallback,
    )


def relevance_dimension(project: Project) -> Dimension:
    dimension = project.dimension("relevance")
    if dimension.spec.scope != "item":
        raise InputError('Passages are graded one by one. Give the relevance rubric scope = "item".')
    return dimension


async def judge_items(
    project: Project, dimension: Dimension, judge: Judge, query: str, items: Sequence[Item]
) -> list[Judgment]:
    """One judgment for each item. It runs on the engine's loop."""
    plan = Plan("passages", "", (), [dimension], judge)
    batches = [list(items[start : start + _ITEMS_AT_ONCE]) for start in range(0, len(items), _ITEMS_AT_ONCE)]
    requests = [Request(id="query", query=query, items=batch) for batch in batches]
    results = await asyncio.gather(*(project.engine.judge_request(plan, request) for request in requests))
    return [judgment for result in results for judgment in result.judgments]
