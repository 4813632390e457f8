"""How a request's judgments give its value, and requests a set's figure. Intervals come from a run's columns."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._model.judgment import Judgment
from .._model.request import Request, cluster_of


class RequestValue(NamedTuple):
    """One request on one dimension. `judgments` are those behind `value`, and each has a score that may be used."""

    request: Request
    value: float
    judgments: Sequence[Judgment]

    @property
    def cluster(self) -> str:
        return cluster_of(self.request)


def mean_score(judgments: Iterable[Judgment]) -> float | None:
    """Of those with a score on the dimension's own scale: not failed, not missing, and not a fallback judge's."""
    scores = [one.score for one in judgments if one.score is not None and not one.fallback]
    return math.fsum(scores) / len(scores) if scores else None


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def request_values(judged: Iterable[tuple[Request, Iterable[Judgment]]]) -> list[RequestValue]:
    """Of those requests that have one."""
    values = []
    for request, judgments in judged:
        usable = [one for one in judgments if one.value is not None]
        if (value := mean_score(usable)) is not None:
            values.append(RequestValue(request, value, usable))
    return values


class Statistic:
    """The mean of the requests' values, in which each weighs the same. What is undefined is None, never a number."""

    #: One request can be said to have fallen.
    per_request = True
    #: What the figure and its interval take, in words that follow the dimension's name.
    needs = "needs a scored request"

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return mean_of(one.value for one in values)
