"""An open table: its header, its rows as SQL, and the place of each row."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import Any, Literal

from .._model.errors import InputError, suggest
from .._model.text import one_line
from .._model.times import DateOrder, read_time
from . import limits
from .cells import NULL_MARKS, name_key
from .database import ScratchFile, connect, file_literal, literal, parquet_scan, query, store, unreadable_as

DecimalMark = Literal["point", "comma"]
#: The `row` whose place is the header's.
HEADER = 0
#: A `row`, with its cells as text.
TextRow = tuple[int, list[str]]
Rows = Iterator[TextRow]


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about how their files are written."""

    encoding: str = "utf-8-sig"
    sheet: str | None = None
    date_order: DateOrder | None = None
    timezone: tzinfo | None = None
    decimal: DecimalMark | None = None

    def zoned(self, moment: datetime) -> datetime:
        if self.timezone is None or moment.tzinfo:
            return moment
        # Through UTC, so that a set holds an offset and no zone's rules.
        return read_time(moment.replace(tzinfo=self.timezone)).astimezone(UTC)


@dataclass(frozen=True)
class Table:
    """Keep it for as long as its SQL is used: it owns the temporary files that the SQL reads."""

    #: What messages call it: the path as the user would type it, or a frame's name.
    name: str
    #: The header. A column with no name, or the index that pandas writes, is named ''.
    names: list[str]
    #: A subquery. Its columns are `row`, which grows down the table, and c0, c1 and so on for `names`.
    #: So no name of a user's is ever SQL. Those of a text file are all text; Parquet and frames keep their types.
    sql: str
    #: Where a `row` is, such as 'log.csv:12'. It may read the file again, so ask only for a message.
    place: Callable[[int], str]
    options: ReadOptions = field(default_factory=ReadOptions)
    delimiter: str | None = None
    sheet: str | None = None
    scratch: list[ScratchFile] = field(default_factory=list)

    @cached_property
    def types(self) -> list[str]:
        """DuckDB's type for each of `names`."""
        return [str(kind) for kind in query(f"FROM {self.sql}").types[1:]]

    def find(self, *aliases: str) -> int | None:
        """The column with the first of these names that the table has."""
        keys = [name_key(name) for name in self.names]
        for alias in aliases:
            if alias in self.names:
                return self.names.index(alias)
            if (key := name_key(alias)) and key in keys:
                return keys.index(key)
        return None

    def require(self, name: str, *aliases: str) -> int:
        if (column := self.find(name, *aliases)) is None:
            remedy = suggest(name, [one_line(known, 40) for known in self.names if known])
            raise InputError(f"{self.place(HEADER)}: there is no column {name!r}. {remedy}")
        return column

    def fetch(self, select: str) -> Iterator[tuple[Any, ...]]:
        """The result of a query on this table, as a stream."""
        with unreadable_as(self.name, "a table"):
            result = connect().execute(select)
            while batch := result.fetchmany(2048):
                yield from batch

    def text(self, column: int) -> str:
        """SQL for the cells as a CSV file would hold them, so that every format gives one result. No value is NULL."""
        cell, kind = f"c{column}", self.types[column]
        if kind == "VARCHAR":
            return f"CASE WHEN {cell} NOT IN ({', '.join(map(literal, ['', *sorted(NULL_MARKS)]))}) THEN {cell} END"
        if kind in ("FLOAT", "DOUBLE"):
            # From here on a float skips whole numbers, and the exponent lets the reader of ids see that.
            exact, digits = (2**24, 8) if kind == "FLOAT" else (10**15, 16)
            return f"""CASE WHEN isnan({cell}) THEN NULL WHEN isinf({cell}) THEN {cell}::VARCHAR
                WHEN abs({cell}) >= {exact} THEN printf('%.{digits}E', {cell})
                WHEN {cell} = trunc({cell}) THEN {cell}::BIGINT::VARCHAR ELSE {cell}::VARCHAR END"""
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
            return f"to_json({cell})::VARCHAR"
        return f"{cell}::VARCHAR"

    def rows(self, where: str | None = None, limit: int | None = None) -> Rows:
        """For code that reads a row at a time. No value is ''."""
        # DuckDB keeps the order of rows only where it makes no join, and it makes one of IN and of many conditions.
        texts = [f"c{n}" if kind == "VARCHAR" else self.text(n) for n, kind in enumerate(self.types)]
        columns = ", ".join(f"coalesce({text}, '')" for text in texts)
        kept = f"WHERE {where} ORDER BY row" if where else ""
        for row, *cells in self.fetch(f"SELECT row, {columns} FROM {self.sql} {kept} LIMIT {limit or 'ALL'}"):
            if not NULL_MARKS.isdisjoint(cells):
                cells = ["" if cell in NULL_MARKS else cell for cell in cells]
            if any(cells):
                yield row, cells

    def count(self, where: str | None = None) -> int:
        [(rows,)] = self.fetch(f"SELECT count(*) FROM {self.sql} WHERE {where or 'true'}")
        return int(rows)

    def with_rows(self, names: list[str], rows: Iterable[TextRow]) -> "Table":
        """A table that was made from this one's rows. Each keeps the `row` that it came from, and so its place."""
        text = ScratchFile()
        with text.path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps({"row": row, "cells": cells}) + "\n" for row, cells in rows)
        scan = f"""read_json(
            {file_literal(text.path)}, columns = {{row: 'BIGINT', cells: 'VARCHAR[]'}}, format = 'newline_delimited',
            maximum_object_size = {limits.LINE}, hive_partitioning = false
        )"""
        columns = ", ".join(f"cells[{n + 1}] AS c{n}" for n in range(len(names)))
        with unreadable_as(self.name, "a table"):
            stored = store(connect(), f"SELECT row, {columns} FROM {scan}")
        sql = f"(FROM {parquet_scan(stored.path)})"
        return replace(self, names=names, sql=sql, scratch=[stored])
