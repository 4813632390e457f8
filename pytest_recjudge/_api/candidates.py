"""`compare`."""

from collections.abc import Mapping
from typing import Any

from .._gates.candidates.ranking import Candidate, Ranking, candidate_of, ranked
from .._gates.checks.check import Check
from .._gates.checks.scored import scored_on
from .._gates.checks.scores import mean
from .._gates.regression import analysis
from .._gates.regression.options import checked_options
from .._model.errors import InputError
from .._report.candidates import Candidates
from .._scoring.run import BaseRun
from .baselines import baseline_of
from .comparable import comparable


def compare(candidates: Mapping[str, BaseRun], baseline: str | BaseRun | None = None, **options: Any) -> Candidates:
    """Put each candidate through the regression gate, rank them, and recommend one or none.

    Args:
        candidates: Runs of one set, by name. If the baseline is among them, that only names it.
        baseline: A recorded version's name, or a run. Left out: the configured baseline.
        options: Those of `assert_no_regression`, such as `dimensions`, `margin` and `alpha`.
    """
    if not isinstance(candidates, Mapping) or not all(isinstance(run, BaseRun) for run in candidates.values()):
        raise InputError("compare takes runs by name, as in compare({'als-64': evaluate(…)}, baseline=evaluate(…)).")
    runs = {str(name): run for name, run in candidates.items() if run is not baseline}
    if not runs:
        raise InputError("There is no candidate to compare. Give at least one run besides the baseline.")
    old = baseline_of(next(iter(runs.values())), baseline)
    old_name = next((str(name) for name, run in candidates.items() if run is old), old.label)
    asked = {name: checked_options(run, baseline_of(run, old), **options) for name, run in runs.items()}

    def gated(name: str) -> Candidate:
        sides = comparable(old, runs[name], asked[name])
        return candidate_of(name, analysis.compare(sides, asked[name]), sides, strict=asked[name].strict)

    def between(best: Candidate, other: Candidate) -> Check | None:
        own = asked[other.name]
        sides = comparable(best.run, other.run, own).sides
        return next(iter(mean.checks(scored_on(sides, other.dimension, own.tolerance, top_k=own.top_k))), None)

    alpha = next(iter(asked.values())).tolerance.alpha
    order = ranked([gated(name) for name in runs], alpha, between)
    return Candidates(Ranking(baseline_name=old_name, baseline=old, alpha=alpha, candidates=order))
