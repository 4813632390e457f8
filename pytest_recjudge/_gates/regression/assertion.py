"""`assert_no_regression`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ..._files.labels import load_labels, load_reviews
from ..._model.errors import InputError
from ..._model.gate import Gate
from ..._model.run import Result, Run
from ..._project.run import ProjectRun, project_run
from ..._scoring.pairing import Pairing, pair
from ..arguments import Names, chosen_dimensions, chosen_slices, known, need_run, tolerance, within
from ..outcome import conclude
from .analysis import Terms, compare, needing_rejudgment
from .text import Account


def assert_no_regression(
    run: Run,
    baseline: str | Run | None = None,
    *,
    dimensions: Names | None = None,
    margin: float | Mapping[str, float] | None = None,
    zero_margin: float | None = None,
    kappa_margin: float = 0.05,
    alpha: float = 0.05,
    strict: bool = False,
    slices: bool | Names = True,
    must_pass: Names = (),
    min_paired: float = 0.8,
    max_lost: float = 0.0,
) -> Gate:
    """Fail if the lists, or the evaluator that scores them, got worse since `baseline`.

    Args:
        run: Today's scores, from `rec_run` or `evaluate()`.
        baseline: A recorded version's name, or a run. Left out: the configured baseline.
        dimensions: Those to test. Left out: all of either side.
        margin: The drop in mean score that is accepted, for all dimensions or by name. Left out: 2.5% of the scale
            (0.05 on 0-2), or 5% of the baseline's mean if that is less.
        zero_margin: The accepted rise in the share of lowest scores. Left out: the margin as a share of the scale.
        kappa_margin: The drop in quadratic kappa with labels that is accepted of a changed evaluator.
        alpha: The chance of a false alarm, over all dimensions and slices together.
        strict: Also fail where a drop larger than the margin cannot be ruled out.
        slices: Tags that must hold as the set must. True: any tag with five users may regress. False: no slices.
        must_pass: Request ids or tags. Such a request fails alone if it falls, or cannot be compared.
        min_paired: The share of the baseline that must be compared.
        max_lost: The share of scores that may be lost to a failed judge or recommender.
    """
    __tracebackhide__ = True
    need_run("assert_no_regression", run)
    old = baseline_of(run, baseline)
    names = chosen_dimensions(dimensions, run)
    terms = Terms(
        dimensions=list(dict.fromkeys(names + old.dimensions)) if dimensions is None else names,
        tolerance=tolerance({name: run.evaluator(name).dimension for name in names}, margin, zero_margin, alpha),
        slices=chosen_slices(slices, run, old),
        must_pass=_must_pass(must_pass, run, old),
        kappa_margin=within("kappa_margin", kappa_margin, 0, 1),
        min_paired=within("min_paired", min_paired, 0, 1, ends="(]"),
        max_lost=within("max_lost", max_lost, 0, 1),
    )
    pairing = pair(old, run)
    stale = needing_rejudgment(old, run, names)
    rejudged = under_todays_evaluator(old, run, pairing, stale) if stale else None
    golden = run.project.config.golden if stale and isinstance(run, ProjectRun) else None
    versions = _version(old), _version(run)
    labels = load_labels(golden, run.set) if golden else []
    reviews = load_reviews(golden, *versions) if golden else []
    found = compare(old, run, pairing, terms, rejudged=rejudged, labels=labels, reviews=reviews)

    account = Account(found, old, run, rejudged, versions, strict)
    data = asdict(found)
    data["pairing"]["paired"] = len(data["pairing"].pop("cases"))
    gate = Gate(
        name="no_regression",
        set=run.set,
        run=run.label,
        baseline=old.label,
        passed=found.verdict == "held" or (found.verdict == "inconclusive" and not strict),
        verdict=found.verdict,
        summary=account.summary(),
        lines=account.lines(),
        notes=account.notes(),
        data=data,
    )
    return conclude(gate, runs=(run,), baselines=(old, rejudged) if rejudged else (old,))


def baseline_of(run: Run, baseline: str | Run | None) -> Run:
    if baseline is run:
        raise InputError("A run cannot be its own baseline. Name a recorded version, such as baseline='v1'.")
    if isinstance(baseline, Run):
        return baseline
    if not isinstance(baseline, str | None):
        raise InputError(f"baseline is {baseline!r}. Give a recorded version's name, such as 'v1', or a run.")
    return project_run(run, "to find a recorded baseline").baseline(baseline)


def under_todays_evaluator(baseline: Run, run: Run, pairing: Pairing, dimensions: Sequence[str]) -> Run | None:
    """The baseline's side of each pair, scored as `run` was. None where that takes a judge and `run` has none."""
    label = f"{baseline.label} rejudged for {run.label}"
    results: dict[str, Result] = {case: run.results[case] for case in pairing.cases}
    if pairing.lists_changed:
        if not isinstance(run, ProjectRun):
            return None
        requests = [baseline.results[case].request for case in pairing.lists_changed]
        results |= run.rejudge(requests, dimensions=dimensions, label=label).results
    return Run(run.set, label, results)


def _version(run: Run) -> str:
    """A live run's label may also name its recommender or judge."""
    return run.project.config.settings.version if isinstance(run, ProjectRun) and run.plan else run.label


def _must_pass(given: Names, *runs: Run) -> set[str]:
    requests = [result.request for run in runs for result in run]
    choices = {name for request in requests for name in (request.id, *request.tags)}
    names = set(known("must_pass", given, choices, f"a request id or tag in {runs[0].set}"))
    return {request.id for request in requests if request.id in names or not names.isdisjoint(request.tags)}
