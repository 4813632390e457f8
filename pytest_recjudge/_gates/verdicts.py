"""One-sided tests for harm, and their verdicts once they are corrected for each other."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean
from typing import Literal

from .._model.evaluator import DimensionSpec
from .._scoring.statistic import RequestValue
from .._scoring.statistics import statistic_of
from .._scoring.values import zero_share
from .._stats.interval import TINY, Interval, holm, paired_difference, student, t_quantile, unpaired_difference

Measure = Literal["mean", "zeros", "kappa", "distance"]
#: The direction in which each measure gets worse.
WORSE: Mapping[Measure, int] = {"mean": -1, "zeros": 1, "kappa": -1, "distance": 1}
#: A tag with fewer users than this is tested only when it is asked for by name.
MIN_SLICE_USERS = 5
POWER = 0.8
_SLICES_SHARE_OF_ALPHA = 0.25
_GRAVEST_FIRST = ("regressed", "worsened", "incomplete", "unreviewed", "missed", "inconclusive", "held", "met")


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """How much harm is accepted, and how often a false alarm."""

    alpha: float = 0.05
    margins: Mapping[str, float]
    zero_margin: float | None = None

    def margin(self, spec: DimensionSpec, baseline: float) -> float:
        """By default 2.5% of the scale; less where scores are small, as recall's are, and that would be most of one."""
        default = min(0.025 * (spec.high - spec.low), 0.05 * (baseline - spec.low))
        return self.margins.get(spec.name, default)

    def zeros(self, spec: DimensionSpec, margin: float) -> float:
        """By default the share of best scores that, turned to worst, would use up the margin."""
        return margin / (spec.high - spec.low) if self.zero_margin is None else self.zero_margin


@dataclass(kw_only=True)
class Check:
    """One measure of one dimension, on the whole set or on a tag. `decide` fills in the verdict."""

    dimension: str
    measure: Measure
    slice: str | None = None
    before: float
    after: float
    difference: Interval
    margin: float
    p: float | None = None
    p_adjusted: float | None = None
    verdict: str = "incomplete"
    #: A fall so large that it needs no test.
    collapsed: bool = False
    #: False for a tag that is only watched: it can regress, but need not be shown to hold.
    required: bool = True
    #: How many got worse and better; None where nothing is paired.
    fell: int | None = None
    rose: int | None = None
    detectable: float | None = None
    needed: int | None = None

    @property
    def harm(self) -> float:
        return (self.after - self.before) * WORSE[self.measure]

    @property
    def still(self) -> bool:
        return self.difference.se == 0 and self.difference.value == 0

    @property
    def slack(self) -> float:
        """The harm that the test sets out to exceed. Any change that only spreads scores out adds a few zeros."""
        return self.margin / 2 if self.measure == "zeros" else 0.0

    @property
    def counts(self) -> bool:
        return self.required or self.verdict == "regressed"


def gravest(verdicts: Iterable[str], default: str = "held") -> str:
    return min(verdicts, key=_GRAVEST_FIRST.index, default=default)


def compare_points(
    spec: DimensionSpec,
    old: Sequence[RequestValue],
    new: Sequence[RequestValue],
    tolerance: Tolerance,
    *,
    paired: bool,
    slices: Mapping[str, bool],
) -> list[Check]:
    """The mean and the share of zeros, of the whole set and of each slice. `slices` says which ones are required."""
    statistic = statistic_of(spec)
    margin = tolerance.margin(spec, statistic.figure(old) or 0)
    margins: dict[Measure, float] = {"mean": margin, "zeros": tolerance.zeros(spec, margin)}
    if not statistic.per_request or (tolerance.zero_margin is None and all_or_nothing(spec, [*old, *new])):
        del margins["zeros"]
    new_tags = by_tag(new)
    old_tags = by_tag(
        [then._replace(request=now.request) for then, now in zip(old, new, strict=True)] if paired else old
    )
    groups: list[tuple[str | None, Sequence[RequestValue], Sequence[RequestValue]]] = [(None, old, new)]
    for tag, required in slices.items():
        sides = old_tags.get(tag, []), new_tags.get(tag, [])
        users = min(len({one.cluster for one in side}) for side in sides)
        if users and (required or (users >= MIN_SLICE_USERS and sum(map(len, sides)) < len(old) + len(new))):
            groups.append((tag, *sides))
    checks = []
    for name, before, after in groups:
        for measure, allowed in margins.items():
            check = _check(spec, measure, before, after, allowed, tolerance.alpha, paired)
            if check.difference.value is None:
                continue
            check.slice, check.required = name, name is None or slices[name]
            check.collapsed = measure == "mean" and _collapsed(check, spec, before, after)
            checks.append(check)
    return checks


def all_or_nothing(spec: DimensionSpec, points: Sequence[RequestValue]) -> bool:
    """A measure such as a hit, with no score between its ends. Its share of zeros is its mean over again."""
    scale = spec.high - spec.low
    return len(spec.levels) <= 2 and all(
        abs(spec.high - zero_share(one, spec) * scale - one.value) < TINY for one in points
    )


def by_tag(points: Iterable[RequestValue]) -> dict[str, list[RequestValue]]:
    found: dict[str, list[RequestValue]] = {}
    for one in points:
        for tag in dict.fromkeys(one.request.tags):
            found.setdefault(tag, []).append(one)
    return found


