"""The least share of requests that carries half of a change. It is 0.5 where all moved alike."""

import numpy as np

from .contrast import Floats
from .interval import TINY

_QUANTILES = 1000


def reach(before: Floats, after: Floats, step: float, *, paired: bool) -> float | None:
    """None where nothing changed. `step` is the least by which one request's value can move."""
    if paired:
        changes = after - before
        if np.mean(np.abs(changes) < TINY) > 0.5:
            return _carrying_half(changes)
    # Worst is compared with worst and best with best, so that noise is not taken for a few outliers.
    return _carrying_half(_quantiles(after, step) - _quantiles(before, step))


def _quantiles(values: Floats, step: float) -> Floats:
    """Equal values are spread over their step. Else a small fall for all would look like a whole step for a few."""
    levels, counts = np.unique(np.round(values, 9), return_counts=True)
    ends = np.cumsum(counts) / len(values)
    places = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    level = np.searchsorted(ends, places)
    from_the_top = (ends[level] - places) * len(values) / counts[level]
    spread: Floats = levels[level] + step * (0.5 - from_the_top)
    return spread


def _carrying_half(changes: Floats) -> float | None:
    total = changes.sum()
    if abs(total) < TINY * len(changes):
        return None
    along = np.maximum(changes * np.sign(total), 0)
    carried = np.cumsum(np.sort(along)[::-1])
    needed = np.searchsorted(carried, carried[-1] / 2 - TINY) + 1
    return float(needed / len(changes))
