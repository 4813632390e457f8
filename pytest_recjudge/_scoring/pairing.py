"""What became of judgments, and one dimension's values on pairs of results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.text import one_line
from .run import Result
from .statistic import RequestValue
from .statistics import statistic_of
from .values import request_value, usable


def some(names: Sequence[str], shown: int = 3, total: int | None = None) -> str:
    """`total` is their number, where `names` are only the first."""
    more = (total or len(names)) - shown
    return ", ".join([*(one_line(name, 40) for name in names[:shown]), *([f"{more:,} more"] if more > 0 else [])])


def is_fault(judgment: Judgment) -> bool:
    """A score that should be there, as against one for which the request holds no evidence."""
    return bool(judgment.fallback) or judgment.status in ("judge_failed", "fetch_failed")


def why_unscored(judgment: Judgment) -> str:
    return "fallback judge" if judgment.fallback else judgment.cause or judgment.status


def tally(causes: Counter[str]) -> str:
    return ", ".join(f"{n:,} {cause}" for cause, n in sorted(causes.items(), key=lambda pair: (-pair[1], pair[0])))


def judgments_of(result: Result, dimension: str) -> Sequence[Judgment]:
    scores = result.dimensions.get(dimension)
    return scores.judgments if scores else ()


class Paired(NamedTuple):
    old: list[RequestValue]
    new: list[RequestValue]


def line_up(spec: DimensionSpec, pairs: Iterable[tuple[Result, Result]]) -> Paired:
    """The values of the pairs that have one on both sides. What a fault took on one side is left out of both."""
    statistic = statistic_of(spec)
    found = Paired([], [])
    for old_result, new_result in pairs:
        old, new = judgments_of(old_result, spec.name), judgments_of(new_result, spec.name)
        faulty = {judgment.item for judgment in (*old, *new) if is_fault(judgment)}
        then = request_value(statistic, old_result.request, usable(one for one in old if one.item not in faulty))
        now = request_value(statistic, new_result.request, usable(one for one in new if one.item not in faulty))
        if then and now:
            found.old.append(then)
            found.new.append(now)
    return found


def was_asked(judgment: Judgment) -> bool:
    return judgment.status == "judge_failed" or (judgment.status == "scored" and judgment.source != "rule")
