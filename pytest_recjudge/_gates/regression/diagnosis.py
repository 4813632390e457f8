"""Whose lists got worse, once a comparison is red."""

from ..._scoring.pairing import first_places, line_up
from ..._scoring.statistics import statistic_of
from ..diagnosis.analysis import diagnose
from ..diagnosis.measures import dimension_measures, further_measures
from ..diagnosis.result import Diagnosis
from ..old_checks.scores import Compared
from ..old_checks.sides import Sides
from .result import Comparison
from .terms import Runs, Terms


def diagnose_regression(found: Comparison, runs: Runs, terms: Terms) -> Diagnosis | None:
    """None unless something regressed and the lists changed."""
    if found.verdict != "regressed" or not runs.pairing.inputs_changed:
        return None
    old = [runs.baseline.results[case].request for case in runs.pairing.cases]
    new = [runs.run.results[case].request for case in runs.pairing.cases]
    compared = [_compared(change.dimension, runs, terms) for change in found.dimensions if change.lists_part]
    measures = dimension_measures(compared) + further_measures(compared, found.all_checks, old, new, paired=True)
    return diagnose(old, new, measures, terms.tolerance.alpha, paired=True, slices=terms.slices)


def _compared(dimension: str, runs: Runs, terms: Terms) -> Compared:
    """Both sides under today's evaluator."""
    old = runs.rejudged if runs.rejudged and dimension in runs.stale else runs.baseline
    spec = runs.run.evaluator(dimension).dimension
    pairs = [
        (first_places(then, terms.top_k), first_places(now, terms.top_k)) for then, now in runs.pairs(old, runs.run)
    ]
    lined_up = line_up(spec, pairs)
    return Compared(spec, Sides(lined_up.old, lined_up.new, True, statistic_of(spec)), terms.tolerance)
