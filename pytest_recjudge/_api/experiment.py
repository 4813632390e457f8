"""`assert_experiment`."""

from collections.abc import Collection, Mapping, Sequence

from .._gates.arguments import Names, chosen_dimensions, known, need_run
from .._gates.checks.verdicts import passes
from .._gates.comparing import checked_top_k
from .._gates.experiment import text
from .._gates.experiment.analysis import analyse
from .._gates.experiment.arms import Arms, arms_of, versions_as_arms
from .._gates.experiment.options import ExperimentOptions, Guardrails, Split, checked_options, checked_split
from .._gates.experiment.result import gravest_first, verdict_of
from .._gates.experiment.signals import signals_of
from .._gates.regression import options as regression
from .._gates.regression.notes import not_compared
from .._gates.regression.runs import Runs
from .._model.errors import InputError
from .._model.gate import GateResult
from .._model.request import Request
from .._model.text import count
from .._scoring.run import BaseRun
from .baselines import baseline_of
from .comparable import comparable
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
    """Fail unless each treatment met its goals, and nothing else paid for it.

    Args:
        run: Today's scores, from `rec_run` or `evaluate()`.
        control: The `arm` of the control's requests.
        treatment: The arm or arms to test. Left out: every other one.
        baseline: A recorded version's name, or a run, to be the control in place of an arm. Requests are then paired.
        dimensions: Those to test. Left out: all.
        goals: The dimensions or signals that must get better; the rest must hold. Left out: those of kind 'goal'.
        guardrails: Signals of behaviour that must be shown to hold. Any whose name says which way is better, such as
            'click', is guarded anyway. A mapping says of each 'higher', 'lower' or 'ignore'.
        split: The planned share of each arm, by name, or the one treatment's share. Sizes that do not fit it fail.
        margin: The drop in a basic dimension that is accepted, and the gain that a goal must exceed; for all or by
            name. Left out: 2.5% of the scale (0.05 on 0-2), or 5% of the control's mean if that is less. A signal's
            is given by name, and is otherwise 2.5% of the control's rate.
        zero_margin: The accepted rise in the share of lowest scores. Left out: the margin as a share of the scale.
        alpha: The chance of a false alarm, over all treatments, basic dimensions and slices together.
        strict: Also fail where a drop larger than the margin cannot be ruled out.
        slices: Tags or attribute paths that must hold as the arm must. True: any tag with five users may regress.
            False: no slices.
        top_k: Keep only the scores of the first positions.
        allow: Checks to switch off, as in `assert_no_regression`.
        min_coverage: The share of each arm that must have a score.
        max_lost: The share of a treatment's requests, beyond the control's, on which the recommender may fail.
    """
    __tracebackhide__ = True
    need_run("assert_experiment", run)
    names = chosen_dimensions(dimensions, run)
    requests = [result.request for result in run]
    runs, shares = None, {}
    if baseline is None:
        every_arm = arm_names(requests)
        if len(every_arm) < 2:
            raise InputError(
                f"An experiment needs two arms, and {run.set} has {f'only {every_arm[0]!r}' if every_arm else 'none'}. "
                "Give each request an `arm`, or compare with a version: assert_experiment(rec_run, baseline='v1')."
            )
        compared = compared_arms(every_arm, control, treatment, run.set)
        shares = checked_split(split, compared, every_arm)
    elif treatment is not None or control != "control" or split is not None:
        raise InputError("Give either arms (control, treatment, split) or a baseline to compare with, not both.")
    else:
        runs = _comparable(baseline_of(run, baseline), run, names, allow, top_k)
        run = runs.run
        names = [*names, runs.truth_metric] if runs.truth_metric and runs.adds_truth else names

    options = checked_options(
        {name: run.evaluator(name).dimension for name in names},
        signals_of(requests),
        split=shares,
        goals=goals,
        guardrails=guardrails,
        margin=margin,
        zero_margin=zero_margin,
        alpha=alpha,
        strict=strict,
        slices=slices,
        top_k=checked_top_k(top_k, run),
        allow=allow,
        min_coverage=min_coverage,
        max_lost=max_lost,
    )
    if runs:
        return experiment_gate([versions_as_arms(runs, options)], options, _notes(runs))
    return experiment_gate(arms_of(run, compared), options, armless(requests))


def experiment_gate(every: Sequence[Arms], options: ExperimentOptions, notes: Sequence[str]) -> Gate:
    """`notes` tell what was left out before the comparison."""
    __tracebackhide__ = True
    treatments = gravest_first(analyse(every, options))
    verdict, run = verdict_of(treatments), every[0].treatment.run
    baselines = (every[0].control.run,) if every[0].sides.paired else ()
    gate = GateResult(
        name="experiment",
        set=run.set,
        run=run.label,
        baseline=baselines[0].label if baselines else None,
        passed=passes(verdict, options.strict),
        verdict=verdict,
        summary=text.summary(treatments, options),
        lines=text.lines(treatments, options),
        notes=[*text.notes(treatments, options), *notes],
        data=text.to_data(treatments, options),
    )
    return conclude(gate, runs=(run,), baselines=baselines)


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


def armless(requests: Sequence[Request]) -> list[str]:
    left = sum(request.arm is None for request in requests)
    return [f"Not compared: {count(left, 'request')} with no arm."] if left else []


def _comparable(baseline: BaseRun, run: BaseRun, names: Sequence[str], allow: Names, top_k: int | None) -> Runs:
    options = regression.checked_options(run, baseline, dimensions=names or None, allow=allow, top_k=top_k)
    runs = comparable(baseline, run, options)
    rejudgeable = [name for name, drift in runs.stale.items() if not drift.obstacle(name)]
    if runs.pairing.cases and rejudgeable and runs.rejudged is None:
        raise InputError(
            f"{baseline.label} and {run.label} were scored by different evaluators, which are not one scale. Pass the "
            "run that rec_run or evaluate() gives, so that the baseline can be judged again."
        )
    return runs


def _notes(runs: Runs) -> list[str]:
    notes, baseline = not_compared(runs.pairing), runs.baseline.label
    if runs.rejudged:
        notes.append(f"{baseline} has no {', '.join(runs.stale)} scores by today's evaluator, so it was judged again.")
    return notes
