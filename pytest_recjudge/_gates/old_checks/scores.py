"""The checks that a dimension must be shown to hold: its figure and its share of zeros, on the set and on tags."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ..._model.evaluator import DimensionSpec
from ..._scoring.means import ShareOf
from ..._stats.interval import TINY
from ..diagnosis.slices import in_slice
from .sides import Sides
from .tolerance import Tolerance, span_of
from .verdicts import Check, Family

#: A tag with fewer users than this is tested only when it is asked for by name.
_FEWEST_SLICE_USERS = 5
_FEWEST_IN_A_COLLAPSED_SLICE = 3


@dataclass(frozen=True)
class Compared:
    """One dimension on both sides, neither of which is empty, and what every check of it needs to know."""

    spec: DimensionSpec
    sides: Sides
    tolerance: Tolerance

    @property
    def worse(self) -> int:
        return 1 if self.spec.lower_is_better else -1

    @cached_property
    def scale(self) -> float:
        if self.spec.bounded:
            return self.spec.high - self.spec.low
        if self.sides.statistic.per_request:
            return span_of([one.value for one in self.sides.old])
        return abs(self.baseline)

    @cached_property
    def baseline(self) -> float:
        """Where the figure is undefined, no check is made, and nothing reads this."""
        return self.sides.statistic.figure(self.sides.old) or 0.0

    @cached_property
    def margin(self) -> float:
        return self.tolerance.margin(self.spec, self.baseline, self.scale)

    @property
    def margin_share(self) -> float:
        """The margin as a share of the scale, from which the margins of other measures follow."""
        return self.margin / self.scale if self.scale else 0.0

    @cached_property
    def zeros(self) -> Sides:
        return self.sides.under(ShareOf(self.spec.worst))

    @cached_property
    def all_or_nothing(self) -> bool:
        """A measure such as a hit, with no score between its ends."""
        if len(self.spec.levels) > 2:
            return False
        ends = (self.spec.low, self.spec.high)
        return all(judgment.score in ends for one in [*self.sides.old, *self.sides.new] for judgment in one.judgments)

    @cached_property
    def sparse(self) -> bool:
        """Most scores are zeros, as recall's are. The smallest fall that there is then makes another."""
        return (self.zeros.statistic.figure(self.zeros.old) or 0) > 0.5

    @cached_property
    def fewest_scores(self) -> int:
        return min(len(one.judgments) for one in self.sides.new)

    def check(self, sides: Sides, measure: str, family: Family, margin: float) -> Check | None:
        """Of values on the dimension's own scale."""
        level = 1 if self.spec.levels else self.spec.high - self.spec.low
        return sides.check(
            self.spec.name,
            measure,
            family,
            margin=margin,
            worse=self.worse,
            confidence=self.tolerance.confidence,
            step=level / self.fewest_scores,
            scale=self.spec.high - self.spec.low,
        )


def score_checks(compared: Compared, slices: Mapping[str, bool]) -> list[Check]:
    """The whole set's come first; there are none if its figure is undefined. `slices` says which tags are required."""
    checks = _checks(compared, None)
    if not checks:
        return []
    for tag, required in slices.items():
        if _is_testable(compared.sides, tag, required):
            for check in _checks(compared, tag):
                check.required = required
                checks.append(check)
    return checks


def _tagged(sides: Sides, tag: str | None) -> Sides:
    if tag is None:
        return sides
    return sides.where(lambda request: in_slice(tag, request))


def _is_testable(sides: Sides, tag: str, required: bool) -> bool:
    part = _tagged(sides, tag)
    if required or not part:
        return bool(part)
    users = min(len({one.cluster for one in side}) for side in (part.old, part.new))
    is_everyone = (len(part.old), len(part.new)) == (len(sides.old), len(sides.new))
    return users >= _FEWEST_SLICE_USERS and not is_everyone


def _checks(compared: Compared, tag: str | None) -> list[Check]:
    family: Family = "scores" if tag is None else "slices"
    sides = _tagged(compared.sides, tag)
    mean = compared.check(sides, "mean", family, compared.margin)
    if mean is None:
        return []
    mean.slice = tag
    mean.collapsed = _collapsed(mean, compared.spec, sides)
    zeros = _zeros_check(compared, tag, family)
    return [mean, zeros] if zeros else [mean]


def _zeros_check(compared: Compared, tag: str | None, family: Family) -> Check | None:
    if not (compared.sides.statistic.per_request and compared.spec.bounded):
        return None
    margin = compared.tolerance.zero_margin
    if margin is None:
        # In these, the share of zeros is the mean over again, under a stricter margin than was asked for.
        if not compared.spec.levels or compared.all_or_nothing or compared.sparse:
            return None
        # The share of best scores that, turned to worst, would use up the margin.
        margin = compared.margin_share
    check = _tagged(compared.zeros, tag).check(
        compared.spec.name,
        "zeros",
        family,
        margin=margin,
        worse=1,
        confidence=compared.tolerance.confidence,
        step=1 / compared.fewest_scores,
        scale=1,
    )
    if check:
        check.slice = tag
        # Any change that only spreads scores out adds a few zeros.
        check.slack = margin / 2
    return check


def _collapsed(check: Check, spec: DimensionSpec, sides: Sides) -> bool:
    """The figure lost half of the scale, or every request fell to the bottom of it."""
    if not (check.beyond_margin and spec.bounded):
        return False
    if sides.paired:
        all_fell = check.fell == len(sides.new)
    else:
        least_bad_now = min(one.value * check.worse for one in sides.new)
        worst_before = max(one.value * check.worse for one in sides.old)
        all_fell = sides.statistic.per_request and least_bad_now > worst_before
    # Among many small slices, one would often lose half of the scale by chance.
    if check.slice is not None and not (all_fell and len(sides.new) >= _FEWEST_IN_A_COLLAPSED_SLICE):
        return False
    if check.harm >= (spec.high - spec.low) / 2 - TINY:
        return True
    return all_fell and abs(check.after - spec.worst) < TINY
