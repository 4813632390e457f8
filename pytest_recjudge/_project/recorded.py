"""A set as a version holds it, and whether its recording finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._model.errors import InputError
from .._scoring.run import BaseRun
from .._versions.versions import unfinished
from .run import ProjectRun


@dataclass(repr=False, eq=False, kw_only=True)
class RecordedRun(ProjectRun):
    #: Each request that it should hold and does not, with the dimensions that it lacks.
    unrecorded: Mapping[str, Sequence[str]] = field(default_factory=dict)


def check_finished(recorded: BaseRun, run: BaseRun) -> None:
    """Refuse a version whose recording left out scores that `run` has. Whatever it left out may be what got worse."""
    if not isinstance(recorded, RecordedRun):
        return
    lacking = {}
    for case, dimensions in recorded.unrecorded.items():
        result = run.results.get(case)
        if result and any(name in result for name in dimensions):
            lacking[case] = dimensions
    if lacking:
        raise InputError(unfinished(recorded.label, recorded.set, lacking))
