"""Cut points that turn a raw score, such as a similarity, into a level, fitted to labels."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._model.fingerprint import digest
from .agreement import Agreement, Floats, Pair, measure

_FOLDS = 5
_MAX_STEPS = 50


class Graded(NamedTuple):
    """A judge's raw score for a subject, and the level that a label gives it."""

    value: float
    score: int
    cluster: str


@dataclass(frozen=True)
class CutPoints:
    """`cuts` are fitted to every label. `held_out` grades each cluster with cuts that never saw it."""

    cuts: list[float]
    held_out: Agreement
    folds: int


def grade(value: float, cuts: Sequence[float], levels: Sequence[int]) -> int:
    return levels[bisect_right(cuts, value)]


def deal_folds(clusters: Iterable[str]) -> dict[str, int]:
    """Each cluster's fold, of up to five. It follows a hash, so that neither row order nor like names matter."""
    shuffled = sorted(set(clusters), key=digest)
    return {cluster: position % _FOLDS for position, cluster in enumerate(shuffled)}


def fit_and_test(graded: Sequence[Graded], levels: Iterable[int]) -> CutPoints | None:
    """None unless there are two levels to part, and two clusters so that one can be held out."""
    scale = sorted(levels)
    fold_of = deal_folds(one.cluster for one in graded)
    if len(fold_of) < 2 or len({one.score for one in graded}) < 2:
        return None

    def fitted(without: int | None) -> list[float]:
        used = [one for one in graded if fold_of[one.cluster] != without]
        return fit_cuts([one.value for one in used], [one.score for one in used], scale)

    cuts_without = {fold: fitted(fold) for fold in set(fold_of.values())}
    pairs = []
    for value, score, cluster in graded:
        cuts = cuts_without[fold_of[cluster]]
        pairs.append(Pair(score, grade(value, cuts, scale), cluster))
    return CutPoints(fitted(None), measure(pairs, scale), len(cuts_without))


def fit_cuts(raw_scores: Sequence[float], scores: Sequence[int], levels: Iterable[int]) -> list[float]:
    """The ascending cut points, one fewer than the levels, that give the highest quadratic kappa.

    1 - kappa is a ratio of two sums over the labels, so Dinkelbach's method reaches its exact minimum in a few
    steps, each of which is a shortest path.
    """
    scale = np.array(sorted(levels), dtype=float)
    values, group = np.unique(raw_scores, return_inverse=True)
    errors = np.subtract.outer(scale, scores) ** 2
    # For each level, the cost of giving it to the labels at each distinct value: as it is, and by chance.
    observed = np.array([np.bincount(group, weights=row) for row in errors])
    chance = np.outer(errors.mean(1), np.bincount(group))
    columns = np.arange(len(values))
    ratio, best = 1.0, None
    for _ in range(_MAX_STEPS):
        starts = _cheapest_starts(observed - ratio * chance)
        given = np.searchsorted(starts, columns, side="right")
        by_chance = chance[given, columns].sum()
        reached = observed[given, columns].sum() / by_chance if by_chance else 1.0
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
    for places in range(3, 17):
        cut = round(middle, places)
        if low < cut < high:
            return cut
    return float(high)
