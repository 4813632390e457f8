"""Evaluation from plain Python."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args
from uuid import uuid4

from .._files.config import load_config
from .._judging.dimension import Dimension
from .._model.errors import InputError, suggest
from .._model.request import Request
from .._model.run import Run
from .._model.settings import Mode
from .options import Options
from .plans import Requests, as_recommender, make_plan
from .project import Project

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


def evaluate(
    requests: Requests,
    dimensions: Sequence[str | Dimension] | None = None,
    *,
    judge: str | None = None,
    recommender: Callable[[Request], Any] | None = None,
    name: str | None = None,
    root: str | Path | None = None,
    mode: Mode | None = None,
) -> Run:
    """Judge a golden set by name, a file by Path, or a list of requests. Every assertion takes the result.

    `root` is the project's folder (default: found from the current one), and `name` the set's name in versions.
    """
    project = open_project(root, mode)
    live = as_recommender(recommender, uuid4().hex)
    return project.evaluate(make_plan(project, requests, dimensions, judge=judge, recommender=live, name=name))


def load_version(version: str, set: str, *, root: str | Path | None = None) -> Run:
    """A set as it was recorded. No judge is asked."""
    return open_project(root).version(version, set)
