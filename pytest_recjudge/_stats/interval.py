"""A figure with its interval, and the correction of several tests for each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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


def with_least_spread(difference: Interval, step: float, n: int, confidence: float = 0.95) -> Interval:
    """Where every cluster moved alike, the data show no spread, but a few clusters are still no certainty.

    The spread is then taken to be what it would be if one value of the `n` differed by a `step`.
    """
    if difference.se != 0 or not difference.value or difference.df is None:
        return difference
    se = min(step, abs(difference.value)) / min(n, difference.clusters)
    return student(difference.value, se, difference.df, difference.n, difference.clusters, confidence)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - rank))
        adjusted[index] = min(1.0, highest)
    return adjusted


def welch_freedom(parts: Sequence[tuple[float, float]]) -> float:
    """Of a sum of variances, each with its own degrees of freedom."""
    return sum(part for part, _ in parts) ** 2 / sum(part**2 / freedom for part, freedom in parts)