def _check(
    spec: DimensionSpec,
    measure: Measure,
    old: Sequence[RequestValue],
    new: Sequence[RequestValue],
    margin: float,
    alpha: float,
    paired: bool,
) -> Check:
    before, after = ([one.value if measure == "mean" else zero_share(one, spec) for one in side] for side in (old, new))
    statistic = statistic_of(spec)
    clusters = [one.cluster for one in new]
    fell = rose = None
    if paired:
        difference = paired_difference(before, after, clusters, 1 - alpha)
        if measure == "mean":
            difference = statistic.difference(old, new, 1 - alpha)
        harms = [(now - then) * WORSE[measure] for then, now in zip(before, after, strict=True)]
        fell, rose = sum(harm > TINY for harm in harms), sum(harm < -TINY for harm in harms)
    else:
        difference = unpaired_difference(before, [one.cluster for one in old], after, clusters, 1 - alpha)
    scale = 1 if measure == "zeros" else spec.high - spec.low
    step = (1 if spec.levels else scale) / min(len(one.judgments) for one in new)
    difference = with_least_spread(difference, step, min(len(old), len(new)), alpha)
    if difference.low is not None and difference.high is not None:
        difference = replace(difference, low=max(difference.low, -scale), high=min(difference.high, scale))
    return Check(
        dimension=spec.name,
        measure=measure,
        before=fmean(before) if statistic.per_request else statistic.figure(old) or 0,
        after=fmean(after) if statistic.per_request else statistic.figure(new) or 0,
        difference=difference,
        margin=margin,
        fell=fell,
        rose=rose,
    )


def with_least_spread(difference: Interval, step: float, n: int, alpha: float) -> Interval:
    """Where all moved alike, the spread is taken to be what one score in `n`, moved by a `step`, would give."""
    if difference.se != 0 or not difference.value or difference.df is None:
        return difference
    se = min(step, abs(difference.value)) / min(n, difference.clusters)
    return student(difference.value, se, difference.df, difference.n, difference.clusters, 1 - alpha)


def _collapsed(check: Check, spec: DimensionSpec, old: Sequence[RequestValue], new: Sequence[RequestValue]) -> bool:
    """The mean lost half of the scale, or every request fell to the bottom of it."""
    if check.harm <= check.margin + TINY:
        return False
    if check.fell is None:
        all_fell = max(one.value for one in new) < min(one.value for one in old)
    else:
        all_fell = check.fell == len(new)
    # Among many small slices, one would often lose half of the scale by chance.
    if check.slice is not None and not (all_fell and len(new) >= 3):
        return False
    return check.harm >= (spec.high - spec.low) / 2 - TINY or (
        all_fell and all(zero_share(one, spec) == 1 for one in new)
    )


def decide(checks: Sequence[Check], alpha: float) -> None:
    """Give each check its verdict, so that the chance of any false 'regressed' among them is at most alpha."""
    for check, level in zip(checks, correct(checks, alpha), strict=True):
        check.verdict = _verdict(check, alpha)
        if check.verdict == "inconclusive":
            size_up(check, level)


def correct(checks: Sequence[Check], alpha: float, toward: int = 1) -> list[float]:
    """Fill in the p-values for harm (or, `toward` -1, for gain). Returns the level at which each is first tested."""
    for check in checks:
        check.p = None if check.still else _beyond_slack(check).p(WORSE[check.measure] * toward)
    tested = [(check, check.p) for check in checks if check.p is not None]
    sliced = sum(check.slice is not None for check, _ in tested)

    def weight(check: Check) -> float:
        # However many tags there are, the whole set keeps most of its power.
        if check.slice is None:
            return (1 - _SLICES_SHARE_OF_ALPHA) / max(1, len(tested) - sliced)
        return _SLICES_SHARE_OF_ALPHA / max(1, sliced)

    weights = [weight(check) for check, _ in tested]
    for (check, _), adjusted in zip(tested, holm([p for _, p in tested], weights), strict=True):
        check.p_adjusted = adjusted
    return [alpha * weight(check) / max(sum(weights), weight(check)) for check in checks]


def _beyond_slack(check: Check) -> Interval:
    found = check.difference
    if not (check.slack and found.se and found.df):
        return found
    value = (check.harm - check.slack) * WORSE[check.measure]
    return student(value, found.se, found.df, found.n, found.clusters, 0.95)


def _verdict(check: Check, alpha: float) -> str:
    significant = check.p_adjusted is not None and check.p_adjusted <= alpha
    if check.collapsed or (significant and check.harm > check.margin + TINY):
        return "regressed"
    if check.fell == 0 or check.still:
        return "held"
    low, high = check.difference.low, check.difference.high
    if low is None or high is None:
        return "incomplete"
    worst = high if WORSE[check.measure] > 0 else -low
    return "held" if worst <= check.margin + TINY else "inconclusive"


def size_up(check: Check, level: float) -> None:
    """The smallest change that this set would catch four times in five, and the size that would settle the margin."""
    se, df, n = check.difference.se, check.difference.df, check.difference.n
    if not se or df is None:
        return
    check.detectable = max(check.margin, check.slack + se * (t_quantile(df, 1 - level) + t_quantile(df, POWER)))
    reach = se * (NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(POWER))
    # A set that can see a change as small as the margin is undecided because the change lies close to it.
    gap = check.margin - check.slack
    gap = gap if reach > gap else abs(check.margin - check.harm)
    if gap > TINY:
        check.needed = max(n + 1, math.ceil(n * (reach / gap) ** 2))
