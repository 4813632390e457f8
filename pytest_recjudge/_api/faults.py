"""`assert_faults_caught`."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from .._gates.arguments import Names, known, need_run, within
from .._gates.faults import text
from .._gates.faults.analysis import GateUnderTest
from .._gates.faults.faults import FAULTS, Feeds
from .._gates.faults.result import FaultsResult
from .._gates.regression.options import checked_options
from .._gates.regression.runs import Runs
from .._model.errors import InputError
from .._model.gate import GateResult
from .._project.project import ProjectRun, project_run
from .._scoring.pairs import pair
from .._scoring.run import BaseRun
from .comparable import with_truth
from .gate import Gate
from .outcome import conclude
from .regression import assert_no_regression


def assert_faults_caught(run: BaseRun, faults: Names | None = None, *, at_least: float = 1.0, **arguments: Any) -> Gate:
    """Spoil the run's own lists in ordinary ways, and fail unless `assert_no_regression` would go red on them.

    Args:
        run: Today's scores, from `rec_run` or `evaluate()`. It is the baseline of every spoiled run.
        faults: The names of those to try. Left out: all that change these lists.
        at_least: The share of them that must be caught.
        arguments: Those that your test gives to `assert_no_regression`. Its `baseline` is not read.
    """
    __tracebackhide__ = True
    need_run("assert_faults_caught", run)
    run = project_run(run, "assert_faults_caught")
    if run.plan is None:
        # A recorded version holds another day's scores, and the spoiled lists go to today's evaluator.
        run = run.rejudge([result.request for result in run])
    names = list(FAULTS) if faults is None else known("faults", faults, FAULTS, "a fault")
    at_least = within("at_least", at_least, 0, 1, ends="[]")
    tested = _gate_under_test(run, arguments)

    problems = tested.problems()
    feeds = Feeds([result.request for result in run if result.request.items])
    trials = []
    for name in [] if problems else names:
        requests = FAULTS[name].spoiled(feeds)
        spoiled = (
            run.rejudge(requests, dimensions=tested.options.dimensions, label=name)
            if requests
            else BaseRun(run.set, name)
        )
        trials.append(tested.trial(name, spoiled))
    found = FaultsResult(at_least, trials, problems)
    gate = GateResult(
        name="faults_caught",
        set=run.set,
        run=run.label,
        passed=found.verdict == "passed",
        verdict=found.verdict,
        summary=text.summary(found, run.set),
        lines=text.lines(found),
        notes=text.notes(found),
        data=asdict(found),
    )
    return conclude(gate, runs=(run,))


def _gate_under_test(run: ProjectRun, arguments: Mapping[str, Any]) -> GateUnderTest:
    try:
        bound = inspect.signature(assert_no_regression).bind(run, **arguments)
    except TypeError as error:
        raise InputError(f"assert_faults_caught {error}. It takes the arguments of assert_no_regression.") from None
    given = {name: value for name, value in bound.arguments.items() if name not in ("run", "baseline")}
    options = checked_options(run, run, **given)

    def load(spoiled: BaseRun) -> Runs:
        whole = BaseRun(run.set, spoiled.label, {**run.results, **spoiled.results})
        return with_truth(Runs(baseline=run, run=whole, pairing=pair(run, whole), rescored=run), options)

    return GateUnderTest(run, options, load)
