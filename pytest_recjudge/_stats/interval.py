"""Means and differences with intervals, where values of one cluster (see `cluster_of`) are not independent.

Every value weighs the same. The spread comes from leaving out one cluster at a time, which for clusters of one size
is exactly the t-test on their means. Nothing is random.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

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


def mean(values: Sequence[float], clusters: Sequence[Hashable], confidence: float = 0.95) -> Interval:
    """`clusters` names the cluster of each value."""
    if not values:
        return Interval(None)
    sizes = Counter(clusters)
    value = fmean(values)
    if len(sizes) < 2:
        return Interval(value, n=len(values), clusters=1)
    variance = _sum_of_squares(_pulls(values, clusters).values())
    return _estimate(value, variance, _freedom(sizes.values()), sizes.values(), confidence, 0.5 ** len(sizes))


def paired_difference(
    before: Sequence[float], after: Sequence[float], clusters: Sequence[Hashable], confidence: float = 0.95
) -> Interval:
    """The mean of `after - before`."""
    changes = [new - old for old, new in zip(before, after, strict=True)]
    return mean([change if abs(change) > TINY else 0.0 for change in changes], clusters, confidence)


def unpaired_difference(
    before: Sequence[float],
    before_clusters: Sequence[Hashable],
    after: Sequence[float],
    after_clusters: Sequence[Hashable],
    confidence: float = 0.95,
) -> Interval:
    """The mean of `after` less the mean of `before`. A cluster may have values on both sides."""
    old_sizes, new_sizes = Counter(before_clusters), Counter(after_clusters)
    sizes = old_sizes + new_sizes
    value = fmean(after) - fmean(before) if before and after else None
    if value is None or min(len(old_sizes), len(new_sizes)) < 2:
        return Interval(value, n=sizes.total(), clusters=len(sizes))

    old, new = _pulls(before, before_clusters), _pulls(after, after_clusters)
    variance = _sum_of_squares(new.get(cluster, 0.0) - old.get(cluster, 0.0) for cluster in sizes)
    df = _freedom(sizes.values())
    sides = [(_sum_of_squares(old.values()), _freedom(old_sizes.values()))]
    sides.append((_sum_of_squares(new.values()), _freedom(new_sizes.values())))
    if (apart := sum(part for part, _ in sides)) > TINY**2:
        df = min(df, apart**2 / sum(part**2 / freedom for part, freedom in sides))
        # A small side that happens to hold no rare bad score looks steadier than it is. So the variance is never
        # less than it would be if both sides had their common spread.
        spread = sum(part * (freedom + 1) * freedom for part, freedom in sides) / sum(f for _, f in sides)
        variance *= max(1.0, spread * sum(1 / (freedom + 1) for _, freedom in sides) / apart)
    shared = len(old_sizes) + len(new_sizes) - len(sizes)
    arrangements = 2**shared * math.comb(len(sizes) - shared, len(old_sizes) - shared)
    return _estimate(value, variance, df, sizes.values(), confidence, 1 / arrangements)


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
    df = variance**2 / (before.se**4 / before.df + after.se**4 / after.df)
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
    variance = _sum_of_squares(other - value for other in without) * (1 - 1 / len(sizes))
    return _estimate(value, variance, _freedom(sizes), sizes, confidence, 0.5 ** len(sizes))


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


def _pulls(values: Sequence[float], clusters: Sequence[Hashable]) -> dict[Hashable, float]:
    """How far each cluster pulls the mean, scaled so that the squares sum to the mean's variance."""
    centre = fmean(values)
    residuals: defaultdict[Hashable, list[float]] = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        residuals[cluster].append(value - centre)
    scale = math.sqrt(1 - 1 / len(residuals))
    return {cluster: scale * math.fsum(own) / (len(values) - len(own)) for cluster, own in residuals.items()}


def _sum_of_squares(values: Iterable[float]) -> float:
    return math.fsum(value * value for value in values)


def _freedom(sizes: Collection[int]) -> float:
    """Degrees of freedom. A few large clusters count for fewer than their number (Kish's effective size)."""
    return max(1.0, sum(sizes) ** 2 / _sum_of_squares(sizes) - 1)


def _estimate(
    value: float, variance: float, df: float, sizes: Collection[int], confidence: float, unanimous: float
) -> Interval:
    """`unanimous` is the chance that every cluster falls on one side by luck: the p-value where none differs."""
    n, se = sum(sizes), math.sqrt(variance)
    value = value if abs(value) > TINY else 0.0
    if se < TINY:
        return Interval(value, None, None, n, len(sizes), 0.0, df, unanimous if value else 0.5)
    return student(value, se, df, n, len(sizes), confidence)
