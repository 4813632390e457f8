"""An open table: its header, its rows as SQL, and the place of each row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from .._model.errors import InputError, suggest
from .._model.text import one_line
from .._model.times import DateOrder
from .cells import name_key
from .database import ScratchFile, connect, query, unreadable_as

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

DecimalMark = Literal["point", "comma"]
#: The `row` whose place is the header's.
HEADER = 0


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about how their files are written."""

    encoding: str = "utf-8-sig"
    sheet: str | None = None
    date_order: DateOrder | None = None
    timezone: tzinfo | None = None
    decimal: DecimalMark | None = None


@dataclass(frozen=True)
class Table:
    """Keep it for as long as its SQL is used: it owns the temporary files that the SQL reads."""

    #: What messages call it: the path as the user would type it, or a frame's name.
    name: str
    #: The header. A column with no name, or the index that pandas writes, is named ''.
    names: list[str]
    #: A subquery. Its columns are `row`, which is unique and grows down the table, and c0, c1 and so on for `names`.
    #: So no name of a user's is ever SQL. Those of a text file are all text; Parquet and frames keep their types.
    sql: str
    #: Where a `row` is, such as 'log.csv:12'. It may read the file again, so ask only for a message.
    place: Callable[[int], str]
    options: ReadOptions = field(default_factory=ReadOptions)
    delimiter: str | None = None
    scratch: list[ScratchFile] = field(default_factory=list)

    @property
    def relation(self) -> "DuckDBPyRelation":
        return query(f"FROM {self.sql}")

    @cached_property
    def types(self) -> list[str]:
        """DuckDB's type for each of `names`."""
        return [str(kind) for kind in self.relation.types[1:]]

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
