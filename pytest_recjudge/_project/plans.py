"""From what a marker or a call asks for to a plan, checked before anything is paid for.

What reads tables is imported only where a table is named, since most runs name none.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import nsmallest
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable
from uuid import uuid4

from .._dimensions.dimension import Dimension
from .._engine.plan import LargeSet, Plan
from .._files.reading import validated
from .._files.sets import SET_SUFFIXES, find_set, read_set
from .._metrics.own_metrics import OwnMetric, metric
from .._model.errors import InputError, suggest
from .._model.fingerprint import digest
from .._model.frames import Frame, is_frame
from .._model.mapped_table import MappedTable, located
from .._model.request import Request, cluster_of
from .._model.text import one_line
from .._recommenders.filling import Catalog
from .._tables.text_files import lines
from .dimensions import depends_on_set, find_dimension
from .project import Project, distinct
from .training_runs import are_written, recommenders, training_runs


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


Requests: TypeAlias = str | Path | MappedTable | Source | Frame | Iterable[Request | Mapping[str, Any]]
#: Names, or a user's own metrics.
Dimensions: TypeAlias = Sequence[str | Dimension | Callable[[Request], Any]]
_OneRecommender: TypeAlias = Callable[[Any], Any] | Path | MappedTable | Frame
#: A function, a `Recommender`, or the lists that a job wrote. Several are training runs of one recipe.
RecommenderSource: TypeAlias = _OneRecommender | Sequence[_OneRecommender]
TableSource: TypeAlias = str | Path | MappedTable | Frame
CatalogSource: TypeAlias = str | Path | MappedTable | Frame | Catalog


def _load(project: Project, source: Requests) -> tuple[str, Sequence[Request]]:
    if isinstance(source, str):
        return source, project.requests(source)
    if isinstance(source, Path):
        return source.stem, read_set(project.config.root / source)
    if isinstance(source, Source):
        return source.name, distinct(source.requests(project))
    if is_frame(source):
        from .frames import frame_requests

        return "requests", frame_requests(source)
    if isinstance(source, Request | Mapping) or not isinstance(source, Iterable):
        raise InputError(f"A {type(source).__name__} is not a set. Give a set's name, a Path or a list of requests.")
    return "requests", distinct(
        validated(Request, request, f"request {number}") for number, request in enumerate(source, start=1)
    )


def _tagged(requests: Sequence[Request], wanted: frozenset[str], set_name: str) -> list[Request]:
    known = {tag for request in requests for tag in request.tags}
    if unknown := sorted(wanted - known):
        raise InputError(f"No request of {set_name} has the tag {unknown[0]!r}. {suggest(unknown[0], known)}")
    return [request for request in requests if wanted.intersection(request.tags)]


def _among(own: Sequence[Dimension], wanted: Dimensions | None, set_name: str) -> Dimensions:
    """With a pack's set, a name means one of the pack's dimensions."""
    if wanted is None:
        return own
    by_name = {dimension.spec.name: dimension for dimension in own}
    listed = _listed(wanted)
    if unknown := [name for name in listed if isinstance(name, str) and name not in by_name]:
        raise InputError(f"{set_name} has no dimension {unknown[0]!r}. {suggest(unknown[0], by_name)}")
    return [by_name[name] if isinstance(name, str) else name for name in listed]


def _listed(dimensions: Dimensions | Dimension | None) -> Dimensions:
    """One dimension may stand for a list of it."""
    if isinstance(dimensions, str | Dimension) or callable(dimensions):
        return [dimensions]
    return list(dimensions or [])


def _catalog(project: Project, given: CatalogSource | None) -> Catalog | None:
    if given is None:
        given = project.config.settings.catalog_table
    if given is None or isinstance(given, Catalog):
        return given
    if not (isinstance(given, str | Path | MappedTable) or is_frame(given)):
        raise InputError(f"catalog is {one_line(repr(given), 60)}. Give the path of a table of items, or a data frame.")
    from .catalog import open_catalog

    return open_catalog(given, project.config.root, project.options.progress)


def _dimensions(
    project: Project, wanted: Dimensions | None, requests: Sequence[Request], catalog: Catalog | None
) -> list[Dimension]:
    found: list[str | Dimension] = []
    for one in _listed(wanted):
        if isinstance(one, str) and depends_on_set(one):
            found.append(find_dimension(project.config, one, project.dimension, requests, catalog))
        elif callable(one) and not isinstance(one, Dimension):
            found.append(metric(one))
        else:
            found.append(one)
    return project.dimensions(found)


def make_plan(
    project: Project,
    source: Requests,
    dimensions: Dimensions | None = None,
    *,
    judge: str | None = None,
    recommender: RecommenderSource | None = None,
    recommender_key: Callable[[object], str] = lambda _: uuid4().hex,
    catalog: CatalogSource | None = None,
    history: TableSource | None = None,
    users: TableSource | None = None,
    tags: str | Sequence[str] | None = None,
    sample: int | None = None,
    name: str | None = None,
) -> Plan:
    """Plans share the lists of recommenders with one `recommender_key`. Left out, each is called afresh."""
    sources = training_runs(recommender)
    items = _catalog(project, catalog)
    file = _file_of(project, source)
    if sources and _is_truth(source, file):
        set_name = file.name.partition(".")[0] if file else "requests"
        tables = source, history, users
        whole_set = _from_truth(project, name or set_name, tables, sources, items, whole=tags is None)
    elif history is not None or users is not None:
        raise InputError("history= and users= go with a table of truth. A set of requests holds its own users.")
    else:
        set_name, whole_set = _load(project, source)
    if file:
        project.set_files[name or set_name] = file
    wanted = frozenset([tags] if isinstance(tags, str) else tags or ())
    requests = whole_set if tags is None else _tagged(whole_set, wanted, set_name)
    if not requests:
        raise InputError(f"There are no requests in {set_name}, so there is nothing to judge. Add some.")

    if isinstance(requests, LargeSet):
        lives, first_name = [], requests.recommender
        dimensions = dimensions or [f"{formula}@{requests.usual_length}" for formula in ("ndcg", "recall")]
    else:
        lives = recommenders(project.config.root, sources, recommender_key, whole_set)
        first_name = lives[0].name if lives else ""
        if items is not None:
            from .catalog import filled_set

            requests = filled_set(requests, items)

    if isinstance(source, Source):
        dimensions = _among(project.dimensions(source.dimensions(project)), dimensions, set_name)
    # From the whole set, so that a request's score does not depend on the tags that chose it.
    loaded = _dimensions(project, dimensions, whole_set, items)
    if lives:
        loaded = [one.with_behavior_of(requests) if isinstance(one, OwnMetric) else one for one in loaded]

    differences = [
        source.label if isinstance(source, Source) else None,
        set_name if name not in (None, set_name) and set_name != "requests" else None,
        first_name,
        judge if judge != project.config.settings.judge else None,
    ]
    label = project.config.settings.version
    if described := ", ".join(filter(None, differences)):
        label += f" ({described})"
    plan = Plan(
        name or set_name,
        label,
        requests,
        loaded,
        project.judge(judge),
        lives[0] if lives else None,
        tags=wanted,
        catalog=items,
        retrains=lives[1:],
        is_written=are_written(sources),
        sample=None if sample is None else sampled_users(requests, sample),
        file=file,
    )
    plan.is_as_asked = True
    if isinstance(requests, LargeSet) and items is None and not plan.ids_suffice:
        needy = next(one.spec.name for one in loaded if not getattr(one, "ids_suffice", False))
        raise InputError(
            f"{needy} needs to know what the items are, and {first_name} holds only their ids. Name a table of items "
            "with catalog=, or --catalog for `recjudge compare`."
        )
    return plan


def _is_truth(source: Requests, file: Path | None) -> bool:
    """A table of truth has no lists of its own, so it is a set only beside a recommender."""
    if isinstance(source, Path) and file and file.suffix.lower() in SET_SUFFIXES:
        # A line of a set has an id, and one of a table has a user's and an item's.
        first = next(lines(file), "") if file.suffix.lower() in (".jsonl", ".ndjson") and file.is_file() else ""
        return "item" in first.lower() and '"id"' not in first and '"items"' not in first
    if is_frame(source):
        from .table_sets import is_truth

        return is_truth(source)
    return isinstance(source, Path | MappedTable)


def _from_truth(
    project: Project,
    name: str,
    tables: tuple[Any, Any, Any],
    sources: Sequence[Any],
    catalog: Catalog | None,
    *,
    whole: bool,
) -> Sequence[Request]:
    from .table_sets import open_truth, with_written_lists

    root = project.config.root
    truth = open_truth(root, *tables)
    if whole and are_written(sources) and (found := with_written_lists(root, name, truth, sources, catalog)):
        return found
    return truth.requests(range(len(truth)))


def sampled_users(requests: Sequence[Request], size: int) -> frozenset[str]:
    """Those whose ids hash lowest. A user who joins or leaves the set changes at most one of them."""
    if isinstance(size, bool) or not isinstance(size, Integral) or size < 1:
        raise InputError(f"sample is {size!r}. Give the number of users to put to the judge, such as 200.")
    if isinstance(requests, LargeSet):
        return frozenset(map(cluster_of, requests[:size]))
    return frozenset(nsmallest(size, set(map(cluster_of, requests)), key=digest))


def _file_of(project: Project, source: Requests) -> Path | None:
    if isinstance(source, str):
        return find_set(project.config.golden, source)
    return located(project.config.root, source).path if isinstance(source, Path | MappedTable) else None
