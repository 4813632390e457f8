"""`assert_experiment`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

from .._gates.arguments import Names, chosen_dimensions, known, need_run, within
from .._gates.comparing import checked_top_k, chosen_slices, tolerance
from .._gates.experiment import text
from .._gates.experiment.analysis import Design
from .._gates.experiment.arms import Arm
from .._gates.experiment.description import analyse
from .._gates.experiment.sample import Split, checked_split
from .._gates.experiment.signals import Guardrail, Guardrails, chosen_guardrails
from .._gates.old_checks.gaps import pairing_problems, unpaired
from .._gates.old_checks.verdicts import passes
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.gate import GateResult
from .._model.request import Request
from .._model.text import count
from .._project.drift import same_fingerprint, stale_dimensions
from .._scoring.pairing import first_places
from .._scoring.pairs import pair
from .._scoring.run import BaseRun, Result
from .baselines import baseline_of, under_todays_evaluator
from .gate import Gate
from .outcome import conclude


def assert_experiment(
    run: BaseRun,
    control: str = "control",
    treatment: Names | None = None,
    *,
    baseline: str | BaseRun | None = None,
    dimensions: Names | None = None,
    goals: Names | None = None,
    guardrails: Guardrails = (),
    split: Split | None = None,
    margin: float | Mapping[str, float] | None = None,
    zero_margin: float | None = None,
    alpha: float = 0.05,
    strict: bool = False,
    slices: bool | Names = True,
    top_k: int | None = None,
    allow: Names = (),
    min_coverage: float = 0.8,
    max_lost: float = 0.0,
) -> Gate:
    """Fail unless each treatment raised every goal dimension, and no basic dimension paid for it.

    Args:
        run: Today's scores, from `rec_run` or `evaluate()`.
        control: The `arm` of the control's requests.
        treatment: The arm or arms to test. Left out: every other one.
        baseline: A recorded version's name, or a run, to be the control in place of an arm. Requests are then paired.
        dimensions: Those to test. Left out: all.
        goals: The dimensions that must rise; the rest must hold. Left out: those of kind 'goal'.
        guardrails: Signals of behaviour, such as 'click', that must hold as a basic dimension must. A mapping says of
            each whether 'higher' or 'lower' is better.
        split: The planned share of each arm, by name, or the one treatment's share. Sizes that do not fit it fail.
        margin: The drop in a basic dimension that is accepted, and the gain that a goal must exceed; for all or by
            name. Left out: 2.5% of the scale (0.05 on 0-2), or 5% of the control's mean if that is less. A guardrail's
            is given by name, and is otherwise 2.5% of the control's rate.
        zero_margin: The accepted rise in the share of lowest scores. Left out: the margin as a share of the scale.
        alpha: The chance of a false alarm, over all treatments, basic dimensions and slices together.
        strict: Also fail where a drop larger than the margin cannot be ruled out.
        slices: Tags or attribute paths that must hold as the arm must. True: any tag with five users may regress.
            False: no slices.
        top_k: Keep only the scores of the first positions.
        allow: Changes that are intended, as in `assert_no_regression`.
        min_coverage: The share of each arm that must have a score.
        max_lost: The share of a treatment's requests, beyond the control's, on which the recommender may fail.
    """
    __tracebackhide__ = True
    need_run("assert_experiment", run)
    specs = {name: run.evaluator(name).dimension for name in chosen_dimensions(dimensions, run)}
    rails = chosen_guardrails(guardrails, margin, [result.request for result in run], run.set)
    if isinstance(margin, Mapping):
        margin = without_signals(margin, rails, specs)
    design = Design(
        specs=specs,
        goals=_goals(goals, specs),
        tolerance=tolerance(specs, margin, zero_margin, alpha, allow),
        slices=chosen_slices(slices, run),
        min_coverage=within("min_coverage", min_coverage, 0, 1, ends="(]"),
        max_lost=within("max_lost", max_lost, 0, 1),
        paired=baseline is not None,
        guardrails=rails,
    )
    problems = [] if specs else [f"Nothing was judged for {run.set}."]
    if baseline is None:
        old = None
        arms, notes = _arms(run, control, treatment)
        every_arm = arm_names([result.request for result in run])
        design = replace(design, split=checked_split(split, [arm.name for arm in arms], every_arm))
    elif treatment is not None or control != "control" or split is not None:
        raise InputError("Give either arms (control, treatment, split) or a baseline to compare with, not both.")
    else:
        old, arms, notes = _versions(run, baseline_of(run, baseline), design, problems)

    top_k = checked_top_k(top_k, run)
    arms = [Arm(arm.name, [first_places(result, top_k) for result in arm.results]) for arm in arms]
    found = analyse(arms[0], arms[1:], design, problems)
    gate = GateResult(
        name="experiment",
        set=run.set,
        run=run.label,
        baseline=None if old is None else old.label,
        passed=passes(found.verdict, strict),
        verdict=found.verdict,
        summary=text.summary(found, run.set, strict),
        lines=text.lines(found, run.results),
        notes=text.notes(found) + notes,
        data=asdict(found),
    )
    return conclude(gate, runs=(run,), baselines=() if old is None else (old,))


def _goals(given: Names | None, specs: Mapping[str, DimensionSpec]) -> list[str]:
    if given is None or not specs:
        return [name for name, spec in specs.items() if spec.kind == "goal"]
    return known("goals", given, specs, "a dimension that is tested here")


def without_signals(
    margins: Mapping[str, float], guardrails: Sequence[Guardrail], dimensions: Collection[str]
) -> dict[str, float]:
    signals = {guardrail.signal for guardrail in guardrails}.difference(dimensions)
    return {name: margin for name, margin in margins.items() if name not in signals}


def arm_names(requests: Sequence[Request]) -> list[str]:
    return sorted({request.arm for request in requests if request.arm is not None})


def compared_arms(every_arm: Collection[str], control: str, treatment: Names | None, set_name: str) -> list[str]:
    """The control, then the treatments."""
    [control] = known("control", [control], every_arm, f"an arm of {set_name}")
    others = [arm for arm in every_arm if arm != control]
    if treatment is not None:
        others = known("treatment", treatment, others, f"another arm of {set_name}")
    if not others:
        raise InputError("treatment is empty, so nothing would be tested. Name an arm, or leave it out to test all.")
    return [control, *others]


def _arms(run: BaseRun, control: str, treatment: Names | None) -> tuple[list[Arm], list[str]]:
    """The control, then the treatments; and a note on what is in neither."""
    by_arm: dict[str, list[Result]] = {}
    for _, result in sorted(run.results.items()):
        if result.request.arm is not None:
            by_arm.setdefault(result.request.arm, []).append(result)
    if len(by_arm) < 2:
        raise InputError(
            f"An experiment needs two arms, and {run.set} has {'only ' + repr(*by_arm) if by_arm else 'none'}. Give "
            "each request an `arm`, or compare with a recorded version: assert_experiment(rec_run, baseline='v1')."
        )
    names = compared_arms(sorted(by_arm), control, treatment, run.set)
    armless = len(run) - sum(map(len, by_arm.values()))
    notes = [f"Not compared: {count(armless, 'request')} with no arm."] if armless else []
    return [Arm(name, by_arm[name]) for name in names], notes


def _versions(
    run: BaseRun, baseline: BaseRun, design: Design, problems: list[str]
) -> tuple[BaseRun, list[Arm], list[str]]:
    """The baseline under today's evaluator, both versions as arms, and notes. Adds to `problems`."""
    pairing, names = pair(baseline, run), list(design.specs)
    problems += pairing_problems(pairing, baseline, run, design.min_coverage, max_lost=1)
    notes = [f"Not compared: {'; '.join(left)}."] if (left := unpaired(pairing)) else []
    old: BaseRun | None = baseline
    if stale := stale_dimensions(baseline, run, pairing, names):
        old = under_todays_evaluator(baseline, run, pairing, names)
        notes.append(f"{baseline.label} has no {', '.join(stale)} scores by today's evaluator, so it was judged again.")
    if old is None or (pairing.cases and not all(same_fingerprint(old, run, name) for name in names)):
        raise InputError(
            f"{baseline.label} and {run.label} were scored by different evaluators, which are not one scale. Pass the "
            "run that rec_run or evaluate() gives, so that the baseline can be judged again."
        )
    before = Arm(baseline.label, [old.results[case] for case in pairing.cases])
    today = run.label if run.label != baseline.label else f"{run.label} (now)"
    return old, [before, Arm(today, [run.results[case] for case in [*pairing.cases, *pairing.errors]])], notes
