"""The lists that a job wrote, as SQL. The rules are those of `ordering.py`, with no Python object for each row."""

import json
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from .._importers.names import ITEM_FIELDS
from .._model.errors import InputError
from .._model.mapped_table import MappedTable, located
from .._model.text import one_line, quoted, shown
from .._tables.column import Column, column_of
from .._tables.database import literal
from .._tables.opening import open_table
from .._tables.table import HEADER
from . import ordering
from .list_columns import NAMES, is_key_named
from .long_table import LongTable, long_table

_DESCRIPTIONS = (*ITEM_FIELDS["title"], *ITEM_FIELDS["text"], *ITEM_FIELDS["images"])
_FAULTS = (ordering.BLANK_ID, ordering.BLANK_PLACE, ordering.ALL_TIED, ordering.MAY_BE_DISTANCES)
#: Follows `_FAULTS`. It is the table's fault, and not one list's.
_MIXED = len(_FAULTS)
_ONLY_RISE = f"""count(*) >= {ordering.FEWEST_RISING} AND list(score ORDER BY entry) = list(score ORDER BY score)
    AND (bool_or(score <> trunc(score)) OR bool_and(score = entry) OR bool_and(score = entry - 1))"""


def open_lists(source: Any) -> "JobLists":
    """`source` is a path, a `MappedTable` or a data frame."""
    mapped: dict[str, str] = {}
    if isinstance(source, str | Path | MappedTable):
        source = located(Path(), source)
        source.check_fields(NAMES)
        source, mapped = source.path, dict(source.columns)
        if not source.exists():
            raise InputError(
                f"{shown(source)}: the recommender's output is not there. Give its path from the project's root."
            )
    expected = [*(name for names in NAMES.values() for name in names), *mapped.values()]
    return JobLists(long_table(open_table(source, expected), mapped))


