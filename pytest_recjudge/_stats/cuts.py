"""Cut points that turn a similarity into a level, fitted to labels."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._model.errors import InputError
from .._model.fingerprint import digest
from .agreement import Agreement, Floats, Pair, measure

_FOLDS = 5
_MAX_STEPS = 50


class Point(NamedTuple):
    similarity: float
    score: int
    cluster: str


@dataclass(frozen=True)
class Fit:
    """`cuts` are fitted to every label. `held_out` grades each cluster with cuts that never saw it."""

    cuts: list[float]
    held_out: Agreement
    folds: int


def grade(similarity: float, cuts: Sequence[float], levels: Sequence[int]) -> int:
    return levels[bisect_right(cuts, similarity)]


def fit_and_test(points: Sequence[Point], levels: Iterable[int]) -> Fit:
    scale = sorted(levels)
    clusters = sorted({point.cluster for point in points}, key=digest)
    if len(clusters) < 2 or len({point.score for point in points}) < 2:
        raise InputError(
            "Cut points need labels at two levels or more, from two users or queries or more, so that some can be "
            "held out. Label more of the set."
        )
    folds = min(_FOLDS, len(clusters))
    fold_of = {cluster: position % folds for position, cluster in enumerate(clusters)}

    def fitted(without: int | None) -> list[float]:
        used = [point for point in points if fold_of[point.cluster] != without]
        return fit_cuts([point.similarity for point in used], [point.score for point in used], scale)

    cuts = [fitted(fold) for fold in range(folds)]
    pairs = [Pair(score, grade(value, cuts[fold_of[cluster]], scale), cluster) for value, score, cluster in points]
    return Fit(fitted(None), measure(pairs, scale), folds)


def fit_cuts(similarities: Sequence[float], scores: Sequence[int], levels: Iterable[int]) -> list[float]:
    """The ascending cut points, one fewer than the levels, that give the highest quadratic kappa.

    1 - kappa is a ratio of two sums over the labels, so Dinkelbach's method reaches its exact minimum in a few
    steps, each of which is a shortest path.
    """
    scale = np.array(sorted(levels), dtype=float)
    values, group = np.unique(similarities, return_inverse=True)
    errors = np.subtract.outer(scale, scores) ** 2
    # For each level, the cost of giving it to the labels at each distinct similarity: as it is, and by chance.
    observed = np.array([np.bincount(group, weights=row) for row in errors])
    chance = np.outer(errors.mean(1), np.bincount(group))
    ratio, best = 1.0, None
    for _ in range(_MAX_STEPS):
        starts = _cheapest_starts(observed - ratio * chance)
        given = np.searchsorted(starts, np.arange(len(values)), side="right"), np.arange(len(values))
        reached = observed[given].sum() / chance[given].sum() if chance[given].sum() else 1.0
        if best is not None and reached >= ratio - 1e-12:
            break
        ratio, best = reached, starts
    edges = [values[0] - 1, *values.tolist(), values[-1] + 1]
    return [_between(edges[start], edges[start + 1]) for start in best or starts]


def _cheapest_starts(costs: Floats) -> list[int]:
    """The column at which each level after the first begins, on the cheapest path that never steps down."""
    running = np.pad(costs.cumsum(1), ((0, 0), (1, 0)))
    path, entries = running[0], []
    for level in running[1:]:
        entries.append(path - level)
        path = np.minimum.accumulate(entries[-1]) + level
    starts = [costs.shape[1]]
    for entry in reversed(entries):
        starts.append(int(entry[: starts[-1] + 1].argmin()))
    return starts[:0:-1]


def _between(low: float, high: float) -> float:
    """A number near the middle that is short enough to paste, and still parts the two."""
    middle = float(low + high) / 2
    rounded = (round(middle, places) for places in range(3, 17))
    return next((cut for cut in rounded if low < cut < high), float(high))
