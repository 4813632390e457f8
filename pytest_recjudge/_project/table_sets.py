"""A table of held-out truth, where a marker or a call names it as its set."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from .._engine.tables.coded_lists import CodedLists
from .._engine.tables.interactions import holds_only_truth, open_interactions
from .._engine.tables.table_set import TableSet
from .._engine.tables.truth_set import TruthSet
from .._model.errors import InputError
from .._model.mapped_table import MappedTable, located
from .._model.text import shown
from .._recommenders.filling import Catalog
from .._recommenders.written import open_lists
from .._tables.folders import parts_of

_ROLES = ("truth", "history", "users")


def is_truth(frame: Any) -> bool:
    return holds_only_truth(open_interactions(frame, "frame"))


def open_truth(root: Path, truth: Any, history: Any = None, users: Any = None) -> TruthSet:
    """Each is a path or a frame. Markers and calls that name the same unchanged files read them once."""
    sources = tuple(_located(root, source) for source in (truth, history, users))
    paths = [source.path for source in sources if isinstance(source, MappedTable)]
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{shown(missing[0])}: there is no such table. Give its path from the project's root.")
    if len(paths) < sum(source is not None for source in sources):
        return _opened(sources)
    stats = [(part.resolve(), part.stat()) for path in paths for part in parts_of(path)]
    return _remembered(sources, tuple((part, stat.st_size, stat.st_ctime_ns) for part, stat in stats))


def _located(root: Path, source: Any) -> Any:
    return located(root, source) if isinstance(source, str | Path | MappedTable) else source


@lru_cache(maxsize=2)
def _remembered(sources: tuple[MappedTable | None, ...], state_of_files: object) -> TruthSet:
    return _opened(sources)


def _opened(sources: Sequence[Any]) -> TruthSet:
    truth, *others = zip(sources, _ROLES, strict=True)
    history, users = (None if source is None else open_interactions(source, role) for source, role in others)
    return TruthSet(open_interactions(*truth), history, users)


def with_written_lists(
    root: Path, name: str, truth: TruthSet, outputs: Sequence[Any], catalog: Catalog | None
) -> TableSet | None:
    """None where a job also wrote what its items are, which only requests can hold."""
    written = [open_lists(_located(root, output)) for output in outputs]
    if any(lists.describes_items for lists in written):
        return None
    jobs = [CodedLists(Path(lists.name).name, lists, truth, catalog) for lists in written]
    return TableSet(name, truth, jobs, catalog)
