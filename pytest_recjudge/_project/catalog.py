"""A table of items, which says what an id stands for. It is indexed on disk, and only rows in use become items."""

import json
import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .._files.cells import quoted
from .._files.columns import Spelling
from .._files.packing import parts_of
from .._files.problems import Problems
from .._files.reading import explain, shown
from .._files.tables import Table
from .._importers.assembly import item_fields
from .._importers.fields import field_reader
from .._importers.layout import lay_out, listed
from .._importers.names import ITEM_FIELDS
from .._importers.records import EntryReader, Zones
from .._importers.wishes import Wishes
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.request import Item, Request, sparse
from .._recommenders.filling import Catalog, CatalogRow, fill, is_bare

_ID_COLUMNS = (*ITEM_FIELDS["item_id"], "id")


class TableCatalog:
    def __init__(self, table: Table) -> None:
        self.name = shown(table.path)
        if table.find(*_ID_COLUMNS) is None:
            raise InputError(
                f"{table.place(table.header_line)}: no column of the catalogue holds the items' ids. Name it item_id. "
                f"The columns are: {listed([name for name in table.names if name])}."
            )
        self._layout = lay_out(table, "items", Wishes(), Spelling())
        self._table = self._layout.table
        self._used: dict[str, CatalogRow | None] = {}
        # Tests read it while the engine's thread does.
        self._reading = threading.Lock()
        # With no name, SQLite keeps the database in a temporary file and only a few megabytes in memory.
        self._index = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._index.close)
        self._build_index()

    def _build_index(self) -> None:
        with self._index, Problems() as problems:
            self._index.execute("CREATE TABLE items (id TEXT, author TEXT, line INTEGER, cells TEXT)")
            self._index.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", self._indexed_rows(problems))
            self._index.execute("CREATE INDEX by_id ON items (id)")
        if not self.size:
            raise InputError(f"{self.name}: the catalogue has no items. Check the export.")

    def _indexed_rows(self, problems: Problems) -> Iterator[tuple[str, str | None, int, str]]:
        fields = self._layout.fields
        id_of = field_reader("item_id", fields["item_id"])
        author_of = field_reader("author", fields["author"]) if "author" in fields else lambda cells: None
        for line, cells in self._layout.rows():
            try:
                item, author = id_of(cells), author_of(cells)
                if item is None:
                    raise ValueError("the row has no id. Fill it in, or remove the row.")
            except ValueError as error:
                problems.add(f"{self._table.place(line)}: {error}")
                continue
            yield item, author, line, json.dumps(cells)

    @cached_property
    def size(self) -> int:
        return self._count("id")

    @cached_property
    def authors(self) -> int:
        return self._count("author")

    def _count(self, column: str) -> int:
        with self._reading:
            [(distinct,)] = self._index.execute(f"SELECT count(DISTINCT {column}) FROM items")
        return int(distinct)

    def find(self, ids: Iterable[str]) -> Mapping[str, CatalogRow]:
        found = {}
        with self._reading:
            for item in ids:
                if item not in self._used:
                    self._used[item] = self._read(item)
                if row := self._used[item]:
                    found[item] = row
        return found

    def _read(self, item_id: str) -> CatalogRow | None:
        rows = self._index.execute("SELECT line, cells FROM items WHERE id = ?", [item_id]).fetchall()
        if not rows:
            return None
        (first_line, first), *repeats = [(line, self._item(line, json.loads(cells))) for line, cells in rows]
        for line, repeat in repeats:
            if repeat != first:
                raise InputError(
                    f"{self._table.place(line)}: the item {quoted(item_id)} differs from its row at "
                    f"{self._table.place(first_line)}. Keep one."
                )
        return CatalogRow(first, fingerprint(sparse(first))[:8])

    def _item(self, line: int, cells: list[str]) -> Item:
        """A row is read by itself, so that an item is the same whichever others a run uses."""
        row = line, cells
        # The reader takes columns out of its layout.
        layout = replace(self._layout, item_attributes=[*self._layout.item_attributes], left_out=defaultdict(list))
        with Problems() as problems:
            entry = EntryReader(layout, [row], Zones(), problems).read(row)
        fields: dict[str, Any] = item_fields(entry)
        try:
            return Item.model_validate(fields)
        except ValidationError as error:
            raise InputError(*explain(error, Item, lambda _: entry.place)) from None


def open_catalog(path: Path) -> TableCatalog:
    """Markers and calls that name one unchanged file share its index."""
    if not path.exists():
        raise InputError(f"{shown(path)}: there is no such catalogue. Give the path from the project's root.")
    stats = [(part, part.stat()) for part in parts_of(path)]
    return _indexed(path.resolve(), tuple((part, stat.st_size, stat.st_ctime_ns) for part, stat in stats))


@lru_cache(maxsize=8)
def _indexed(path: Path, state_of_files: object) -> TableCatalog:
    names = [name for aliases in ITEM_FIELDS.values() for name in aliases]
    return TableCatalog(Spelling().open(path, [*names, "id"]))


def filled_set(requests: Sequence[Request], catalog: Catalog) -> list[Request]:
    """With the fields that their items and histories lack. A history may hold items that have left the catalogue."""
    filled = [_filled(request, catalog) for request in requests]
    history = [item for request in filled if request.user for item in request.user.history or ()]
    if history and all(map(is_bare, history)) and not catalog.find(item.id for item in history):
        raise InputError(
            f"{catalog.name}: the catalogue has none of the ids in the set's histories, such as "
            f"{quoted(history[0].id)}. Check that both spell ids alike, leading zeros included."
        )
    return filled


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
