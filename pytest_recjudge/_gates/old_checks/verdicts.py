"""One-sided tests for harm, and the one rule that gives them verdicts once they are corrected for each other."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Literal

from ..._stats.interval import TINY, Interval, holm, student, t_quantile

Family = Literal["scores", "slices", "further", "few", "facts"]
#: How alpha is shared among the families that have a test, so that the many small tests of one cannot drown another.
_SHARES_OF_ALPHA: Mapping[Family, float] = {"scores": 9, "slices": 3, "further": 2, "few": 3, "facts": 3}
POWER = 0.8
#: An uncorrected p-value that is too small to ignore, in a check that need not be shown to hold.
_SUSPICIOUS = 0.01
_GRAVEST_FIRST = ("regressed", "worsened", "incomplete", "unreviewed", "missed", "inconclusive", "held", "met")


@dataclass(kw_only=True)
class Check:
    """One measure of one dimension or fact, on the whole set or on a part of it. `decide` fills in the verdict."""

    dimension: str
    measure: str
    family: Family = "scores"
    #: The tag that it is about.
    slice: str | None = None
    #: The requests that the gate chose for it: 'changed' or 'replaced' lists, or those of one cluster.
    among: str | None = None
    before: float
    after: float
    difference: Interval
    margin: float
    #: 1 where a rise is harm, and -1 where a fall is.
    worse: int = -1
    #: The harm that the test sets out to exceed, where some is expected of any change.
    slack: float = 0.0
    p: float | None = None
    p_adjusted: float | None = None
    verdict: str = "incomplete"
    #: A fall so large that it needs no test.
    collapsed: bool = False
    #: The whole interval lies on the better side.
    gained: bool = False
    #: False for a check that is only watched: it can regress, but need not be shown to hold.
    required: bool = True
    #: How many got worse and better; None where requests are not paired, or have no value of their own.
    fell: int | None = None
    rose: int | None = None
    #: The requests that show the harm best.
    cases: list[str] = field(default_factory=list)
    detectable: float | None = None
    needed: int | None = None

    @property
    def harm(self) -> float:
        return (self.after - self.before) * self.worse

    @property
    def beyond_margin(self) -> bool:
        return self.harm > self.margin + TINY

    @property
    def still(self) -> bool:
        return self.difference.se == 0 and self.difference.value == 0

    @property
    def suspicious(self) -> bool:
        """Harm that would be significant on its own."""
        return self.p is not None and self.p <= _SUSPICIOUS

    @property
    def counts(self) -> bool:
        """Whether its verdict is part of the gate's."""
        if self.required or self.verdict == "regressed":
            return True
        return self.family != "slices" and self.suspicious and self.beyond_margin


def gravest(verdicts: Iterable[str], default: str = "held") -> str:
    return min(verdicts, key=_GRAVEST_FIRST.index, default=default)


def passes(verdict: str, strict: bool) -> bool:
    return verdict in ("held", "passed") or (verdict == "inconclusive" and not strict)


def decide(checks: Sequence[Check], alpha: float) -> None:
    """Give each check its verdict, so that the chance of any false 'regressed' among them is at most alpha."""
    levels = correct(checks, alpha)
    for check, level in zip(checks, levels, strict=True):
        check.verdict = _verdict(check, alpha)
        check.gained = _gained(check)
        if check.verdict == "inconclusive":
            size_up(check, level)


def correct(checks: Sequence[Check], alpha: float, toward: int = 1) -> list[float]:
    """Fill in the p-values for harm (or, `toward` -1, for gain), with Holm's correction.

    Returns the level at which each is first tested. A check in which nothing moved takes no share of alpha.
    """
    for check in checks:
        check.p = None if check.still else _beyond_slack(check).p(check.worse * toward)
    tested = [(check, check.p) for check in checks if check.p is not None]
    sizes = Counter(check.family for check, _ in tested)

    def weight(check: Check) -> float:
        return _SHARES_OF_ALPHA[check.family] / max(1, sizes[check.family])

    weights = [weight(check) for check, _ in tested]
    adjusted = holm([p for _, p in tested], weights)
    for (check, _), p in zip(tested, adjusted, strict=True):
        check.p_adjusted = p
    total = sum(weights)
    return [alpha * weight(check) / max(total, weight(check)) for check in checks]


def _beyond_slack(check: Check) -> Interval:
    found = check.difference
    if not (check.slack and found.se and found.df):
        return found
    value = (check.harm - check.slack) * check.worse
    return student(value, found.se, found.df, found.n, found.clusters, 0.95)


def _verdict(check: Check, alpha: float) -> str:
    significant = check.p_adjusted is not None and check.p_adjusted <= alpha
    if check.collapsed or (significant and check.beyond_margin):
        return "regressed"
    if check.fell == 0 or check.still:
        return "held"
    low, high = check.difference.low, check.difference.high
    if low is None or high is None:
        return "incomplete"
    most_harm = max(low * check.worse, high * check.worse)
    if most_harm <= check.margin + TINY:
        return "held"
    return "inconclusive"


def _gained(check: Check) -> bool:
    low, high = check.difference.low, check.difference.high
    if low is None or high is None:
        return False
    return max(low * check.worse, high * check.worse) < 0


def size_up(check: Check, level: float) -> None:
    """The smallest change that this set would catch four times in five, and the size that would settle the margin."""
    se, df, n = check.difference.se, check.difference.df, check.difference.n
    if not se or df is None:
        return
    caught = check.slack + se * (t_quantile(df, 1 - level) + t_quantile(df, POWER))
    check.detectable = max(check.margin, caught)
    reach = se * (NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(POWER))
    gap = check.margin - check.slack
    if reach <= gap:
        # A set that can see a change as small as the margin is undecided because the change lies close to it.
        gap = abs(check.margin - check.harm)
    if gap > TINY:
        check.needed = max(n + 1, math.ceil(n * (reach / gap) ** 2))
