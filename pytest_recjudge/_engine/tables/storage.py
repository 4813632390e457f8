"""Tables with integer codes in place of ids, kept in temporary files and read a few users at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._model.request import Item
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
    """Numbers the ids that queries give as `item`. Those of `earlier` keep their numbers."""

    def __init__(self, selects: Sequence[str], earlier: "ItemCodes | None" = None) -> None:
        known = f"FROM {earlier.sql}" if earlier else "SELECT 0::INTEGER AS code, '' AS item WHERE false"
        given = " UNION ".join(distinct(select, "item") for select in selects)
        self._stored = Stored(f"""
            WITH known AS ({known}), new AS (({given}) EXCEPT SELECT item FROM known)
            FROM known
            UNION ALL
            SELECT ((SELECT count(*) FROM known) + row_number() OVER (ORDER BY item) - 1)::INTEGER, item FROM new
        """)
        self.sql: str = self._stored.sql

    @cached_property
    def _ids(self) -> NDArray[np.object_]:
        return np.asarray(query(f"SELECT item FROM {self.sql} ORDER BY code").fetchnumpy()["item"], dtype=object)

    @cached_property
    def ids(self) -> Sequence[str]:
        """By code."""
        return list(self._ids)

    @cached_property
    def hashes(self) -> Ints:
        """By code, and the same in every process."""
        select = f"SELECT ('0x' || left(md5(item), 15))::BIGINT AS hash FROM {self.sql} ORDER BY code"
        hashes: Ints = query(select).fetchnumpy()["hash"]
        return hashes

    def bare(self, codes: Ints) -> list[Item]:
        """One object for each id, however many lists hold it."""
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            if self._bare[code] is None:
                self._bare[code] = Item(id=self.ids[code])
        items: list[Item] = self._bare[codes].tolist()
        return items

    @cached_property
    def _bare(self) -> NDArray[np.object_]:
        return np.full(len(self.ids), None)

    def of(self, codes: Ints) -> list[str]:
        ids: list[str] = self._ids[codes].tolist()
        return ids


def distinct(select: str, column: str) -> str:
    """A query for a column's ids, as text."""
    ids = f"SELECT DISTINCT {column} FROM ({select}) WHERE {column} IS NOT NULL"
    return f"SELECT {column}::VARCHAR AS {column} FROM ({ids})"


def coded(select: str, users: Stored, items: ItemCodes) -> str:
    """For a FROM: the query's rows with the `n` of their `key` and the `code` of their `item`."""
    key_type, item_type = query(f"SELECT key, item FROM ({select})").types
    return f"""({select})
        JOIN {_as_type(users.sql, "n", "key", str(key_type))} USING (key)
        LEFT JOIN {_as_type(items.sql, "code", "item", str(item_type))} USING (item)"""


def _as_type(table: str, code: str, column: str, kind: str) -> str:
    """Integers are joined several times faster than their text. 007 is no integer's text, and so matches none."""
    typed = f"try_cast(written AS {kind})"
    return f"""(SELECT {code}, {typed} AS {column}
        FROM (SELECT {code}, {column} AS written FROM {table}) WHERE {typed}::VARCHAR = written)"""
