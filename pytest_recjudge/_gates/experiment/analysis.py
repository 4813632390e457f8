"""Treatments against a control: did the goal move, and did anything basic pay for it?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..._model.evaluator import DimensionSpec
from ..._model.request import same_list
from ..._model.run import Result, values_of
from ..._scoring.pairing import judgments_of, line_up
from ..._scoring.statistics import statistic_of
from ..._stats.interval import TINY
from ..checks.changes import FewLists, list_changes
from ..checks.dimension import dimension_checks
from ..checks.facts import Lists
from ..checks.gaps import recommender_errors
from ..checks.scores import Compared, score_checks
from ..checks.sides import Sides
from ..checks.tolerance import Tolerance
from ..verdicts import Check, correct, decide, gravest, size_up
from . import shifts
from .arms import Arm, describe
from .result import Effect, Experiment, Treatment
from .shifts import Shift

#: A change sits in a few requests if this share of them carries half of it.
_FEW = 0.125
_HEAD = 3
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


def analyse(control: Arm, arms: Sequence[Arm], design: Design, problems: Sequence[str] = ()) -> Experiment:
    """`problems` are reasons, known beforehand, why the arms cannot stand for the experiment."""
    alpha, everyone = design.tolerance.alpha, [control, *arms]
    signals = sorted({signal for arm in everyone for signal in arm.signals})
    errors = _errors(control, arms, design)
    treatments = verdicts(control, arms, design, sound=not (problems or errors))
    for arm, treatment in zip(arms, treatments, strict=True):
        treatment.behavior = _behaviour(control, arm, signals, alpha)
        for effect in treatment.dimensions:
            if effect.checks:
                _locate(effect, control, arm, design)
    effects = [effect for treatment in treatments for effect in treatment.dimensions]
    return Experiment(
        verdict=_overall([treatment.verdict for treatment in treatments]),
        alpha=alpha,
        paired=design.paired,
        control=control.name,
        problems=[*problems, *errors, *(effect.problem for effect in effects if effect.problem)],
        arms=[describe(arm, design.specs, signals, 1 - alpha) for arm in everyone],
        treatments=treatments,
    )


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


def _errors(control: Arm, arms: Sequence[Arm], design: Design) -> list[str]:
    """A request with no list is the worst feed of all, and it is in no mean."""
    problems = []
    for arm in [control, *arms]:
        failed = [result for result in arm.results if result.error]
        too_many = len(failed) > (1 - design.min_coverage) * len(arm.results) + TINY
        if too_many or (arm is not control and _fails_more_often(control, arm, design)):
            remedy = "" if too_many else f" Put that right, or accept a share with max_lost (now {design.max_lost:g})."
            problems.append(f"{arm.name}: {recommender_errors(failed, len(arm.results))}{remedy}")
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
    old, new = control.results, arm.results
    changes = None
    if design.paired:
        pairs = _pairs(control, arm)
        old, new = [then for then, _ in pairs], [now for _, now in pairs]
        changed = [(then.request, now.request) for then, now in pairs if not same_list(then.request, now.request)]
        changes = list_changes(changed, len(pairs))
    lists = Lists([one.request for one in old], [one.request for one in new], design.tolerance, paired=design.paired)
    few = changes.few if changes else None
    effects = [_effect(spec, control, arm, design, few) for spec in design.specs.values()]
    return Treatment(arm=arm.name, dimensions=effects, facts=lists.checks(), changes=changes)


def _pairs(control: Arm, arm: Arm) -> list[tuple[Result, Result]]:
    new = {result.request.id: result for result in arm.results}
    return [(old, new[old.request.id]) for old in control.results]


def _behaviour(control: Arm, arm: Arm, signals: Sequence[str], alpha: float) -> list[Shift]:
    """An arm with no behaviour at all was not logged, which is not the same as no clicks."""
    table = []
    for signal in signals if control.signals and arm.signals else ():
        old, new = control.behaviour(signal), arm.behaviour(signal)
        if old[0] and new[0]:
            table.append(shifts.shift(signal, old, new, alpha))
            table[-1].cases, table[-1].control_cases = shifts.examples(
                _totals(control, signal), _totals(arm, signal), paired=False
            )
    return shifts.mark_moved(table, alpha)


def _totals(arm: Arm, signal: str) -> dict[str, float]:
    requests = (result.request for result in arm.results)
    return {request.id: sum(did.get(signal, 0.0) for did in request.behavior.values()) for request in requests}


def _effect(spec: DimensionSpec, control: Arm, arm: Arm, design: Design, few: FewLists | None) -> Effect:
    effect = Effect(dimension=spec.name, kind="goal" if spec.name in design.goals else "basic", scope=spec.scope)
    _check_coverage(effect, control, arm, design)
    sides = _sides(spec, control, arm, design.paired)
    if not sides:
        effect.problem = f"{spec.name} has no scores to compare in {arm.name if sides.old else control.name}."
        return effect
    compared = Compared(spec, sides, design.tolerance)
    slices = design.slices if effect.kind == "basic" else {}
    if effect.kind == "basic":
        effect.checks, effect.further_checks = dimension_checks(compared, slices, few)
    else:
        effect.checks = score_checks(compared, slices)[:1]
    if not effect.checks:
        effect.problem = f"{spec.name} {sides.statistic.needs} in both {control.name} and {arm.name}. Add samples."
        return effect
    if lone := next((check for check in effect.checks if check.required and check.difference.se is None), None):
        where = "" if lone.slice is None else f" in the slice {lone.slice!r}"
        effect.problem = f"{spec.name}{where} needs at least two users in both {control.name} and {arm.name}. Add more."
    tested = {check.slice for check in effect.checks}
    if absent := [tag for tag, required in slices.items() if required and tag not in tested]:
        effect.problem = f"{spec.name} has no scores for the slice {absent[0]!r} in {control.name} or {arm.name}."
    return effect


def _sides(spec: DimensionSpec, control: Arm, arm: Arm, paired: bool) -> Sides:
    if paired:
        found = line_up(spec, _pairs(control, arm))
        return Sides(found.old, found.new, True, statistic_of(spec))
    return Sides(values_of(control.results, spec), values_of(arm.results, spec), False, statistic_of(spec))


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


def _locate(effect: Effect, control: Arm, arm: Arm, design: Design) -> None:
    def table(measure: shifts.Measurer) -> list[Shift]:
        return shifts.shifts(control, arm, measure, design.tolerance.alpha, paired=design.paired)

    name = effect.dimension
    sides = _sides(design.specs[name], control, arm, design.paired)
    if not sides.statistic.per_request:
        return
    before, after = ({one.request.id: one.value for one in side} for side in (sides.old, sides.new))
    effect.cases, effect.control_cases = shifts.examples(before, after, paired=design.paired)
    effect.reach = shifts.reach(list(before.values()), list(after.values()))
    if effect.moved and effect.reach is not None:
        effect.spread = "concentrated" if effect.reach <= _FEW else "broad"
    effect.by_tag = sorted(table(shifts.by_tag(name, [control, arm])), key=lambda one: one.name)
    effect.features = table(shifts.by_feature(name))
    if effect.scope == "item":
        effect.by_position = sorted(table(shifts.by_position(name)), key=lambda one: int(one.name.rstrip("+")))
    if len(effect.by_position) > 1:
        effect.head = min(_HEAD, len(effect.by_position) // 2)
        effect.head_over_tail = next(iter(table(shifts.head_over_tail(name, effect.head))), None)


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
    for effect in treatment.dimensions:
        if effect.problem or not sound:
            for check in effect.all_checks:
                check.verdict = gravest([check.verdict, "incomplete"])
        effect.verdict = gravest((check.verdict for check in effect.all_checks if check.counts), "incomplete")
        # Scores that one arm lacks more often are not a fair sample of it.
        if effect.verdict in ("held", "met") and effect.uneven and effect.uneven.moved:
            effect.verdict = "inconclusive"
    goals = [effect.verdict for effect in treatment.dimensions if effect.kind == "goal"]
    basics = [effect.verdict for effect in treatment.dimensions if effect.kind == "basic"]
    basics += [check.verdict for check in treatment.facts if check.counts and check.verdict != "held"]
    treatment.goal, treatment.basic = gravest(goals, "none"), gravest(basics, "none")
    treatment.verdict = _overall([treatment.goal, treatment.basic]) if treatment.dimensions else "incomplete"


def _overall(verdicts: Sequence[str]) -> str:
    troubles = ("missed" if verdict == "worsened" else verdict for verdict in verdicts)
    return gravest((verdict for verdict in troubles if verdict not in ("none", "met", "held", "passed")), "passed")
