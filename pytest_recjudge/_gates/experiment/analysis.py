"""Treatments against a control: did the goal move, and did anything basic pay for it?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..._model.evaluator import DimensionSpec
from ..._model.request import Request, same_list
from ..._scoring.pairing import judgments_of, line_up
from ..._scoring.run import Result, values_of
from ..._scoring.statistics import statistic_of
from ..._stats.interval import TINY
from ..diagnosis.slices import in_slice
from ..old_checks.changes import FewLists, list_changes
from ..old_checks.dimension import dimension_checks
from ..old_checks.facts import Lists
from ..old_checks.gaps import recommender_errors
from ..old_checks.scores import Compared, score_checks
from ..old_checks.sides import Sides
from ..old_checks.tolerance import Tolerance
from ..old_checks.verdicts import Check, correct, decide, gravest, size_up
from . import shifts
from .arms import Arm
from .result import Effect, Treatment
from .sample import mismatch_sentence, sizes_of
from .signals import Guardrail

#: A gap in the unscored share that is worth a warning even where chance could explain it.
_NOTABLE_GAP = 0.05


@dataclass(frozen=True, kw_only=True)
class Design:
    specs: Mapping[str, DimensionSpec]
    goals: Collection[str]
    tolerance: Tolerance
    slices: Mapping[str, bool]
    min_coverage: float
    max_lost: float = 0.0
    paired: bool
    guardrails: Sequence[Guardrail] = ()
    #: The planned weight of each arm, if it is known.
    split: Mapping[str, float] = field(default_factory=dict)


def verdicts(control: Arm, arms: Sequence[Arm], design: Design, *, sound: bool = True) -> list[Treatment]:
    """All that decides the gate. What `analyse` adds only describes."""
    treatments = [_treatment(control, arm, design) for arm in arms]
    alpha = design.tolerance.alpha
    decide([check for treatment in treatments for check in treatment.basic_checks], alpha)
    effects = [effect for treatment in treatments for effect in treatment.dimensions]
    _decide_goals([check for effect in effects if effect.kind == "goal" for check in effect.checks], alpha)
    for treatment in treatments:
        _conclude(treatment, sound=sound)
    return treatments


def recommender_problems(control: Arm, arms: Sequence[Arm], design: Design) -> list[str]:
    """A request with no list is the worst feed of all, and it is in no mean."""
    problems = []
    for arm in [control, *arms]:
        failed = [result for result in arm.results if result.error]
        problem = f"{arm.name}: {recommender_errors(failed, len(arm.results))}" if failed else ""
        if len(failed) > (1 - design.min_coverage) * len(arm.results) + TINY:
            problems.append(problem)
        elif arm is not control and _fails_more_often(control, arm, design):
            problems.append(f"{problem} Put that right, or accept a share with max_lost (now {design.max_lost:g}).")
    return problems


def _fails_more_often(control: Arm, arm: Arm, design: Design) -> bool:
    """Where the control fails too, as logs do, the excess must be more than chance."""
    table = shifts.shifts(control, arm, lambda result: [("failed", bool(result.error))], 0.05, paired=False)
    if not table:
        return False
    [failed] = table
    if failed.after - failed.before <= design.max_lost + TINY:
        return False
    p = failed.difference.p(1)
    return failed.before == 0 or p is None or p <= design.tolerance.alpha


def _treatment(control: Arm, arm: Arm, design: Design) -> Treatment:
    old, new = lists_of(control, arm, design)
    treatment = Treatment(arm=arm.name, dimensions=[])
    treatment.facts = Lists(old, new, design.tolerance, paired=design.paired).checks()
    few = None
    if design.paired:
        changed = [(then, now) for then, now in zip(old, new, strict=True) if not same_list(then, now)]
        treatment.changes = list_changes(changed, len(new))
        few = treatment.changes.few
    else:
        treatment.sizes = sizes_of(control, arm, design.split)
    for sizes in treatment.sizes:
        if sizes.refutes_split:
            treatment.problems.append(mismatch_sentence(sizes, control.name, arm.name))
    treatment.dimensions = [_effect(spec, control, arm, design, few) for spec in design.specs.values()]
    for guardrail in design.guardrails:
        _add_guardrail(treatment, guardrail, control, arm, design)
    return treatment


def lists_of(control: Arm, arm: Arm, design: Design) -> tuple[list[Request], list[Request]]:
    """The requests of both sides. Where they are paired, both hold the same ones in the same order."""
    if design.paired:
        pairs = _pairs(control, arm)
        return [then.request for then, _ in pairs], [now.request for _, now in pairs]
    return [result.request for result in control.results], [result.request for result in arm.results]


def compared_of(spec: DimensionSpec, control: Arm, arm: Arm, design: Design) -> Compared:
    if design.paired:
        found = line_up(spec, _pairs(control, arm))
        old, new = found.old, found.new
    else:
        old, new = values_of(control.results, spec), values_of(arm.results, spec)
    sides = Sides(old, new, design.paired, statistic_of(spec))
    return Compared(spec, sides.evened(), design.tolerance)


def signal_sides(signal: str, control: Arm, arm: Arm) -> Sides:
    """Items are never paired, but users who are on both sides are, by the estimate itself."""
    return Sides(control.behaviour(signal), arm.behaviour(signal), paired=False)


def _add_guardrail(treatment: Treatment, guardrail: Guardrail, control: Arm, arm: Arm, design: Design) -> None:
    """It must hold in the whole arm, and in each slice that was asked for by name."""
    whole = signal_sides(guardrail.signal, control, arm)
    parts: dict[str | None, Sides] = {None: whole}
    for name, required in design.slices.items():
        if required and whole:
            parts[name] = whole.where(partial(in_slice, name))
    for slice_name, sides in parts.items():
        check = guardrail.check(sides, design.tolerance.confidence, slice_name)
        subject = f"The guardrail {guardrail.signal}"
        if slice_name is not None:
            subject += f" in the slice {slice_name!r}"
        if check is None:
            lacking = arm.name if sides.old else control.name
            treatment.problems.append(f"{subject} cannot be tested: it was not logged in {lacking}. Log it there.")
            continue
        treatment.guardrails.append(check)
        if check.difference.se is None:
            treatment.problems.append(f"{subject} needs at least two users in both {control.name} and {arm.name}.")


def _pairs(control: Arm, arm: Arm) -> list[tuple[Result, Result]]:
    new = {result.request.id: result for result in arm.results}
    return [(old, new[old.request.id]) for old in control.results]


def _effect(spec: DimensionSpec, control: Arm, arm: Arm, design: Design, few: FewLists | None) -> Effect:
    effect = Effect(dimension=spec.name, kind="goal" if spec.name in design.goals else "basic", scope=spec.scope)
    _check_coverage(effect, control, arm, design)
    compared = compared_of(spec, control, arm, design)
    sides = compared.sides
    if not sides:
        effect.problem = f"{spec.name} has no scores to compare in {arm.name if sides.old else control.name}."
        return effect
    if effect.kind == "basic":
        slices = design.slices
        effect.checks, effect.further_checks = dimension_checks(compared, slices, few)
    else:
        slices = {}
        effect.checks = score_checks(compared, slices)[:1]
    if not effect.checks:
        effect.problem = f"{spec.name} {sides.statistic.needs} in both {control.name} and {arm.name}. Add samples."
        return effect

    lone = next((check for check in effect.checks if check.required and check.difference.se is None), None)
    if lone:
        where = "" if lone.slice is None else f" in the slice {lone.slice!r}"
        effect.problem = f"{spec.name}{where} needs at least two users in both {control.name} and {arm.name}. Add more."
    tested = {check.slice for check in effect.checks}
    absent = [name for name, required in slices.items() if required and name not in tested]
    if absent:
        effect.problem = f"{spec.name} has no scores for the slice {absent[0]!r} in {control.name} or {arm.name}."
    return effect


def _check_coverage(effect: Effect, control: Arm, arm: Arm, design: Design) -> None:
    lists = (judgments_of(result, effect.dimension) for side in (control, arm) for result in side.results)
    if all(judgments and None not in [one.value for one in judgments] for judgments in lists):
        return
    table = shifts.shifts(control, arm, shifts.unscored(effect.dimension), design.tolerance.alpha, paired=False)
    if not table:
        return
    unscored, failed = table
    gaps = (one for one in (failed, unscored) if one.moved or abs(one.after - one.before) >= _NOTABLE_GAP - TINY)
    effect.uneven = next(gaps, None)
    # Requests that hold no evidence for the dimension are not held against an arm, unless it has more of them.
    sides = {control.name: (unscored.before, failed.before), arm.name: (unscored.after, failed.after)}
    expected = 1 - min(lacking - faults for lacking, faults in sides.values())
    for name, (lacking, _) in sides.items():
        if expected > TINY and (scored := (1 - lacking) / expected) < design.min_coverage - TINY:
            effect.problem = (
                f"Only {scored:.0%} of {name} has a score on {effect.dimension}. What has none may be what got worse. "
                f"Put that right and run again, or lower min_coverage (now {design.min_coverage:g})."
            )


def _decide_goals(checks: Sequence[Check], alpha: float) -> None:
    """A goal is met by a gain that is significant and larger than the margin."""
    for check, level in zip(checks, correct(checks, alpha, toward=-1), strict=True):
        ends = [end for end in (check.difference.low, check.difference.high) if end is not None]
        clearly_worse = bool(ends) and all(end * check.worse > 0 for end in ends)
        if check.difference.se is None:
            check.verdict = "incomplete"
        elif check.p_adjusted is not None and check.p_adjusted <= alpha and -check.harm > check.margin + TINY:
            check.verdict = "met"
        elif check.collapsed or (clearly_worse and check.beyond_margin):
            check.verdict = "worsened"
        else:
            check.verdict = "missed"
            size_up(check, level)


def _conclude(treatment: Treatment, *, sound: bool) -> None:
    sound = sound and not any(sizes.refutes_split for sizes in treatment.sizes)
    may_lack_requests = any(sizes.planned and sizes.mismatched for sizes in treatment.sizes)
    for effect in treatment.dimensions:
        if effect.problem or not sound:
            _withhold(effect.all_checks)
        effect.verdict = gravest((check.verdict for check in effect.all_checks if check.counts), "incomplete")
        # Scores that one arm lacks more often are not a fair sample of it.
        is_unfair = may_lack_requests or (effect.uneven and effect.uneven.moved)
        if effect.verdict in ("held", "met") and is_unfair:
            effect.verdict = "inconclusive"
    if not sound:
        _withhold(treatment.guardrails)

    goals = [effect.verdict for effect in treatment.dimensions if effect.kind == "goal"]
    basics = [effect.verdict for effect in treatment.dimensions if effect.kind == "basic"]
    basics += [check.verdict for check in treatment.facts if check.counts and check.verdict != "held"]
    basics += [check.verdict for check in treatment.guardrails]
    if treatment.problems:
        basics.append("incomplete")
    treatment.goal, treatment.basic = gravest(goals, "none"), gravest(basics, "none")
    treatment.verdict = overall([treatment.goal, treatment.basic]) if treatment.dimensions else "incomplete"


def _withhold(checks: Sequence[Check]) -> None:
    """Harm that is shown stands, and nothing else does."""
    for check in checks:
        check.verdict = gravest([check.verdict, "incomplete"])


def overall(verdicts: Sequence[str]) -> str:
    troubles = ("missed" if verdict == "worsened" else verdict for verdict in verdicts)
    return gravest((verdict for verdict in troubles if verdict not in ("none", "met", "held", "passed")), "passed")
