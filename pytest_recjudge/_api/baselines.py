"""The baseline that a gate compares with."""

from collections.abc import Sequence

from .._model.errors import InputError
from .._project.project import ProjectRun, RecordedRun, project_run
from .._scoring.pairs import Pairing
from .._scoring.run import BaseRun, Result
from .._versions.privacy import private_id
from .._versions.versions import unfinished


def baseline_of(run: BaseRun, baseline: str | BaseRun | None) -> BaseRun:
    if baseline is run:
        raise InputError("A run cannot be its own baseline. Name a recorded version, such as baseline='v1'.")
    if not isinstance(baseline, str | BaseRun | None):
        raise InputError(f"baseline is {baseline!r}. Give a recorded version's name, such as 'v1', or a run.")
    if not isinstance(baseline, BaseRun):
        baseline = project_run(run, "to find a recorded baseline").baseline(baseline)
    _check_finished(baseline, run)
    # Today's side may be a loaded version too.
    _check_finished(run, baseline)
    return baseline


def _check_finished(recorded: BaseRun, run: BaseRun) -> None:
    """Refuse a version whose recording left out scores that `run` has. Whatever it left out may be what got worse."""
    if not isinstance(recorded, RecordedRun) or not recorded.unrecorded:
        return
    lacking = {}
    for case, result in run.results.items():
        dimensions = recorded.unrecorded.get(case) or recorded.unrecorded.get(private_id(result.request), ())
        if any(name in result for name in dimensions):
            lacking[case] = dimensions
    if lacking:
        raise InputError(unfinished(recorded.version, recorded.set, lacking))


def under_todays_evaluator(
    baseline: BaseRun, run: BaseRun, pairing: Pairing, dimensions: Sequence[str]
) -> BaseRun | None:
    """The baseline's side of each pair, scored as `run` was. None where that takes a judge and `run` has none."""
    label = f"{baseline.label} rejudged for {run.label}"
    results: dict[str, Result] = {case: run.results[case] for case in pairing.cases}
    if pairing.inputs_changed:
        if not isinstance(run, ProjectRun):
            return None
        requests = [baseline.results[case].request for case in pairing.inputs_changed]
        results |= run.rejudge(requests, dimensions=dimensions, label=label).results
    return BaseRun(run.set, label, results)
