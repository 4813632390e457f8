"""Statistics whose figure is a mean over requests. They differ in how a request's judgments give its value."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from .._model.judgment import Judgment
from .._stats.interval import Interval
from .statistic import RequestValue

#: Where a judge keeps the figure that it cut into a level. Higher is better.
_FINER_VALUES = ("similarity", "expected")


class _MeanOfRequests:
    """Each request weighs the same, however long its list."""

    per_request: ClassVar[bool] = True
    needs: ClassVar[str] = "needs a scored request"

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        if not values:
            return None
        return math.fsum(one.value for one in values) / len(values)

    def interval(self, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
        from .._stats.means import mean

        return mean([one.value for one in values], [one.cluster for one in values], confidence)

    def difference(
        self, old: Sequence[RequestValue], new: Sequence[RequestValue], confidence: float = 0.95
    ) -> Interval:
        from .._stats.means import paired_difference

        before = [one.value for one in old]
        after = [one.value for one in new]
        return paired_difference(before, after, [one.cluster for one in new], confidence)


@dataclass(frozen=True)
class Mean(_MeanOfRequests):
    """The mean of a request's scores.

    `by_rank` weighs position n by 1/n. `finer` takes the value behind each level in place of the level; a request in
    which any judgment lacks one, as where a rule decided, then has no value.
    """

    by_rank: bool = False
    finer: bool = False

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        numbers = _finer_values(judgments) if self.finer else [one.score for one in judgments if one.score is not None]
        if not numbers:
            return None
        if not self.by_rank:
            return math.fsum(numbers) / len(numbers)
        weights = [1 / (judgment.position or 1) for judgment in judgments]
        return math.fsum(map(operator.mul, numbers, weights)) / math.fsum(weights)


@dataclass(frozen=True)
class ShareOf(_MeanOfRequests):
    """The share of a request's scores that equal `score`."""

    score: float

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        if not judgments:
            return None
        return [judgment.score for judgment in judgments].count(self.score) / len(judgments)


def _finer_values(judgments: Sequence[Judgment]) -> list[float]:
    """Of all of them, or of none."""
    values = []
    for judgment in judgments:
        value = finer_value(judgment)
        if value is None:
            return []
        values.append(value)
    return values


def finer_value(judgment: Judgment) -> float | None:
    if judgment.detail:
        for name in _FINER_VALUES:
            value = judgment.detail.get(name)
            if isinstance(value, int | float):
                return value
    return None


MEAN = Mean()
