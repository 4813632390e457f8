"""Deciding what each column of a log, an item table or a user table is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from .._model.errors import InputError
from .._model.text import words
from .._tables.cells import TOTALS, name_key
from .._tables.database import literal
from .._tables.table import HEADER, Table
from .columns import ImportedColumn, stored_form
from .names import (
    CLICKS,
    FIELDS,
    GRADES,
    ITEM_FIELDS,
    LIST_MAKER,
    LISTS,
    MODEL_SCORE,
    OTHER_ITEM_IDS,
    PLURALS,
    USER_FIELDS,
    hidden_as,
    is_users,
    owner_of,
)
from .nested import ItemLists, with_objects_opened
from .options import ImportOptions

Role = Literal["log", "items", "users"]
_FIELDS_OF: dict[Role, Mapping[str, tuple[str, ...]]] = {
    "log": {**FIELDS, "item_id": (*ITEM_FIELDS["item_id"], *OTHER_ITEM_IDS)},
    "items": {**ITEM_FIELDS, "item_id": (*ITEM_FIELDS["item_id"], "id", *OTHER_ITEM_IDS)},
    "users": {**USER_FIELDS, "user_id": (*USER_FIELDS["user_id"], "id")},
}
_INNER_NAMES = {"item_id": ("id",), "user_id": ("id",)}


@dataclass(eq=False)
class Layout:
    """A field has several columns where they were joined with '+'."""

    table: Table
    role: Role
    fields: dict[str, list[ImportedColumn]] = field(default_factory=dict)
    behavior: dict[str, ImportedColumn] = field(default_factory=dict)
    labels: list[ImportedColumn] = field(default_factory=list)
    item_attributes: list[ImportedColumn] = field(default_factory=list)
    user_attributes: list[ImportedColumn] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The attributes that --map named, which are kept whatever they look like.
    asked_for: list[ImportedColumn] = field(default_factory=list)
    #: Whether each row of the file held a request's whole list.
    has_lists: bool = False
    #: Columns that are no field, but may tell two lists apart, or may hold the order of one.
    list_makers: list[ImportedColumn] = field(default_factory=list)
    other_scores: list[ImportedColumn] = field(default_factory=list)

    @cached_property
    def total_rows(self) -> list[int]:
        """The rows of sums: each says so in its first cell, and fills no field but the score."""
        table = self.table
        fields = [columns for name, columns in self.fields.items() if name != "score"]
        others = ", ".join(column.texts() for columns in fields for column in columns if column.index)
        if not others or table.types[0] != "VARCHAR":
            return []
        is_total = f"trim(c0) IN ({', '.join(map(literal, TOTALS))}) AND trim(concat({others})) = ''"
        return [row for (row,) in table.fetch(f"SELECT row FROM {table.sql} WHERE {is_total} ORDER BY row")]

    @cached_property
    def without_totals(self) -> Table:
        if not self.total_rows:
            return self.table
        return replace(self.table, sql=f"(FROM {self.table.sql} WHERE NOT list_contains({self.total_rows}, row))")

    def require(self, name: str) -> None:
        if name not in self.fields:
            raise InputError(
                f"{self.table.place(HEADER)}: no column is the {name}. Name it with --map {name}=COLUMN. "
                f"The columns are: {listed([*filter(None, self.table.names)])}."
            )

    @property
    def has_order(self) -> bool:
        return self.has_lists or "position" in self.fields or "score" in self.fields

    @property
    def is_search(self) -> bool:
        """BEIR's qrels have only the queries' ids, and are known by corpus-id."""
        return "query" in self.fields or self.table.find("corpus_id") is not None


def expected_names(role: Role, options: ImportOptions) -> list[str]:
    """Those by which a table's header is known."""
    usual = [name for names in _FIELDS_OF[role].values() for name in names]
    return [*usual, *(LISTS["item_id"] if role == "log" else ()), *options.columns]


