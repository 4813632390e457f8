"""Is the sample sound? What an arm has lost, of its users, its lists or its scores, is seldom typical."""

from typing import NamedTuple

import numpy as np

from ..._model.evaluator import SERVED_MODEL
from ..._model.text import count, one_line
from ..._scoring.columns import Floats, Ints, Mask
from ..._scoring.pairing import is_fault, judgments_of, tally
from ..._stats.balance import split_p
from ..._stats.interval import TINY
from ..._stats.means import unpaired_difference
from ..checks.judgments import Judgments, judgments_on
from ..checks.sides import Side, count_users
from ..diagnosis.result import Imbalance
from ..regression.failures import recommender_errors
from .arms import Arm, Arms
from .options import ExperimentOptions
from .result import Caveat

#: The usual level for a sample ratio mismatch. It is low because it fails the gate.
_MISMATCH = 0.001
#: The level for what only casts doubt.
_DOUBTFUL = 0.01
#: With no planned split, arms are far from equal where one is under this share of the other.
_FAR = 0.9
#: Where more than this share of the smaller arm's users is in both, requests were split and not users.
_SHARED = 0.1
#: A gap in the unscored share that casts doubt even where chance could explain it.
_NOTABLE_GAP = 0.05
#: So few users can all score alike by chance, and then seem to rule out any harm.
_FEW_USERS = 20

_MAY_HIDE = "What is missing may be what got worse."


class Soundness(NamedTuple):
    #: It is among the problems or the doubts too.
    mismatch: Caveat | None
    problems: list[Caveat]
    doubts: list[Caveat]


def soundness(arms: Arms, options: ExperimentOptions) -> Soundness:
    found = Soundness(None, [Caveat(text, "") for text in arms.problems], [])
    if not arms.sides.paired:
        found = _of_sizes(arms, options)
        found.problems.extend(_lost_lists(arms, options))
    for name in (name for name in options.dimensions if name not in options.shown):
        problems, doubts = _lost_scores(name, arms, options)
        found.problems.extend([*problems, *_other_judges(name, arms)])
        found.doubts.extend(doubts)
    return found


def _of_sizes(arms: Arms, options: ExperimentOptions) -> Soundness:
    """By the unit that was drawn; and by requests too, where users were drawn and some came back."""
    control, arm, split = arms.control.name, arms.treatment.name, options.split
    planned = split[arm] / (split[arm] + split[control]) if split else 0.5
    old, new = (np.unique(side.users, return_counts=True)[1] for side in (arms.sides.old, arms.sides.new))
    in_both = len(np.intersect1d(arms.sides.old.users, arms.sides.new.users))
    units: list[tuple[str, Ints, Ints]] = [("user", np.ones_like(old), np.ones_like(new)), ("request", old, new)]
    if in_both > _SHARED * min(len(old), len(new)) or max(old.max(), new.max()) == 1:
        units = [("request", np.ones(old.sum(), dtype=int), np.ones(new.sum(), dtype=int))]

    for place, (unit, first, second) in enumerate(units):
        p, before, after = split_p(first, second, planned), int(first.sum()), int(second.sum())
        text, share = f"{arm} has {count(after, unit)} and {control} has {before:,}", after / (before + after)
        if split and p <= _MISMATCH:
            text += f", which is {share:.0%} of the two where {planned:.0%} was planned"
            if place == 0:
                mismatch = Caveat(text, f"{_MAY_HIDE} Find where it was lost, in assignment or in logging.")
                return Soundness(mismatch, [mismatch], [])
            mismatch = Caveat(
                text, "The users fit the split. Find out whether requests were lost, or users stayed away."
            )
            return Soundness(mismatch, [], [mismatch])
        if not split and p <= _DOUBTFUL and min(before, after) < _FAR * max(before, after):
            plan = options.spelt("split", {control: round(100 - 100 * share, 1), arm: round(100 * share, 1)})
            mismatch = Caveat(
                text, f"If that was planned, add {plan} with the planned shares. If not, find what was lost."
            )
            return Soundness(mismatch, [], [mismatch])

    smaller = min(arms.control, arms.treatment, key=lambda one: count_users(one.side.users))
    users = count_users(smaller.side.users)
    few = Caveat(f"{smaller.name} has only {count(users, 'user')}", f"Log at least {_FEW_USERS} users an arm.")
    return Soundness(None, [], [few] if users < _FEW_USERS else [])


