"""`simulate`, and the run that it gives."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from .._api.evaluation import open_project
from .._dimensions.dimension import Dimension
from .._engine.engine import Plan
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.request import Request, context_fingerprint
from .._project.plans import Requests, make_plan
from .._project.project import Project, ProjectRun
from .._project.training_runs import as_recommender
from .._scoring.run import BaseRun, Result
from ._behavior import BehaviorModel, as_model, check_evaluator
from ._sessions import Session, play, until_they_leave

Model = BehaviorModel | str | Path


@dataclass(repr=False, eq=False, kw_only=True)
class Simulation(ProjectRun):
    """A run whose requests are the rounds of every session, with the simulated actions as their `behavior`."""

    sessions: Sequence[Session]
    model: BehaviorModel
    #: The recommender's name.
    recommender: str
    rounds: int
    seed: int


def simulate(
    users: Requests | BaseRun,
    recommender: Callable[[Request], Any] | None = None,
    *,
    model: Model | None = None,
    rounds: int = 10,
    seed: int = 0,
    dimensions: Sequence[str | Dimension] = (),
    judge: str | None = None,
    name: str | None = None,
    root: str | Path | None = None,
) -> Simulation:
    """Let the user of each request scroll through a recommender's lists until they leave.

    Args:
        users: A set's name, a Path or requests. Or `rec_run`, whose marker gives the recommender and the judge.
        recommender: From a request to its ordered items, sync or async.
        model: A behaviour model, or its file from the project's root. Left out: an uncalibrated one.
        rounds: The most lists that one user sees.
        seed: With the session, the round and the slot, it settles every draw.
        dimensions: To judge in every round, besides the appeal.
        judge: Left out: the project's.
        name: The run's set in versions and reports. Left out: SET-simulated-RECOMMENDER.
        root: The project's folder. Left out: found from the current one.
    """
    __tracebackhide__ = True
    project = project_of(users, root)
    behavior = as_model(model, project.config.root)
    plan = appeal_plan(project, users, behavior, judge, dimensions)
    return run_sessions(project, with_recommender(plan, recommender), behavior, rounds, seed, name)


def project_of(source: Requests | BaseRun, root: str | Path | None) -> Project:
    return source.project if isinstance(source, ProjectRun) else open_project(root)


def appeal_plan(
    project: Project,
    source: Requests | BaseRun,
    model: BehaviorModel,
    judge: str | None,
    dimensions: Sequence[str | Dimension] = (),
) -> Plan:
    """The requests, with the model's appeal as the first dimension."""
    appeal = project.dimension(model.appeal)
    others = [one for one in (project.dimensions(dimensions) if dimensions else ()) if one.spec != appeal.spec]
    if isinstance(source, ProjectRun) and source.plan:
        asked = project.judge(judge) if judge else source.plan.judge
        plan = replace(source.plan, dimensions=project.dimensions([appeal, *others]), judge=asked)
    elif isinstance(source, BaseRun):
        requests = [result.request for result in source]
        plan = make_plan(project, requests, [appeal, *others], judge=judge, name=source.set)
    else:
        plan = make_plan(project, source, [appeal, *others], judge=judge)
    check_evaluator(model, plan.evaluators[0])
    return plan


def with_recommender(plan: Plan, function: Callable[[Request], Any] | None) -> Plan:
    # A key of its own, as in `evaluate`: the function may have been patched since it was last called.
    return plan if function is None else replace(plan, recommender=as_recommender(function, uuid4().hex))


def run_sessions(
    project: Project, plan: Plan, model: BehaviorModel, rounds: int, seed: int, name: str | None = None
) -> Simulation:
    if plan.recommender is None:
        raise InputError("A simulation needs a recommender: a function from a request to its ordered items.")
    if type(rounds) is not int or rounds < 1 or type(seed) is not int:
        raise InputError(f"rounds is {rounds!r} and seed is {seed!r}. Give whole numbers, and at least 1 round.")
    recommender = plan.recommender.name
    # A user is shown one list in a round, and acts on that one.
    one_draw = replace(plan.recommender.settings, samples=1)
    plan = replace(plan, recommender=replace(plan.recommender, settings=one_draw), retrains=())
    plan = replace(plan, set=name or f"{plan.set}-simulated-{re.sub('[<>]', '', recommender)}", tags=frozenset())
    with project:
        sessions = play(
            plan.requests,
            model,
            seed,
            until_they_leave(rounds),
            lambda requests: project.evaluate(replace(plan, requests=requests)).results,
        )
    results = _results(sessions)
    # One recommender may be simulated under several seeds and models, and a reader must see which is which.
    course = fingerprint([[case, result.request.behavior] for case, result in results.items()])[:6]
    label = f"{project.config.settings.version} (simulation {course})"
    as_played = replace(plan, label=label, requests=[result.request for result in results.values()], recommender=None)
    return Simulation(
        plan.set,
        label,
        results,
        project=project,
        plan=as_played,
        sessions=sessions,
        model=model,
        recommender=recommender,
        rounds=rounds,
        seed=seed,
    )


def recorded(simulation: Simulation, version: str | None) -> Simulation:
    """The same users, model and draws on the lists that a version holds. No recommender or judge is asked."""
    run = simulation.baseline(version)
    appeal = simulation.plan.evaluators[0] if simulation.plan else None

    def find(request: Request) -> Result:
        result = run.results.get(request.id)
        if result is None or context_fingerprint(result.request) != context_fingerprint(request):
            why = "was recorded with other users, rounds, seed or behaviour model"
        elif appeal and appeal.fingerprint not in (s.evaluator.fingerprint for s in result.dimensions.values()):
            why = f"was recorded under another evaluator of {appeal.dimension.name}"
        else:
            return result
        return Result(run.set, request, {}, f"{run.label} {why}; record it again, or simulate the old recommender")

    sessions = play(
        [session.start for session in simulation.sessions],
        simulation.model,
        simulation.seed,
        until_they_leave(simulation.rounds),
        lambda requests: {request.id: find(request) for request in requests},
    )
    results = {case: result for case, result in _results(sessions).items() if not result.error}
    return replace(
        simulation, label=run.label, key=uuid4().hex, results=results, sessions=sessions, recommender=run.label
    )


def _results(sessions: Sequence[Session]) -> dict[str, Result]:
    return {result.request.id: result for session in sessions for result in session.results}
