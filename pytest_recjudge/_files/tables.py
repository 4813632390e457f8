"""A table as people save it: the header is found, and every cell is text."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from .._model.errors import InputError, suggest
from .._model.text import one_line
from .cells import guarded
from .json_sets import json_entries, line_entries
from .problems import Problems
from .reading import shown
from .rows import Rows, cell_text, delimited_rows, parquet_rows, sheet_names, sheet_rows, tabs_are_quoted
from .writing import replacing

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
_HEADER_SEARCH = 30
_OLD_WORKBOOKS = (".xls", ".ods", ".xlsb", ".numbers")


def name_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    """`names` is the header. A column with no name, or the index that pandas writes, is named ''."""

    path: Path
    names: list[str]
    header_line: int
    source: Callable[[], Rows]
    delimiter: str | None = None
    sheet: str | None = None

    def place(self, line: int) -> str:
        return f"{shown(self.path)}:{line}" if line else shown(self.path)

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
            raise InputError(f"{self.place(self.header_line)}: there is no column {name!r}. {remedy}")
        return column

    def rows(self) -> Rows:
        """The rows under the header, each as wide as it. Blank rows and repeats of the header are not rows."""
        width = len(self.names)
        header: list[str] = []
        for line, cells in self.source():
            if line <= self.header_line:
                header = cells
                continue
            if not "".join(cells).strip() or cells == header:
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise InputError(
                        f"{self.place(line)}: the row has more cells than the header's {width}. "
                        "Name every column, and put a cell that holds the separator in quotes."
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            yield line, cells


@dataclass(frozen=True)
class _Reading:
    """One way to read a file, with the row that looks most like its header."""

    table: Table
    known: int
    width: int


def _best_header(table: Table, source: Callable[[], Rows], known: Collection[str]) -> _Reading | None:
    filled = ((line, cells) for line, cells in source() if "".join(cells).strip())
    readings = []
    for line, cells in islice(filled, 1 if table.path.suffix.lower() == ".parquet" else _HEADER_SEARCH):
        names = [cell.strip() for cell in cells]
        while not names[-1]:
            names.pop()
        names = ["" if re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", name) else name for name in names]
        matches = len({name_key(name) for name in names if len(name) < 100}.intersection(known))
        found = Table(table.path, names, line, table.source, table.delimiter, table.sheet)
        # With no known name, the header is the first row that is more than a title.
        readings.append(_Reading(found, matches, min(2, sum(map(bool, names)))))
    return max(readings, key=lambda reading: (reading.known, reading.width), default=None)


def _open_delimited(path: Path, known: Collection[str], encoding: str) -> Table | None:
    readings = []
    for delimiter in "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|":
        table = Table(path, [], 0, partial(delimited_rows, path, encoding, delimiter), delimiter)
        if reading := _best_header(table, partial(delimited_rows, path, encoding, delimiter, strict=False), known):
            readings.append(reading)
    if not readings:
        return None
    table = max(readings, key=lambda reading: (reading.known, reading.width, -reading.table.header_line)).table
    if table.delimiter == "\t" and not tabs_are_quoted(path, encoding, len(table.names)):
        literal = partial(delimited_rows, path, encoding, "\t", quoted=False)
        return Table(path, table.names, table.header_line, literal, "\t")
    return table


def _open_workbook(path: Path, known: Collection[str], sheet: str | None) -> Table | None:
    names = sheet_names(path)
    if sheet is not None and sheet not in names:
        raise InputError(f"{shown(path)}: there is no sheet {sheet!r}. {suggest(sheet, names)}")
    tables = [Table(path, [], 0, partial(sheet_rows, path, name), sheet=name) for name in ([sheet] if sheet else names)]
    readings = [reading for table in tables if (reading := _best_header(table, table.source, known))]
    most = max((reading.known for reading in readings), default=0)
    # A sheet of notes may name a column or two; one that names about as many is another table.
    likely = [reading.table for reading in readings if 2 * reading.known > most or reading.known == most]
    if len(likely) > 1:
        raise InputError(
            f"{shown(path)}: the sheets {', '.join(repr(table.sheet) for table in likely)} all hold such a table. "
            "Keep one, or name one: --sheet in an import, `sheet` in a label file's settings."
        )
    return likely[0] if likely else None


def _records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, object]]]:
    with Problems() as problems:
        whole = path.suffix.lower() == ".json"
        for line, record in json_entries(path, encoding) if whole else line_entries(path, problems, encoding):
            if isinstance(record, dict):
                yield line, record
            else:
                problems.add(f"{shown(path)}:{line}: this is not a row. Write each row as an object.")


def _open_records(path: Path, encoding: str) -> Table | None:
    """JSON objects as rows. Exports leave out the keys of blank cells, so the header is the keys of them all."""
    keys = list(dict.fromkeys(key for _, record in _records(path, encoding) for key in record))

    def rows() -> Rows:
        return ((line, [cell_text(record.get(key)) for key in keys]) for line, record in _records(path, encoding))

    return Table(path, [key.strip() for key in keys], 0, rows) if keys else None


def open_table(
    path: Path, expected: Iterable[str] = (), *, encoding: str = "utf-8-sig", sheet: str | None = None
) -> Table:
    """`expected` are names that the header may hold. They tell it from a title above it, and give the separator."""
    known = {name_key(name) for name in expected} - {""}
    suffix = path.suffix.lower()
    if suffix in _OLD_WORKBOOKS:
        raise InputError(f"{shown(path)}: {suffix} files cannot be read. Save it as .xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        table = _open_workbook(path, known, sheet)
    elif suffix in RECORD_SUFFIXES:
        table = _open_records(path, encoding)
    elif suffix == ".parquet":
        source = partial(parquet_rows, path)
        reading = _best_header(Table(path, [], 0, source), source, known)
        table = reading.table if reading else None
    else:
        table = _open_delimited(path, known, encoding)
    if table is None:
        raise InputError(f"{shown(path)}: the file is empty. It needs a header and rows.")
    spelt = Counter(name_key(name) if name_key(name) in known else name for name in table.names if name)
    if twice := [name for name in table.names if spelt[name] > 1 or spelt[name_key(name)] > 1]:
        raise InputError(f"{table.place(table.header_line)}: two columns are named {twice[0]!r}. Rename one.")
    return table


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | int | float | None]]) -> None:
    """UTF-8 with the byte-order mark that Excel needs. Text cells follow the rule in `cells.guarded`."""
    with replacing(path) as file:
        file.write("\ufeff")
        # With CRLF the csv module quotes a cell that holds either character.
        writer = csv.writer(file, lineterminator="\r\n")
        writer.writerow(header)
        writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
