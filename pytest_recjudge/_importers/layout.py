"""Deciding what each column of a log, an item table or a user table is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .._files.columns import Column, Spelling
from .._files.tables import Table, name_key
from .._model.errors import InputError
from .._model.labels import LabelSource
from .names import CLICKS, FIELDS, GRADES, ITEM_FIELDS, USER_FIELDS, hidden_as, words

Role = Literal["log", "items", "users"]
_FIELDS_OF: dict[Role, Mapping[str, tuple[str, ...]]] = {
    "log": FIELDS,
    "items": {**ITEM_FIELDS, "item_id": (*ITEM_FIELDS["item_id"], "id")},
    "users": {**USER_FIELDS, "user_id": (*USER_FIELDS["user_id"], "id")},
}


@dataclass
class Wishes:
    """What the user said about columns. `used` gathers the names that some table had, so that a typo is caught."""

    mapped: Mapping[str, str] = field(default_factory=dict)
    dropped: Sequence[str] = ()
    labels: Sequence[str] = ()
    dimension: str | None = None
    levels: Mapping[str, int] = field(default_factory=dict)
    source: LabelSource = "unstated"
    used: set[str] = field(default_factory=set)


@dataclass
class Layout:
    """A field has several columns where they were joined with '+'."""

    table: Table
    role: Role
    fields: dict[str, list[Column]] = field(default_factory=dict)
    behavior: dict[str, Column] = field(default_factory=dict)
    labels: list[Column] = field(default_factory=list)
    item_attributes: list[Column] = field(default_factory=list)
    user_attributes: list[Column] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def open_layout(path: Path, role: Role, wishes: Wishes, spelling: Spelling) -> Layout:
    expected = [name for names in _FIELDS_OF[role].values() for name in names]
    expected += [part for columns in wishes.mapped.values() for part in (columns, *columns.split("+"))]
    table = spelling.open(path, [*expected, *wishes.labels], spelling.sheet if role == "log" else None)
    return lay_out(table, role, wishes, spelling)


def lay_out(table: Table, role: Role, wishes: Wishes, spelling: Spelling) -> Layout:
    layout = Layout(table, role)
    free = {index: Column(table, index, spelling) for index in range(len(table.names))}
    for name in wishes.dropped:
        if (index := table.find(name)) is not None and index in free:
            del free[index]
            wishes.used.add(name)
            layout.left_out["by --drop"].append(table.names[index])
    _take_mapped(layout, free, wishes)
    if role == "log":
        indices = [table.require(name) for name in wishes.labels]
        layout.labels = [free.pop(index) for index in indices if index in free]
    for name, aliases in _FIELDS_OF[role].items():
        if name not in layout.fields and (column := _take(free, aliases)):
            layout.fields[name] = [column]
    _take_prefixed(layout, free)
    if role == "log" and "query" in layout.fields and not wishes.labels and (column := _take(free, GRADES)):
        layout.labels = [column]
    if role == "log" and "click" not in layout.behavior and (column := _take(free, CLICKS)):
        layout.behavior["click"] = column
    for column in free.values():
        _place_other(layout, column)
    _require_identity(layout)
    _require_distinct_names(layout)
    return layout


def _take(free: dict[int, Column], aliases: Sequence[str]) -> Column | None:
    by_name = {name_key(column.name): index for index, column in free.items()}
    return next((free.pop(by_name[key]) for key in map(name_key, aliases) if key in by_name), None)


def _take_prefixed(layout: Layout, free: dict[int, Column]) -> None:
    """Beside 'Post ID', the title is 'Post Title'."""
    for identity in layout.fields.get("item_id", []):
        noun = name_key(identity.name).removesuffix("id")
        for name, aliases in ITEM_FIELDS.items():
            if name not in layout.fields and (column := _take(free, [noun + alias for alias in aliases])):
                layout.fields[name] = [column]


def _take_mapped(layout: Layout, free: dict[int, Column], wishes: Wishes) -> None:
    table, columns = layout.table, dict(free)
    for name, source in wishes.mapped.items():
        signal = name.removeprefix("behavior.") if name.startswith("behavior.") and layout.role == "log" else None
        found = [table.find(source)] if source in table.names else [table.find(part) for part in source.split("+")]
        taken = [columns[index] for index in found if index in columns]
        if len(taken) < len(found) or not (signal or name in _FIELDS_OF[layout.role]):
            continue
        wishes.used.add(f"{name}={source}")
        if signal:
            layout.behavior[signal] = taken[0]
        else:
            layout.fields[name] = taken
        # The parts of a request's id keep their own meaning.
        for column in [] if name == "request_id" else taken:
            free.pop(column.index, None)


def _place_other(layout: Layout, column: Column) -> None:
    hidden = hidden_as(column.name)
    if any(column is part for part in layout.fields.get("request_id", [])):
        return
    if not column.name:
        layout.left_out["with no name"].append(f"column {column.index + 1}")
    elif hidden == "behaviour" and layout.role == "log":
        signal = stored_name(column)
        layout.behavior[f"{signal}_{column.index + 1}" if signal in layout.behavior else signal] = column
    elif hidden:
        layout.left_out[f"as looking like {hidden}"].append(column.name)
    elif layout.role == "users" or (layout.role == "log" and words(column.name).startswith(("user ", "用户"))):
        layout.user_attributes.append(column)
    else:
        layout.item_attributes.append(column)


def stored_name(column: Column) -> str:
    """'Dwell (s)' is dwell_s, so that another spelling of a header changes no fingerprint."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", column.name).casefold()).strip("_") or column.name


def _require_identity(layout: Layout) -> None:
    needed = "user_id" if layout.role == "users" else "item_id"
    enough = {needed, "title", "text"} if layout.role == "log" else {needed}
    if not enough & layout.fields.keys():
        table = layout.table
        raise InputError(
            f"{table.place(table.header_line)}: no column is the {needed}. Name it with --map {needed}=COLUMN. "
            f"The columns are: {listed([name for name in table.names if name])}."
        )


def _require_distinct_names(layout: Layout) -> None:
    seen: dict[str, Column] = {}
    for column in (*layout.item_attributes, *layout.user_attributes):
        if (first := seen.setdefault(stored_name(column), column)) is not column:
            raise InputError(
                f"{layout.table.place(layout.table.header_line)}: {first.name!r} and {column.name!r} would both be "
                f"the attribute {stored_name(column)!r}. Rename one, or leave it out with --drop."
            )


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(name[:60] for name in names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
