"""A new judge's held-out levels beside those of the judges that a team could use instead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .._stats.agreement import Agreement, Pair, kappa_difference, measure
from .._stats.interval import Interval

Verdict = Literal["better", "perhaps better", "no better", "usable", "no better than chance", "unmeasured"]
#: A level by the index of its example. A judge leaves out what it did not score.
Levels = Mapping[int, int]


@dataclass(frozen=True)
class OtherJudge:
    name: str
    levels: Levels
    #: What to do if it wins.
    advice: str


@dataclass(frozen=True)
class OtherJudgeResult:
    """On the examples that both it and the new judge scored."""

    name: str
    advice: str
    agreement: Agreement
    #: The new judge's quadratic kappa less this one's.
    lead: Interval


@dataclass(frozen=True)
class Validation:
    #: What the judges are measured against, such as 'labels by people'.
    reference: str
    agreement: Agreement
    comparisons: Sequence[OtherJudgeResult]

    @property
    def strongest(self) -> OtherJudgeResult | None:
        """Of those that answer most of what the new judge does."""
        serious = [comparison for comparison in self.comparisons if 2 * comparison.agreement.n >= self.agreement.n]
        return min(serious, key=lambda comparison: comparison.lead.value or 0, default=None)

    @property
    def verdict(self) -> Verdict:
        kappa, comparison = self.agreement.kappa_quadratic, self.strongest
        if kappa.value is None:
            return "unmeasured"
        if comparison and (comparison.lead.value or 0) <= 0:
            return "no better"
        lowest = kappa.value if kappa.low is None else kappa.low
        if lowest <= 0:
            return "no better than chance"
        if comparison is None:
            return "usable"
        # A lead that is the same whichever cluster is left out has no interval, and is plain.
        if comparison.lead.se == 0 or (comparison.lead.low or 0) > 0:
            return "better"
        return "perhaps better"


@dataclass(frozen=True)
class Reference:
    """For each example in turn, its right levels, of which it may have none, and its cluster."""

    name: str
    scores: Sequence[Sequence[int]]
    clusters: Sequence[str]
    scale: Sequence[int]

    def validation(self, ours: Levels, others: Sequence[OtherJudge]) -> Validation:
        comparisons = []
        for other in others:
            shared = [index for index in ours if index in other.levels]
            theirs = self._pairs(other.levels, shared)
            if theirs:
                lead = kappa_difference(theirs, self._pairs(ours, shared), self.scale)
                comparisons.append(OtherJudgeResult(other.name, other.advice, measure(theirs, self.scale), lead))
        return Validation(self.name, measure(self._pairs(ours, list(ours)), self.scale), comparisons)

    def _pairs(self, levels: Levels, indexes: Sequence[int]) -> list[Pair]:
        pairs = []
        for index in indexes:
            pairs += [Pair(score, levels[index], self.clusters[index]) for score in self.scores[index]]
        return pairs
