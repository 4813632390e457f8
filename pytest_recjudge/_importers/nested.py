"""A table with objects in its cells, or with a list of items in each row, as a flat one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal

from .._files.structures import ID_SEPARATORS, read_structure, split, structure_in
from .._model.errors import InputError
from .._model.text import quoted, words
from .._tables.cells import cell_text, has_no_value, name_key
from .._tables.table import Rows, Table
from .names import ITEM_FIELDS, LISTS, REQUEST_FIELDS, USER_FIELDS, hidden_as, is_named, is_users, owner_of
from .options import ImportOptions

#: What a column beside a list of items holds: one value for them all, one for each, or the ids of some of them.
Shape = Literal["shared", "parallel", "subset", "unusable"]

_ROWS_SEEN = 1000
# An object with more keys than this is a map, such as from ids to weights, and its keys are no columns.
_MOST_KEYS = 200
_MOST_DEPTH = 8


def _columns_with(table: Table, test: Callable[[str], bool]) -> set[int]:
    found: set[int] = set()
    for _, cells in table.rows(limit=_ROWS_SEEN):
        found.update(index for index, cell in enumerate(cells) if test(cell))
    return found


def with_objects_opened(table: Table, options: ImportOptions, items: str | None = None) -> Table:
    """A key gets a column, such as user.id, where it may be a field or must be held back. The rest stays an object."""
    dropped = {table.find(name) for name in options.dropped}
    named = {name_key(name) for name in (*options.columns, *options.dropped)}

    def opened(name: str, value: dict[str, Any]) -> dict[str, Any]:
        opens_whole = name == items or hidden_as(name) or owner_of(name)
        columns: dict[str, Any] = {}
        kept = {}
        for key, inner in value.items():
            path = f"{name}.{key}"
            if isinstance(inner, dict) and inner and path.count(".") < _MOST_DEPTH:
                columns |= opened(path, inner)
                inner = columns.pop(path, None)
                if inner is None:
                    continue
            if opens_whole or hidden_as(key) or name_key(path) in named:
                columns[path] = inner
            else:
                kept[key] = inner
        if kept:
            columns[name] = kept
        return columns

    def cells_of(index: int, cell: str) -> dict[str, Any]:
        value = structure_in(cell)
        if isinstance(value, dict):
            return opened(table.names[index], value)
        return {} if has_no_value(cell) else {table.names[index]: cell}

    holders = _columns_with(table, lambda cell: cell.startswith("{") and isinstance(structure_in(cell), dict)) - dropped
    if not holders:
        return table
    found: dict[int, dict[str, None]] = {index: {} for index in holders}
    for _, cells in table.rows():
        for index, names in found.items():
            names.update(dict.fromkeys(cells_of(index, cells[index])))
    inner = {index: list(names) for index, names in found.items() if 0 < len(names) <= _MOST_KEYS}

    def rows() -> Rows:
        for line, cells in table.rows():
            flat = []
            for index, cell in enumerate(cells):
                if index in inner:
                    values = cells_of(index, cell)
                    flat += [cell_text(values.get(name)) for name in inner[index]]
                else:
                    flat.append(cell)
            yield line, flat

    header = [name for index, own in enumerate(table.names) for name in inner.get(index, [own])]
    return table.with_rows(header, rows())


class ItemLists:
    """A log with a row for each request: its items are a list, and other columns may have an entry for each."""

    def __init__(self, table: Table, index: int, options: ImportOptions, separator: str) -> None:
        self._table, self._index, self._options, self._separator = table, index, options, separator
        self.name = table.names[index]
        self._shapes = self._find_shapes()
        #: Behaviour that cannot be told to belong to one item or another.
        self.unusable = [table.names[n] for n, shape in enumerate(self._shapes) if shape == "unusable"]

    @classmethod
    def find(cls, table: Table, options: ImportOptions) -> "ItemLists | None":
        if source := options.mapped.get("item_id"):
            index = table.find(source, source.rpartition(".")[0])
        else:
            index = table.find(*ITEM_FIELDS["item_id"], *LISTS["item_id"])
        if index is None or index in {table.find(name) for name in options.dropped}:
            return None
        seen = [cells[index].strip() for _, cells in table.rows(limit=_ROWS_SEEN)]
        if any(isinstance(structure_in(cell), list) for cell in seen):
            return cls(table, index, options, "")
        # Only under a plural name is a|b two ids.
        if name_key(table.names[index]).endswith(("ids", "items", "recs", "recommendations")):
            text = "".join(seen)
            return cls(table, index, options, next((mark for mark in ID_SEPARATORS if mark in text), "|"))
        return None

    def flat(self) -> Table:
        """A row for each item. They keep the line of the row that they come from."""
        return self._table.with_rows(self._table.names, self._rows())

    def _entries(self, cell: str) -> list[str] | None:
        """None for a cell that is no list."""
        value = structure_in(cell)
        if isinstance(value, list):
            return [cell_text(entry) for entry in value]
        if value is None and self._separator and not cell.startswith(("[", "{")):
            return split(cell, self._separator)
        return None

    def _items(self, line: int, cell: str) -> list[str]:
        try:
            if has_no_value(cell) or read_structure(cell) == {}:
                return []
        except ValueError as error:
            raise InputError(f"{self._table.place(line)}: {self.name}: {error}") from None
        entries = self._entries(cell)
        return [cell] if entries is None else [entry.strip() for entry in entries]

    def _mapped(self, fields: Callable[[str], bool]) -> set[int | None]:
        sources = [source for name, source in self._options.mapped.items() if fields(name)]
        return {self._table.find(part) for source in sources for part in (source, *source.split("+"))}

    def _find_shapes(self) -> list[Shape]:
        table = self._table
        of_request = {**REQUEST_FIELDS, **USER_FIELDS}
        shared = self._mapped(lambda name: name in of_request or name.startswith("user."))
        shared |= {table.find(name) for name in self._options.dropped}
        signals = self._mapped(lambda name: name.startswith("behavior."))
        labels = {table.find(name) for name in self._options.labels}
        for index, name in enumerate(table.names):
            if hidden_as(name) == "behaviour" and index not in labels:
                signals.add(index)
            elif is_users(name) or any(is_named(name, aliases) for aliases in of_request.values()):
                shared.add(index)
        others = [index for index in range(len(table.names)) if index not in shared and index != self._index]
        seen = self._survey(others)
        shapes: list[Shape] = ["shared"] * len(table.names)
        shapes[self._index] = "parallel"
        for index in others:
            counts, name = seen[index], table.names[index]
            is_per_item = index in labels or any(is_named(name, aliases) for aliases in LISTS.values())
            if index in signals:
                shapes[index] = _signal_shape(name, counts)
            elif is_per_item or (counts["lists"] and counts["as long"] == counts["filled"]):
                shapes[index] = "parallel"
        return shapes

    def _survey(self, columns: Collection[int]) -> dict[int, Counter[str]]:
        seen: dict[int, Counter[str]] = defaultdict(Counter)
        for line, cells in self._table.rows():
            items = self._items(line, cells[self._index])
            for index in columns:
                if items and not has_no_value(cells[index]):
                    seen[index].update(self._traits(cells[index], items))
        return seen

    def _traits(self, cell: str, items: Sequence[str]) -> Iterator[str]:
        entries = self._entries(cell)
        yield "filled"
        if entries is not None and (len(entries) != 1 or not self._separator):
            yield "lists"
        if entries is not None and len(entries) == len(items):
            yield "as long"
        for entry in {cell} if entries is None else set(entries):
            if entry.strip() not in ("0", "1"):
                yield "shown ids" if entry.strip() in items else "other values"

    def _spread(self, line: int, index: int, cell: str, items: list[str]) -> list[str]:
        """The column's cell for each item."""
        shape = self._shapes[index]
        if shape == "shared":
            return [cell] * (len(items) or 1)
        if shape == "unusable" or not items or has_no_value(cell):
            return [""] * (len(items) or 1)
        if index == self._index:
            return items
        entries = self._entries(cell)
        if entries is None:
            entries = [cell]
        if shape == "subset":
            named = {entry.strip() for entry in entries}
            return ["1" if item in named else "0" for item in items]
        if entries and len(entries) != len(items):
            name = self._table.names[index]
            raise InputError(
                f"{self._table.place(line)}: {name}: {quoted(cell)} does not have an entry for each of the "
                f"{len(items):,} in {self.name}. Correct it, or leave the column out with --drop {name}."
            )
        return entries or [""] * len(items)

    def _rows(self) -> Rows:
        for line, cells in self._table.rows():
            items = self._items(line, cells[self._index])
            columns = [self._spread(line, index, cell, items) for index, cell in enumerate(cells)]
            for row in zip(*columns, strict=True):
                yield line, list(row)


def _signal_shape(name: str, counts: Counter[str]) -> Shape:
    """clicks may be [0, 1, 0] or [12], the ids that were clicked."""
    always_as_long = counts["as long"] == counts["filled"]
    named_as_ids = not {"click", "clicks", "clicked", "id", "ids", "item", "items"}.isdisjoint(words(name).split())
    could_be_ids = named_as_ids or (counts["lists"] and not always_as_long)
    if could_be_ids and counts["shown ids"] > counts["other values"]:
        return "subset"
    if counts["lists"] or always_as_long:
        return "parallel"
    return "unusable"
