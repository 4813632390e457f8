"""The bars of a distribution: one for each level, or equal steps over a continuous measure."""

import math

import numpy as np

from .._model.evaluator import DimensionSpec
from .._stats.interval import TINY
from .._stats.means import Numbers

_STEPS = 5


class Bins:
    """`scores` are all that will be counted. Where the scale has no end, they give it one."""

    def __init__(self, spec: DimensionSpec, scores: Numbers) -> None:
        self._levels = list(spec.levels)
        reach = [end for end in (spec.low, spec.high) if math.isfinite(end)]
        reach += [float(np.min(scores)), float(np.max(scores))] if len(scores) else []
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

    def counts(self, scores: Numbers) -> list[int]:
        values = np.asarray(scores, dtype=float)
        if self._levels:
            bars = np.abs(values[:, np.newaxis] - self._levels).argmin(axis=1)
        elif self._step < TINY:
            bars = np.zeros(len(values), dtype=int)
        else:
            bars = ((values - self._low) / self._step + TINY).astype(int).clip(max=_STEPS - 1)
        counts: list[int] = np.bincount(bars, minlength=len(self.labels)).tolist()
        return counts
