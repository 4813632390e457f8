"""A run as flat rows, for a data frame."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Protocol

from .._model.evaluator import Evaluator
from .._model.judgment import Judgment
from .._model.request import Request
from .statistics import scores_requests

Row = dict[str, Any]

_OF_JUDGMENT = ("dimension", "draw", "item", "position", "score", "status", "cause", "reason", "source", "fallback")
#: Polars takes a column's type from this many rows, and refuses a value in a column that it found empty.
_TYPED_FROM = 100


class _Scores(Protocol):
    @property
    def evaluator(self) -> Evaluator: ...

    @property
    def judgments(self) -> Sequence[Judgment]: ...


class _Result(Protocol):
    @property
    def request(self) -> Request: ...

    @property
    def dimensions(self) -> Mapping[str, _Scores]: ...

    @property
    def error(self) -> str | None: ...


def flat_rows(set_name: str, label: str, run: Sequence[_Result]) -> list[Row]:
    signals = sorted({name for result in run for logged in result.request.behavior.values() for name in logged})
    rows = [row for result in run for row in _rows_of(set_name, label, result, signals)]
    return _typed_early(rows)


def _rows_of(set_name: str, label: str, result: _Result, signals: Sequence[str]) -> Iterator[Row]:
    request = result.request
    shared = {
        "set": set_name,
        "run": label,
        "case": request.id,
        "user": request.user.id if request.user else None,
        "arm": request.arm,
        "tags": "|".join(request.tags) or None,
        **dict.fromkeys(_OF_JUDGMENT),
        "error": result.error,
        **dict.fromkeys(f"behavior_{name}" for name in signals),
    }
    if not result.dimensions:
        yield shared
    of_list = _mean_behavior(request, signals)
    for scores in result.dimensions.values():
        has_scores = scores_requests(scores.evaluator.dimension)
        for judgment in scores.judgments:
            behavior = request.behavior.get(judgment.item, {}) if judgment.item else of_list
            yield {
                **shared,
                **_judgment_cells(judgment, has_scores),
                **{f"behavior_{name}": value for name, value in behavior.items()},
            }


def _judgment_cells(judgment: Judgment, has_scores: bool) -> Row:
    cells = {name: getattr(judgment, name) for name in _OF_JUDGMENT}
    cells["draw"] = judgment.draw or 1
    # One type in every row, and nothing that a mean must not take.
    cells["score"] = float(judgment.value) if has_scores and judgment.value is not None else None
    return cells


def _mean_behavior(request: Request, signals: Sequence[str]) -> Mapping[str, float]:
    """Each signal's mean over the items that have it."""
    means = {}
    for name in signals:
        values = [logged[name] for logged in request.behavior.values() if name in logged]
        if values:
            means[name] = fmean(values)
    return means


def _typed_early(rows: list[Row]) -> list[Row]:
    """A row that is the first to fill a column, and comes too late for Polars, is moved to the front."""
    if len(rows) <= _TYPED_FROM:
        return rows
    firsts = set()
    for column in rows[0]:
        firsts.add(next((place for place, row in enumerate(rows) if row[column] is not None), 0))
    if max(firsts) < _TYPED_FROM:
        return rows
    return [rows[place] for place in sorted(firsts)] + [row for place, row in enumerate(rows) if place not in firsts]
