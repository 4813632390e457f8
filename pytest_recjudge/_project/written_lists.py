"""`recommender=Path(…)`: the lists that a job wrote to a table, or to a folder of parts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from .._importers.layout import lay_out
from .._importers.options import ImportOptions
from .._model.collector import collector_paused
from .._model.errors import InputError
from .._model.frames import Frame
from .._model.mapped_table import MappedTable
from .._model.request import Request
from .._model.text import quoted
from .._recommenders.entries import BadList, Entry
from .._recommenders.filling import is_bare
from .._recommenders.written import JobLists, open_lists
from .._tables.column import column_of
from .catalog import read_items


class WrittenLists:
    """Called as a recommender's function is. Of a job's output for all users, it keeps only the set's lists."""

    def __init__(self, source: MappedTable | Frame, requests: Sequence[Request]) -> None:
        self.__name__ = source.path.name if isinstance(source, MappedTable) else "frame"
        self._job = job = open_lists(source)
        wanted = set(filter(None, map(self._owner_of, requests)))
        self._faults = job.faults(wanted)
        self._lists: defaultdict[str, list[Entry]] = defaultdict(list)
        with collector_paused():
            for owner, entry in _entries(job, wanted - self._faults.keys()):
                self._lists[owner].append(entry)
        if not self._lists and not self._faults:
            raise InputError(
                f"{job.name}: its column {job.owner_column!r} has items for none of the set's ids, such as "
                f"{quoted(min(wanted, default=''))}. Check that both spell ids alike, leading zeros included."
            )

    def _owner_of(self, request: Request) -> str | None:
        if self._job.owner == "request":
            return request.id
        return request.user.id if request.user else None

    def __call__(self, request: Request) -> list[Entry]:
        owner = self._owner_of(request)
        if owner is None:
            raise BadList("holds lists by user, and the request has no user id")
        if owner not in self._lists:
            raise BadList(self._faults.get(owner) or self._job.missing(owner))
        return self._lists[owner]


def _entries(job: JobLists, owners: Collection[str]) -> Iterator[tuple[str, Entry]]:
    """Each list's best first. Without a title, a text or a picture, the other columns are no part of an item."""
    rows = f"(FROM {job.sql_of(owners)} ORDER BY key, place, entry)"
    listed = list(job.table.fetch(f"SELECT key::VARCHAR, item::VARCHAR FROM {rows}"))
    if not job.describes_items or not listed:
        yield from listed
        return
    names = [name for name in job.columns.others if name not in job.columns.makers]
    cells = [f"{column_of(job.table, name).sql} AS c{number}" for number, name in enumerate(names, start=1)]
    sql = f"(SELECT row, item AS c0, {', '.join(cells)} FROM {rows})"
    layout = lay_out(replace(job.table, names=["item_id", *names], sql=sql), "items", ImportOptions())
    items = read_items(layout, list(layout.table.rows()))
    for (owner, _), item in zip(listed, items, strict=True):
        yield owner, item.id if is_bare(item) else item
