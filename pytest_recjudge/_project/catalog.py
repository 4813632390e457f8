"""A table of items, which says what an id stands for. Only the rows in use become items."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from .._files.problems import Problems
from .._files.reading import explain
from .._importers.assembly import item_fields
from .._importers.fields import field_reader
from .._importers.layout import Layout, lay_out, listed, stored_name
from .._importers.names import ITEM_FIELDS, OTHER_ITEM_IDS
from .._importers.options import ImportOptions
from .._importers.records import Entry, EntryReader, Row, Zones
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.mapped_table import MappedTable, located
from .._model.request import Item, Request, sparse
from .._model.text import printable, shown
from .._recommenders.filling import Catalog, CatalogRow, fill, is_bare
from .._recommenders.written import is_among, item_ids
from .._tables.cells import TOTALS, quoted
from .._tables.database import connect, literal
from .._tables.folders import parts_of
from .._tables.opening import open_table
from .._tables.table import HEADER, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_EXPECTED = [*(name for aliases in ITEM_FIELDS.values() for name in aliases), "id", *OTHER_ITEM_IDS]
# Up to so many ids are looked up in the index, and more in one pass over the table.
_MOST_LOOKUPS = 500
# The importer's messages may name its options, and a catalogue takes none of them.
_AN_OPTION = re.compile(r",? or [^.]* --[^.]*")
_told: set[str] = set()


class TableCatalog:
    def __init__(self, table: Table, mapped: Mapping[str, str]) -> None:
        self.name = table.name
        self._layout = _laid_out(table, mapped)
        self._table = self._layout.table
        self._id = " || '-' || ".join(item_ids(column) for column in self._layout.fields["item_id"])
        self._rows = f"(SELECT *, {self._id} AS id FROM {self._table.sql} WHERE {_holds_an_item(self._layout)})"
        counts = f"SELECT count(DISTINCT id), min(row) FILTER (id IS NULL) FROM {self._rows}"
        [(self.size, without_id)] = self._table.fetch(counts)
        if without_id is not None:
            raise InputError(f"{self._table.place(without_id)}: the row has no id. Fill it in, or remove the row.")
        if not self.size:
            raise InputError(f"{self.name}: the catalogue has no items. Check the export.")
        self._stray_text = self._find_stray_text()
        self._used: dict[str, CatalogRow | None] = {}
        # Tests read it while the engine's thread does.
        self._reading = threading.Lock()

    def _find_stray_text(self) -> list[str]:
        """A cell such as 1.2k among numbers is text, and a metric that reads it would lose those lists' scores."""
        strays = []
        for column in self._layout.item_attributes:
            if column.type != "VARCHAR" or stored_name(column).endswith("_id"):
                continue
            counts = f"SELECT count(try_cast({column.texts()} AS DOUBLE)), count({column.texts()}) FROM {self._rows}"
            [(numbers, filled)] = self._table.fetch(counts)
            try:
                if filled / 2 <= numbers < filled:
                    column.numbers()
            except InputError as error:
                if stored_name(column) == "popularity":
                    raise
                strays.append(error.problems[0])
        return strays

    def describe(self) -> str:
        """Which columns were taken for what."""
        layout = self._layout
        sources = {field: "+".join(column.name for column in columns) for field, columns in layout.fields.items()}
        parts = [", ".join(field if name == field else f"{field} = {name}" for field, name in sources.items())]
        if layout.item_attributes:
            parts.append(f"attributes: {listed([stored_name(column) for column in layout.item_attributes])}")
        parts += [f"left out {why}: {listed(names)}" for why, names in layout.left_out.items()]
        parts += [f"text among numbers at {stray}" for stray in self._stray_text]
        return printable(f"catalogue {self.name}: {'; '.join(parts)}")

    @cached_property
    def authors(self) -> int:
        if "author" not in self._layout.fields:
            return 0
        columns = self._layout.fields["author"]
        author_of = field_reader("author", columns)
        distinct = ", ".join(column.sql for column in columns)
        authors = set()
        with Problems() as problems:
            for row, cells in self._table.rows(f"row IN (SELECT min(row) FROM {self._rows} GROUP BY {distinct})"):
                try:
                    authors.add(author_of(cells))
                except ValueError as error:
                    problems.add(f"{self._table.place(row)}: {error}")
        return len(authors - {None})

    @cached_property
    def _index(self) -> "DuckDBPyConnection":
        cells = ", ".join(f"coalesce({self._table.text(n)}, '')" for n in range(len(self._table.names)))
        connection = connect()
        connection.execute(f"CREATE TEMP TABLE items AS SELECT id, row, [{cells}] AS cells FROM {self._rows}")
        connection.execute("CREATE INDEX by_id ON items (id)")
        return connection

    def find(self, ids: Iterable[str]) -> Mapping[str, CatalogRow]:
        wanted = list(ids)
        with self._reading:
            if new := {item for item in wanted if item not in self._used}:
                self._used |= dict.fromkeys(new) | self._read(new)
            return {item: row for item in wanted if (row := self._used[item])}

    def _read(self, ids: set[str]) -> dict[str, CatalogRow]:
        among = f"id IN ({', '.join(map(literal, ids))})" if len(ids) <= _MOST_LOOKUPS else is_among("id", ids)
        firsts: dict[str, tuple[int, Item]] = {}
        for item_id, row, cells in sorted(self._index.execute(f"FROM items WHERE {among}").fetchall()):
            # A row is read by itself, so that an item is the same whichever others a run uses.
            [item] = read_items(self._layout, [(row, cells)])
            first_row, first = firsts.setdefault(item_id, (row, item))
            if item != first:
                raise InputError(
                    f"{self._table.place(row)}: the item {quoted(item_id)} differs from its row at "
                    f"{self._table.place(first_row)}. Keep one."
                )
        return {item_id: CatalogRow(item, fingerprint(sparse(item))[:8]) for item_id, (_, item) in firsts.items()}


