"""What a command must find out about a labelled set, which a test's marker would have told it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._model.evaluator import Evaluator
from .._model.labels import Label
from .._model.request import Request
from .._project.project import Project
from .._scoring.run import BaseRun
from .._versions.versions import read_history


@dataclass(frozen=True)
class UsualEvaluator:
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

    def missing(requests: Iterable[Request]) -> int:
        shown = {(request.id, item.id) for request in requests for item in request.items}
        return len(wanted - shown)

    best, fewest = None, missing(project.requests(set_name))
    if not fewest:
        return None
    for recorded in _newest_first(project, set_name):
        lacking = missing(result.request for result in recorded)
        if lacking < fewest:
            best, fewest = recorded.label, lacking
    return best


def usual_evaluator(project: Project, set_name: str, dimension: str) -> UsualEvaluator:
    """As the current version recorded it or, failing that, the newest. With no record, the project's defaults."""
    config = project.config
    name = dimension.partition(":")[0]
    recordings = [recorded for recorded in _newest_first(project, set_name) if name in recorded]
    if not recordings:
        return UsualEvaluator(dimension, config.settings.judge)
    current = [recorded for recorded in recordings if recorded.label == config.settings.version]
    recorded = (current or recordings)[0]
    # The first request's, since a version that was recorded again in part has several.
    evaluator = next(iter(recorded[name].by_case.values())).evaluator
    dimension = in_recorded_language(dimension, evaluator)
    if evaluator.judge and evaluator.judge.name in config.judges:
        return UsualEvaluator(dimension, evaluator.judge.name, recorded.label)
    return UsualEvaluator(dimension, config.settings.judge)


def in_recorded_language(dimension: str, evaluator: Evaluator) -> str:
    """As in 'diversity:zh'. A language that `dimension` names already is kept."""
    rubric = evaluator.dimension.rubric
    if rubric is None or ":" in dimension:
        return dimension
    return f"{dimension}:{rubric.get('language', 'en')}"


def _newest_first(project: Project, set_name: str) -> list[BaseRun]:
    return read_history(project.config.golden, [set_name])[::-1]
