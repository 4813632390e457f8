"""Treatments against a control: did the goal move, and did anything basic pay for it?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..._model.evaluator import DimensionSpec
from ..._scoring.pairing import judgments_of, line_up, recommender_errors
from ..._scoring.statistic import RequestValue
from ..._stats.interval import TINY
from ..verdicts import Check, Tolerance, compare_points, correct, decide, gravest, size_up
from . import shifts
from .arms import Arm, ArmFigures, describe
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
    paired: bool


@dataclass(frozen=True)
class Finding:
    """One sentence of the summary, and the requests of each arm that show it."""

    topic: str
    text: str
    arm: str
    dimension: str | None
    cases: Sequence[str] = ()
    control_cases: Sequence[str] = ()


@dataclass(kw_only=True)
class Effect:
    """One treatment's effect on one dimension. The first check is the mean of the whole arm."""

    dimension: str
    kind: str
    scope: str
    verdict: str = "incomplete"
    checks: list[Check] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    control_cases: list[str] = field(default_factory=list)
    spread: str | None = None
    reach: float | None = None
    by_position: list[Shift] = field(default_factory=list)
    #: The first `head` positions less the rest.
    head: int | None = None
    head_over_tail: Shift | None = None
    by_tag: list[Shift] = field(default_factory=list)
    features: list[Shift] = field(default_factory=list)
    #: The unscored or failed share, where it differs between the arms.
    uneven: Shift | None = None
    problem: str | None = None

    @property
    def moved(self) -> bool:
        return self.verdict in ("met", "worsened", "regressed")


@dataclass(kw_only=True)
class Treatment:
    arm: str
    verdict: str = "incomplete"
    goal: str = "none"
    basic: str = "none"
    dimensions: list[Effect]
    behavior: list[Shift] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass(kw_only=True)
class Experiment:
    verdict: str
    alpha: float
    paired: bool
    control: str
    problems: list[str]
    arms: list[ArmFigures]
    treatments: list[Treatment]


def analyse(control: Arm, arms: Sequence[Arm], design: Design, problems: Sequence[str] = ()) -> Experiment:
    """`problems` are reasons, known beforehand, why the arms cannot stand for the experiment."""
    alpha, everyone = design.tolerance.alpha, [control, *arms]
    signals = sorted({signal for arm in everyone for signal in arm.signals})
    failing = [(arm, [result for result in arm.results if result.error]) for arm in everyone]
    errors = [
        f"{arm.name}: {recommender_errors(failed, len(arm.results))}"
        for arm, failed in failing
        if len(failed) > (1 - design.min_coverage) * len(arm.results) + TINY
    ]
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
    treatments = [
        Treatment(arm=arm.name, dimensions=[_effect(spec, control, arm, design) for spec in design.specs.values()])
        for arm in arms
    ]
    alpha, effects = design.tolerance.alpha, [effect for treatment in treatments for effect in treatment.dimensions]
    decide([check for effect in effects if effect.kind == "basic" for check in effect.checks], alpha)
    _decide_goals([check for effect in effects if effect.kind == "goal" for check in effect.checks], alpha)
    for treatment in treatments:
        _conclude(treatment, sound=sound)
    return treatments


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


def _effect(spec: DimensionSpec, control: Arm, arm: Arm, design: Design) -> Effect:
    effect = Effect(dimension=spec.name, kind="goal" if spec.name in design.goals else "basic", scope=spec.scope)
    _check_coverage(effect, control, arm, design)
    old, new = _points(spec, control, arm, design.paired)
    if not (old and new):
        effect.problem = f"{spec.name} has no scores to compare in {arm.name if old else control.name}."
        return effect
    slices = design.slices if effect.kind == "basic" else {}
    checks = compare_points(spec, old, new, design.tolerance, paired=design.paired, slices=slices)
    effect.checks = checks if effect.kind == "basic" else checks[:1]
    if lone := next((check for check in effect.checks if check.required and check.difference.se is None), None):
        where = "" if lone.slice is None else f" in the slice {lone.slice!r}"
        effect.problem = f"{spec.name}{where} needs at least two users in both {control.name} and {arm.name}. Add more."
    tested = {check.slice for check in checks}
    if absent := [tag for tag, required in slices.items() if required and tag not in tested]:
        effect.problem = f"{spec.name} has no scores for the slice {absent[0]!r} in {control.name} or {arm.name}."
    return effect


def _points(spec: DimensionSpec, control: Arm, arm: Arm, paired: bool) -> tuple[list[RequestValue], list[RequestValue]]:
    if not paired:
        return control.points(spec), arm.points(spec)
    new = {result.request.id: result for result in arm.results}
    found = line_up(spec, ((old, new[old.request.id]) for old in control.results))
    return found.old, found.new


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
    sides = _points(design.specs[name], control, arm, design.paired)
    before, after = ({one.request.id: one.value for one in side} for side in sides)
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
        high = check.difference.high
        if check.difference.se is None:
            check.verdict = "incomplete"
        elif check.p_adjusted is not None and check.p_adjusted <= alpha and -check.harm > check.margin + TINY:
            check.verdict = "met"
        elif check.collapsed or (high is not None and high < 0 and check.harm > check.margin + TINY):
            check.verdict = "worsened"
        else:
            check.verdict = "missed"
            size_up(check, level)


def _conclude(treatment: Treatment, *, sound: bool) -> None:
    for effect in treatment.dimensions:
        for check in effect.checks if effect.problem or not sound else ():
            check.verdict = gravest([check.verdict, "incomplete"])
        effect.verdict = gravest((check.verdict for check in effect.checks if check.counts), "incomplete")
        # Scores that one arm lacks more often are not a fair sample of it.
        if effect.verdict in ("held", "met") and effect.uneven and effect.uneven.moved:
            effect.verdict = "inconclusive"
    treatment.goal, treatment.basic = (
        gravest((effect.verdict for effect in treatment.dimensions if effect.kind == kind), "none")
        for kind in ("goal", "basic")
    )
    treatment.verdict = _overall([treatment.goal, treatment.basic]) if treatment.dimensions else "incomplete"


def _overall(verdicts: Sequence[str]) -> str:
    troubles = ("missed" if verdict == "worsened" else verdict for verdict in verdicts)
    return gravest((verdict for verdict in troubles if verdict not in ("none", "met", "held", "passed")), "passed")
