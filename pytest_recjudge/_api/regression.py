"""`assert_no_regression`."""

from collections.abc import Mapping
from functools import partial

from .._gates.arguments import Names, need_run
from .._gates.checks.verdicts import passes
from .._gates.regression.analysis import compare
from .._gates.regression.data import to_data
from .._gates.regression.notes import notes
from .._gates.regression.options import checked_options
from .._gates.regression.result import Comparison
from .._gates.regression.runs import Runs
from .._gates.regression.summary import summary
from .._gates.regression.text import Text
from .._model.gate import GateResult
from .._scoring.run import BaseRun
from .accepting import in_project
from .baselines import baseline_of
from .comparable import comparable, version_of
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
    min_paired: float | None = None,
    max_lost: float = 0.0,
) -> Gate:
    """Fail if the lists, or the evaluator that scores them, got worse since `baseline`.

    Args:
        run: Today's scores, from `rec_run` or `evaluate()`.
        baseline: A recorded version's name, or a run. Left out: the configured baseline.
        dimensions: Those to test. Left out: all of either side. The first metric against truth is the primary
            measure. With none, it is nDCG where the set has truth, and else the first dimension.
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
        allow: Checks to switch off: length, repeats, seen, fields, category_runs, sameness, order, finer_value, few
            or truth.
        min_paired: The share of the baseline that must be compared. Left out: no request may leave unaccepted.
        max_lost: The share of scores that may be lost to a failed judge or recommender.
    """
    __tracebackhide__ = True
    need_run("assert_no_regression", run)
    old = baseline_of(run, baseline)
    options = checked_options(
        run,
        old,
        dimensions=dimensions,
        margin=margin,
        zero_margin=zero_margin,
        kappa_margin=kappa_margin,
        alpha=alpha,
        strict=strict,
        slices=slices,
        must_pass=must_pass,
        top_k=top_k,
        allow=allow,
        min_paired=min_paired,
        max_lost=max_lost,
    )
    runs = comparable(old, run, options)
    found = in_project(compare(runs, options), runs, old, run, options)
    return _concluded(found, runs, strict=strict)


def _concluded(found: Comparison, runs: Runs, *, strict: bool) -> Gate:
    __tracebackhide__ = True
    old, run = runs.baseline, runs.run
    rescored = _rescored_pairs(runs)
    text = Text(found, runs, (version_of(old), version_of(run)), strict, partial(explained, run))
    gate = GateResult(
        name="no_regression",
        set=run.set,
        run=run.label,
        baseline=old.label,
        passed=passes(found.verdict, strict),
        verdict=found.verdict,
        summary=summary(found, run.set, old.label, strict=strict),
        lines=text.lines(),
        notes=notes(found, runs),
        data=to_data(text, rejudged=rescored.label if rescored else None),
    )
    return conclude(gate, runs=(run,), baselines=(old, rescored) if rescored else (old,))


def _rescored_pairs(runs: Runs) -> BaseRun | None:
    """The baseline's side of each pair as it scores today, for the report. None where that is as it was recorded."""
    if runs.rescored is runs.baseline or not runs.pairing.cases:
        return None
    label = f"{runs.baseline.label} (rescored)"
    return BaseRun(runs.run.set, label, {case: runs.rescored.results[case] for case in runs.pairing.cases})
