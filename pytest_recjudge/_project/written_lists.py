"""`recommender=Path(…)`: the lists that a job wrote to a table, or to a folder of parts."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .._files.cells import quoted, read_id
from .._files.columns import Spelling
from .._files.reading import shown
from .._files.rows import Rows
from .._files.tables import Table
from .._importers.layout import lay_out, listed
from .._importers.names import FIELDS, LISTS
from .._importers.wishes import Wishes
from .._model.errors import InputError
from .._model.request import Request
from .._recommenders.filling import is_bare
from .._recommenders.outputs import BadList, Entry
from .frames import import_table

_NEEDED = "It needs a request_id or a user_id, an item_id, and a rank or a score."
_NO_OPTIONS = "A recommender's output takes no such option: it must hold one list for each request or user."


class WrittenLists:
    """Called as a recommender's function is. Of a job's output for all users, it keeps only the set's lists."""

    def __init__(self, path: Path, requests: Sequence[Request]) -> None:
        self.__name__ = path.name
        table = _open(path)
        column, self._owner, wanted = _owner_column(table, requests)
        self._lists: dict[str | None, list[Entry]] = {}
        for written in import_table(_rows_of(table, column, wanted), Wishes(), _NO_OPTIONS).requests:
            owner = self._owner_of(written)
            if owner in self._lists:
                raise InputError(
                    f"{shown(path)}: it holds several lists for the {self._owner} {quoted(str(owner))}, of different "
                    "times, queries or models. Give the part that holds one of them, or add a request_id column."
                )
            # A column such as the job's date is no part of an item.
            self._lists[owner] = [item.id if is_bare(item) else item for item in written.items]

    def _owner_of(self, request: Request) -> str | None:
        return request.id if self._owner == "request" else _user_id(request)

    def __call__(self, request: Request) -> list[Entry]:
        owner = self._owner_of(request)
        if owner is None:
            raise BadList("holds lists by user, and the request has no user id")
        if owner not in self._lists:
            raise BadList(f"has no rows for the {self._owner} {quoted(owner)}")
        return self._lists[owner]


def _user_id(request: Request) -> str | None:
    return request.user.id if request.user else None


def _open(path: Path) -> Table:
    if not path.exists():
        raise InputError(
            f"{shown(path)}: the recommender's output is not there. Give its path from the project's root."
        )
    table = Spelling().open(path, [*(name for aliases in FIELDS.values() for name in aliases), *LISTS["item_id"]])
    try:
        layout = lay_out(table, "log", Wishes(), Spelling())
    except InputError:
        raise _lacking(table, "no one column holds the items") from None
    # Rows of a job's output are in no order that can be relied on.
    if not layout.has_order:
        raise _lacking(table, "no column gives the items' order")
    return table


def _lacking(table: Table, what: str) -> InputError:
    names = listed([name for name in table.names if name])
    return InputError(f"{table.place(table.header_line)}: {what}. {_NEEDED} The columns are: {names}.")


def _owner_column(table: Table, requests: Sequence[Request]) -> tuple[int, str, Collection[str | None]]:
    """The column that says whose list a row is, 'request' or 'user', and the set's ids of that kind."""
    if (column := table.find(*FIELDS["request_id"])) is not None:
        return column, "request", {request.id for request in requests}
    if (column := table.find(*FIELDS["user_id"])) is not None:
        return column, "user", set(map(_user_id, requests))
    raise _lacking(table, "no column says whose list a row is")


def _rows_of(table: Table, column: int, wanted: Collection[str | None]) -> Table:
    """The table with only the rows of these owners, read once."""
    kept = []
    for line, cells in table.rows():
        # An id that cannot be read is none of the set's, and a request that lacks its rows fails by name.
        with suppress(ValueError):
            if read_id(cells[column]) in wanted:
                kept.append((line, cells))
    if not kept:
        example = min(filter(None, wanted), default="")
        raise InputError(
            f"{shown(table.path)}: its column {table.names[column]!r} has none of the set's ids, such as "
            f"{quoted(example)}. Check that both spell ids alike, leading zeros included."
        )

    def rows() -> Rows:
        return iter(kept)

    return replace(table, source=rows)
