"""TREC's files: fields separated by white space, with no header."""

import re
from collections.abc import Iterator
from pathlib import Path

from .._model.errors import InputError
from .._model.text import shown
from .._tables.opening import format_of
from .._tables.suffixes import UNREAD_SUFFIXES
from .._tables.table import Rows
from .._tables.text_files import lines

QRELS = ("query", "0", "document", "grade")
RUN = ("query", "Q0", "document", "rank", "score", "name")
_QREL_LINE = re.compile(r"\s*[^\s,;]+\s+(Q?[0-9]+(\.[0-9]+)?)\s+\S+\s+[+-]?[0-9]+([.,][0-9]+)?\s*")


def _filled(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(lines(path, encoding), start=1)
    return ((number, line) for number, line in numbered if line.strip() and not line.startswith("#"))


def is_qrels(path: Path, encoding: str = "utf-8-sig") -> bool:
    """Qrels have no suffix of their own, so their first line tells."""
    if path.is_dir():
        return False
    suffix = format_of(path)
    if suffix in (".qrels", *UNREAD_SUFFIXES, ".xlsx", ".xlsm", ".parquet", ".json"):
        return suffix == ".qrels"
    return _QREL_LINE.fullmatch(next(_filled(path, encoding), (0, ""))[1][:1000]) is not None


def trec_rows(path: Path, fields: tuple[str, ...], encoding: str = "utf-8-sig") -> Rows:
    for number, line in _filled(path, encoding):
        cells = line.split()
        # trec_eval reads no further in a run, and its own samples have more.
        if fields == RUN:
            cells = cells[: len(RUN)]
        if len(cells) != len(fields):
            raise InputError(
                f"{shown(path)}:{number}: the line has {len(cells)} fields, not {len(fields)}. "
                f"Write it as: {' '.join(fields)}"
            )
        yield number, cells
