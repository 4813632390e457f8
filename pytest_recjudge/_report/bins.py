"""The bars of a distribution: one for each level, or equal steps over a continuous measure."""

import math
from collections import Counter
from collections.abc import Sequence

from .._model.evaluator import DimensionSpec
from .._stats.interval import TINY

_STEPS = 5


class Bins:
    """`scores` are all that will be counted. Where the scale has no end, they give it one."""

    def __init__(self, spec: DimensionSpec, scores: Sequence[float]) -> None:
        self._levels = list(spec.levels)
        reach = [end for end in (spec.low, spec.high) if math.isfinite(end)]
        reach += scores
        self._low = min(reach, default=0)
        self._step = (max(reach, default=0) - self._low) / _STEPS

    @property
    def labels(self) -> list[str]:
        if self._levels:
            return [str(level) for level in self._levels]
        if self._step < TINY:
            return [f"{self._low:g}"]
        # Enough digits to tell each edge from the next.
        digits = 1 - math.floor(math.log10(self._step))
        edges = [round(self._low + n * self._step, digits) for n in range(_STEPS + 1)]
        return [f"{edges[n]:,.12g} to {edges[n + 1]:,.12g}" for n in range(_STEPS)]

    def counts(self, scores: Sequence[float]) -> list[int]:
        counts = [0] * len(self.labels)
        for score, n in Counter(scores).items():
            counts[self._index(score)] += n
        return counts

    def _index(self, score: float) -> int:
        if self._levels:
            distances = [abs(level - score) for level in self._levels]
            return distances.index(min(distances))
        if self._step < TINY:
            return 0
        steps = int((score - self._low) / self._step + TINY)
        return min(steps, _STEPS - 1)