class JobLists:
    """Keep it for as long as its SQL is used."""

    def __init__(self, long: LongTable) -> None:
        self.table, self.columns, self._entry, self._has_pairs = long
        self.name = self.table.name
        self.owner: Literal["request", "user"] = "request" if self.columns.request else "user"
        self.owner_column = self.columns.request or self.columns.user or ""
        if not self.owner_column:
            raise self._lacking("no column says whose list a row is", "user_id")
        if not self.columns.items:
            raise self._lacking("no one column holds the items", "item_id")
        self.describes_items = any(is_key_named(name, _DESCRIPTIONS) for name in self.columns.others)

    def _lacking(self, what: str, field: str) -> InputError:
        names = one_line(", ".join(filter(None, self.table.names)), 300)
        return InputError(
            f"{self.table.place(HEADER)}: {what}. A job's output needs a user_id or a request_id, an item_id, and a "
            f'rank or a score. Name the column, as in MappedTable(path, {field}="COLUMN"), or --map {field}=COLUMN '
            f"for `recjudge compare`. The columns are: {names}."
        )

    @cached_property
    def sql(self) -> str:
        """The rows but for filler, with their `key`, `item`, `score`, `place` and `entry`. Ids may be integers."""
        columns = self.columns
        score = "NULL::DOUBLE"
        if columns.scores or columns.distances:
            score = _values(column_of(self.table, (columns.scores or columns.distances)[0]))
            score = score if columns.scores else f"-({score})"
        place = "-score" if columns.has_order else f"{self._entry or 0}::DOUBLE"
        if columns.rank:
            place = column_of(self.table, columns.rank).numbers()
        owners, items = column_of(self.table, self.owner_column), column_of(self.table, columns.items[0])
        # Integers are grouped several times faster than their text.
        key = owners.sql if _holds_integers(owners) else owners.ids()
        item = items.sql if _holds_integers(items) else items.item_ids()
        filler = "-1" if _holds_integers(items) else ", ".join(map(literal, ordering.FILLER_IDS))
        return f"""(
            SELECT *, {place} AS place, {self._entry or "row"} AS entry
            FROM (SELECT *, {key} AS key, {item} AS item, {score} AS score FROM {self.table.sql})
            WHERE key IS NOT NULL AND (item IN ({filler}) OR score <= {ordering.MASKED_SCORE}) IS NOT TRUE
        )"""

    @property
    def faults_show_in_rows(self) -> bool:
        """Whether a list has no fault if its places and items are all there, and all differ."""
        return self.columns.has_order and not (self._entry or self.columns.makers)

    def sql_of(self, keys: Collection[str] | None) -> str:
        if keys is None:
            return self.sql
        # As one piece of JSON, 100,000 ids are parsed in a moment.
        wanted = f"SELECT unnest(from_json({literal(json.dumps(list(keys)))}, '[\"VARCHAR\"]'))"
        return f"(FROM {self.sql} WHERE key::VARCHAR IN ({wanted}))"

    def missing(self, key: str) -> str:
        return f"has no rows for the {self.owner} {quoted(key)}"

    def faults(self, keys: Collection[str] | None = None) -> dict[str, str]:
        """What is wrong with each list that is wrong, in words that follow the recommender's name."""
        rows = self.sql_of(keys)
        conditions = [
            "count(item) < count(*)",
            "count(place) < count(*)",
            "count(*) > 1 AND min(place) = max(place)",
            _ONLY_RISE if self._has_pairs else "false",
        ]
        cases = " ".join(f"WHEN {condition} THEN {number}" for number, condition in enumerate(conditions))
        found = f"""
            SELECT key::VARCHAR, CASE WHEN {self._is_mixed(rows)} THEN {_MIXED} {cases} END AS fault, min(row)
            FROM {rows} GROUP BY key HAVING fault IS NOT NULL ORDER BY fault DESC, 3
        """
        faults = {}
        for key, fault, _ in self.table.fetch(found):
            if fault == _MIXED:
                raise self._mixed(key)
            faults[key] = _FAULTS[fault]
        return faults

    def _is_mixed(self, rows: str) -> str:
        """Whether a key's rows are of more than one list."""
        if self._entry or not self.columns.has_order:
            return "min(row) < max(row)"
        makers = [column_of(self.table, name).texts() for name in self.columns.makers]
        makers_differ = [f"min({maker}) < max({maker})" for maker in makers]
        if not self.columns.rank:
            return " OR ".join(["list_unique(list(item)) < count(item)", *makers_differ])
        [(first,)] = self.table.fetch(f"SELECT coalesce(min(place), 0) FROM {rows}")
        is_no_tie = ["count(score) = 0", "min(score) < max(score)", "min(item) = max(item)", *makers_differ]
        leaders = f"SELECT key FROM {rows} WHERE place = {first} GROUP BY key HAVING count(*) > 1"
        return f"count(*) > max(place) - {first} + 1 AND key IN ({leaders} AND ({' OR '.join(is_no_tie)}))"

    def _mixed(self, key: str) -> InputError:
        if not self._entry and not self.columns.has_order:
            return self._lacking("no column gives the items' order", "score")
        rows = self.sql_of([key])
        twin = "true" if self._entry else "place" if self.columns.rank else "item"
        why = "another row has its list" if self._entry else f"another row has the same {twin.replace('place', 'rank')}"
        later = f"SELECT row FROM {rows} QUALIFY row > min(row) OVER (PARTITION BY {twin})"
        for name in self.columns.makers:
            maker = column_of(self.table, name).texts()
            [(low, high)] = self.table.fetch(f"SELECT min({maker}), max({maker}) FROM {rows}")
            if low != high:
                why = f"{name} is both {quoted(low)} and {quoted(high)}"
                later = f"SELECT row FROM {rows} QUALIFY {maker} <> first({maker}) OVER (ORDER BY row)"
        [(row,)] = self.table.fetch(f"SELECT coalesce(min(row), {HEADER}) FROM ({later})")
        return InputError(
            f"{self.table.place(row)}: the table holds several lists for the {self.owner} {quoted(key)}: {why}. "
            "Give the part that holds one model's lists of one day, or add a request_id column."
        )


def _holds_integers(column: Column) -> bool:
    return column.type in ("INTEGER", "BIGINT")


def _values(column: Column) -> str:
    """Unlike other numbers, a score may be infinite."""
    written = f"try_cast({column.sql} AS DOUBLE)"
    return f"coalesce({column.numbers()}, CASE WHEN isinf({written}) THEN {written} END)"
