"""Measures one dimension on both sides. Its checks are then still to be decided."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._metrics.names import against_truth
from ..._model.text import count
from ..._scoring.columns import Mask
from ..._scoring.rescoring import same_scale
from ..._scoring.statistics import statistic_of
from ..._stats.interval import TINY
from ..checks.check import Check
from ..checks.gaps import Gaps, gaps_on
from ..checks.of_scores import TRUTH, score_checks
from ..checks.scored import Scored, scored_on
from ..checks.scores import mean
from ..checks.slices import Slice
from ..checks.thresholds import ENOUGH_PAIRS
from .evaluator_change import examine
from .options import GateOptions
from .result import DimensionChange
from .runs import Runs

_SATURATED = 0.85


def measure_truth(metric: str, runs: Runs, options: GateOptions, slices: Sequence[Slice]) -> DimensionChange | None:
    """The check that the gate adds by itself. None where the truth has nothing to say of these lists."""
    gaps = gaps_on(runs.rescoring, metric)
    if gaps.lost_all.any():
        problem = f"The truth of {gaps.named(gaps.lost_all)} can no longer be read. Give item ids, or item id to gain."
        return DimensionChange(dimension=TRUTH, problems=[problem])
    scored = scored_on(runs.sides, metric, options.tolerance, changed=runs.pairing.list_differs)
    scored = replace(scored, spec=replace(scored.spec, name=TRUTH))
    checks = score_checks(scored, [one._replace(required=False) for one in slices])
    if not checks or _is_blind(checks[0]):
        return None
    # One user's lost hit must not fail a request that was named for its other scores.
    figure, *others = (replace(check, holds_each=False) for check in checks)
    if figure.difference.clusters == 1 and figure.difference.n < ENOUGH_PAIRS:
        return None
    return DimensionChange(dimension=TRUTH, before=figure.before, checks=[replace(figure, words=metric), *others])


def _is_blind(figure: Check) -> bool:
    """No list holds a true item."""
    return figure.before == figure.after == 0


def measure_dimension(
    name: str, runs: Runs, options: GateOptions, slices: Sequence[Slice], must_pass: Mask
) -> DimensionChange:
    drift = runs.stale.get(name)
    if drift and drift.mixed:
        return DimensionChange(dimension=name, evaluator_changes=[drift.change], mixed_judges=True)
    obstacle = _obstacle(name, runs)
    if obstacle:
        return DimensionChange(dimension=name, evaluator_changes=_evaluator_changes(name, runs), problems=[obstacle])
    change = _rescoring(name, runs, options)
    gaps = gaps_on(runs.sides, name, options.top_k, sampled=runs.sampled)
    problems = list(change.problems) or gaps.problems(options.enough, options.max_lost, options.tolerance.alpha)
    problems += _unscored_must_pass(gaps, must_pass)

    scored = scored_on(runs.sides, name, options.tolerance, top_k=options.top_k, changed=runs.pairing.list_differs)
    checks = score_checks(scored, slices)
    if not problems:
        problems += _untested(scored, checks, slices)
    if not checks:
        return replace(change, problems=problems)
    if name == runs.truth_metric and _is_blind(checks[0]):
        problems.append(
            f"{name} is 0 for every request on both sides, so it cannot fall. Check that the lists and the truth "
            "spell ids alike, or add users."
        )
    return replace(
        change,
        before=checks[0].before if change.before is None else change.before,
        checks=[*checks, *change.checks],
        saturated=_saturation(scored) if runs.pairing.lists_changed else None,
        problems=problems,
        caveats=[*change.caveats, *_caveats(scored, gaps, runs)],
    )


def _obstacle(name: str, runs: Runs) -> str | None:
    """Why the two sides have no scores on one scale."""
    baseline, run = runs.baseline.label, runs.run.label
    if name not in runs.run:
        return (
            f"{name} is in {baseline} but was not judged now. Add it to the marker, or name the dimensions to compare "
            "with dimensions=[…]."
        )
    if name not in runs.stale:
        return None
    if runs.stale[name].failure:
        return runs.stale[name].obstacle(name)
    if runs.rejudged is None or name not in runs.rejudged:
        return (
            f"{baseline} has no {name} scores by today's evaluator, and this run cannot judge its lists again. "
            "Pass the run that rec_run or evaluate() gives, or record the baseline again."
        )
    if runs.rejudged.evaluator(name).fingerprint != runs.run.evaluator(name).fingerprint:
        return (
            f"{run} was not scored by today's evaluator of {name}, so {baseline} cannot be put on its scale. "
            "Evaluate it again."
        )
    return None


def _evaluator_changes(name: str, runs: Runs) -> list[str]:
    drift = runs.stale.get(name)
    return [drift.change] if drift and not drift.failure else []


def _rescoring(name: str, runs: Runs, options: GateOptions) -> DimensionChange:
    """What became of the baseline's own scores under today's evaluator, truth and catalogue."""
    change = DimensionChange(dimension=name, evaluator_changes=_evaluator_changes(name, runs))
    if runs.rescored is runs.baseline:
        return change
    if name not in runs.baseline:
        caveat = f"{runs.baseline.label} has no {name} scores, so today's evaluator scored both sides' lists."
        return replace(change, caveats=[caveat])
    alpha = options.tolerance.alpha
    change = replace(
        change,
        problems=gaps_on(runs.rescoring, name, sampled=runs.sampled).problems(options.enough, options.max_lost, alpha),
    )
    scored = scored_on(runs.rescoring, name, options.tolerance)
    if name not in runs.stale or runs.rejudged is None:
        return replace(change, checks=_catalog_checks(scored, runs))

    moved = mean.checks(scored)
    if not moved:
        return change
    evaluator, checks = examine(
        name,
        runs.baseline,
        runs.rejudged,
        run=runs.run,
        labels=runs.labels,
        reviews=runs.reviews,
        margin=options.kappa_margin,
        alpha=alpha,
    )
    problems = list(change.problems)
    if not evaluator.compared:
        problems.append(
            f"{name} has another scope than in {runs.baseline.label}, so no score has a counterpart. "
            "Record a new baseline."
        )
    is_one_scale = same_scale(runs.baseline.evaluator(name).dimension, runs.run.evaluator(name).dimension)
    judge_part = moved[0].difference if is_one_scale else None
    return replace(
        change, before=moved[0].before, judge_part=judge_part, evaluator=evaluator, checks=checks, problems=problems
    )


def _catalog_checks(scored: Scored, runs: Runs) -> list[Check]:
    """Both sides are scored under today's catalogue, so the harm that it does to the same lists has its own check."""
    if not (runs.edited and scored.per_request):
        return []
    # These read only ids, and move with a new truth or with what has become popular.
    is_redefined = runs.baseline.evaluator(scored.spec.name).dimension.fingerprint != scored.spec.fingerprint
    if against_truth(scored.spec) or is_redefined:
        return []
    is_edited = np.array([case in runs.edited for case in runs.pairing.cases])
    values = replace(scored.means, new=np.where(is_edited, scored.means.new, scored.means.old))
    measure = replace(scored.measure("catalog"), among="of the same lists", meaning="the catalogue's edits do harm")
    return scored.check(measure, values)


