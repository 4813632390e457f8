"""Makes a baseline and a run comparable. This is all of the gate's loading and judging."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from .._files.labels import load_labels
from .._files.reviews import load_reviews
from .._gates.checks.of_lists import usual_length
from .._gates.checks.of_scores import TRUTH
from .._gates.regression.options import GateOptions
from .._gates.regression.runs import Runs
from .._metrics.builtin import with_metrics
from .._metrics.metrics import Metric
from .._metrics.names import against_truth
from .._model.errors import InputError
from .._model.evaluator import Drift
from .._model.settings import GIT
from .._model.text import count
from .._project.asking_again import as_asked, served_again, with_wider_sample
from .._project.drift import same_fingerprint, stale_dimensions
from .._project.project import ProjectRun, RecordedRun
from .._project.refreshing import common_ground, has_live_recommender, lists_of_a_job
from .._scoring.columns import Mask
from .._scoring.pairing import some
from .._scoring.pairs import Ids, Pairing, pair
from .._scoring.run import BaseRun, Result, results_of, same_inputs
from .._scoring.to_columns import columns_of
from .baselines import under_todays_evaluator


def comparable(baseline: BaseRun, run: BaseRun, options: GateOptions) -> Runs:
    pairing = pair(baseline, run)
    anonymous = baseline.anonymous if isinstance(baseline, RecordedRun) else ()
    unpaired = [case for case in [*pairing.dropped, *pairing.resampled] if case not in anonymous]
    again = None
    if unpaired and isinstance(run, ProjectRun) and has_live_recommender(run):
        asked = as_asked(baseline, unpaired)
        run = with_wider_sample(run, asked)
        again = served_again(run, asked)
        run = _with(run, [result for result in again if not result.error])
        pairing = pair(baseline, run)

    # A built-in metric is no judge. Where today's set defines it otherwise, it is simply computed again.
    metrics = _metrics(run)
    others = [name for name in options.dimensions if name not in metrics]
    if entered := _entered_the_sample(baseline, run, pairing, others):
        baseline = _with(baseline, _merged(baseline, entered))
        pairing = pair(baseline, run)
    stale: dict[str, Drift] = {}
    for name in others:
        stale |= stale_dimensions(baseline, run, pairing.only(_judged(pairing.cases, name)), [name])
    rejudgeable = [name for name, drift in stale.items() if not drift.obstacle(name)]
    rejudged = under_todays_evaluator(baseline, run, pairing, rejudgeable) if rejudgeable else None
    rescored = _with(baseline, _merged(baseline, rejudged or ()))
    edited: set[str] = set()
    if not (isinstance(run, ProjectRun) and run.plan):
        _check_same_context(run, pairing)
    elif not same_inputs(run, baseline):
        old, new, edited = common_ground(baseline, run, pairing)
        rescored, run = _with(rescored, old), _with(run, new)
    # A run whose every request failed has no dimensions.
    measured = [name for name in options.dimensions if name in metrics and name in run]
    redefined = [metrics[name] for name in measured if not same_fingerprint(baseline, run, name)]
    if redefined:
        rescored = with_metrics(rescored, redefined)

    runs = Runs(
        baseline=baseline,
        run=run,
        pairing=pairing,
        rescored=rescored,
        edited=edited,
        served_again=again,
        from_job=isinstance(run, ProjectRun) and lists_of_a_job(run),
        sampled=isinstance(run, ProjectRun) and bool(run.plan and run.plan.sample),
        stale=stale,
        rejudged=rejudged,
    )
    return with_truth(_with_labels(runs), options)


def _check_same_context(run: BaseRun, pairing: Pairing) -> None:
    """A run that was loaded or unpickled holds scores, and not what gave them."""
    if differing := pairing.cases.where(pairing.context_differs):
        raise InputError(
            f"The truth or the items of the history changed in {count(len(differing), 'request')} ({some(differing)}), "
            f"so the baseline must be scored again, which a loaded or pickled run cannot do. In place of {run.label}, "
            "pass the run that rec_run or evaluate() gives."
        )


def _judged(cases: Ids, name: str) -> Mask:
    """Those that were put to the dimension. With `sample=`, few are."""
    judged = np.zeros(len(cases.columns), dtype=bool)
    if name in cases.columns.scores:
        judged[cases.columns.scores[name].request] = True
    return judged[cases.rows]


def _entered_the_sample(baseline: BaseRun, run: BaseRun, pairing: Pairing, dimensions: Sequence[str]) -> list[Result]:
    """The baseline's lists of the users whom only today's sample holds, as the same judge scores them."""
    if not (isinstance(run, ProjectRun) and run.plan):
        return []
    judged = [name for name in dimensions if name in run and run.evaluator(name).judge]
    names = [name for name in judged if same_fingerprint(baseline, run, name)]
    entered = np.zeros(len(pairing.cases), dtype=bool)
    for name in names:
        entered |= _judged(pairing.cases, name) & ~_judged(pairing.baseline_cases, name)
    cases = pairing.cases.where(entered)[:]
    if not cases:
        return []
    recorded = results_of(baseline, cases)
    return list(run.rejudge([recorded[case].request for case in cases], dimensions=names))


def with_truth(runs: Runs, options: GateOptions) -> Runs:
    """With the metric that says whether the lists are better: the first that is named, or else nDCG."""
    run = runs.run
    named = [name for name in options.dimensions if name in run and against_truth(run.evaluator(name).dimension)]
    if named:
        return replace(runs, truth_metric=named[0])
    if TRUTH in options.tolerance.allowed or TRUTH in options.dimensions or not _has_truth(run, runs.pairing):
        return runs
    metric = _metric_of_lists(runs, options.top_k)
    if metric is None:
        return runs
    baseline = with_metrics(runs.baseline, [metric])
    rescored = baseline if runs.rescored is runs.baseline else with_metrics(runs.rescored, [metric])
    run = with_metrics(run, [metric])
    return replace(runs, baseline=baseline, rescored=rescored, run=run, truth_metric=metric, adds_truth=True)


def _metric_of_lists(runs: Runs, top_k: int | None) -> str | None:
    old, new = columns_of(runs.baseline), columns_of(runs.run)
    length = usual_length(old)
    if not length:
        return None
    if all(part.ordered.all() for side in (old, new) for part in side.parts):
        return f"ndcg@{min(length, top_k or length)}"
    # A list with no order has no first items, so it has a score only where all of it counts.
    longest = max(np.bincount(part.request).max(initial=0) for side in (old, new) for part in side.parts)
    return f"recall@{longest}"


def _has_truth(run: BaseRun, pairing: Pairing) -> bool:
    return any(run.results[pairing.cases[place]].request.truth for place in range(len(pairing.cases)))


def _metrics(run: BaseRun) -> Mapping[str, Metric]:
    plan = run.plan if isinstance(run, ProjectRun) else None
    return {one.spec.name: one for one in (plan.dimensions if plan else ()) if isinstance(one, Metric)}


def _merged(baseline: BaseRun, rejudged: Iterable[Result]) -> list[Result]:
    """Each with its new scores in place of the recorded ones."""
    merged = []
    for result in rejudged:
        recorded = baseline.results[result.request.id]
        merged.append(replace(recorded, dimensions={**recorded.dimensions, **result.dimensions}))
    return merged


def _with(run: BaseRun, results: Sequence[Result]) -> BaseRun:
    """Each takes the row of its request, or a new one at the end."""
    if not results:
        return run
    return replace(run, results={**run.results, **{one.request.id: one for one in results}}, key=f"{run.key} completed")


def _with_labels(runs: Runs) -> Runs:
    """Labels and reviews are read only where an evaluator changed."""
    if not (runs.stale and isinstance(runs.run, ProjectRun)):
        return runs
    golden, old = runs.run.project.config.golden, version_of(runs.baseline)
    reviews = load_reviews(golden, old, version_of(runs.run))
    if old.startswith(GIT):
        # Every pull request has the same review file, so a mark that cannot lapse would outlive its change.
        reviews = [review for review in reviews if review.judgment is not None]
    return replace(runs, labels=load_labels(golden, runs.run.set), reviews=reviews)


def version_of(run: BaseRun) -> str:
    """A label may also name a commit, a recommender or a judge."""
    if isinstance(run, RecordedRun):
        return run.version
    return run.project.config.settings.version if isinstance(run, ProjectRun) and run.plan else run.label
