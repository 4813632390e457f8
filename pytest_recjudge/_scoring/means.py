"""The plain mean: the statistic of every dimension that names no other."""

import math
from collections.abc import Sequence
from typing import ClassVar

from .._model.judgment import Judgment
from .._stats.interval import Interval, mean, paired_difference
from .statistic import RequestValue


class Mean:
    """A request's value is the mean of its scores. Each request then weighs the same, however long its list."""

    per_request: ClassVar[bool] = True
    needs: ClassVar[str] = "needs a scored request"

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        return _mean_of([judgment.score for judgment in judgments if judgment.score is not None])

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return _mean_of([one.value for one in values])

    def interval(self, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
        return mean([one.value for one in values], [one.cluster for one in values], confidence)

    def difference(
        self, old: Sequence[RequestValue], new: Sequence[RequestValue], confidence: float = 0.95
    ) -> Interval:
        before = [one.value for one in old]
        after = [one.value for one in new]
        return paired_difference(before, after, [one.cluster for one in new], confidence)


def _mean_of(numbers: Sequence[float]) -> float | None:
    if not numbers:
        return None
    return math.fsum(numbers) / len(numbers)


MEAN = Mean()