def _lost_lists(arms: Arms, options: ExperimentOptions) -> list[Caveat]:
    """A request with no list is the worst feed of all, and it is in no mean."""
    problems = []
    for arm in (arms.control, arms.treatment):
        failed = arm.side.columns.failed[arm.side.rows]
        if failed.mean() > 1 - options.min_coverage + TINY:
            problems.append(Caveat(_without_lists(arm, failed), "Put that right and run again."))
    # Where the control has such requests too, as logs do, the excess must be more than chance.
    old, new = (np.array([not one.items for one in arm.requests]) for arm in (arms.control, arms.treatment))
    old, new = old | arms.sides.old.columns.failed[arms.sides.old.rows], new | failed
    if not problems and new.mean() - old.mean() > options.max_lost + TINY:
        p = _p_of_more(arms, old.astype(float), new.astype(float))
        if not old.any() or p <= options.tolerance.alpha:
            accept = "" if options.from_command else f", or accept a share with max_lost (now {options.max_lost:g})"
            problems.append(Caveat(_without_lists(arms.treatment, new), f"Put that right{accept}."))
    return problems


def _without_lists(arm: Arm, lacking: Mask) -> str:
    failed = arm.side.ids(arm.side.columns.failed[arm.side.rows])
    if failed:
        return f"in {arm.name}: {recommender_errors(arm.run, failed, len(arm.side))}"
    return f"{arm.name} shows an empty list on {lacking.sum():,} of {count(len(arm.side), 'request')}"


def _p_of_more(arms: Arms, old: Floats, new: Floats) -> float:
    """That the treatment has more. Where that cannot be tested, it is taken to have."""
    return unpaired_difference(old, arms.sides.old.users, new, arms.sides.new.users).p(1) or 0.0


def _lost_scores(name: str, arms: Arms, options: ExperimentOptions) -> tuple[list[Caveat], list[Caveat]]:
    """Problems, and doubts."""
    both = (arms.control, arms.treatment)
    judged = [judgments_on(arm.side, name, options.top_k) for arm in both]
    unscored = [1 - one.share(one.is_scored) for one in judged]
    faults = [_faults(one, arm.side) for one, arm in zip(judged, both, strict=True)]
    # Requests that hold no evidence for the dimension are not held against an arm, unless it has more of them.
    expected = 1 - min(lacking.mean() - failed.mean() for lacking, failed in zip(unscored, faults, strict=True))
    for arm, own, lacking in zip(both, judged, unscored, strict=True):
        scored = (1 - lacking.mean()) / expected if expected > TINY else 0
        if scored < options.min_coverage - TINY:
            causes = tally(own.causes(~own.is_scored)) or "no list"
            text = f"{scored:.0%} of {arm.name} has a score on {name} ({causes})"
            return [Caveat(f"only {text}" if scored else text.replace("0%", "none", 1), _remedy(arm, name))], []

    for old, new in (faults, unscored):
        p = _p_of_more(arms, old, new)
        gap = abs(new.mean() - old.mean())
        if gap >= _NOTABLE_GAP - TINY or (gap > TINY and min(p, 1 - p) <= _DOUBTFUL / 2):
            text = f"{name} lacks {unscored[1].mean():.1%} of its scores in {both[1].name}"
            text += f" and {unscored[0].mean():.1%} in {both[0].name}"
            return [], [Caveat(text, _remedy(both[int(new.mean() > old.mean())], name))]
    return [], []


def _other_judges(name: str, arms: Arms) -> list[Caveat]:
    """A provider may change the model behind a name while kept answers stay."""

    def served(arm: Arm) -> str:
        details = (one.detail or {} for result in arm.results for one in judgments_of(result, name))
        return ", ".join(sorted({detail[SERVED_MODEL] for detail in details if SERVED_MODEL in detail}))

    old, new = served(arms.control), served(arms.treatment)
    if arms.sides.paired or not (old and new) or old == new:
        return []
    text = (
        f"{name} was graded by {one_line(old)} in {arms.control.name} and by {one_line(new)} in {arms.treatment.name}"
    )
    return [Caveat(text, "They are not one scale. Judge all of it again, after: recjudge cache clear")]


def _faults(judgments: Judgments, side: Side) -> Floats:
    return np.where(side.columns.failed[side.rows], 1.0, judgments.share(judgments.is_fault))


def _remedy(arm: Arm, dimension: str) -> str:
    """With the first reason that there is."""
    unscored = [one for result in arm.results for one in judgments_of(result, dimension) if one.value is None]
    first = next(filter(is_fault, unscored), next(iter(unscored), None))
    reason = f"The first says: {one_line(first.reason, 300).removesuffix('.')}. " if first and first.reason else ""
    return f"{reason}{_MAY_HIDE} Put that right and run again."


def imbalance_caveat(imbalance: Imbalance, arms: Arms) -> Caveat:
    return Caveat(
        f"the arms' users differ: {one_line(imbalance.condition)} in {imbalance.after:.0%} of "
        f"{arms.treatment.name}'s requests and {imbalance.before:.0%} of {arms.control.name}'s",
        "If that was so before the treatment, the split is unfair, and the figures may differ for that reason alone.",
    )
