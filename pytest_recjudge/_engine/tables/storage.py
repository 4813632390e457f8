"""Tables with integer codes in place of ids, kept in temporary files and read a few users at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._scoring.columns import Ints
from ..._tables.database import connect, parquet_scan, query, store

#: Some users, by their rows in the set, ascending.
Rows = range | Ints


class Stored:
    """The result of a query. To be read by user, it has the column `n`, the user's row, and is sorted by it."""

    def __init__(self, select: str) -> None:
        self._file = store(connect(), select)
        self.sql = parquet_scan(self._file.path)

    def read(self, columns: str, rows: Rows) -> list[NDArray[Any]]:
        """The place of each row's user among `rows`, and then these columns."""
        if isinstance(rows, range):
            select = f"SELECT n - {rows.start}, {columns} FROM {self.sql} WHERE n >= {rows.start} AND n < {rows.stop}"
            return list(query(select).fetchnumpy().values())
        wanted = ", ".join(map(str, rows.tolist()))
        users, *others = query(f"SELECT n, {columns} FROM {self.sql} WHERE n IN ({wanted})").fetchnumpy().values()
        order = np.argsort(users, kind="stable")
        return [np.searchsorted(rows, users[order]), *(column[order] for column in others)]

    def checksum(self, columns: str) -> object:
        return query(f"SELECT count(*), sum(hash({columns})) FROM {self.sql}").fetchall()


class ItemCodes:
    """Numbers the ids that a query gives as `item`. Those of `earlier` keep their numbers."""

    def __init__(self, select: str, earlier: "ItemCodes | None" = None) -> None:
        known = f"FROM {earlier.sql}" if earlier else "SELECT 0::INTEGER AS code, '' AS item WHERE false"
        self._stored = Stored(f"""
            WITH known AS ({known}),
                new AS (SELECT DISTINCT item FROM ({select}) WHERE item IS NOT NULL EXCEPT SELECT item FROM known)
            FROM known
            UNION ALL
            SELECT ((SELECT count(*) FROM known) + row_number() OVER (ORDER BY item) - 1)::INTEGER, item FROM new
        """)
        self.sql = self._stored.sql

    @cached_property
    def ids(self) -> Sequence[str]:
        """By code."""
        return list(query(f"SELECT item FROM {self.sql} ORDER BY code").fetchnumpy()["item"])

    def of(self, codes: Ints) -> list[str]:
        ids = self.ids
        return [ids[code] for code in codes.tolist()]


def by_user(users: Ints, values: list[Any], count: int) -> list[list[Any]]:
    """Each of so many users' values."""
    ends = np.searchsorted(users, np.arange(count + 1)).tolist()
    return [values[ends[user] : ends[user + 1]] for user in range(count)]
