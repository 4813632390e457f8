"""Numbers, times and lists in a table's columns. What one cell leaves open, the rest of its column may settle."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from .._model.times import DateOrder, order_shown_by, read_time
from .cells import NULL_MARKS, NULL_WORDS, has_no_value, is_formula_error, quoted
from .structures import structure_in
from .tables import Table, open_table

DecimalMark = Literal["point", "comma"]
Kind = Literal["number", "true/false", "list", "text"]


def _form(point: str, group: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+"
    return re.compile(rf"[+-]?(?=[{point}]?\d)({whole})([{point}]\d*)?([eE][+-]?\d+)?%?", re.ASCII)


_FORMS: dict[DecimalMark, re.Pattern[str]] = {"point": _form(".", ","), "comma": _form(",", ".")}
_TRUTH = {"true": 1.0, "false": 0.0}
_ANSWERS = _TRUTH | {"yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0, "是": 1.0, "否": 0.0}
_DAY_OR_MONTH_FIRST = re.compile(r"\s*\d\d?[-/.]\d\d?[-/.]\d{4}")
# Leading zeros, a plus sign or more digits than a float holds: a code that only looks like a number.
_CODE = re.compile(r"0\d.*|\+.*|-?\d{16,}")


@dataclass(frozen=True)
class Spelling:
    """What the user has said about how their files are written."""

    encoding: str = "utf-8-sig"
    sheet: str | None = None
    date_order: DateOrder | None = None
    timezone: tzinfo | None = None
    decimal: DecimalMark | None = None

    def open(self, path: Path, expected: Iterable[str], sheet: str | None = None) -> Table:
        return open_table(path, expected, encoding=self.encoding, sheet=sheet)

    def zoned(self, moment: datetime) -> datetime:
        if self.timezone is None or moment.tzinfo:
            return moment
        # Through UTC, so that a set holds an offset and no zone's rules.
        return read_time(moment.replace(tzinfo=self.timezone)).astimezone(UTC)


def read_text_cell(cell: str) -> str | None:
    """Line ends inside a cell are made LF, so that saving a file elsewhere changes no fingerprint."""
    text = cell.replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text or text in NULL_MARKS or is_formula_error(text):
        return None
    return text


def _attribute_text(cell: str) -> str | None:
    # NA and None may be a region and a level.
    if cell in NULL_WORDS and cell not in ("NA", "None"):
        return None
    return read_text_cell(cell)


def _plain(cell: str) -> str:
    """Full-width digits, a true minus sign and no-break spaces as ASCII."""
    return unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")


def _marks(cell: str) -> list[DecimalMark]:
    return [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]


class Column:
    """One column of a table. Its readers raise ValueError with the remedy."""

    def __init__(self, table: Table, index: int, spelling: Spelling) -> None:
        self.table, self.index, self.spelling = table, index, spelling
        self.name = table.names[index]
        #: The name that its values are kept under, where that is not made from its own.
        self.stored_as: str | None = None

    def _cells(self) -> Iterator[str]:
        return (cells[self.index].strip() for _, cells in self.table.rows())

    @cached_property
    def _date_order(self) -> DateOrder | None:
        return next(filter(None, map(order_shown_by, self._cells())), None)

    @cached_property
    def _decimal_mark(self) -> DecimalMark | None:
        return next((marks[0] for marks in map(_marks, self._cells()) if len(marks) == 1), None)

    def time(self, cell: str) -> datetime | None:
        if has_no_value(cell):
            return None
        order = self.spelling.date_order or (self._date_order if _DAY_OR_MONTH_FIRST.match(cell) else None)
        return self.spelling.zoned(read_time(cell, order))

    def number(self, cell: str) -> float | None:
        """True and yes are 1, and 5% is 0.05."""
        if has_no_value(cell := _plain(cell)):
            return None
        if cell.casefold() in _ANSWERS:
            return _ANSWERS[cell.casefold()]
        digits = cell.replace(".", "").replace(",", ".") if self._mark_of(cell) == "comma" else cell.replace(",", "")
        value = float(re.sub(r"[ ']", "", digits.removesuffix("%")))
        if not math.isfinite(value):
            raise ValueError(f"{quoted(cell)} is too large a number. Correct it.")
        return value / 100 if cell.endswith("%") else value

    def _mark_of(self, cell: str) -> DecimalMark:
        marks = _marks(cell)
        if not marks or (self.spelling.decimal and self.spelling.decimal not in marks):
            raise ValueError(f"{quoted(cell)} is not a number. Correct it, or import without the column, by --drop.")
        if len(marks) == 1 or not ("," in cell or "." in cell):
            return marks[0]
        # 1.234 is plain where nothing suggests decimal commas; semicolons do.
        plain: DecimalMark | None = "point" if "." in cell and self.table.delimiter != ";" else None
        typed = plain if self.table.delimiter is None else None
        if mark := self.spelling.decimal or typed or self._decimal_mark or plain:
            return mark
        raise ValueError(
            f"{quoted(cell)} could be a fraction or thousands. Write it as 1234.5, "
            "or import it with --decimal point or --decimal comma."
        )

    def kind(self, cells: Iterable[str]) -> Kind:
        """The one type that all of `cells` have; else text."""
        filled = [cell for cell in cells if not has_no_value(cell)]
        values = set(map(_plain, filled))
        if not values:
            return "text"
        if all(value.casefold() in _TRUTH for value in values):
            return "true/false"
        if all(_marks(value) and not _CODE.fullmatch(value) and not value.endswith("%") for value in values):
            return "number"
        return "list" if all(structure_in(cell) is not None for cell in filled) else "text"

    def odd_one_out(self, cells: Iterable[str]) -> str | None:
        """The cell that makes text of a column that is mostly numbers."""
        values = sorted({cell for cell in cells if not has_no_value(cell)})
        others = [cell for cell in values if self.kind([cell]) != "number"]
        return others[0] if 0 < 2 * len(others) <= len(values) else None

    def reader(self, kind: Kind) -> Callable[[str], JsonValue]:
        def typed(cell: str) -> JsonValue:
            if kind == "list":
                return structure_in(cell)
            if (value := self.number(cell)) is None:
                return None
            if kind == "true/false":
                return bool(value)
            return int(value) if value.is_integer() and abs(value) < 2**53 else value

        return _attribute_text if kind == "text" else typed

    def holds_numbers(self, cells: Iterable[str]) -> bool:
        """Whether any of `cells` does. The others are then faults, and not a reason to lose the column."""
        return any(cell.casefold() in _ANSWERS or _marks(cell) for cell in map(_plain, cells))
