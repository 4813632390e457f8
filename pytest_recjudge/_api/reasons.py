"""The judge's reasons for the few judgments that a failure shows, where it gave none by itself."""

from collections.abc import Sequence

from .._model.judgment import Judgment
from .._project.project import ProjectRun
from .._project.reasons import with_reasons
from .._scoring.run import BaseRun, Result
from .evaluation import sessions

Entry = tuple[Result, Judgment]


def explained(run: BaseRun, shown: Sequence[Entry]) -> list[Entry]:
    """A single result does not know its project, so it takes that of the running pytest session."""
    if isinstance(run, ProjectRun):
        project = run.project
    elif sessions:
        project = sessions[-1]
    else:
        return list(shown)
    judgments = with_reasons(project, shown)
    return [(result, judgment) for (result, _), judgment in zip(shown, judgments, strict=True)]
