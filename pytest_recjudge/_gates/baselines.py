"""The baseline that a gate compares with."""

from collections.abc import Sequence

from .._model.errors import InputError
from .._model.run import Result, Run
from .._project.recorded import check_finished
from .._project.run import ProjectRun, project_run
from .._scoring.pairing import Pairing


def baseline_of(run: Run, baseline: str | Run | None) -> Run:
    if baseline is run:
        raise InputError("A run cannot be its own baseline. Name a recorded version, such as baseline='v1'.")
    if not isinstance(baseline, str | Run | None):
        raise InputError(f"baseline is {baseline!r}. Give a recorded version's name, such as 'v1', or a run.")
    if not isinstance(baseline, Run):
        baseline = project_run(run, "to find a recorded baseline").baseline(baseline)
    check_finished(baseline, run)
    # Today's side may be a loaded version too.
    check_finished(run, baseline)
    return baseline


def under_todays_evaluator(baseline: Run, run: Run, pairing: Pairing, dimensions: Sequence[str]) -> Run | None:
    """The baseline's side of each pair, scored as `run` was. None where that takes a judge and `run` has none."""
    label = f"{baseline.label} rejudged for {run.label}"
    results: dict[str, Result] = {case: run.results[case] for case in pairing.cases}
    if pairing.inputs_changed:
        if not isinstance(run, ProjectRun):
            return None
        requests = [baseline.results[case].request for case in pairing.inputs_changed]
        results |= run.rejudge(requests, dimensions=dimensions, label=label).results
    return Run(run.set, label, results)
