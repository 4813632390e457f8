"""Means and differences with intervals, where values of one cluster (see `cluster_of`) are not independent.

Every value weighs the same. The spread comes from leaving out one cluster at a time, which for clusters of one size
is exactly the t-test on their means. Nothing is random.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Numbers = Sequence[float] | Floats
#: Any names, or an array of codes from 0.
Clusters = Sequence[Hashable] | Ints

#: Differences below this are rounding error.
TINY = 1e-9


@dataclass(frozen=True, slots=True)
class Interval:
    """A figure and its two-sided interval.

    `value` is None without data. The interval is None where the data say nothing of the spread: with one cluster
    (`se` is None), or where every cluster gave the same figure (`se` is 0).
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    clusters: int = 0
    se: float | None = None
    df: float | None = None
    #: One-sided: the chance of a value this far from 0 on its side, if the truth is 0.
    tail: float | None = None

    def p(self, direction: int) -> float | None:
        """The one-sided p-value for a true value above 0 (`direction` 1) or below it (-1)."""
        if self.tail is None or self.value is None:
            return None
        return self.tail if self.value * direction > 0 else 1 - self.tail

    def within(self, low: float, high: float) -> "Interval":
        """With ends that stop at the limits of what the figure can be."""
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, low), high=min(self.high, high))


def t_quantile(df: float, probability: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(df, probability))


def student(value: float, se: float, df: float, n: int, clusters: int, confidence: float) -> Interval:
    from scipy.special import stdtr

    reach = se * t_quantile(df, (1 + confidence) / 2)
    return Interval(value, value - reach, value + reach, n, clusters, se, df, float(stdtr(df, -abs(value) / se)))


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
        df = min(df, _welch_freedom(sides))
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
    return student(difference.value, se, _welch_freedom(parts), difference.n, difference.clusters, confidence)


def independent_difference(before: Interval, after: Interval, confidence: float = 0.95) -> Interval:
    """`after` less `before`, for two figures of any kind that share no cluster (Welch's approximation)."""
    n, clusters = before.n + after.n, before.clusters + after.clusters
    if before.value is None or after.value is None:
        return Interval(None, n=n, clusters=clusters)
    value = after.value - before.value
    if before.se is None or after.se is None or before.df is None or after.df is None:
        return Interval(value, n=n, clusters=clusters)
    variance = before.se**2 + after.se**2
    if variance < TINY**2:
        return Interval(value, n=n, clusters=clusters, se=0.0, df=min(before.df, after.df))
    df = _welch_freedom([(before.se**2, before.df), (after.se**2, after.df)])
    return student(value, math.sqrt(variance), df, n, clusters, confidence)


def with_least_spread(difference: Interval, step: float, n: int, confidence: float = 0.95) -> Interval:
    """Where every cluster moved alike, the data show no spread, but a few clusters are still no certainty.

    The spread is then taken to be what it would be if one value of the `n` differed by a `step`.
    """
    if difference.se != 0 or not difference.value or difference.df is None:
        return difference
    se = min(step, abs(difference.value)) / min(n, difference.clusters)
    return student(difference.value, se, difference.df, difference.n, difference.clusters, confidence)


def jackknife(value: float, without: Sequence[float], sizes: Collection[int], confidence: float = 0.95) -> Interval:
    """For any statistic, given its value `without` each cluster in turn, and the clusters' sizes."""
    if len(sizes) < 2:
        return Interval(value, n=sum(sizes), clusters=len(sizes))
    variance = _sum_of_squares(np.subtract(without, value)) * (1 - 1 / len(sizes))
    counts = np.array(list(sizes))
    return _estimate(value, variance, _freedom(counts), counts, confidence, 0.5 ** len(sizes))


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """Holm's adjusted p-values. A test with twice the weight gets twice the share of alpha."""
    shares = weights or [1.0] * len(p_values)
    remaining, highest = math.fsum(shares), 0.0
    adjusted = [1.0] * len(p_values)
    for index in sorted(range(len(p_values)), key=lambda index: p_values[index] / shares[index]):
        highest = max(highest, p_values[index] * max(1.0, remaining / shares[index]))
        adjusted[index] = min(1.0, highest)
        remaining -= shares[index]
    return adjusted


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


def _welch_freedom(parts: Sequence[tuple[float, float]]) -> float:
    """Of a sum of variances, each with its own degrees of freedom."""
    return sum(part for part, _ in parts) ** 2 / sum(part**2 / freedom for part, freedom in parts)


def _estimate(value: float, variance: float, df: float, sizes: Ints, confidence: float, unanimous: float) -> Interval:
    """`unanimous` is the chance that every cluster falls on one side by luck: the p-value where none differs."""
    n, se = int(sizes.sum()), math.sqrt(variance)
    value = value if abs(value) > TINY else 0.0
    if se < TINY:
        return Interval(value, None, None, n, len(sizes), 0.0, df, unanimous if value else 0.5)
    return student(value, se, df, n, len(sizes), confidence)
