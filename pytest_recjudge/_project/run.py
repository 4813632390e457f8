"""Runs that can reach their project."""

from .._model.errors import InputError
from .._scoring.run import BaseRun
from .project import ProjectRun, distinct

__all__ = ["ProjectRun", "distinct", "project_run"]


def project_run(run: BaseRun, why: str) -> ProjectRun:
    if not isinstance(run, ProjectRun):
        raise InputError(f"This needs a run from rec_run, evaluate() or load_version() ({why}), but was given {run!r}.")
    return run