def _laid_out(table: Table, mapped: Mapping[str, str]) -> Layout:
    options = ImportOptions(mapped=mapped)
    try:
        layout = lay_out(table, "items", options)
    except InputError as error:
        if "--map item_id=" not in str(error):
            raise _without_options(error) from None
        layout = None
    for field, column in mapped.items():
        if f"{field}={column}" not in options.used:
            for name in column.split("+"):
                table.require(name)
    if layout is None:
        raise InputError(
            f"{table.place(HEADER)}: no column of the catalogue holds the items' ids. Name it, as in "
            f'catalog=MappedTable(path, item_id="COLUMN"). The columns are: {listed([*filter(None, table.names)])}.'
        )
    return layout


def _without_options(error: InputError) -> InputError:
    return InputError(*(_AN_OPTION.sub("", problem) for problem in error.problems))


def _holds_an_item(layout: Layout) -> str:
    """An SQL condition: the row is neither blank nor a row of sums."""

    def any_filled(indices: Iterable[int]) -> str:
        return f"trim(concat({', '.join(map(layout.table.text, indices))})) <> ''"

    condition = any_filled(range(len(layout.table.names)))
    if fields := [column.index for columns in layout.fields.values() for column in columns if column.index]:
        says_total = f"trim({layout.table.text(0)}) IN ({', '.join(map(literal, sorted(TOTALS)))})"
        condition += f" AND (({says_total}) IS NOT TRUE OR {any_filled(fields)})"
    return condition


def read_items(layout: Layout, rows: Sequence[Row]) -> list[Item]:
    try:
        with Problems() as problems:
            entries = list(map(EntryReader(layout, rows, Zones(), problems).read, rows))
    except InputError as error:
        raise _without_options(error) from None
    return list(map(_item, entries))


def _item(entry: Entry) -> Item:
    try:
        return Item.model_validate(item_fields(entry))
    except ValidationError as error:
        raise InputError(*explain(error, Item, lambda _: entry.place)) from None


def open_catalog(source: Any, root: Path = Path(), tell: Callable[[str], None] | None = None) -> TableCatalog:
    """`source` is a path, a `MappedTable` or a frame. `tell` hears once which columns were taken for what."""
    if isinstance(source, str | Path | MappedTable):
        catalog = _of_file(located(root.resolve(), source))
    else:
        catalog = TableCatalog(open_table(source, _EXPECTED, name="catalog frame"), {})
    if tell and (description := catalog.describe()) not in _told:
        _told.add(description)
        tell(description)
    return catalog


def _of_file(source: MappedTable) -> TableCatalog:
    """Markers and calls that name one unchanged file share its index."""
    source.check_fields(ITEM_FIELDS)
    if not source.path.exists():
        raise InputError(f"{shown(source.path)}: there is no such catalogue. Give the path from the project's root.")
    stats = [(part, part.stat()) for part in parts_of(source.path)]
    return _opened(source, tuple((part, stat.st_size, stat.st_ctime_ns) for part, stat in stats))


@lru_cache(maxsize=8)
def _opened(source: MappedTable, state_of_files: object) -> TableCatalog:
    mapped = dict(source.columns)
    return TableCatalog(open_table(source.path, [*_EXPECTED, *mapped.values()]), mapped)


def filled_set(requests: Sequence[Request], catalog: Catalog) -> list[Request]:
    """With the fields that their items and histories lack. A history may hold items that have left the catalogue."""
    history = [item for request in requests if request.user for item in request.user.history or ()]
    # Each is one query, whose rows the catalogue keeps for the requests.
    catalog.find(item.id for request in requests for item in request.items)
    found = catalog.find(item.id for item in history)
    if history and not found and all(map(is_bare, history)):
        raise InputError(
            f"{catalog.name}: the catalogue has none of the ids in the set's histories, such as "
            f"{quoted(history[0].id)}. Check that both spell ids alike, leading zeros included."
        )
    return [_filled(request, catalog) for request in requests]


def _filled(request: Request, catalog: Catalog) -> Request:
    used = dict(request.catalog_rows)
    fields = {**dict(request), "items": fill(request.items, catalog, used)}
    if request.user and request.user.history:
        fields["user"] = request.user.model_copy(update={"history": fill(request.user.history, catalog, used)})
    if not used:
        return request
    try:
        return Request.model_validate({**fields, "catalog_rows": used})
    except ValidationError as error:
        raise InputError(*explain(error, Request, lambda _: f"{request.id}, filled in from {catalog.name}")) from None