def lay_out(written: Table, role: Role, options: ImportOptions) -> Layout:
    table = with_objects_opened(written, options)
    lists = ItemLists.find(table, options) if role == "log" else None
    if lists:
        table = with_objects_opened(lists.flat(), options, lists.name)
    layout = Layout(table, role, has_lists=lists is not None)
    free = _free_columns(layout, options)
    for column in list(free.values()):
        if lists and column.name in lists.unusable:
            layout.left_out["as behaviour that is not of one item"].append(free.pop(column.index).name)
        elif column.name not in written.names:
            column.stored_as = _without_owner(column.name)
    _assign(layout, free, options)
    return layout


def _free_columns(layout: Layout, options: ImportOptions) -> dict[int, ImportedColumn]:
    table = layout.table
    free = {index: ImportedColumn(table, index) for index in range(len(table.names))}
    for name in options.dropped:
        if (index := table.find(name)) is not None and index in free:
            del free[index]
            options.used.add(name)
            layout.left_out["by --drop"].append(table.names[index])
    return free


def _without_owner(name: str) -> str:
    """item.price is the attribute price, and engagement.like the signal like."""
    owner, _, inner = name.partition(".")
    last = name.rpartition(".")[2]
    if hidden_as(last) == "behaviour" and not is_users(name):
        return stored_form(last)
    if owner_of(owner) in ("item", "user") or owner == "attributes":
        return stored_form(inner.removeprefix("attributes."))
    return stored_form(name)


def _assign(layout: Layout, free: dict[int, ImportedColumn], options: ImportOptions) -> None:
    _take_mapped(layout, free, options)
    if layout.role == "log":
        indices = [layout.table.require(name) for name in options.labels]
        layout.labels = [free.pop(index) for index in indices if index in free]
    for name, aliases in _FIELDS_OF[layout.role].items():
        if name not in layout.fields and name != "score" and (column := _take_field(layout, free, name, aliases)):
            layout.fields[name] = [column]
    if layout.role == "items":
        _take_last_choices(layout, free)
    _take_prefixed(layout, free)
    if layout.role == "log":
        _take_measures(layout, free, options)
    for column in free.values():
        _place_other(layout, column)
    _require_distinct_names(layout)


def _take(free: dict[int, ImportedColumn], aliases: Sequence[str]) -> ImportedColumn | None:
    by_name = {name_key(column.name): index for index, column in free.items()}
    return next((free.pop(by_name[key]) for key in map(name_key, aliases) if key in by_name), None)


def _take_field(
    layout: Layout, free: dict[int, ImportedColumn], name: str, aliases: Sequence[str]
) -> ImportedColumn | None:
    """By one of its names, or by that name inside an object that can hold it, as in items.title."""
    if layout.has_lists:
        aliases = [*aliases, *LISTS.get(name, ())]
    if column := _take(free, aliases):
        return column
    owners = sorted({column.name.partition(".")[0] for column in free.values() if "." in column.name})
    if name in USER_FIELDS:
        owners = [owner for owner in owners if owner_of(owner) == "user"]
    elif name in ITEM_FIELDS or name in ("position", "score"):
        owners = [owner for owner in owners if owner_of(owner) == "item"]
    elif name == "click":
        # Also deeper, as in items.feedback.clicked.
        parents = sorted({column.name.rpartition(".")[0] for column in free.values()})
        owners += [parent for parent in parents if hidden_as(parent) == "behaviour"]
        owners = [owner for owner in owners if not is_users(f"{owner}.")]
    else:
        owners = [owner for owner in owners if name_key(owner) in ("request", name)]
    inner = [*aliases, *_INNER_NAMES.get(name, ())]
    return _take(free, [f"{owner}.{alias}" for alias in inner for owner in owners])


def _take_measures(layout: Layout, free: dict[int, ImportedColumn], options: ImportOptions) -> None:
    """The grade, the click, and the score that orders a list with no positions."""
    if layout.is_search and not options.labels:
        grades = GRADES if "query" in layout.fields else (*GRADES, "score")
        if column := _take(free, grades):
            layout.labels = [column]
    if "click" not in layout.behavior and (column := _take_field(layout, free, "click", CLICKS)):
        layout.behavior["click"] = column
    # Beside a query, a score is as often a grade.
    is_grouped = "request_id" in layout.fields or "user_id" in layout.fields
    lacks_order = is_grouped and not layout.has_order and not layout.is_search
    if lacks_order and (column := _take_field(layout, free, "score", FIELDS["score"])):
        layout.fields["score"] = [column]


