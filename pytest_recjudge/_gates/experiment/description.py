"""All that is said of an experiment beyond its verdicts: who was hit, where in the lists, and what users did."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from ..._scoring.statistic import RequestValue
from ..diagnosis.analysis import diagnose
from ..diagnosis.measures import Measure, dimension_measures, further_measures
from ..diagnosis.result import Diagnosis
from ..diagnosis.slices import in_slice
from ..old_checks.scores import Compared
from ..old_checks.sides import Sides
from . import shifts
from .analysis import Design, compared_of, lists_of, overall, recommender_problems, signal_sides, verdicts
from .arms import Arm, describe
from .findings import Narrator
from .result import Effect, Experiment, Treatment
from .shifts import Shift
from .signals import is_opinion, usual_margin, usual_worse

_HEAD = 3


def analyse(control: Arm, arms: Sequence[Arm], design: Design, problems: Sequence[str] = ()) -> Experiment:
    """`problems` are reasons, known beforehand, why the arms cannot stand for the experiment."""
    alpha, everyone = design.tolerance.alpha, [control, *arms]
    signals = sorted({signal for arm in everyone for signal in arm.signals})
    problems = [*problems, *recommender_problems(control, arms, design)]
    treatments = verdicts(control, arms, design, sound=not problems)
    figures = [describe(arm, design.specs, signals, 1 - alpha) for arm in everyone]
    for arm, own_figures, treatment in zip(arms, figures[1:], treatments, strict=True):
        _describe(treatment, control, arm, design, alpha / len(arms))
        treatment.findings = Narrator(treatment, figures[0], own_figures, design.specs).findings()
        problems += treatment.problems
        problems += [effect.problem for effect in treatment.dimensions if effect.problem]
    return Experiment(
        verdict=overall([treatment.verdict for treatment in treatments]),
        alpha=alpha,
        paired=design.paired,
        control=control.name,
        problems=problems,
        arms=figures,
        treatments=treatments,
    )


def _describe(treatment: Treatment, control: Arm, arm: Arm, design: Design, search_alpha: float) -> None:
    effects = [effect for effect in treatment.dimensions if effect.checks]
    compared = [compared_of(design.specs[effect.dimension], control, arm, design) for effect in effects]
    signals = _signal_measures(control, arm, design)
    treatment.behavior = _behaviour(signals, design.tolerance.alpha)
    for check in treatment.guardrails:
        sides = next(signal.sides for signal in signals if signal.name == check.dimension)
        if check.slice is not None:
            sides = sides.where(partial(in_slice, check.slice))
        check.cases, _ = _examples(sides, check.dimension)

    old, new = lists_of(control, arm, design)
    measures = dimension_measures(compared) + signals
    measures += further_measures(compared, treatment.basic_checks, old, new, paired=design.paired)
    treatment.diagnosis = diagnose(old, new, measures, search_alpha, paired=design.paired, slices=design.slices)
    for effect, one in zip(effects, compared, strict=True):
        if one.sides.statistic.per_request:
            _point_at_requests(effect, one, treatment.diagnosis)
            _locate(effect, control, arm, design)


def _signal_measures(control: Arm, arm: Arm, design: Design) -> list[Measure]:
    directions = {guardrail.signal: guardrail.worse for guardrail in design.guardrails}
    measures = []
    for signal in sorted({*control.signals, *arm.signals, *directions}):
        sides = signal_sides(signal, control, arm)
        if sides:
            worse = directions.get(signal, usual_worse(signal))
            rate = fmean(one.value for one in sides.old)
            measures.append(Measure(signal, "signal", sides, worse, usual_margin(rate)))
    return measures


def _behaviour(signals: Sequence[Measure], alpha: float) -> list[Shift]:
    table = []
    for signal in signals:
        old, new = signal.sides.old, signal.sides.new
        shift = Shift(
            name=signal.name,
            before=fmean(one.value for one in old),
            after=fmean(one.value for one in new),
            difference=signal.sides.difference(1 - alpha),
        )
        shift.cases, shift.control_cases = _examples(signal.sides, signal.name)
        table.append(shift)
    return shifts.mark_moved(table, alpha)


def _examples(sides: Sides, signal: str) -> tuple[list[str], list[str]]:
    return shifts.examples(_by_request(sides.old, signal), _by_request(sides.new, signal), paired=False)


def _by_request(values: Sequence[RequestValue], signal: str) -> dict[str, float]:
    """What users did adds up, and what they thought is averaged."""
    own = defaultdict(list)
    for one in values:
        own[one.request.id].append(one.value)
    if is_opinion(signal):
        return {case: fmean(numbers) for case, numbers in own.items()}
    return {case: sum(numbers) for case, numbers in own.items()}


def _point_at_requests(effect: Effect, compared: Compared, diagnosis: Diagnosis) -> None:
    before = {one.request.id: one.value for one in compared.sides.old}
    after = {one.request.id: one.value for one in compared.sides.new}
    effect.cases, effect.control_cases = shifts.examples(before, after, paired=compared.sides.paired)
    spread = diagnosis.spread.get(effect.dimension)
    if spread:
        effect.reach = spread.reach
        effect.spread = spread.kind if effect.moved else None


def _locate(effect: Effect, control: Arm, arm: Arm, design: Design) -> None:
    def table(measure: shifts.Measurer) -> list[Shift]:
        return shifts.shifts(control, arm, measure, design.tolerance.alpha, paired=design.paired)

    name = effect.dimension
    effect.by_tag = sorted(table(shifts.by_tag(name, [control, arm])), key=lambda one: one.name)
    effect.features = table(shifts.by_feature(name))
    if effect.scope == "item":
        effect.by_position = sorted(table(shifts.by_position(name)), key=lambda one: int(one.name.rstrip("+")))
    if len(effect.by_position) > 1:
        effect.head = min(_HEAD, len(effect.by_position) // 2)
        effect.head_over_tail = next(iter(table(shifts.head_over_tail(name, effect.head))), None)
