"""A run against its baseline: what changed, and whether it got worse."""

from ..._model.evaluator import Evaluator
from ..._model.text import count
from ..._scoring.pairing import Pairing, line_up, some
from ..._scoring.rescoring import same_scale
from ..._scoring.run import BaseRun
from ..._scoring.statistics import statistic_of
from ..._stats.interval import TINY
from ..diagnosis.slices import in_slice
from ..old_checks.changes import list_changes
from ..old_checks.facts import Lists
from ..old_checks.gaps import MIN_PAIRS, coverage_problems, pairing_problems
from ..old_checks.verdicts import decide, gravest
from .evaluator_change import examine, settle
from .lists_change import examine_lists
from .result import Comparison, DimensionChange
from .terms import Runs, Terms


def compare(runs: Runs, terms: Terms) -> Comparison:
    baseline, run, pairing = runs.baseline, runs.run, runs.pairing
    problems = pairing_problems(pairing, baseline, run, terms.min_paired, terms.max_lost)
    if not (problems or terms.dimensions):
        problems.append(f"Nothing was judged for {run.set}. Name the dimensions in the marker.")

    old = [baseline.results[case].request for case in pairing.cases]
    new = [run.results[case].request for case in pairing.cases]
    lists = Lists(old, new, terms.tolerance, paired=True)
    changed = [(baseline.results[case].request, run.results[case].request) for case in pairing.lists_changed]
    found = Comparison(
        verdict="incomplete",
        alpha=terms.tolerance.alpha,
        pairing=pairing,
        rejudged=runs.rejudged.label if runs.rejudged else None,
        problems=problems,
        must_pass=[],
        dimensions=[],
        facts=lists.checks(),
        broken=lists.broken(terms.must_pass),
        changes=list_changes(changed, len(pairing.cases)),
        outgrown=len(pairing.added) > (1 - terms.min_paired) * len(run) + TINY,
    )
    if pairing.cases:
        _compare_dimensions(found, runs, terms)
    decide(found.all_checks, terms.tolerance.alpha)

    verdicts = [check.verdict for check in found.facts if check.counts]
    if found.problems:
        verdicts.append("incomplete")
    if found.broken:
        verdicts.append("regressed")
    if found.outgrown:
        verdicts.append("inconclusive")
    for change in found.dimensions:
        _conclude(change, terms)
        verdicts.append(change.verdict)
        found.problems += change.problems
        found.must_pass += change.must_pass
    found.verdict = gravest(verdicts)
    return found


def _compare_dimensions(found: Comparison, runs: Runs, terms: Terms) -> None:
    compared: set[str] = set()
    for name in terms.dimensions:
        change = DimensionChange(dimension=name, changed=_inputs_changed(runs.pairing))
        found.dimensions.append(change)
        if name not in runs.run:
            change.problems.append(
                f"{name} is in {runs.baseline.label} but was not judged now. Add it to the marker, or name the "
                "dimensions to compare with dimensions=[…]."
            )
            continue
        old = _changed_evaluator(change, runs, terms) if name in runs.stale else runs.baseline
        if old is not None:
            compared |= examine_lists(change, old, runs, terms, found.changes.few)
    found.problems += _uncompared(runs.baseline, runs.run, compared, terms)


def _inputs_changed(pairing: Pairing) -> list[str]:
    causes = {"lists": pairing.lists_changed, "catalog": pairing.catalog_changed}
    return [cause for cause, cases in causes.items() if cases]


def _what_differs(now: Evaluator, then: Evaluator | None) -> list[str]:
    if then is None:
        return ["new dimension"]
    return now.changes_from(then) or ["what its code answers"]


