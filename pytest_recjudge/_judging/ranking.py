"""Ranking metrics against a request's held-out `truth`. No judge is asked, so none sees it."""

import math
import re
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment
from .._model.request import Id, Request
from .._model.text import count, one_line
from .dimension import Dimension, Grading

#: True id to its gain, which is above 0, in the truth's own order. It is never empty.
Gains = Mapping[Any, float]


def ranks_of_hits(ranked: Iterable[Hashable], gains: Gains) -> dict[Any, int]:
    """Each true id that was returned, with its first rank from 1. A repeat takes a place and earns nothing."""
    hits: dict[Any, int] = {}
    for rank, found in enumerate(ranked, start=1):
        if found in gains:
            hits.setdefault(found, rank)
    return hits


def _ndcg(hits: Mapping[Any, int], gains: Gains, k: int) -> float:
    best = sorted(gains.values(), reverse=True)[:k]
    ideal = math.fsum(gain / best[0] / math.log2(rank + 1) for rank, gain in enumerate(best, start=1))
    return math.fsum(gains[hit] / best[0] / math.log2(rank + 1) for hit, rank in hits.items()) / ideal


@dataclass(frozen=True)
class Formula:
    question: str
    #: From the hits among the first k, the gains and k.
    score: Callable[[Mapping[Any, int], Gains, int], float]


FORMULAS = {
    "pass": Formula("Is any true item among the first {k}?", lambda hits, gains, k: float(bool(hits))),
    "position1_pass": Formula(
        "Is the first true item among the first {k}?", lambda hits, gains, k: float(next(iter(gains)) in hits)
    ),
    "recall": Formula(
        "What share of the true items is among the first {k}?", lambda hits, gains, k: len(hits) / len(gains)
    ),
    "ndcg": Formula("How close are the first {k} to the best order of the true items?", _ndcg),
}


def describe_hits(hits: Mapping[Any, int], gains: Gains, k: int) -> str:
    where = f", the best at rank {min(hits.values())}" if hits else ""
    return f"{len(hits)} of {count(len(gains), 'true id')} among the first {k}{where}"


def split_metric(name: str, formulas: Container[str]) -> tuple[str, int] | None:
    """('recall', 10) for 'recall@10'; None for a name that is not one of `formulas`."""
    formula, _, k = name.partition("@")
    if formula not in formulas:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,4}", k):
        raise InputError(f"{name!r} needs a whole number from 1 to 99999 after the @, as in '{formula}@10'.")
    return formula, int(k)


@dataclass(frozen=True)
class _RankingDimension:
    formula: str
    k: int

    @cached_property
    def spec(self) -> DimensionSpec:
        return DimensionSpec(
            name=f"{self.formula}@{self.k}",
            question=FORMULAS[self.formula].question.format(k=self.k),
            scope="request",
            kind="basic",
            low=0,
            high=1,
            fingerprint=fingerprint(["ranking", self.formula, self.k]),
            judged=False,
        )

    @cached_property
    def _truths(self) -> TypeAdapter[list[str] | dict[str, float] | str]:
        return TypeAdapter(list[Id] | dict[str, float] | Id)

    async def grade(self, grading: Grading) -> list[Judgment]:
        return [grading.judgment(**self._fields(grading.request))]

    def _fields(self, request: Request) -> dict[str, Any]:
        for path in ("truth", "items", "items.id"):
            if path in request.unavailable:
                return {"status": request.unavailable[path], "reason": f"{path} is unavailable"}
        if (gains := self._gains(request.truth)) is None:
            reason = f"truth is {one_line(repr(request.truth), 60)}; give a list of item ids, or item id to gain"
            return {"status": "judge_failed", "cause": "rule_error", "reason": reason}
        if absent := self._absent(request, gains):
            return {"status": "missing_input", "reason": absent}
        ranked = [item.id for item in request.items[: self.k]]
        hits = ranks_of_hits(ranked, gains)
        return {
            "status": "scored",
            "score": FORMULAS[self.formula].score(hits, gains, self.k),
            "reason": describe_hits(hits, gains, self.k),
            "source": "rule",
            "input": fingerprint([ranked, list(gains.items())]),
        }

    def _gains(self, truth: JsonValue) -> Gains | None:
        try:
            read = [] if truth in (None, "") else self._truths.validate_python(truth)
        except ValidationError:
            return None
        if isinstance(read, dict):
            finite = all(map(math.isfinite, read.values()))
            return {item: gain for item, gain in read.items() if gain > 0} if finite else None
        return dict.fromkeys([read] if isinstance(read, str) else read, 1.0)

    def _absent(self, request: Request, gains: Gains) -> str | None:
        if not gains:
            return "the request has no truth" if request.truth is None else "its truth names no item with a gain"
        if not request.items:
            return "the request has no items"
        if not request.ordered and (self.formula == "ndcg" or self.k < len(request.items)):
            return "the items' order was not logged (ordered is false)"
        # A recorded version sorts the keys of an object, so their order cannot be relied on.
        if self.formula == "position1_pass" and isinstance(request.truth, dict) and len(gains) > 1:
            return "a truth of gains has no first item; give a list of ids"
        return None


def ranking_dimension(name: str) -> Dimension | None:
    """`pass@k`, `position1_pass@k`, `recall@k` or `ndcg@k`. None for any other name."""
    metric = split_metric(name, FORMULAS)
    return _RankingDimension(*metric) if metric else None
