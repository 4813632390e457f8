"""The rows of a laid-out table as fields, attributes and signals."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .._files.cells import NULL_WORDS, has_no_value, quoted, read_id, read_single_id, read_whole
from .._files.columns import Column, Kind, read_text_cell
from .._files.problems import Problems
from .._files.reading import shown
from .._files.structures import keys_in, read_ids, read_list, structure_in
from .layout import Layout, listed, stored_name
from .names import REQUEST_FIELDS, Hidden, hidden_as, is_named

Row = tuple[int, list[str]]
_IDS = ("request_id", "user_id", "item_id", "author", "arm")
_KEY = re.compile(r"""[{,]\s*["']?(\w+)["']?\s*(?::|=|->)""")
TIMES = ("time", "published_at", "expires_at")
_NEVER_TEXT = ("user_id", "author", "history", "score", *TIMES)
_TEXTS = ("query", "profile", "title", "text", "category")


@dataclass(slots=True)
class Entry:
    """One row. Blank cells are left out of each mapping."""

    place: str
    fields: dict[str, Any]
    item_attributes: dict[str, Any]
    user_attributes: dict[str, Any]
    behavior: dict[str, Any]


def _position(cell: str) -> int | None:
    if (whole := read_whole(cell)) is None:
        raise ValueError(
            f"{quoted(cell)} is not a position. Give every row a whole number, "
            "or order the items by a falling score with --map score=COLUMN."
        )
    return whole


def _id_reader(name: str, index: int) -> Callable[[list[str]], str | None]:
    # 'None' may name an arm, and 'NA' an item. As a user, either would make one person of all who have no id.
    absent = {"arm": frozenset[str](), "item_id": NULL_WORDS - {"NA"}}.get(name, NULL_WORDS) | {""}

    def read(cells: list[str]) -> str | None:
        found = read_single_id(cells[index])
        return None if found in absent else found

    return read


def _tags(column: Column, cell: str) -> list[str]:
    """Under a name such as is_new, the tag 1 would say nothing, so it is is_new:1."""
    if is_named(column.name, REQUEST_FIELDS["tags"]):
        return read_list(cell)
    return [f"{stored_name(column)}:{read_id(value)}" for value in read_list(cell, "|")]


def _category(cell: str) -> str | None:
    """Of a list, the first."""
    if isinstance(structure_in(cell), list) and (cell.strip() in ("[]", "{}") or any(mark in cell for mark in ",'\"")):
        return next(iter(read_list(cell)), None)
    return read_text_cell(cell)


def field_reader(name: str, columns: Sequence[Column]) -> Callable[[list[str]], Any]:
    """Reads a field from a row's cells: None, or an empty list, where it is blank."""
    first, indices = columns[0], [column.index for column in columns]
    if name in _IDS:
        if len(indices) == 1:
            return _id_reader(name, first.index)
        return lambda cells: "-".join(read_single_id(cells[index]) for index in indices)
    if name in TIMES:
        return lambda cells: first.time(" ".join(cells[index] for index in indices))
    if name == "position":
        return _of_cell(first, _position)
    if name == "score":
        return _of_cell(first, first.number)
    if name == "category" and len(indices) == 1:
        return _of_cell(first, _category)
    if name == "tags":
        return lambda cells: [tag for column in columns for tag in _tags(column, cells[column.index])]
    if name in ("interests", "history"):
        split = read_ids if name == "history" else read_list
        return lambda cells: [part for index in indices for part in split(cells[index])]
    return lambda cells: "\n".join(filter(None, (read_text_cell(cells[index]) for index in indices))) or None


class Zones:
    """Times with and without a zone cannot be compared, so an import holds only one kind."""

    def __init__(self) -> None:
        self._first: dict[bool, str] = {}

    def see(self, moment: datetime, place: str, problems: Problems) -> None:
        if (zoned := moment.tzinfo is not None) not in self._first:
            self._first[zoned] = place
            if len(self._first) == 2:
                problems.add(
                    f"{self._first[False]}: this time has no zone, and the one at {self._first[True]} has. "
                    "Say where such times are, as in --timezone Asia/Shanghai or --timezone UTC."
                )


def _tells_the_arm(column: Column, layout: Layout, rows: Sequence[Row]) -> bool:
    """Whatever its name: its values name arms, or over many rows it has one value for each arm."""
    values = {cells[column.index].strip().casefold() for _, cells in rows}
    if "control" in values and values & {"treatment", "test", "variant", "experiment"}:
        return True
    if "arm" not in layout.fields or not 2 <= len(values) <= len(rows) / 20:
        return False
    arm = layout.fields["arm"][0].index
    pairs = {(cells[arm].strip(), cells[column.index].strip().casefold()) for _, cells in rows}
    return len(pairs) == len(values) == len({name for name, _ in pairs})


def _hidden_inside(cells: Iterable[str]) -> Hidden | None:
    """Why a column must not be an attribute, though its name is harmless: an object in it has such a key."""
    for cell in cells:
        if "{" in cell:
            # The keys of an object that cannot be read are looked for in its text.
            keys = keys_in(structure_in(cell) or dict.fromkeys(_KEY.findall(cell)))
            if hidden := next(filter(None, map(hidden_as, keys)), None):
                return hidden
    return None


def _were_rounded(ids: Iterable[str]) -> bool:
    """A spreadsheet keeps 15 digits of a number, and writes zeros for the rest."""
    long = [one for one in ids if len(one) > 15 and one.isdigit()]
    tails = "".join(one[15:] for one in long)
    return len(tails) >= 6 and not tails.strip("0") and any(one[12:15] != "000" for one in long)


class EntryReader:
    """Reads the chosen rows of one table. An attribute takes the type that all of its cells there have."""

    def __init__(self, layout: Layout, rows: Sequence[Row], zones: Zones, problems: Problems) -> None:
        self.layout, self._zones, self._problems = layout, zones, problems
        self._file = shown(layout.table.path)

        def cells(column: Column) -> set[str]:
            return {row[column.index] for _, row in rows}

        for signal, column in list(layout.behavior.items()):
            if not column.holds_numbers(held := cells(column)) and not all(map(has_no_value, held)):
                layout.left_out["as behaviour that is not a number"].append(layout.behavior.pop(signal).name)
        for attributes in (layout.item_attributes, layout.user_attributes):
            for column in [column for column in attributes if column not in layout.asked_for]:
                hidden = "an arm" if _tells_the_arm(column, layout, rows) else _hidden_inside(cells(column))
                if hidden:
                    attributes.remove(column)
                    layout.left_out[f"as looking like {hidden}"].append(column.name)
                if hidden == "an arm":
                    layout.list_makers.append(column)
        for name in ("user_id", "item_id"):
            for column in layout.fields.get(name, []):
                if _were_rounded(cells(column)):
                    problems.add(
                        f"{self._file}: {column.name}: every long id has only zeros after its 15th digit, as when a "
                        "spreadsheet has rounded it. Export the column again as text."
                    )
        self._kinds: dict[Column, Kind] = {
            column: "text" if stored_name(column).endswith("_id") else column.kind(cells(column))
            for column in (*layout.item_attributes, *layout.user_attributes)
        }
        self._odd = {
            column: column.odd_one_out(cells(column)) for column, kind in self._kinds.items() if kind == "text"
        }
        # A word such as null, where it cannot be text, is this file's mark for no value in every column.
        strict = [column for name in _NEVER_TEXT for column in layout.fields.get(name, [])]
        strict += [*layout.behavior.values(), *(column for column, kind in self._kinds.items() if kind != "text")]
        self._null_words = NULL_WORDS.intersection(cell for column in strict for cell in cells(column))
        self._spared = {column.index for name in ("item_id", "arm") for column in layout.fields.get(name, [])}
        self._doubtful = {
            column.name: min(found)
            for column in (column for name in _TEXTS for column in layout.fields.get(name, []))
            if (found := (cells(column) & NULL_WORDS) - self._null_words)
        }
        self._parts = [
            [(name, columns[0], field_reader(name, columns)) for name, columns in layout.fields.items()],
            [self._attribute(column) for column in layout.item_attributes],
            [self._attribute(column) for column in layout.user_attributes],
            [(signal, column, _of_cell(column, column.number)) for signal, column in layout.behavior.items()],
        ]

    def _attribute(self, column: Column) -> tuple[str, Column, Callable[[list[str]], Any]]:
        name = stored_name(column)
        read = (lambda cell: read_id(cell) or None) if name.endswith("_id") else column.reader(self._kinds[column])
        return name, column, _of_cell(column, read)

    def read(self, row: Row) -> Entry:
        line, cells = row
        place = self.layout.table.place(line)
        if not self._null_words.isdisjoint(cells):
            cells = ["" if cell in self._null_words and n not in self._spared else cell for n, cell in enumerate(cells)]
        values: list[dict[str, Any]] = [{}, {}, {}, {}]
        for found, part in zip(values, self._parts, strict=True):
            for name, column, read in part:
                try:
                    value = read(cells)
                except ValueError as error:
                    self._problems.add(f"{place}: {column.name}: {error}")
                    continue
                if isinstance(value, datetime):
                    self._zones.see(value, f"{place}: {column.name}", self._problems)
                if value is not None:
                    found[name] = value
        return Entry(place, *values)

    def describe(self) -> list[str]:
        layout = self.layout

        def matched(name: str, columns: Sequence[Column]) -> str:
            source = "+".join(column.name for column in columns)
            return name if source == name else f"{name} = {source}"

        def typed(columns: Sequence[Column]) -> list[str]:
            reasons = {column: f", because of {quoted(cell)}" for column, cell in self._odd.items() if cell}
            return [f"{stored_name(column)} ({self._kinds[column]}{reasons.get(column, '')})" for column in columns]

        lines = {
            "matched": ", ".join(matched(name, columns) for name, columns in layout.fields.items()),
            "behavior": ", ".join(matched(name, [column]) for name, column in layout.behavior.items()),
            "labels": ", ".join(column.name for column in layout.labels),
            # In full: these are what a judge may be shown.
            "item attributes": ", ".join(typed(layout.item_attributes)),
            "user attributes": ", ".join(typed(layout.user_attributes)),
            "read as blank": ", ".join(sorted(self._null_words)),
            "kept as text, though it may mean no value": ", ".join(
                f"{quoted(word)} in {name}" for name, word in self._doubtful.items()
            ),
            **{f"left out {why}": listed(names) for why, names in layout.left_out.items()},
        }
        sheet = f", sheet {layout.table.sheet}" if layout.table.sheet else ""
        return [self._file + sheet, *(f"  {title}: {text}" for title, text in lines.items() if text)]


def _of_cell(column: Column, read: Callable[[str], Any]) -> Callable[[list[str]], Any]:
    return lambda cells: read(cells[column.index])


def read_joined(
    layout: Layout, wanted: Collection[str], zones: Zones, problems: Problems, notes: list[str]
) -> Mapping[str, Entry]:
    """The wanted rows of an item or a user table, by id."""
    key, noun = ("item_id", "items") if layout.role == "items" else ("user_id", "users")
    id_of = field_reader(key, layout.fields[key])
    rows = []
    for line, cells in layout.table.rows():
        try:
            if id_of(cells) in wanted:
                rows.append((line, cells))
        except ValueError as error:
            problems.add(f"{layout.table.place(line)}: {error}")
    reader = EntryReader(layout, rows, zones, problems)
    entries: dict[str, Entry] = {}
    for entry in map(reader.read, rows):
        first = entries.setdefault(entry.fields[key], entry)
        if any(
            getattr(first, part) != getattr(entry, part) for part in ("fields", "item_attributes", "user_attributes")
        ):
            problems.add(f"{entry.place}: {quoted(entry.fields[key])} differs from its row at {first.place}. Keep one.")
    notes += reader.describe()
    if missing := sorted(set(wanted) - entries.keys()):
        if not entries:
            problems.add(
                f"{shown(layout.table.path)}: it has none of the log's {noun}, such as {quoted(missing[0])}. "
                f"Check that its {key} column holds the same ids, leading zeros included."
            )
        notes.append(f"  {len(missing):,} of the log's {len(wanted):,} {noun} are not in it: {listed(missing, 3)}")
    return entries