def _take_last_choices(layout: Layout, free: dict[int, ImportedColumn]) -> None:
    if "item_id" not in layout.fields and 0 in free and words(free[0].name).endswith(" id"):
        layout.fields["item_id"] = [free.pop(0)]
    for name, aliases in PLURALS.items():
        # From a copy, so that the column stays free.
        if name not in layout.fields and (column := _take(dict(free), aliases)):
            layout.fields[name] = [column]


def _take_prefixed(layout: Layout, free: dict[int, ImportedColumn]) -> None:
    """Beside 'Post ID', the title is 'Post Title'."""
    for identity in layout.fields.get("item_id", []):
        noun = name_key(identity.name).removesuffix("id")
        for name, aliases in ITEM_FIELDS.items():
            if name not in layout.fields and (column := _take(free, [noun + alias for alias in aliases])):
                layout.fields[name] = [column]


def _take_mapped(layout: Layout, free: dict[int, ImportedColumn], options: ImportOptions) -> None:
    table, columns = layout.table, dict(free)
    for name, source in options.mapped.items():
        parts = [source] if source in table.names else source.split("+")
        # Of an object, the field of that name is meant, or its id.
        found = [table.find(part, f"{part}.{name}", f"{part}.id") for part in parts]
        taken = [columns[index] for index in found if index in columns]
        if len(taken) < len(found) or not _place_mapped(layout, name, taken):
            continue
        options.used.add(f"{name}={source}")
        # The parts of a request's id keep their own meaning.
        for column in [] if name == "request_id" else taken:
            free.pop(column.index, None)


def _place_mapped(layout: Layout, name: str, columns: list[ImportedColumn]) -> bool:
    """Whether this kind of table can give the field."""
    owner, _, attribute = name.partition(".attributes.")
    if name in _FIELDS_OF[layout.role]:
        layout.fields[name] = columns
    elif name.startswith("behavior.") and layout.role == "log":
        layout.behavior[name.removeprefix("behavior.")] = columns[0]
    elif attribute and layout.role in ("log", f"{owner}s"):
        # A copy, since the column may give a field too.
        column = ImportedColumn(layout.table, columns[0].index)
        column.stored_as = attribute
        layout.asked_for.append(column)
        attributes = layout.user_attributes if owner == "user" else layout.item_attributes
        attributes.append(column)
    else:
        return False
    return True


def _place_other(layout: Layout, column: ImportedColumn) -> None:
    hidden = hidden_as(column.name)
    if any(column is part for part in layout.fields.get("request_id", [])):
        return
    if LIST_MAKER.search(words(column.name)):
        layout.list_makers.append(column)
    elif MODEL_SCORE.search(words(column.name)) and hidden != "behaviour":
        layout.other_scores.append(column)
    if not column.name:
        layout.left_out["with no name"].append(f"column {column.index + 1}")
    elif hidden == "behaviour" and layout.role == "log":
        signal = column.stored_name
        layout.behavior[f"{signal}_{column.index + 1}" if signal in layout.behavior else signal] = column
    elif hidden:
        layout.left_out[f"as looking like {hidden}"].append(column.name)
    elif layout.role == "users" or (layout.role == "log" and is_users(column.name)):
        layout.user_attributes.append(column)
    else:
        layout.item_attributes.append(column)


def _require_distinct_names(layout: Layout) -> None:
    for attributes in (layout.item_attributes, layout.user_attributes):
        seen: dict[str, ImportedColumn] = {}
        for column in attributes:
            if (first := seen.setdefault(column.stored_name, column)) is not column:
                raise InputError(
                    f"{layout.table.place(HEADER)}: {first.name!r} and {column.name!r} would both "
                    f"be the attribute {column.stored_name!r}. Rename one, or leave it out with --drop."
                )


def matched(fields: Mapping[str, Sequence[ImportedColumn]]) -> str:
    """Which columns were taken for what: 'title, item_id = shop+sku'."""
    sources = {name: "+".join(column.name for column in columns) for name, columns in fields.items()}
    return ", ".join(name if name == source else f"{name} = {source}" for name, source in sources.items())


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(name[:60] for name in names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
