"""Which of a table's first rows is its header, since a title may stand above it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from .._model.errors import InputError
from .cells import name_key

_ROWS_SEARCHED = 30
_LINES_SEARCHED = 100_000
_PANDAS_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")


class Header(NamedTuple):
    line: int
    cells: list[str]
    #: How many of the expected names it has.
    matches: int

    @property
    def likelihood(self) -> tuple[int, bool, int]:
        """With no expected name, the header is the first row that is more than a title."""
        return self.matches, sum(bool(cell.strip()) for cell in self.cells) > 1, -self.line


def find_header(rows: Iterable[tuple[int, list[str]]], expected: Collection[str]) -> Header | None:
    filled = ((line, cells) for line, cells in islice(rows, _LINES_SEARCHED) if "".join(cells).strip())
    candidates = []
    for line, cells in islice(filled, _ROWS_SEARCHED):
        while not cells[-1].strip():
            cells = cells[:-1]
        keys = {name_key(cell) for cell in cells if len(cell) < 100}
        candidates.append(Header(line, cells, len(keys.intersection(expected))))
    return max(candidates, key=lambda header: header.likelihood, default=None)


def column_names(cells: Iterable[str]) -> list[str]:
    return ["" if _PANDAS_INDEX.fullmatch(cell.strip()) else cell.strip() for cell in cells]


def require_distinct(names: list[str], expected: Collection[str], place: str) -> None:
    spelt = Counter(name_key(name) if name_key(name) in expected else name for name in names if name)
    if twice := [name for name in names if spelt[name] > 1 or spelt[name_key(name)] > 1]:
        raise InputError(f"{place}: two columns are named {twice[0]!r}. Rename one.")
