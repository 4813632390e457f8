"""Means and differences with intervals, where values of one cluster (see `cluster_of`) are not independent.

Every value weighs the same. The spread comes from leaving out one cluster at a time, which for clusters of one size
is exactly the t-test on their means. Nothing is random.
"""

import math
from collections.abc import Collection, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from .interval import TINY, Interval, student, welch_freedom

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Numbers = Sequence[float] | Floats
#: Any names, or an array of codes from 0.
Clusters = Sequence[Hashable] | Ints


def mean(values: Numbers, clusters: Clusters, confidence: float = 0.95) -> Interval:
    """`clusters` names the cluster of each value."""
    if not len(values):
        return Interval(None)
    numbers, codes = np.asarray(values, dtype=float), _codes(clusters)
    sizes = np.bincount(codes)
    value, present = float(numbers.mean()), sizes[sizes > 0]
    if len(present) < 2:
        return Interval(value, n=len(numbers), clusters=1)
    variance = _sum_of_squares(_pulls(numbers, codes, sizes))
    return _estimate(value, variance, _freedom(present), present, confidence, 0.5 ** len(present))


def paired_difference(before: Numbers, after: Numbers, clusters: Clusters, confidence: float = 0.95) -> Interval:
    """The mean of `after - before`."""
    changes = np.subtract(after, before, dtype=float)
    changes[np.abs(changes) <= TINY] = 0
    return mean(changes, clusters, confidence)


def unpaired_difference(
    before: Numbers, before_clusters: Clusters, after: Numbers, after_clusters: Clusters, confidence: float = 0.95
) -> Interval:
    """The mean of `after` less the mean of `before`. A cluster may have values on both sides."""
    if isinstance(before_clusters, np.ndarray) and isinstance(after_clusters, np.ndarray):
        codes = np.concatenate([before_clusters, after_clusters])
    else:
        codes = _codes([*before_clusters, *after_clusters])
    sizes = np.bincount(codes)
    present = sizes[sizes > 0]
    old, new = np.asarray(before, dtype=float), np.asarray(after, dtype=float)
    old_codes, new_codes = codes[: len(old)], codes[len(old) :]
    old_sizes, new_sizes = (np.bincount(side, minlength=len(sizes)) for side in (old_codes, new_codes))
    old_count, new_count = int(np.count_nonzero(old_sizes)), int(np.count_nonzero(new_sizes))
    value = float(new.mean() - old.mean()) if len(old) and len(new) else None
    if value is None or min(old_count, new_count) < 2:
        return Interval(value, n=len(codes), clusters=len(present))

    old_pulls, new_pulls = _pulls(old, old_codes, old_sizes), _pulls(new, new_codes, new_sizes)
    variance = _sum_of_squares(new_pulls - old_pulls)
    df = _freedom(present)
    sides = [(_sum_of_squares(old_pulls), _freedom(old_sizes)), (_sum_of_squares(new_pulls), _freedom(new_sizes))]
    if (apart := sum(part for part, _ in sides)) > TINY**2:
        df = min(df, welch_freedom(sides))
        # A small side that happens to hold no rare bad score looks steadier than it is. So the variance is never
        # less than it would be if both sides had their common spread.
        spread = sum(part * (freedom + 1) * freedom for part, freedom in sides) / sum(f for _, f in sides)
        variance *= max(1.0, spread * sum(1 / (freedom + 1) for _, freedom in sides) / apart)
    shared = old_count + new_count - len(present)
    only_old, only_new = old_count - shared, new_count - shared
    log_orders = math.lgamma(only_old + only_new + 1) - math.lgamma(only_old + 1) - math.lgamma(only_new + 1)
    return _estimate(value, variance, df, present, confidence, 0.5**shared * math.exp(-log_orders))


def with_training_runs(difference: Interval, before: Floats, after: Floats, confidence: float = 0.95) -> Interval:
    """Widened by the luck of a seed, given each training run's figure. Both sides are taken to have one spread."""
    if not difference.se or difference.value is None or difference.df is None:
        return difference
    freedom = len(before) + len(after) - 2
    spread = (_sum_of_squares(before - before.mean()) + _sum_of_squares(after - after.mean())) / freedom
    parts = [(difference.se**2, difference.df), (spread * (1 / len(before) + 1 / len(after)), freedom)]
    se = math.sqrt(sum(part for part, _ in parts))
    return student(difference.value, se, welch_freedom(parts), difference.n, difference.clusters, confidence)


def jackknife(value: float, without: Sequence[float], sizes: Collection[int], confidence: float = 0.95) -> Interval:
    """For any statistic, given its value `without` each cluster in turn, and the clusters' sizes."""
    if len(sizes) < 2:
        return Interval(value, n=sum(sizes), clusters=len(sizes))
    variance = _sum_of_squares(np.subtract(without, value)) * (1 - 1 / len(sizes))
    counts = np.array(list(sizes))
    return _estimate(value, variance, _freedom(counts), counts, confidence, 0.5 ** len(sizes))


def _codes(clusters: Clusters) -> Ints:
    if isinstance(clusters, np.ndarray):
        return clusters
    known: dict[Hashable, int] = {}
    return np.array([known.setdefault(cluster, len(known)) for cluster in clusters], dtype=np.intp)


def _pulls(values: Floats, codes: Ints, sizes: Ints) -> Floats:
    """How far each cluster pulls the mean, scaled so that the squares sum to the mean's variance."""
    residuals = np.bincount(codes, values - values.mean(), len(sizes))
    pulls: Floats = math.sqrt(1 - 1 / np.count_nonzero(sizes)) * residuals / (len(values) - sizes)
    return pulls


def _sum_of_squares(values: Floats | Ints) -> float:
    return float(np.square(values, dtype=float).sum())


def _freedom(sizes: Ints) -> float:
    """Degrees of freedom. A few large clusters count for fewer than their number (Kish's effective size)."""
    return max(1.0, float(sizes.sum()) ** 2 / _sum_of_squares(sizes) - 1)


def _estimate(value: float, variance: float, df: float, sizes: Ints, confidence: float, unanimous: float) -> Interval:
    """`unanimous` is the chance that every cluster falls on one side by luck: the p-value where none differs."""
    n, se = int(sizes.sum()), math.sqrt(variance)
    value = value if abs(value) > TINY else 0.0
    if se < TINY:
        return Interval(value, None, None, n, len(sizes), 0.0, df, unanimous if value else 0.5)
    return student(value, se, df, n, len(sizes), confidence)
