"""A column of a log, an item table or a user table, and the type that it has as an attribute."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Literal

from pydantic import JsonValue

from .._files.structures import structure_in
from .._model.text import words
from .._tables.cells import NULL_WORDS, has_no_value, read_text_cell
from .._tables.column import ANSWERS, Column, reads_as_number

Kind = Literal["number", "true/false", "list", "text"]

# Leading zeros, a plus sign, a share or more digits than a float holds: text that only looks like a number.
_CODE = re.compile(r"0\d.*|\+.*|-?\d{16,}|.*%")
_VERSION = re.compile(r"\b(version|ver|release|build|sdk|os|firmware)\b|版本")
_DOTTED = re.compile(r"\d+\.(\d+)")


def stored_form(name: str) -> str:
    """'Dwell (s)' is dwell_s, so that another spelling of a header changes no fingerprint."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_") or name


class ImportedColumn(Column):
    #: The name that its values are kept under, where that is not made from its own.
    stored_as: str | None = None

    @property
    def stored_name(self) -> str:
        return self.stored_as or stored_form(self.name)

    def kind(self, cells: Iterable[str]) -> Kind:
        """The one type that all of `cells` have; else text."""
        values = {cell.strip() for cell in cells if not has_no_value(cell)}
        if not values:
            return "text"
        if all(value.casefold() in ("true", "false") for value in values):
            return "true/false"
        if self._odd_ones(values):
            return "list" if all(structure_in(value) is not None for value in values) else "text"
        return "number"

    def _odd_ones(self, values: set[str]) -> list[str]:
        """Those that cannot be kept as numbers. Whatever writes numbers does not write 5.10 beside 5.9."""
        if others := [value for value in values if not reads_as_number(value) or _CODE.fullmatch(value)]:
            return others
        if _VERSION.search(words(self.name)):
            return [value for value in values if not value.isdecimal()]
        fractions = {value: dotted[1] for value in values if (dotted := _DOTTED.fullmatch(value))}
        shortest = min(map(len, fractions.values()), default=0)
        return [value for value, digits in fractions.items() if len(digits) > shortest and digits.endswith("0")]

    def odd_one_out(self, cells: Iterable[str]) -> str | None:
        """The cell that makes text of a column that is mostly numbers."""
        values = {cell.strip() for cell in cells if not has_no_value(cell)}
        others = self._odd_ones(values)
        return min(others) if 0 < 2 * len(others) <= len(values) else None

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


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether any of a column's cells does. The others are then faults, and not a reason to lose the column."""
    return any(cell.strip().casefold() in ANSWERS or reads_as_number(cell) for cell in cells)


def _attribute_text(cell: str) -> str | None:
    # NA and None may be a region and a level.
    if cell in NULL_WORDS and cell not in ("NA", "None"):
        return None
    return read_text_cell(cell)
