"""Evaluation from plain Python."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, get_args
from uuid import uuid4

from .._files.config import load_config
from .._model.errors import InputError, suggest
from .._model.settings import Mode
from .._project.options import Options
from .._project.plans import CatalogSource, Dimensions, RecommenderSource, Requests, TableSource, make_plan
from .._project.project import Project
from .._report.notebook import Run

#: The projects of running pytest sessions. A call from a test joins its session's mode, budget and usage.
sessions: list[Project] = []


def show_progress(line: str) -> None:
    print(f"recjudge: {line}", file=sys.stderr, flush=True)


def open_project(root: str | Path | None = None, mode: Mode | None = None) -> Project:
    if mode not in (None, *get_args(Mode)):
        raise InputError(f"There is no mode {mode!r}. {suggest(str(mode), get_args(Mode))}")
    if not root and sessions and Path.cwd() == sessions[-1].opened_in:
        # pytest may have been started outside the project that it tests.
        root = sessions[-1].config.root
    config = load_config(Path(root) if root else None)
    if sessions and sessions[-1].config.root == config.root and mode in (None, sessions[-1].options.mode):
        return sessions[-1]
    return Project(config, Options(mode=mode or "auto", progress=show_progress))


def _within(project: Project, max_calls: int | None, max_cost: float | None) -> Project:
    """The project with a budget of its own, which is never more than a pytest session allows."""
    limits: dict[str, Any] = {}
    for name, limit in (("max_calls", max_calls), ("max_cost", max_cost)):
        if limit is None:
            continue
        if isinstance(limit, bool) or not isinstance(limit, Real) or not 0 <= limit < math.inf:
            raise InputError(f"{name} is {limit!r}. Give a number from 0 up.")
        of_session = getattr(project.options, name)
        limits[name] = limit if of_session is None else min(limit, of_session)
    if not limits:
        return project
    return Project(project.config, replace(project.options, run_id=uuid4().hex, distributed=False, **limits))


def evaluate(
    requests: Requests,
    dimensions: Dimensions | None = None,
    *,
    judge: str | None = None,
    recommender: RecommenderSource | None = None,
    catalog: CatalogSource | None = None,
    history: TableSource | None = None,
    users: TableSource | None = None,
    tags: str | Sequence[str] | None = None,
    sample: int | None = None,
    name: str | None = None,
    root: str | Path | None = None,
    mode: Mode | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
) -> Run:
    """Judge a set. Every assertion takes the result.

    Args:
        requests: A golden set's name, a file's Path, a list of requests, or a data frame of impressions.
            Beside a recommender, also a table with a row for each user and held-out item.
        dimensions: Names of rubrics and metrics, and metrics of your own.
        judge: Left out: the project's.
        recommender: A function or a `Recommender`, whose lists replace the logged ones, or the Path of written lists.
            A list of them holds several training runs of one recipe.
        catalog: A table of items, which fills in ids. Left out: the project's, if it has one.
        history: With a table of truth: a table with a row for each user and item that they had before.
        users: With a table of truth: a table with a row for each user, of tags and attributes.
        tags: Keeps the requests that have one of these.
        sample: Only so many users are put to a judge. Metrics and rules take all.
        name: The set's name in versions.
        root: The project's folder. Left out: found from the current one.
        mode: 'auto', 'replay' or 'refresh'.
        max_calls: The most calls to a judge. What is left then has no score.
        max_cost: The most to spend on them, in dollars.
    """
    project = _within(open_project(root, mode), max_calls, max_cost)
    plan = make_plan(
        project,
        requests,
        dimensions,
        judge=judge,
        recommender=recommender,
        catalog=catalog,
        history=history,
        users=users,
        tags=tags,
        sample=sample,
        name=name,
    )
    return project.evaluate(plan)


def load_version(version: str, set: str, *, root: str | Path | None = None) -> Run:
    """A set as it was recorded. No judge is asked."""
    return open_project(root).version(version, set)
