"""A log, of impressions or of interactions, with the tables that describe its items and its users."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._model.errors import InputError, suggest
from .._tables.opening import open_table
from .layout import Layout, Role, expected_names, lay_out
from .options import ImportOptions


@dataclass(frozen=True)
class LogTables:
    log: Layout
    items: Layout | None = None
    users: Layout | None = None
    #: The arm that the whole log belongs to.
    arm: str | None = None

    def __post_init__(self) -> None:
        fields, name = self.log.fields, self.log.table.name
        if "title" not in fields and "text" not in fields:
            self.log.require("item_id")
        for joined, key in ((self.items, "item_id"), (self.users, "user_id")):
            if joined:
                joined.require(key)
            if joined and key not in fields:
                raise InputError(f"{name}: no column is the {key} to join on. Give --map {key}=COLUMN.")
        if self.arm and "arm" in fields:
            column = fields["arm"][0].name
            raise InputError(f"{name}: the column {column!r} gives the arm. Leave out --arm, or --drop {column}.")


def open_layout(path: Path, role: Role, options: ImportOptions) -> Layout:
    reading = options.reading if role == "log" else replace(options.reading, sheet=None)
    return lay_out(open_table(path, expected_names(role, options), reading), role, options)


def with_joined(
    log: Layout, items: Path | None, users: Path | None, options: ImportOptions, arm: str | None = None
) -> LogTables:
    item_table = open_layout(items, "items", options) if items else None
    user_table = open_layout(users, "users", options) if users else None
    return LogTables(log, item_table, user_table, arm)


def refuse_unused(logs: Sequence[LogTables], options: ImportOptions) -> None:
    layouts = [layout for tables in logs for layout in (tables.log, tables.items, tables.users) if layout]
    names = {name for layout in layouts for name in layout.table.names if name}
    for name, column in options.mapped.items():
        if f"{name}={column}" not in options.used:
            remedy = "It is dropped, or in a table that cannot give that field." if column in names else ""
            raise InputError(
                f"--map {name}={column}: there is no such column to use. {remedy or suggest(column, names)}"
            )
