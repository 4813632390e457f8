"""A log of what users chose, as a set with histories and truth, a catalogue, and the part to train on."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._files.problems import Problems
from .._files.reading import validated
from .._model.errors import InputError
from .._model.request import Item, Request
from .._model.text import count, words
from .._tables.opening import open_table
from .._tables.table import HEADER, Table
from .imported import Imported
from .layout import Layout, lay_out, listed, matched
from .log_tables import LogTables, refuse_unused
from .names import FIELDS, ITEM_FIELDS, USER_FIELDS
from .options import ImportOptions
from .records import ParsedRow, RowParser, item_fields, read_joined
from .time_split import Holdout, SplitOptions, TimeSplit

# Behaviour here, though not in a log of what was shown.
_SIGNALS = ("label", "weight", "count", "quantity")
_TIME = re.compile(r"\b(time|timestamp|datetime|date|dat|dt|ts|at)$")
_KEYS = ("user_id", "item_id", "time")
#: With no --min-rating, an item is liked from this share of the log's highest rating: 4 of 5, or 8 of 10.
_LIKED_SHARE = 0.8


def open_events(path: Path, options: ImportOptions) -> Layout:
    expected = [*(name for field in _KEYS for name in FIELDS[field]), *options.columns]
    return lay_out_events(open_table(path, expected, options.reading), options)


def lay_out_events(table: Table, options: ImportOptions) -> Layout:
    usual = {f"behavior.{name}": table.names[n] for name in _SIGNALS if (n := table.find(name)) is not None}
    times = [name for name in table.names if _TIME.search(words(name))]
    if table.find(*FIELDS["time"]) is None and len(times) == 1:
        usual["time"] = times[0]
    usual = {field: column for field, column in usual.items() if column not in options.columns}
    layout = lay_out(table, "log", replace(options, mapped=usual | dict(options.mapped)))
    if layout.has_lists:
        raise InputError(f"{table.name}: its rows hold lists of items. Export a row for each user, item and time.")
    for field in _KEYS:
        layout.require(field)
    return layout


def import_interactions(
    tables: LogTables, options: ImportOptions, split_options: SplitOptions, *, with_lists: bool
) -> Imported:
    """Without lists, items are bare ids, and what a user did next is only the truth, which no recommender is shown."""
    refuse_unused([tables], options)
    split = TimeSplit(tables.log, split_options)
    holdouts = split.holdouts(options.sampling)
    imported = Imported(available=split.requests, write_training=split.write_training)
    imported.notes += _describe(tables.log, split)
    with Problems() as problems:
        imported.catalog = _catalog(tables, split.items(), problems, imported.notes)
        users = _users(tables, holdouts, problems, imported.notes)
    items = {item.id: item for item in imported.catalog}
    min_rating = split_options.min_rating
    if min_rating is not None and split.highest("rating") is None:
        raise InputError("--min-rating: the log has no ratings. Name their column with --map behavior.rating=COLUMN.")
    if min_rating is None and not with_lists and (highest := split.highest("rating")):
        min_rating = round(_LIKED_SHARE * highest, 6)
    for holdout in holdouts:
        history = [event.item for event in holdout.past[-split_options.history :]]
        user = users[holdout.id] | {"history": [items[item] for item in history] if with_lists else history}
        fields = {"id": holdout.id, "time": holdout.time, "user": user, "truth": holdout.truth(min_rating)}
        if with_lists:
            fields |= {"items": [items[event.item] for event in holdout.following], "ordered": False}
        imported.requests.append(validated(Request, fields | {"behavior": holdout.behavior}, tables.log.table.name))
    imported.notes += [*split.notes, _truth_note(split_options, min_rating)]
    if without := sum(request.truth is None for request in imported.requests):
        imported.notes.append(f"With no such item, and so with no ranking metric: {count(without, 'request')}.")
    return imported


def _truth_note(options: SplitOptions, min_rating: float | None) -> str:
    which = f"first {options.length} events from {options.at}" if options.at else f"last {options.length} events"
    rated = f", unless rated below {min_rating:g} (--min-rating)" if min_rating is not None else ""
    return f"The truth is the items of each user's {which}{rated}."


def _describe(layout: Layout, split: TimeSplit) -> list[str]:
    used = {name: columns for name, columns in layout.fields.items() if name in (*_KEYS, *ITEM_FIELDS, *USER_FIELDS)}
    used |= {name: [column] for name, column in layout.behavior.items()}
    used |= {column.stored_as or column.name: [column] for column in (*layout.asked_for, *layout.user_attributes)}
    taken = {column.name for columns in used.values() for column in columns}
    others = [name for name in layout.table.names if name and name not in taken]
    return [
        layout.table.name,
        f"  {count(split.size, 'interaction')} by {count(split.users, 'user')}",
        f"  matched: {matched(used)}",
        *([f"  left out: {listed(others)}"] if others else []),
    ]


def _parsed(layout: Layout, wanted: Collection[int], problems: Problems) -> dict[int, ParsedRow]:
    """These rows of the log, read for what they say of an item or a user."""
    if not (layout.fields or layout.item_attributes or layout.user_attributes):
        return {}
    rows = list(layout.table.rows(f"row IN (SELECT unnest({sorted(wanted)}))"))
    return dict(zip((row for row, _ in rows), RowParser(layout, rows, problems).parsed(), strict=True))


def _catalog(tables: LogTables, first_rows: Mapping[str, int], problems: Problems, notes: list[str]) -> list[Item]:
    """The item table's items and the log's. Of a log's other columns, most describe the event and not its item."""
    log = tables.log
    of_items = replace(
        log,
        fields={name: columns for name, columns in log.fields.items() if name in ITEM_FIELDS and name != "item_id"},
        item_attributes=[column for column in log.item_attributes if column in log.asked_for],
        user_attributes=[],
        behavior={},
    )
    logged = _parsed(of_items, first_rows.values(), problems)
    joined = read_joined(tables.items, first_rows, problems, notes, whole=True)
    catalog = []
    for item in dict.fromkeys([*joined, *first_rows]):
        fields = item_fields(joined.get(item), logged.get(first_rows.get(item, HEADER)))
        catalog.append(validated(Item, fields | {"id": item}, f"the item {item}"))
    return catalog


def _users(
    tables: LogTables, holdouts: Sequence[Holdout], problems: Problems, notes: list[str]
) -> dict[str, dict[str, Any]]:
    """For each request, its user as the user table and their last row before it have them."""
    texts = ("profile", "interests")
    fields = {name: columns for name, columns in tables.log.fields.items() if name in texts}
    of_users = replace(tables.log, fields=fields, item_attributes=[], behavior={})
    logged = _parsed(of_users, {holdout.past[-1].row for holdout in holdouts}, problems)
    wanted = {holdout.user for holdout in holdouts}
    joined = read_joined(tables.users, wanted, problems, notes)
    users = {}
    for holdout in holdouts:
        user: dict[str, Any] = {"id": holdout.user, "attributes": {}}
        for row in filter(None, (joined.get(holdout.user), logged.get(holdout.past[-1].row))):
            user |= {name: row.fields[name] for name in texts if name in row.fields}
            user["attributes"] |= row.user_attributes
        user["attributes"] |= holdout.attributes
        users[holdout.id] = user
    return users
