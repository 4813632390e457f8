"""A built-in metric: a function of many lists at once. No judge is asked, so it may see `truth`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._dimensions.dimension import Grading
from .._model.draws import as_drawn
from .._model.evaluator import DimensionSpec, Evaluator
from .._model.judgment import Judgment, Status
from .._model.request import Request
from .._scoring.columns import OUTCOMES, Floats, Ints, Mask
from .._scoring.lists import Lists, RequestLists
from .._scoring.plain import Fields
from .._scoring.run import Result, Scores

#: Requests that are measured together. Their arrays stay small, and numpy's cost for each call does not count.
_BATCH = 50_000


class Gap(NamedTuple):
    """Requests that have no value, and why. 'judge_failed' says that they should have had one."""

    rows: Mask
    reason: str | Callable[[int], str]
    status: Status = "missing_input"


class Explanation(NamedTuple):
    """What a judgment holds beside its score. `input` is the fingerprint of what that was computed from."""

    reason: str
    input: str
    detail: Mapping[str, Any] | None = None


class Measured(NamedTuple):
    #: For each request. It means nothing where a gap applies.
    scores: Floats
    #: The first that applies to a request is its reason.
    gaps: Sequence[Gap]
    #: Of a row that has a score.
    explain: Callable[[int], Explanation]

    def gap_of_rows(self) -> Ints:
        """For each request, a place in `gaps`, or -1."""
        found = np.full(len(self.scores), -1)
        for place, gap in reversed(list(enumerate(self.gaps))):
            found[gap.rows] = place
        return found

    def outcomes(self) -> Ints:
        """For each request, a place in `OUTCOMES`."""
        of_gaps = [OUTCOMES.index("rule_error" if gap.status == "judge_failed" else gap.status) for gap in self.gaps]
        return np.array([*of_gaps, 0], dtype=np.int8)[self.gap_of_rows()]


@dataclass(frozen=True)
class Metric:
    spec: DimensionSpec
    formula: Callable[[Lists], Measured]
    #: It can do without the items' fields, so a recommender may return bare ids with no catalogue.
    ids_suffice: bool = True

    def measure(self, lists: Lists) -> Measured:
        # A request with nothing to divide by is in a gap.
        with np.errstate(all="ignore"):
            measured = self.formula(lists)
        overflow = Gap(~np.isfinite(measured.scores), "its values are too large to add up", "judge_failed")
        return measured._replace(gaps=[*measured.gaps, overflow])

    async def grade(self, grading: Grading) -> list[Judgment]:
        return [grading.judgment(**fields) for fields in self.judgments(RequestLists([grading.request]))]

    def judgments(self, lists: Lists) -> Iterator[Fields]:
        """The fields of each request's."""
        measured = self.measure(lists)
        for row, (score, gap) in enumerate(zip(measured.scores.tolist(), measured.gap_of_rows().tolist(), strict=True)):
            if gap >= 0:
                yield _unscored(measured.gaps[gap], row)
                continue
            reason, seen, detail = measured.explain(row)
            fields = {"status": "scored", "score": score, "reason": reason, "source": "rule", "input": seen}
            yield fields if detail is None else fields | {"detail": detail}


def _unscored(gap: Gap, row: int) -> Fields:
    cause = {"cause": "rule_error"} if gap.status == "judge_failed" else {}
    return {"status": gap.status, **cause, "reason": gap.reason if isinstance(gap.reason, str) else gap.reason(row)}


def measured_results(results: Sequence[Result], metrics: Sequence[Metric], order: Sequence[str]) -> Iterator[Result]:
    """Each with these metrics, in place of any that it has under their names. `order` names all dimensions."""
    for start in range(0, len(results), _BATCH):
        batch = results[start : start + _BATCH]
        listed = [result.request for result in batch if not result.error]
        lists = RequestLists([one for request in listed for one in _drawn(request)])
        scores = {metric.spec.name: _scores(metric, batch[0].set, lists, listed) for metric in metrics}
        for result in batch:
            if result.error:
                yield result
                continue
            dimensions = {}
            for name in order:
                if name in scores:
                    dimensions[name] = next(scores[name])
                elif name in result.dimensions:
                    dimensions[name] = result.dimensions[name]
            yield Result(result.set, result.request, dimensions)


def _drawn(request: Request) -> list[Request]:
    if not request.draws:
        return [request]
    return [as_drawn(request, draw) for draw in (None, *range(2, len(request.draws) + 2))]


def _scores(metric: Metric, set_name: str, lists: RequestLists, requests: Sequence[Request]) -> Iterator[Scores]:
    """Of each request. `lists` has a row for each of their draws."""
    evaluator = Evaluator(metric.spec, None)
    name, judgments = metric.spec.name, metric.judgments(lists)
    for request in requests:
        own = [Judgment(set=set_name, case=request.id, dimension=name, **next(judgments))]
        for draw, _ in enumerate(request.draws, start=2):
            own.append(Judgment(set=set_name, case=request.id, dimension=name, draw=draw, **next(judgments)))
        yield Scores(evaluator, own)


def unavailable(lists: Lists, *paths: str) -> list[Gap]:
    """The requests that say that any of this evidence is absent."""
    absences = [(path, why, rows) for path in paths for why, rows in lists.unavailable.get(path, {}).items()]
    return [Gap(rows, f"{path} is unavailable", why) for path, why, rows in absences]


def no_first_items(lists: Lists, k: int | None, *, in_order: bool = False) -> list[Gap]:
    """Where the first k, or all, are not known. Without `in_order`, a shuffled list will do if all of it is wanted."""
    needs_order = lists.lengths > (0 if in_order else k or np.inf)
    return [
        *unavailable(lists, "items", "items.id"),
        Gap(lists.lengths == 0, "the request has no items"),
        Gap(~lists.ordered & needs_order, "the items' order was not logged (ordered is false)"),
    ]


def places(k: int | None) -> str:
    """For a question."""
    return "the list" if k is None else f"the first {k}"
