"""Dimensions that code computes from a request. No judge is asked, so they may see `truth` and `behavior`."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._dimensions.dimension import Grading
from .._model.draws import as_drawn
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment, Status
from .._model.request import Item, Request


class Measured(NamedTuple):
    """A request's value. `evidence` is what it was computed from, as JSON."""

    score: float
    reason: str
    evidence: Any
    detail: Mapping[str, Any] | None = None


class Unmeasured(Exception):
    """Why a request has no value. 'judge_failed' says that it should have had one."""

    def __init__(self, reason: str, status: Status = "missing_input") -> None:
        super().__init__(reason)
        self.status = status

    def fields(self) -> dict[str, Any]:
        cause = "rule_error" if self.status == "judge_failed" else None
        return {"status": self.status, "cause": cause, "reason": str(self)}


@dataclass(frozen=True)
class Metric:
    """A function of one request, as a dimension."""

    spec: DimensionSpec
    measure: Callable[[Request], Measured]
    #: It can do without the items' fields, so a recommender may return bare ids with no catalogue.
    ids_suffice: bool = True

    async def grade(self, grading: Grading) -> list[Judgment]:
        return self.judgments(grading.inquiry.set, grading.request)

    def judgments(self, set_name: str, request: Request) -> list[Judgment]:
        """One for each of the request's lists."""
        place = {"set": set_name, "case": request.id, "dimension": self.spec.name}
        draws = [None, *range(2, len(request.draws) + 2)]
        return [Judgment(**place, **self._fields(as_drawn(request, draw)), draw=draw) for draw in draws]

    def _fields(self, request: Request) -> dict[str, Any]:
        try:
            measured = self.measure(request)
        except Unmeasured as why:
            return why.fields()
        return {
            "status": "scored",
            "score": measured.score,
            "reason": measured.reason,
            "source": "rule",
            "input": fingerprint(measured.evidence),
            "detail": measured.detail,
        }


def metric_spec(name: str, question: str, definition: Any, **differences: Any) -> DimensionSpec:
    """From 0 to 1, and higher is better, but for `differences`. `definition` is all that decides its scores."""
    fields: dict[str, Any] = {"scope": "request", "kind": "basic", "low": 0, "high": 1, "judged": False}
    return DimensionSpec(name=name, question=question, fingerprint=fingerprint(definition), **fields | differences)


def counted(spec: DimensionSpec, evidence: Any, detail: Mapping[str, Any] | None) -> Measured:
    """Marks a list as counted in a set's figure. A judgment needs a score, so it gets one that is on the scale."""
    harmless = 0 if spec.lower_is_better else 1
    mark = min(max(harmless, spec.low), spec.high)
    return Measured(mark, "counted in the figure of the set; a list has no score of its own", evidence, detail)


def split_metric(name: str, formulas: Container[str]) -> tuple[str, int] | None:
    """('recall', 10) for 'recall@10'; None for a name that is not one of `formulas`."""
    formula, _, k = name.partition("@")
    if formula not in formulas:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,4}", k):
        raise InputError(f"{name!r} needs a whole number from 1 to 99999 after the @, as in '{formula}@10'.")
    return formula, int(k)


def need(request: Request, *paths: str) -> None:
    """The request must not say that any of this evidence is unavailable."""
    for path in paths:
        if path in request.unavailable:
            raise Unmeasured(f"{path} is unavailable", request.unavailable[path])


def first_items(request: Request, k: int | None, *, in_order: bool = False) -> list[Item]:
    """The first k, or all. Without `in_order`, a shuffled list will do if all of it is wanted."""
    need(request, "items", "items.id")
    if not request.items:
        raise Unmeasured("the request has no items")
    first = request.items[:k]
    if not request.ordered and (in_order or len(first) < len(request.items)):
        raise Unmeasured("the items' order was not logged (ordered is false)")
    return first


def places(k: int | None) -> str:
    """For a question."""
    return "the list" if k is None else f"the first {k}"
