"""Puts a baseline's requests to today's recommender, where today's set has changed or dropped them."""

from collections.abc import Sequence
from dataclasses import replace

from .._engine.plan import LargeSet
from .._model.fingerprint import digest
from .._model.request import Request, cluster_of
from .._scoring.run import BaseRun, results_of
from .project import ProjectRun


def as_asked(baseline: BaseRun, cases: Sequence[str]) -> list[Request]:
    """With the set's own items, which a re-ranker needs, in place of the lists that were served."""
    plan = baseline.plan if isinstance(baseline, ProjectRun) else None
    if plan and not isinstance(plan.requests, LargeSet):
        by_id = {request.id: request for request in plan.requests}
        return [by_id[case] for case in cases]
    results = results_of(baseline, cases)
    requests = [results[case].request for case in cases]
    blank = {"logged_items": [], "draws": [], "training_runs": 1, "behavior": {}}
    return [request.model_copy(update={**blank, "items": request.logged_items}) for request in requests]


def with_wider_sample(run: ProjectRun, requests: Sequence[Request]) -> ProjectRun:
    """A sample is the users whose ids hash lowest, so it takes those of these requests that hash as low."""
    if not (run.plan and run.plan.sample):
        return run
    highest = max(map(digest, run.plan.sample))
    users = {user for user in map(cluster_of, requests) if digest(user) <= highest}
    return replace(run, plan=replace(run.plan, sample=run.plan.sample | users))


def served_again(run: ProjectRun, requests: Sequence[Request]) -> BaseRun:
    assert run.plan
    return run.project.evaluate(replace(run.plan, requests=requests))
