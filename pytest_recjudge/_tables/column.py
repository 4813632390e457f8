"""A column as ids, numbers or times. What one cell leaves open, the rest of its column may settle.

`ids`, `numbers` and `times` give an SQL expression over the table, in which a blank is NULL. DuckDB reads the plain
cells. Each other spelling is read once, in Python, and one that cannot be is an error with its place.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from .._model.errors import InputError
from .._model.text import quoted
from .._model.times import DateOrder, order_shown_by, read_time
from .cells import NULL_WORDS, has_no_value, read_single_id
from .database import connect, literal, parquet_scan, store
from .table import DecimalMark, Table


def _form(point: str, group: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+"
    return re.compile(rf"[+-]?(?=[{point}]?\d)({whole})([{point}]\d*)?([eE][+-]?\d+)?%?", re.ASCII)


_FORMS: dict[DecimalMark, re.Pattern[str]] = {"point": _form(".", ","), "comma": _form(",", ".")}
_TRUTH = {"true": 1.0, "false": 0.0}
ANSWERS = _TRUTH | {"yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0, "是": 1.0, "否": 0.0}
_DAY_OR_MONTH_FIRST = r"\s*\d\d?[-/.]\d\d?[-/.]\d{4}"
_UNIX_SECONDS = r"(1[0-9]|[1-9])[0-9]{8}(\.[0-9]+)?"
_UNIX_MILLISECONDS = r"1[0-9]{12}"
_SHOWN_PROBLEMS = 20
DECIMAL_REMEDY = "Write it as 1234.5."
# Digits, a word that is no mark for a blank, or a UUID.
_PLAIN_ID = r"-?[0-9]+|[A-Za-z][\w./:-]*[0-9]|[0-9A-Za-z]{5,}|[0-9a-fA-F-]{36}"


def _plain(cell: str) -> str:
    """Full-width digits, a true minus sign and no-break spaces as ASCII."""
    return unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")


def _marks(cell: str) -> list[DecimalMark]:
    return [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]


def reads_as_number(cell: str) -> bool:
    return bool(_marks(_plain(cell)))


class Column:
    def __init__(self, table: Table, index: int) -> None:
        self.table = table
        self.index = index
        self.name = table.names[index]
        self.type = table.types[index]
        #: The cells as the table holds them.
        self.sql = f"c{index}"

    @property
    def is_whole(self) -> bool:
        return self.type.endswith(("INT", "INTEGER"))

    @property
    def is_numeric(self) -> bool:
        return self.is_whole or self.type in ("FLOAT", "DOUBLE") or self.type.startswith("DECIMAL")

    def texts(self) -> str:
        """The cells as a CSV file would hold them, so that every format gives one result. No value is NULL."""
        return self.table.text(self.index)

    def some_values(self) -> list[str]:
        """Enough of the distinct cells to tell what the column holds."""
        some = f"SELECT DISTINCT {self.texts()} AS cell FROM {self.table.sql} WHERE cell IS NOT NULL LIMIT 1000"
        return [cell for (cell,) in self.table.fetch(some)]

    @property
    def _written(self) -> str:
        """As `texts`, but quicker: marks for no value are still there."""
        return self.sql if self.type == "VARCHAR" else self.texts()

    def ids(self) -> str:
        """VARCHAR. 12.0 is '12', 007 stays '007', and an id that has lost digits is refused."""
        if self.is_whole:
            return self.texts()
        return self.converted(self._matches(_PLAIN_ID), self._written, _read_id, "VARCHAR")

    def item_ids(self) -> str:
        """NA is no user, but may be an item."""
        if self.type != "VARCHAR":
            return self.ids()
        return f"coalesce({self.ids()}, CASE WHEN {self.sql} = 'NA' THEN 'NA' END)"

    def numbers(self) -> str:
        """DOUBLE, and always finite."""
        if self.is_numeric or self.type == "BOOLEAN":
            return f"CASE WHEN isfinite({self.sql}::DOUBLE) THEN {self.sql}::DOUBLE END"
        plain = r"-?[0-9]{1,18}"
        if (self.table.options.decimal or self._decimal_mark or self._usual_mark) == "point":
            plain += r"(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?"
        return self.converted(self._matches(plain), f"try_cast({self._written} AS DOUBLE)", self.number, "DOUBLE")

    def times(self) -> str:
        """TIMESTAMPTZ. A time that has no zone, and is given none, is in UTC. A small number is Unix seconds."""
        is_local = self.table.options.timezone not in (None, UTC)
        if self.type == "TIMESTAMP WITH TIME ZONE" or (self.type.startswith(("TIMESTAMP", "DATE")) and not is_local):
            return f"{self.sql}::TIMESTAMPTZ"
        text = self._written
        offset = r"(Z|[+-]\d\d(:\d\d)?)" + ("" if is_local else "?")
        iso = r"\d{4}-\d\d-\d\d" + rf"([T ]\d\d:\d\d:\d\d(\.\d+)?{offset})" + ("" if is_local else "?")
        conversion = rf"""CASE
            WHEN {self._matches(_UNIX_SECONDS)} THEN to_timestamp(try_cast({text} AS DOUBLE))
            WHEN {self._matches(_UNIX_MILLISECONDS)} THEN to_timestamp(try_cast({text} AS DOUBLE) / 1000)
            WHEN {self._matches(iso)} THEN try_cast({text} AS TIMESTAMPTZ) END"""
        is_plain = f"({text} IS NULL OR {conversion} IS NOT NULL)"
        return self.converted(is_plain, conversion, self._instant, "TIMESTAMPTZ")

    def _instant(self, cell: str) -> datetime | None:
        try:
            moment = self.time(cell)
        except ValueError:
            if not re.fullmatch(r"[0-9]{1,8}(\.0)?", cell.strip()):
                raise
            return datetime.fromtimestamp(float(cell), UTC)
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC)

    def _matches(self, pattern: str) -> str:
        return f"regexp_full_match({self._written}, {literal(pattern)})"

    def converted(self, is_plain: str, conversion: str, read: Callable[[str], object], kind: str) -> str:
        """`conversion` for the cells that meet the condition `is_plain`, and what `read` gives for the others."""
        text = self._written
        others = (
            f"SELECT {text}, min(row) AS first FROM {self.table.sql} WHERE NOT ({is_plain}) GROUP BY 1 ORDER BY first"
        )
        changed: dict[str, str] = {}
        problems = []
        for cell, row in self.table.fetch(others):
            try:
                value = read(cell)
            except ValueError as error:
                problems.append(f"{self.table.place(row)}: {self.name}: {error}")
                if len(problems) == _SHOWN_PROBLEMS:
                    break
            else:
                if value != cell or kind != "VARCHAR":
                    changed[cell] = "" if value is None else str(value)
        if problems:
            raise InputError(*problems)
        if not changed:
            return conversion
        connection = connect()
        cells, values = np.array(list(changed), object), np.array(list(changed.values()), object)
        connection.register("changed", {"cell": cells, "value": values})
        stored = store(connection, f"SELECT cell::VARCHAR AS cell, nullif(value, '')::{kind} AS value FROM changed")
        self.table.scratch.append(stored)
        lookup = f"SELECT [any_value(value)] FROM {parquet_scan(stored.path)} WHERE cell = {text} HAVING count(*) > 0"
        return f"coalesce(({lookup}), [{conversion}])[1]"

    def _cells(self, pattern: str) -> Iterator[str]:
        select = f"SELECT trim({self._written}) AS cell FROM {self.table.sql} WHERE regexp_matches(cell, '{pattern}')"
        return (cell for (cell,) in self.table.fetch(select))

    @cached_property
    def _date_order(self) -> DateOrder | None:
        return next(filter(None, map(order_shown_by, self._cells(_DAY_OR_MONTH_FIRST))), None)

    @cached_property
    def _decimal_mark(self) -> DecimalMark | None:
        if self.table.delimiter is None:
            return None
        return next((marks[0] for marks in map(_marks, self._cells("[.,]")) if len(marks) == 1), None)

    @property
    def _usual_mark(self) -> DecimalMark | None:
        """1.234 is plain where nothing suggests decimal commas; semicolons do."""
        return None if self.table.delimiter == ";" else "point"

    def time(self, cell: str) -> datetime | None:
        """One cell. Raises ValueError with the remedy."""
        if has_no_value(cell):
            return None
        options = self.table.options
        order = options.date_order or (self._date_order if re.match(_DAY_OR_MONTH_FIRST, cell) else None)
        return options.zoned(read_time(cell, order))

    def number(self, cell: str) -> float | None:
        """One cell. True and yes are 1, and 5% is 0.05. Raises ValueError with the remedy."""
        if has_no_value(cell := _plain(cell)):
            return None
        if cell.casefold() in ANSWERS:
            return ANSWERS[cell.casefold()]
        digits = cell.replace(".", "").replace(",", ".") if self._mark_of(cell) == "comma" else cell.replace(",", "")
        value = float(re.sub(r"[ ']", "", digits.removesuffix("%")))
        if not math.isfinite(value):
            raise ValueError(f"{quoted(cell)} is too large a number. Correct it.")
        return value / 100 if cell.endswith("%") else value

    def _mark_of(self, cell: str) -> DecimalMark:
        marks = _marks(cell)
        stated = self.table.options.decimal
        if not marks or (stated and stated not in marks):
            raise ValueError(f"{quoted(cell)} is not a number. Correct it.")
        if len(marks) == 1 or not ("," in cell or "." in cell):
            return marks[0]
        if mark := stated or self._decimal_mark or (self._usual_mark if "." in cell else None):
            return mark
        raise ValueError(f"{quoted(cell)} could be a fraction or thousands. {DECIMAL_REMEDY}")


def column_of(table: Table, *names: str) -> Column:
    """The one with the first of these names that the table has."""
    return Column(table, table.require(*names))


def _read_id(cell: str) -> str | None:
    return None if cell.strip() in NULL_WORDS else read_single_id(cell) or None
