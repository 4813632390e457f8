"""A check, and the step from two sides' values to its figures."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..._scoring.columns import Floats, Ints
from ..._scoring.pairs import Ids
from ..._scoring.parts import chosen
from ..._stats.interval import TINY, Interval, with_least_spread
from ..._stats.means import paired_difference, unpaired_difference, with_training_runs
from .sides import Values, count_users
from .thresholds import FEWEST_USERS

#: The direction in which a figure gets worse.
FALL, RISE = -1, 1
_EXAMPLES = 20
#: Of the requests that got worse, so many can be listed.
MOST_LISTED = 5000

#: The primary measure may be probably worse. It and what is required must be shown to hold. What is watched can only
#: fail, and a style only where the lists do no better against the truth.
Role = Literal["primary", "required", "watched", "style"]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What a check declares."""

    #: A dimension, a signal, or a check of the lists.
    name: str
    #: 'mean', 'signal', 'lists', or another file of `scores`.
    kind: str
    #: What is measured, where that is not the dimension's own figure: 'share of lowest scores'.
    words: str = ""
    #: What harm to it means: 'the lists repeat items'.
    meaning: str = ""
    worse: int
    margin: float
    #: The harm that its test sets out to exceed, where some is expected of any change.
    expected_harm: float = 0.0
    role: Role = "watched"
    slice: str | None = None
    #: The requests that the gate chose for it, as in 'on the 12 changed lists'.
    among: str = ""
    is_share: bool = False
    #: It counts something that no list should have, so where the baseline never had it, a few cases need no test.
    is_flaw: bool = False
    #: A request that must pass is held to it alone.
    holds_each: bool = False
    #: Harm of this size needs no test.
    collapse: float = math.inf


class Worst(NamedTuple):
    """The requests that got worse, worst first. One with no partner has the other side's mean as its `before`."""

    cases: Ids
    before: Floats
    after: Floats


@dataclass(frozen=True, kw_only=True)
class Check(Measure):
    """A measure with its figures. `decide` gives a copy that has a verdict."""

    before: float
    after: float
    difference: Interval
    #: The baseline had no case of this flaw, and today has.
    is_new_flaw: bool = False
    #: Three users got worse, or every request did.
    is_widespread: bool = False
    #: The harm is past the margin even without the two users who fell most.
    is_robust: bool = False
    #: How many requests got worse and better. None where they are not paired, or have no value of their own.
    fell: int | None = None
    rose: int | None = None
    worst: Worst | None = field(default=None, repr=False, compare=False)
    values: Values | None = field(default=None, repr=False, compare=False)

    verdict: str = "incomplete"
    p: float | None = None
    p_adjusted: float | None = None
    #: The whole interval lies on the better side.
    gained: bool = False

    @property
    def examples(self) -> list[str]:
        """The requests that show the harm best."""
        return self.worst.cases[:_EXAMPLES] if self.worst else []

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
    def is_required(self) -> bool:
        return self.role in ("primary", "required")

    @property
    def needs_no_test(self) -> bool:
        is_plain = self.harm >= self.collapse - TINY or (self.is_new_flaw and self.is_widespread)
        return is_plain and self.beyond_margin


def measured(
    measure: Measure, values: Values, confidence: float, *, step: float = math.inf, scale: float = math.inf
) -> Check | None:
    """None where a side has no value. One value moves by at least `step`, and by at most `scale`."""
    known, paired = values.known, values.sides.paired
    old, new = chosen(values.before, known.old), chosen(values.after, known.new)
    if not (len(old) and len(new)):
        return None
    old_users, new_users = chosen(values.old_users, known.old), chosen(values.new_users, known.new)
    if paired:
        difference = paired_difference(old, new, new_users, confidence)
    else:
        difference = unpaired_difference(old, old_users, new, new_users, confidence)
    difference = with_least_spread(difference, step, min(len(old), len(new)), confidence)
    if len(values.old) > 1 or len(values.new) > 1:
        figures = values.old[:, known.old].mean(axis=1), values.new[:, known.new].mean(axis=1)
        difference = with_training_runs(difference, *figures, confidence)

    before = float(old.mean())
    partners = old if paired else np.full(len(new), before)
    harms = (new - partners) * measure.worse
    fell, rose = harms > TINY, harms < -TINY
    counts_requests = paired and values.per_request
    worst = _worst(harms) if values.per_request else np.array([], dtype=int)
    return Check(
        **vars(measure),
        before=before,
        after=float(new.mean()),
        difference=difference.within(-scale, scale),
        is_new_flaw=bool(measure.is_flaw and paired and np.ptp(old) < TINY and fell.any() and not rose.any()),
        is_widespread=bool(fell.all()) or count_users(new_users[fell]) >= FEWEST_USERS,
        is_robust=measure.kind == "mean" and _without_worst_users(harms, new_users) > measure.margin + TINY,
        fell=int(fell.sum()) if counts_requests else None,
        rose=int(rose.sum()) if counts_requests else None,
        worst=Worst(values.sides.new.ids(np.flatnonzero(known.new)[worst]), partners[worst], new[worst]),
        values=values,
    )


def _without_worst_users(harms: Floats, users: Ints) -> float:
    """The mean harm to the others. Where hits are rare, one or two lost hits can look like a trend."""
    sizes = np.bincount(users)
    totals = np.bincount(users, harms)[sizes > 0]
    if len(totals) < FEWEST_USERS:
        return 0.0
    others = np.argpartition(totals, 1 - FEWEST_USERS)[: 1 - FEWEST_USERS]
    return float(totals[others].sum() / sizes[sizes > 0][others].sum())


def _worst(harms: Floats) -> Ints:
    harmed = np.flatnonzero(harms > TINY)
    if len(harmed) > MOST_LISTED:
        least = np.partition(harms[harmed], -MOST_LISTED)[-MOST_LISTED]
        harmed = harmed[harms[harmed] >= least]
    return harmed[np.argsort(-harms[harmed], kind="stable")[:MOST_LISTED]]
