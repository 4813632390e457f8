"""The statistic of most dimensions: the mean over requests of each request's mean score."""

import math
from collections.abc import Sequence
from typing import ClassVar

from .._model.judgment import Judgment
from .._stats.interval import Interval
from .statistic import RequestValue

#: Where a judge keeps the figure that it cut into a level. Higher is better.
_FINER_VALUES = ("similarity", "expected")


class Mean:
    """Each request weighs the same, however long its list."""

    per_request: ClassVar[bool] = True
    needs: ClassVar[str] = "needs a scored request"

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        scores = [one.score for one in judgments if one.score is not None]
        return math.fsum(scores) / len(scores) if scores else None

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        if not values:
            return None
        return math.fsum(one.value for one in values) / len(values)

    def interval(self, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
        from .._stats.means import mean

        return mean([one.value for one in values], [one.cluster for one in values], confidence)


def finer_value(judgment: Judgment) -> float | None:
    if judgment.detail:
        for name in _FINER_VALUES:
            value = judgment.detail.get(name)
            if isinstance(value, int | float):
                return value
    return None


MEAN = Mean()
