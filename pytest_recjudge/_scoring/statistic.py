"""What a kind of score is: how judgments give a request's value, and requests a set's figure."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

from .._model.judgment import Judgment
from .._model.request import Request
from .._stats.interval import Interval


class RequestValue(NamedTuple):
    """One request on one dimension. `judgments` are those behind `value`, and each has a score that may be used."""

    request: Request
    #: Requests of one cluster are not independent.
    cluster: str
    value: float
    judgments: Sequence[Judgment]


class Statistic(Protocol):
    """Every gate and report gets its figures from one of these. What is undefined is None, never a number."""

    #: True where the figure is the mean of the requests' values, so that one request can be said to have fallen.
    per_request: ClassVar[bool]
    #: What the figure and its interval take, in words that follow the dimension's name.
    needs: ClassVar[str]

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        """A request's value. The caller passes only judgments with a usable score, perhaps none."""

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        """The figure of these requests."""

    def interval(self, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
        """The figure, with an interval that takes users as the sample."""
