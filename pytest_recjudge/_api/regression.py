"""`assert_no_regression`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from .._files.labels import load_labels, load_reviews
from .._gates.arguments import Names, need_run
from .._gates.old_checks.verdicts import passes
from .._gates.regression.analysis import compare
from .._gates.regression.diagnosis import diagnose_regression
from .._gates.regression.terms import Runs, checked_terms
from .._gates.regression.text import Text
from .._model.gate import GateResult
from .._model.settings import GIT
from .._project.drift import stale_dimensions
from .._project.run import ProjectRun
from .._scoring.pairing import pair
from .._scoring.run import BaseRun
from .baselines import baseline_of, under_todays_evaluator
from .gate import Gate
from .outcome import conclude
from .reasons import explained


def assert_no_regression(
    run: BaseRun,
    baseline: str | BaseRun | None = None,
    *,
    dimensions: Names | None = None,
    margin: float | Mapping[str, float] | None = None,
    zero_margin: float | None = None,
    kappa_margin: float = 0.05,
    alpha: float = 0.05,
    strict: bool = False,
    slices: bool | Names = True,
    must_pass: Names = (),
    top_k: int | None = None,
    allow: Names = (),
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
        slices: Tags or attribute paths that must hold as the set must. True: any tag with five users may regress.
            False: no slices.
        must_pass: Request ids or tags. Such a request fails alone if it falls, or cannot be compared.
        top_k: Keep only the scores of the first positions.
        allow: Changes that are intended: length, repeats, seen, fields, category_runs, sameness, order, finer_value
            or few.
        min_paired: The share of the baseline that must be compared.
        max_lost: The share of scores that may be lost to a failed judge or recommender.
    """
    __tracebackhide__ = True
    need_run("assert_no_regression", run)
    old = baseline_of(run, baseline)
    terms = checked_terms(
        run,
        old,
        dimensions=dimensions,
        margin=margin,
        zero_margin=zero_margin,
        kappa_margin=kappa_margin,
        alpha=alpha,
        slices=slices,
        must_pass=must_pass,
        top_k=top_k,
        allow=allow,
        min_paired=min_paired,
        max_lost=max_lost,
    )
    runs = _runs(old, run, terms.dimensions)
    found = compare(runs, terms)
    found.diagnosis = diagnose_regression(found, runs, terms)

    text = Text(found, runs, (_version(old), _version(run)), strict, partial(explained, run))
    gate = GateResult(
        name="no_regression",
        set=run.set,
        run=run.label,
        baseline=old.label,
        passed=passes(found.verdict, strict),
        verdict=found.verdict,
        summary=text.summary(),
        lines=text.lines(),
        notes=text.notes(),
        data=found.to_data(),
    )
    return conclude(gate, runs=(run,), baselines=(old, runs.rejudged) if runs.rejudged else (old,))


def _runs(old: BaseRun, run: BaseRun, dimensions: Sequence[str]) -> Runs:
    """Labels and reviews are read only where an evaluator changed."""
    pairing = pair(old, run)
    stale = stale_dimensions(old, run, pairing, dimensions)
    runs = Runs(baseline=old, run=run, pairing=pairing, stale=stale)
    if not stale:
        return runs
    runs = replace(runs, rejudged=under_todays_evaluator(old, run, pairing, stale))
    if not isinstance(run, ProjectRun):
        return runs
    golden = run.project.config.golden
    reviews = load_reviews(golden, _version(old), _version(run))
    if _version(old).startswith(GIT):
        # Every pull request has the same review file, so a mark that cannot lapse would outlive its change.
        reviews = [review for review in reviews if review.judgment is not None]
    return replace(runs, labels=load_labels(golden, run.set), reviews=reviews)


def _version(run: BaseRun) -> str:
    """A live run's label may also name its recommender or judge."""
    return run.project.config.settings.version if isinstance(run, ProjectRun) and run.plan else run.label