def _changed_evaluator(change: DimensionChange, runs: Runs, terms: Terms) -> BaseRun | None:
    """Test the evaluator on the baseline's inputs. Returns the run against which the lists can then be tested."""
    name, baseline, rejudged, alpha = change.dimension, runs.baseline, runs.rejudged, terms.tolerance.alpha
    now = runs.run.evaluator(name)
    then = baseline.evaluator(name) if name in baseline else None
    change.changed += _what_differs(now, then)
    if rejudged is None or name not in rejudged.dimensions:
        change.problems.append(
            f"{baseline.label} has no {name} scores by today's evaluator, and this run cannot judge its lists again. "
            "Pass the run that rec_run or evaluate() gives, or record the baseline again."
        )
        return None
    if rejudged.evaluator(name).fingerprint != now.fingerprint:
        change.problems.append(
            f"{runs.run.label} was not scored by today's evaluator of {name}, so {baseline.label} cannot be put on "
            "its scale. Evaluate it again."
        )
        return None
    if then is None:
        change.caveats.append(f"{baseline.label} has no {name} scores, so today's evaluator scored both sides' lists.")
        return rejudged
    found = line_up(now.dimension, runs.pairs(baseline, rejudged))
    change.problems += coverage_problems(name, found, terms.min_paired, terms.max_lost, alpha)
    if not found.new:
        return None
    statistic = statistic_of(now.dimension)
    change.before, change.coverage_before = statistic.figure(found.old), found.covered(0)
    if same_scale(then.dimension, now.dimension):
        change.judge_part = statistic.difference(found.old, found.new, 1 - alpha)
    change.evaluator, change.checks = examine(
        name,
        baseline,
        rejudged,
        run=runs.run,
        labels=runs.labels,
        reviews=runs.reviews,
        margin=terms.kappa_margin,
        alpha=alpha,
    )
    if not change.evaluator.compared:
        change.problems.append(
            f"{name} has another scope than in {baseline.label}, so no score has a counterpart. Record a new baseline."
        )
    return rejudged


def _conclude(change: DimensionChange, terms: Terms) -> None:
    counted = [check for check in change.all_checks if check.counts]
    verdicts = [check.verdict for check in counted]
    lone = next((check for check in counted if check.verdict == "incomplete"), None)
    if lone:
        where = "" if lone.slice is None else f" in the slice {lone.slice!r}"
        change.problems.append(
            f"{change.dimension} fell on some requests{where}, and all are of one user or query, so chance cannot be "
            "told from change. Add requests of other users."
        )
    if change.evaluator:
        broken = [case for case in change.evaluator.worse_cases if case in terms.must_pass]
        if broken:
            change.problems.append(f"The new evaluator of {change.dimension} is worse on must-pass {some(broken)}.")
            verdicts.append("regressed")
        settle(change.evaluator, [check for check in change.checks if check.measure in ("kappa", "distance")])
        verdicts.append(change.evaluator.verdict)
    if change.must_pass:
        verdicts.append("regressed")
    if change.problems:
        verdicts.append("incomplete")
        for check in change.all_checks:
            check.verdict = gravest([check.verdict, "incomplete"])
    change.verdict = gravest(verdicts, "incomplete")
    change.gained = bool(change.lists_part) and change.checks[0].gained and not change.problems


def _uncompared(baseline: BaseRun, run: BaseRun, compared: set[str], terms: Terms) -> list[str]:
    """Must-pass requests and named slices cannot pass by being left out."""
    problems = []
    if missing := sorted(case for case in terms.must_pass if case not in compared):
        problems.append(f"Must-pass {some(missing)} cannot be compared: not on both sides alike, or without a score.")
    for tag in (tag for tag, required in terms.slices.items() if required):
        cases = {result.request.id for side in (baseline, run) for result in side if in_slice(tag, result.request)}
        paired = sum(in_slice(tag, run.results[case].request) for case in cases & compared)
        if paired < max(MIN_PAIRS, terms.min_paired * len(cases & baseline.results.keys())):
            problems.append(f"Too few pairs in the slice {tag!r}: {paired:,} of {count(len(cases), 'request')}.")
    return problems
