"""The rows of a laid-out table as fields, attributes and signals."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

from .._files.problems import Problems
from .._files.structures import keys_in, structure_in
from .._model.errors import InputError
from .._model.text import quoted
from .._tables.cells import NULL_WORDS, has_no_value, read_id
from .._tables.table import TextRow
from .columns import ImportedColumn, Kind, holds_numbers
from .fields import TIMES, field_reader, of_cell
from .layout import Layout, listed, matched
from .names import ITEM_FIELDS, Hidden, hidden_as

_KEY = re.compile(r"""[{,]\s*["']?(\w+)["']?\s*(?::|=|->)""")
_PATH = re.compile(r"/|\.[A-Za-z]")
_NEVER_TEXT = ("user_id", "author", "history", "score", *TIMES)
_TEXTS = ("query", "profile", "title", "text", "category")


@dataclass(slots=True)
class ParsedRow:
    """Blank cells are left out of each mapping."""

    layout: Layout
    place: str
    cells: Sequence[str]
    fields: dict[str, Any]
    item_attributes: dict[str, Any]
    user_attributes: dict[str, Any]
    behavior: dict[str, Any]
    #: Of a row of grades, each rater's score.
    scores: dict[str, int] = field(default_factory=dict)


def item_fields(*rows: ParsedRow | None) -> dict[str, Any]:
    """An item from its rows. A later row's values replace an earlier one's."""
    item: dict[str, Any] = {"attributes": {}}
    for row in filter(None, rows):
        for name, value in row.fields.items():
            # A title that may be an export's word for none replaces no other.
            if name in ITEM_FIELDS and not (name in item and str(value) in NULL_WORDS):
                item[name.removeprefix("item_")] = value
        item["attributes"] |= row.item_attributes
    return item


def require_comparable_times(rows: Iterable[ParsedRow]) -> None:
    places: dict[bool, str] = {}
    for row in rows:
        for name in TIMES:
            if name in row.fields:
                has_zone = row.fields[name].tzinfo is not None
                places.setdefault(has_zone, f"{row.place}: {row.layout.fields[name][0].name}")
    if len(places) == 2:
        raise InputError(
            f"{places[False]}: this time has no zone, and the one at {places[True]} has. "
            "Say where such times are, as in --timezone Asia/Shanghai or --timezone UTC."
        )


def _tells_the_arm(column: ImportedColumn, layout: Layout, rows: Sequence[TextRow]) -> bool:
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
        if "{" in cell and cell.lstrip().startswith(("{", "[")):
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


def _may_be_paths(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if not has_no_value(cell) and cell != "[]"]
    return not filled or any(_PATH.search(cell) for cell in filled)


def _cells(column: ImportedColumn, rows: Sequence[TextRow]) -> set[str]:
    return {cells[column.index] for _, cells in rows}


def _field_columns(layout: Layout, names: Iterable[str]) -> list[ImportedColumn]:
    return [column for name in names for column in layout.fields.get(name, [])]


def _checked_by_values(layout: Layout, rows: Sequence[TextRow]) -> Layout:
    """A copy, without the signals and attributes that these rows show to be something else."""
    left_out = defaultdict(list, {why: list(names) for why, names in layout.left_out.items()})
    behavior = {}
    for signal, column in layout.behavior.items():
        held = _cells(column, rows)
        if holds_numbers(held) or all(map(has_no_value, held)):
            behavior[signal] = column
        else:
            left_out["as behaviour that is not a number"].append(column.name)

    def may_be_shown(column: ImportedColumn) -> bool:
        if column in layout.asked_for:
            return True
        hidden = "an arm" if _tells_the_arm(column, layout, rows) else _hidden_inside(_cells(column, rows))
        if hidden:
            left_out[f"as looking like {hidden}"].append(column.name)
        return not hidden

    fields, item_attributes = dict(layout.fields), layout.item_attributes
    if "profile" in fields and not all(map(may_be_shown, fields["profile"])):
        del fields["profile"]
    # A book's cover may be 'hard'.
    if "images" in fields and not _may_be_paths(_cells(fields["images"][0], rows)):
        item_attributes = [*item_attributes, *fields.pop("images")]
    of_items = list(filter(may_be_shown, item_attributes))
    of_users = list(filter(may_be_shown, layout.user_attributes))
    arms = [column for column in layout.item_attributes if column.name in left_out.get("as looking like an arm", ())]
    return replace(
        layout,
        fields=fields,
        behavior=behavior,
        item_attributes=of_items,
        user_attributes=of_users,
        list_makers=[*layout.list_makers, *arms],
        left_out=left_out,
    )


class RowParser:
    """Reads the chosen rows of one table. An attribute takes the type that all of its cells there have."""

    def __init__(self, layout: Layout, rows: Sequence[TextRow], problems: Problems) -> None:
        self.layout = layout = _checked_by_values(layout, rows)
        self._rows, self._problems = rows, problems
        for column in _field_columns(layout, ("user_id", "item_id")):
            if _were_rounded(_cells(column, rows)):
                problems.add(
                    f"{layout.table.name}: {column.name}: every long id has only zeros after its 15th digit, "
                    "as when a spreadsheet has rounded it. Export the column again as text."
                )
        self._kinds: dict[ImportedColumn, Kind] = {
            column: "text" if column.stored_name.endswith("_id") else column.kind(_cells(column, rows))
            for column in (*layout.item_attributes, *layout.user_attributes)
        }
        self._null_words = self._find_null_words()
        self._spared = {column.index for column in _field_columns(layout, ("item_id", "arm"))}
        self._parts = [
            [(name, columns[0], field_reader(name, columns)) for name, columns in layout.fields.items()],
            [self._attribute(column) for column in layout.item_attributes],
            [self._attribute(column) for column in layout.user_attributes],
            [(signal, column, of_cell(column, column.number)) for signal, column in layout.behavior.items()],
        ]

    def _find_null_words(self) -> frozenset[str]:
        """A word such as null, where it cannot be text, is this file's mark for no value in every column."""
        typed = [column for column, kind in self._kinds.items() if kind != "text"]
        never_text = [*_field_columns(self.layout, _NEVER_TEXT), *self.layout.behavior.values(), *typed]
        return NULL_WORDS.intersection(cell for column in never_text for cell in _cells(column, self._rows))

    def _attribute(self, column: ImportedColumn) -> tuple[str, ImportedColumn, Callable[[list[str]], Any]]:
        name = column.stored_name
        read = (lambda cell: read_id(cell) or None) if name.endswith("_id") else column.reader(self._kinds[column])
        return name, column, of_cell(column, read)

    def parsed(self) -> list[ParsedRow]:
        return [self._parsed(line, cells) for line, cells in self._rows]

    def _parsed(self, line: int, written: list[str]) -> ParsedRow:
        place, cells = self.layout.table.place(line), written
        if not self._null_words.isdisjoint(cells):
            cells = ["" if cell in self._null_words and n not in self._spared else cell for n, cell in enumerate(cells)]
        values: tuple[dict[str, Any], dict[str, Any], dict[str, Any], dict[str, Any]] = ({}, {}, {}, {})
        for found, part in zip(values, self._parts, strict=True):
            for name, column, read in part:
                try:
                    if (value := read(cells)) is not None:
                        found[name] = value
                except ValueError as error:
                    self._problems.add(f"{place}: {column.name}: {error}")
        return ParsedRow(self.layout, place, written, *values)

    def describe(self) -> list[str]:
        layout = self.layout

        def typed(column: ImportedColumn) -> str:
            kind = self._kinds[column]
            odd = column.odd_one_out(_cells(column, self._rows)) if kind == "text" else None
            reason = f", because of {quoted(odd)}" if odd else ""
            return f"{column.stored_name} ({kind}{reason})"

        doubtful = [
            f"{quoted(word)} in {column.name}"
            for column in _field_columns(layout, _TEXTS)
            for word in sorted(_cells(column, self._rows) & (NULL_WORDS - self._null_words))
        ]
        lines = {
            "matched": matched(layout.fields),
            "behavior": matched({name: [column] for name, column in layout.behavior.items()}),
            "labels": ", ".join(column.name for column in layout.labels),
            # In full: these are what a judge may be shown.
            "item attributes": ", ".join(map(typed, layout.item_attributes)),
            "user attributes": ", ".join(map(typed, layout.user_attributes)),
            "read as blank": ", ".join(sorted(self._null_words)),
            "kept as text, though it may mean no value": ", ".join(doubtful),
            **{f"left out {why}": listed(names) for why, names in layout.left_out.items()},
        }
        sheet = f", sheet {layout.table.sheet}" if layout.table.sheet else ""
        return [layout.table.name + sheet, *(f"  {title}: {text}" for title, text in lines.items() if text)]


def read_joined(
    layout: Layout | None, wanted: Collection[str], problems: Problems, notes: list[str], *, whole: bool = False
) -> Mapping[str, ParsedRow]:
    """The wanted rows of an item or a user table, by id; or with `whole` every row."""
    if layout is None:
        return {}
    key = "item_id" if layout.role == "items" else "user_id"
    id_of = field_reader(key, layout.fields[key])
    rows = []
    for line, cells in layout.without_totals.rows():
        try:
            if (found := id_of(cells)) in wanted or (whole and found):
                rows.append((line, cells))
        except ValueError as error:
            problems.add(f"{layout.table.place(line)}: {error}")
    parser = RowParser(layout, rows, problems)
    contents = attrgetter("fields", "item_attributes", "user_attributes")
    by_id: dict[str, ParsedRow] = {}
    for row in parser.parsed():
        first = by_id.setdefault(row.fields[key], row)
        if contents(first) != contents(row):
            problems.add(f"{row.place}: {quoted(row.fields[key])} differs from its row at {first.place}. Keep one.")
    notes += parser.describe()
    if missing := sorted(set(wanted) - by_id.keys()):
        if len(missing) == len(wanted):
            problems.add(
                f"{layout.table.name}: it has none of the log's {layout.role}, such as {quoted(missing[0])}. "
                f"Check that its {key} column holds the same ids, leading zeros included."
            )
        notes.append(
            f"  {len(missing):,} of the log's {len(wanted):,} {layout.role} are not in it: {listed(missing, 3)}"
        )
    return by_id
