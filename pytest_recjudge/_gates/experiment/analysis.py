"""Treatments against a control: did the goal move, and did anything else pay for it?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._stats.interval import TINY
from ..checks.check import FALL, Check, Measure, measured
from ..checks.of_lists import list_checks
from ..checks.of_scores import score_checks
from ..checks.scored import scored_on
from ..checks.scores import mean
from ..checks.slices import Slice
from ..checks.thresholds import MARGIN_OF_SCALE
from ..checks.verdicts import counts, decide, gravest, with_p_values
from ..diagnosis.analysis import diagnose
from .arms import Arms
from .findings import findings, group_caveat
from .options import ExperimentOptions, Signal
from .result import Caveat, Treatment
from .sample import imbalance_caveat, soundness

_IMBALANCES_NAMED = 3


def analyse(every: Sequence[Arms], options: ExperimentOptions) -> list[Treatment]:
    return [_explained(one, options, len(every)) for one in decided(every, options)]


def decided(every: Sequence[Arms], options: ExperimentOptions) -> list[Treatment]:
    """Harm is corrected for over all treatments together, and so is gain."""
    alpha = options.tolerance.alpha
    treatments = [_measured(arms, options) for arms in every]
    basics = iter(decide([check for one in treatments for check in one.basics], alpha))
    goals = iter(with_p_values([check for one in treatments for check in one.goals], toward=-1))
    return [
        _concluded(one, [_as_goal(next(goals), alpha) for _ in one.goals], [next(basics) for _ in one.basics])
        for one in treatments
    ]


def _measured(arms: Arms, options: ExperimentOptions) -> Treatment:
    tolerance = options.tolerance
    if not (arms.sides.old and arms.sides.new):
        problems = [Caveat(text, "") for text in arms.problems]
        return Treatment(arms=arms, goals=[], basics=[], problems=problems, alpha=tolerance.alpha)
    mismatch, problems, doubts = soundness(arms, options)
    is_unsound = bool(problems)
    slices = arms.slices(options.slices)
    named = [one for one in slices if one.required]
    goals: list[Check] = []
    basics: list[Check] = []
    shown: list[Check] = []
    for signal in options.signals:
        is_goal = signal.name in options.goals and signal.name not in options.dimensions
        parts = named if signal.worse and not is_goal else []
        checks = _signal_checks(signal, arms, parts, options)
        (goals if is_goal else basics if signal.worse else shown).extend(checks)
        # Today's recommender has had no users yet, whatever was logged of the baseline's lists.
        if signal.worse and (signal.is_named or not arms.sides.paired):
            problems += _untested(signal.name, checks, parts, arms) if checks else [_unlogged(signal, arms, options)]
    for name in options.dimensions:
        scored = scored_on(arms.sides, name, tolerance, top_k=options.top_k, changed=arms.changed)
        if name in options.shown:
            shown += mean.checks(scored)
            continue
        is_goal = name in options.goals
        checks = mean.checks(scored) if is_goal else score_checks(scored, slices)
        (goals if is_goal else basics).extend(checks)
        # Lost scores would explain it, and are told already.
        problems += [] if is_unsound else _untested(name, checks, [] if is_goal else named, arms)
    if not (goals or basics or problems):
        problems.append(Caveat("no dimension or signal was tested", "Name a goal, a dimension or a guardrail."))
    return Treatment(
        arms=arms,
        goals=goals,
        basics=[*basics, *list_checks(arms.sides, tolerance)],
        shown=shown,
        mismatch=mismatch,
        problems=list(dict.fromkeys(problems)),
        doubts=doubts,
        alpha=tolerance.alpha,
    )


def _signal_checks(signal: Signal, arms: Arms, slices: Sequence[Slice], options: ExperimentOptions) -> list[Check]:
    values = arms.signal(signal.name)
    checks = []
    for name, own in [(None, values), *((one.name, values.only(one.part)) for one in slices)]:
        measure = Measure(name=signal.name, kind="signal", worse=signal.worse or FALL, margin=0, slice=name)
        check = measured(measure, own, options.tolerance.confidence)
        if check:
            check = replace(
                check, margin=MARGIN_OF_SCALE * abs(check.before) if signal.margin is None else signal.margin
            )
            # Few experiments can show that a rate held within its margin, so that is asked only where it seems not to.
            checks.append(replace(check, role="required" if signal.is_named or check.beyond_margin else "watched"))
    return checks


def _unlogged(signal: Signal, arms: Arms, options: ExperimentOptions) -> Caveat:
    lacking = arms.treatment if arms.signal(signal.name).known.old.any() else arms.control
    ignore = options.spelt("guardrails", {signal.name: "ignore"})
    text = f"{signal.name} cannot be tested: it was not logged in {lacking.name}"
    return Caveat(text, f"Log it there, or add {ignore} to leave it out.")


def _untested(name: str, checks: Sequence[Check], slices: Sequence[Slice], arms: Arms) -> Iterator[Caveat]:
    """Of the whole arm and of each slice that was named."""
    tested = {check.slice for check in checks if check.kind in ("mean", "signal") and check.difference.se is not None}
    for part in [None, *(one.name for one in slices)]:
        if part not in tested:
            where = "" if part is None else f" in the slice {part!r}"
            text = f"{name}{where} has too few users with a value in {arms.control.name} or {arms.treatment.name}"
            yield Caveat(text, "Add requests of more users.")
            return


def _as_goal(check: Check, alpha: float) -> Check:
    """A goal is met by a gain that is significant and larger than the margin."""
    ends = [end for end in (check.difference.low, check.difference.high) if end is not None]
    is_clearly_worse = bool(ends) and all(end * check.worse > 0 for end in ends)
    verdict = "missed"
    if check.p_adjusted is not None and check.p_adjusted <= alpha and -check.harm > check.margin + TINY:
        verdict = "met"
    elif check.needs_no_test or (is_clearly_worse and check.beyond_margin):
        verdict = "worsened"
    # A table shows the p-value of harm, and this one is of gain.
    return replace(check, verdict=verdict, role="required", p_adjusted=None if check.harm > 0 else check.p_adjusted)


def _concluded(found: Treatment, goals: list[Check], basics: list[Check]) -> Treatment:
    if found.problems:
        # Harm that is shown stands, and nothing else does.
        goals, basics = (
            [replace(check, verdict=gravest([check.verdict, "incomplete"]), gained=False) for check in checks]
            for checks in (goals, basics)
        )
    elif _users_gained([*goals, *basics], found):
        is_price = [check.role == "style" and counts(check, found.alpha) for check in basics]
        basics = [
            replace(one, verdict="trade_off") if price else one for one, price in zip(basics, is_price, strict=True)
        ]
    return replace(found, goals=goals, basics=basics)


def _users_gained(checks: Sequence[Check], found: Treatment) -> bool:
    """What people did outranks any proxy: a signal or a metric against truth gained, and none fell."""
    of_users = [one for one in checks if one.slice is None and (one.kind == "signal" or _is_truth(one, found.arms))]
    return any(one.gained or one.verdict == "met" for one in of_users) and not any(
        one.beyond_margin for one in of_users
    )


def _is_truth(check: Check, arms: Arms) -> bool:
    return check.kind == "mean" and check.name == arms.truth_metric


def _explained(found: Treatment, options: ExperimentOptions, treatments: int) -> Treatment:
    """With who was hit, and what changed in the feeds."""
    diagnosis = diagnose(found.arms.sides, found.checks, found.alpha / treatments)
    doubts = [imbalance_caveat(one, found.arms) for one in diagnosis.imbalances[:_IMBALANCES_NAMED]]
    if found.verdict != "regressed":
        doubts += [group_caveat(group, found.arms, options) for group in diagnosis.groups[:1] if group.is_clear]
    return replace(found, diagnosis=diagnosis, doubts=[*found.doubts, *doubts], findings=findings(found, options))
