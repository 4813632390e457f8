"""A table of items, which says what an id stands for. Only the rows in use become items."""

import json
import re
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from .._files.problems import Problems
from .._files.reading import validated
from .._importers.fields import field_reader
from .._importers.layout import Layout, expected_names, lay_out, listed, matched
from .._importers.names import ITEM_FIELDS
from .._importers.options import ImportOptions
from .._importers.records import RowParser, item_fields, require_comparable_times
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.mapped_table import MappedTable, located
from .._model.request import Item, Request, sparse
from .._model.text import printable, quoted, shown
from .._recommenders.filling import Catalog, CatalogRow, fill, is_bare
from .._tables.folders import parts_of
from .._tables.opening import open_table
from .._tables.table import HEADER, TextRow

# The importer's messages may name its options, and a catalogue takes none of them.
_AN_OPTION = re.compile(r",? or [^.]* --[^.]*")
_told: set[str] = set()


class TableCatalog:
    def __init__(self, source: Any, mapped: Mapping[str, str]) -> None:
        self._layout = _laid_out(source, ImportOptions(mapped=mapped))
        self._table = self._layout.without_totals
        self.name = self._table.name
        # A temporary file: an index of DuckDB's would hold the whole table in memory.
        self._index = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._index.close)
        self._fill_index()
        [(self.size,)] = self._index.execute("SELECT count(DISTINCT id) FROM items")
        if not self.size:
            raise InputError(f"{self.name}: the catalogue has no items. Check the export.")
        self._stray_text = self._find_stray_text()
        self._used: dict[str, CatalogRow | None] = {}
        # Tests read it while the engine's thread does.
        self._reading = threading.Lock()

    def _fill_index(self) -> None:
        table = self._table
        item_id = " || '-' || ".join(column.item_ids() for column in self._layout.fields["item_id"])
        cells = ", ".join(f"coalesce({table.text(n)}, '')" for n in range(len(table.names)))
        rows = table.fetch(
            f"SELECT {item_id}, row, to_json([{cells}]) FROM {table.sql} WHERE trim(concat({cells})) <> ''"
        )
        with self._index:
            self._index.execute("CREATE TABLE items (id TEXT, row INTEGER, cells TEXT)")
            self._index.executemany("INSERT INTO items VALUES (?, ?, ?)", rows)
            self._index.execute("CREATE INDEX by_id ON items (id)")
        for (row,) in self._index.execute("SELECT row FROM items WHERE id IS NULL ORDER BY row LIMIT 1"):
            raise InputError(f"{table.place(row)}: the row has no id. Fill it in, or remove the row.")

    def _find_stray_text(self) -> list[str]:
        """A cell such as 1.2k among numbers is text, and a metric that reads it would lose those lists' scores."""
        strays = []
        for column in self._layout.item_attributes:
            if column.type != "VARCHAR" or column.stored_name.endswith("_id"):
                continue
            counts = (
                f"SELECT count(try_cast({column.texts()} AS DOUBLE)), count({column.texts()}) FROM {self._table.sql}"
            )
            [(numbers, filled)] = self._table.fetch(counts)
            try:
                if filled / 2 <= numbers < filled:
                    column.numbers()
            except InputError as error:
                if column.stored_name == "popularity":
                    raise
                strays.append(error.problems[0])
        return strays

    def describe(self) -> str:
        """Which columns were taken for what."""
        layout = self._layout
        parts = [matched(layout.fields)]
        if layout.item_attributes:
            parts.append(f"attributes: {listed([column.stored_name for column in layout.item_attributes])}")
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
            for row, cells in self._table.rows(f"row IN (SELECT min(row) FROM {self._table.sql} GROUP BY {distinct})"):
                try:
                    authors.add(author_of(cells))
                except ValueError as error:
                    problems.add(f"{self._table.place(row)}: {error}")
        return len(authors - {None})

    def find(self, ids: Iterable[str]) -> Mapping[str, CatalogRow]:
        wanted = list(ids)
        with self._reading:
            for item_id in wanted:
                if item_id not in self._used:
                    self._used[item_id] = self._read(item_id)
            return {item_id: row for item_id in wanted if (row := self._used[item_id])}

    def _read(self, item_id: str) -> CatalogRow | None:
        rows = self._index.execute("SELECT row, cells FROM items WHERE id = ? ORDER BY row", [item_id]).fetchall()
        # A row is read by itself, so that an item is the same whichever others a run uses.
        items = {row: read_items(self._layout, [(row, json.loads(cells))])[0] for row, cells in rows}
        if not items:
            return None
        first = min(items)
        for row, item in items.items():
            if item != items[first]:
                raise InputError(
                    f"{self._table.place(row)}: the item {quoted(item_id)} differs from its row at "
                    f"{self._table.place(first)}. Keep one."
                )
        return CatalogRow(items[first], fingerprint(sparse(items[first]))[:8])


def _laid_out(source: Any, options: ImportOptions) -> Layout:
    table = open_table(source, expected_names("items", options), name="catalog frame")
    with _naming_no_options():
        layout = lay_out(table, "items", options)
    for field, column in options.mapped.items():
        if f"{field}={column}" not in options.used:
            for name in column.split("+"):
                table.require(name)
    if "item_id" not in layout.fields:
        raise InputError(
            f"{table.place(HEADER)}: no column of the catalogue holds the items' ids. Name it, as in "
            f'catalog=MappedTable(path, item_id="COLUMN"). The columns are: {listed([*filter(None, table.names)])}.'
        )
    return layout


@contextmanager
def _naming_no_options() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(_AN_OPTION.sub("", problem) for problem in error.problems)) from None


def read_items(layout: Layout, rows: Sequence[TextRow]) -> list[Item]:
    with _naming_no_options(), Problems() as problems:
        parsed = RowParser(layout, rows, problems).parsed()
        require_comparable_times(parsed)
    return [validated(Item, item_fields(row), row.place) for row in parsed]


def open_catalog(source: Any, root: Path = Path(), tell: Callable[[str], None] | None = None) -> TableCatalog:
    """`source` is a path, a `MappedTable` or a frame. `tell` hears once which columns were taken for what."""
    if isinstance(source, str | Path | MappedTable):
        catalog = _of_file(located(root.resolve(), source))
    else:
        catalog = TableCatalog(source, {})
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
    return TableCatalog(source.path, dict(source.columns))


def filled_set(requests: Sequence[Request], catalog: Catalog) -> list[Request]:
    """With the fields that their items and histories lack. A history may hold items that have left the catalogue."""
    history = [item for request in requests if request.user for item in request.user.history or ()]
    found = catalog.find(item.id for item in history)
    if history and not found and all(map(is_bare, history)):
        raise InputError(
            f"{catalog.name}: the catalogue has none of the ids in the set's histories, such as "
            f"{quoted(history[0].id)}. Check that both spell ids alike, leading zeros included."
        )
    return [_filled(request, catalog) for request in requests]


def _filled(request: Request, catalog: Catalog) -> Request:
    used = dict(request.catalog_rows)
    fields = {**vars(request), "items": fill(request.items, catalog, used)}
    if request.user and request.user.history:
        fields["user"] = request.user.model_copy(update={"history": fill(request.user.history, catalog, used)})
    if not used:
        return request
    return validated(Request, {**fields, "catalog_rows": used}, f"{request.id}, filled in from {catalog.name}")