def _unscored_must_pass(gaps: Gaps, must_pass: Mask) -> list[str]:
    if not must_pass.any():
        return []
    unsampled = must_pass & ((gaps.old.count() == 0) | (gaps.new.count() == 0))
    if unsampled.any():
        return [
            f"{gaps.name} was not judged on must-pass {gaps.named(unsampled)}, which sample= left out. Gate them in a "
            "test of their own, with tags= and no sample=."
        ]
    lacking = must_pass & ((gaps.unseen > 0) | (gaps.scored_after < gaps.scored_before))
    if not lacking.any():
        return []
    return [f"{gaps.name} is not scored in full on both sides of must-pass {gaps.named(lacking)}."]


def _untested(scored: Scored, checks: Sequence[Check], slices: Sequence[Slice]) -> list[str]:
    name, needs = scored.spec.name, statistic_of(scored.spec).needs
    if not checks:
        return [f"{name} is undefined on at least one side: it {needs}."]
    tested = {check.slice for check in checks}
    untested = [one for one in slices if one.required and one.name not in tested]
    # A dimension may have no evidence in a slice, as one about histories has none among new users.
    applying = [one for one in untested if (one.part.new & scored.means.known.new).any()]
    return [f"In the slice {one.name!r}, {name} is undefined: it {needs}." for one in applying]


def _caveats(scored: Scored, gaps: Gaps, runs: Runs) -> list[str]:
    name, caveats = scored.spec.name, []
    unsteady = (np.abs(scored.means.after - scored.means.before) > TINY) & ~runs.pairing.input_differs
    if scored.spec.judged and unsteady.any():
        caveats.append(
            f"{name} moved on {gaps.named(unsteady)} with the same list and evaluator: the judge is not repeatable, "
            "or the model behind its name has changed."
        )
    if gaps.unseen.any():
        caveats.append(f"{name} is compared without the unscored part of {gaps.named(gaps.unseen > 0)}.")
    # Those outside a sample have no judgment at all.
    without_evidence = int((~gaps.applies & (gaps.new.count() > 0)).sum())
    if without_evidence:
        caveats.append(f"{name} has no evidence on either side of {count(without_evidence, 'request')}.")
    return caveats


def _saturation(scored: Scored) -> float | None:
    if not (scored.spec.levels and scored.spec.judged):
        return None
    best = float((scored.old.score[scored.old.is_scored] == scored.spec.high).mean())
    return best if best >= _SATURATED else None
