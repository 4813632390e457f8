"""What a command must find out about a labelled set, which a test's marker would have told it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..._model.errors import InputError
from ..._model.labels import Label
from ..._model.request import Request
from ..._project.project import Project
from ..._versions.versions import list_versions, version_sets


@dataclass(frozen=True)
class Usual:
    """How a set is judged on one dimension. `version` is where that was read, if anywhere."""

    #: With the rubric's language where that is known, as in 'diversity:zh'.
    dimension: str
    judge: str
    version: str | None = None


def requests_of(project: Project, set_name: str, version: str | None) -> list[Request]:
    if version is None:
        return project.requests(set_name)
    return [result.request for result in project.version(version, set_name)]


def version_labelled(project: Project, set_name: str, labels: Sequence[Label]) -> str | None:
    """The newest version that shows more labelled items than the set: a live recommender's lists are in no set."""
    wanted = {(label.case, label.item) for label in labels if label.item}

    def missing(version: str | None) -> int:
        shown = set()
        for request in requests_of(project, set_name, version):
            shown.update((request.id, item.id) for item in request.items)
        return len(wanted - shown)

    if not missing(None):
        return None
    return min([None, *_newest_first(project, set_name)], key=missing)


def usual_evaluator(project: Project, set_name: str, dimension: str) -> Usual:
    """As the current version recorded it or, failing that, the newest. With no record, the project's defaults."""
    settings = project.config.settings
    name = dimension.partition(":")[0]
    versions = _newest_first(project, set_name)
    versions.sort(key=lambda version: version != settings.version)
    for version in versions:
        recorded = project.version(version, set_name)
        if name not in recorded:
            continue
        # The first request's, since a version that was recorded again in part has several.
        evaluator = next(iter(recorded[name].by_case.values())).evaluator
        rubric = evaluator.dimension.rubric
        if rubric and dimension == name:
            dimension = f"{name}:{rubric.get('language', 'en')}"
        if evaluator.judge and _is_defined(project, evaluator.judge.name):
            return Usual(dimension, evaluator.judge.name, version)
        break
    return Usual(dimension, settings.judge)


def _newest_first(project: Project, set_name: str) -> list[str]:
    golden = project.config.golden
    return [version for version in reversed(list_versions(golden)) if set_name in version_sets(golden, version)]


def _is_defined(project: Project, judge: str) -> bool:
    try:
        project.config.judge(judge)
    except InputError:
        return False
    return True
