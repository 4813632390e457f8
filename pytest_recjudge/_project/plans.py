"""From what a marker or a call asks for to a plan, checked before anything is paid for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from pydantic import ValidationError

from .._files.reading import explain
from .._files.sets import read_set
from .._judging.dimension import Dimension
from .._judging.engine import Plan
from .._judging.recommenders import Recommender
from .._model.errors import InputError, suggest
from .._model.request import Request
from .project import Project
from .run import distinct


@runtime_checkable
class Source(Protocol):
    """A set that a task pack makes from files of its own."""

    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str | None:
        """What tells its run from others of the same set, such as a model's name."""

    def requests(self, project: Project) -> Sequence[Request]: ...

    def dimensions(self, project: Project) -> Sequence[str | Dimension]:
        """Those to judge where none are named."""


Requests: TypeAlias = str | Path | Source | Iterable[Request | Mapping[str, Any]]


def _validated(number: int, request: Request | Mapping[str, Any]) -> Request:
    try:
        return Request.model_validate(request)
    except ValidationError as error:
        raise InputError(*explain(error, Request, lambda _: f"request {number}")) from None


def _load(project: Project, source: Requests) -> tuple[str, Sequence[Request]]:
    if isinstance(source, str):
        return source, project.requests(source)
    if isinstance(source, Path):
        return source.stem, read_set(project.config.root / source)
    if isinstance(source, Source):
        return source.name, distinct(source.requests(project))
    if isinstance(source, Request | Mapping) or not isinstance(source, Iterable):
        raise InputError(f"A {type(source).__name__} is not a set. Give a set's name, a Path or a list of requests.")
    return "requests", distinct(_validated(number, request) for number, request in enumerate(source, start=1))


def _tagged(requests: Sequence[Request], wanted: frozenset[str], set_name: str) -> list[Request]:
    known = {tag for request in requests for tag in request.tags}
    if unknown := sorted(wanted - known):
        raise InputError(f"No request of {set_name} has the tag {unknown[0]!r}. {suggest(unknown[0], known)}")
    return [request for request in requests if wanted.intersection(request.tags)]


def _among(
    own: Sequence[Dimension], wanted: Sequence[str | Dimension] | None, set_name: str
) -> Sequence[str | Dimension]:
    """With a pack's set, a name means one of the pack's dimensions."""
    if wanted is None:
        return own
    by_name = {dimension.spec.name: dimension for dimension in own}
    listed = [wanted] if isinstance(wanted, str) else wanted
    if unknown := [name for name in listed if isinstance(name, str) and name not in by_name]:
        raise InputError(f"{set_name} has no dimension {unknown[0]!r}. {suggest(unknown[0], by_name)}")
    return [by_name[name] if isinstance(name, str) else name for name in listed]


def make_plan(
    project: Project,
    source: Requests,
    dimensions: Sequence[str | Dimension] | None = None,
    *,
    judge: str | None = None,
    recommender: Recommender | None = None,
    tags: str | Sequence[str] | None = None,
    name: str | None = None,
) -> Plan:
    set_name, requests = _load(project, source)
    wanted = frozenset([tags] if isinstance(tags, str) else tags or ())
    if tags is not None:
        requests = _tagged(requests, wanted, set_name)
    if not requests:
        raise InputError(f"There are no requests in {set_name}, so there is nothing to judge. Add some.")
    if isinstance(source, Source):
        dimensions = _among(project.dimensions(source.dimensions(project)), dimensions, set_name)
    differences = [
        source.label if isinstance(source, Source) else None,
        set_name if name not in (None, set_name) and set_name != "requests" else None,
        recommender.name if recommender else None,
        judge if judge != project.config.settings.judge else None,
    ]
    label = project.config.settings.version + (f" ({text})" if (text := ", ".join(filter(None, differences))) else "")
    loaded = project.dimensions(dimensions or [])
    return Plan(name or set_name, label, requests, loaded, project.judge(judge), recommender, tags=wanted)


def as_recommender(function: Callable[[Request], Any] | None, key: str) -> Recommender | None:
    if function is not None and not callable(function):
        raise InputError(f"recommender={function!r} is not a function. Give one from a request to its ordered items.")
    return Recommender(function, key) if function is not None else None
