"""The one way from judgments to a request's value, and on to a set's figure."""

from collections.abc import Iterable, Sequence

from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.request import Request, cluster_of
from .._stats.interval import Interval
from .statistic import RequestValue, Statistic
from .statistics import statistic_of


def usable(judgments: Iterable[Judgment]) -> list[Judgment]:
    """Those with a score on the dimension's own scale: not failed, not missing, and not a fallback judge's."""
    return [judgment for judgment in judgments if judgment.score is not None and not judgment.fallback]


def request_value(statistic: Statistic, request: Request, judgments: Iterable[Judgment]) -> RequestValue | None:
    """None where nothing was scored."""
    scored = usable(judgments)
    value = statistic.value(scored)
    if value is None:
        return None
    return RequestValue(request, cluster_of(request), value, scored)


def request_values(statistic: Statistic, judged: Iterable[tuple[Request, Iterable[Judgment]]]) -> list[RequestValue]:
    """Of those requests that have one."""
    found = (request_value(statistic, request, judgments) for request, judgments in judged)
    return [value for value in found if value is not None]


def set_interval(spec: DimensionSpec, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
    """A set's figure, with an interval that stops at the ends of the scale."""
    return statistic_of(spec).interval(values, confidence).within(spec.low, spec.high)
