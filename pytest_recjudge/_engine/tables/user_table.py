"""A table with a row for each user: their tags, profile, interests and attributes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._files.structures import read_list
from ..._importers.names import FIELDS
from ..._model.errors import InputError
from ..._model.text import quoted
from ..._scoring.columns import TraitColumn
from ..._scoring.item_fields import codes_of
from ..._scoring.traits import OF_USER, TAGS
from ..._tables.column import Column
from ..._tables.database import query
from ..._tables.table import Table
from .interactions import user_ids
from .storage import Rows, Stored

_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?"
_FIELDS = {"tags": TAGS, "profile": "user.profile", "interests": "user.interests"}


class UserTable:
    """`users` is a query for the set's `n` and `key`."""

    def __init__(self, table: Table, users: str, size: int) -> None:
        self._name, self._size = table.name, size
        keys = f"{user_ids(table)}::VARCHAR"
        self._check_distinct(table, keys)
        paths = {table.find(*FIELDS[field]): path for field, path in _FIELDS.items()}
        id_column = table.find(*FIELDS["user_id"], *FIELDS["request_id"])
        columns = [Column(table, index) for index, name in enumerate(table.names) if name and index != id_column]
        #: By path: the stored column, and how its text is read.
        self._columns: dict[str, tuple[str, Callable[[str], Any]]] = {}
        for column in columns:
            path = paths.get(column.index, OF_USER + column.name)
            self._columns[path] = column.sql, _reader(column, path)
        cells = "".join(f", {column.texts()} AS {column.sql}" for column in columns)
        self._stored = Stored(f"SELECT n {cells} FROM {table.sql} JOIN {users} ON key = {keys} ORDER BY n")
        if not query(f"FROM {self._stored.sql} LIMIT 1").fetchall():
            raise InputError(f"{table.name}: it has none of the truth's users. Check that both spell ids alike.")

    @staticmethod
    def _check_distinct(table: Table, keys: str) -> None:
        repeats = f"SELECT {keys}, max(row) AS last FROM {table.sql} GROUP BY 1 HAVING count(*) > 1 ORDER BY last"
        for user, row in table.fetch(f"{repeats} LIMIT 1"):
            raise InputError(f"{table.place(row)}: the user {quoted(user)} has an earlier row too. Keep one.")

    @property
    def trait_paths(self) -> list[str]:
        return [path for path in self._columns if path == TAGS or path.startswith(OF_USER)]

    def checksum(self) -> object:
        return list(self._columns), self._stored.checksum("*COLUMNS(*)")

    def fields(self, rows: Rows) -> list[dict[str, Any]]:
        """For each of these users, their values by path."""
        found: list[dict[str, Any]] = [{} for _ in rows]
        if not self._columns:
            return found
        users, *columns = self._stored.read(", ".join(name for name, _ in self._columns.values()), rows)
        for (path, (_, read)), cells in zip(self._columns.items(), columns, strict=True):
            for user, cell in zip(users.tolist(), cells.tolist(), strict=True):
                if cell is not None:
                    found[user][path] = self._read(path, read, cell)
        return found

    def trait(self, path: str) -> TraitColumn:
        name, read = self._columns[path]
        cell = f"{name}::DOUBLE" if read is _number else name
        known = f"isfinite({cell})" if read is _number else f"{cell} IS NOT NULL"
        cells = f"(SELECT n, {cell} AS cell FROM {self._stored.sql} WHERE {known})"
        distinct = Stored(f"""
            SELECT (row_number() OVER (ORDER BY min(n)) - 1)::INTEGER AS code, cell
            FROM {cells} GROUP BY cell ORDER BY code
        """)
        values = query(f"SELECT cell FROM {distinct.sql}").fetchnumpy()["cell"].tolist()
        users, found = query(f"SELECT n, code FROM {cells} JOIN {distinct.sql} USING (cell)").fetchnumpy().values()
        if read is read_list:
            # Two spellings may be one set.
            members = [frozenset(self._read(path, read, written)) or None for written in values]
            found, values = codes_of(members)[found], [one for one in dict.fromkeys(members) if one]
        codes = np.full(self._size, -1, dtype=np.int32)
        codes[users] = found
        return TraitColumn(codes, values)

    def _read(self, path: str, read: Callable[[str], Any], cell: str) -> Any:
        try:
            return read(cell)
        except ValueError as error:
            raise InputError(f"{self._name}: {path.removeprefix(OF_USER)}: {error}") from None


def _reader(column: Column, path: str) -> Callable[[str], Any]:
    """A column is of numbers if all its cells are, so 007 stays text."""
    if path in (TAGS, _FIELDS["interests"]) or column.type.endswith("]"):
        return read_list
    not_a_number = (
        f"SELECT 1 FROM {column.table.sql} WHERE NOT regexp_full_match({column.texts()}, '{_NUMBER}') LIMIT 1"
    )
    if path == _FIELDS["profile"] or (not column.is_numeric and list(column.table.fetch(not_a_number))):
        return str
    return _number


def _number(cell: str) -> float | None:
    if cell.removeprefix("-").isdigit():
        return int(cell)
    return float(cell) if np.isfinite(float(cell)) else None
