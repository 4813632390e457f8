"""A table as people save it: the header is found, and every cell is text."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from .._model.errors import InputError, suggest
from .._model.text import one_line
from .cells import NULL_MARKS, guarded
from .json_sets import json_entries, line_entries
from .packing import format_of, partition_of, parts_of
from .problems import Problems
from .reading import shown
from .rows import Rows, cell_text, delimited_rows, parquet_rows, quoting_of, sheet_names, sheet_rows
from .writing import replacing

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
#: How a spreadsheet's row of sums begins.
TOTALS = frozenset(["Total", "TOTAL", "total", "Totals", "Grand Total", "Grand total", "合计", "总计"])
_HEADER_SEARCH = 30
# A table that was copied from a chat ends in a fence.
_NO_ROW = ("", "```")
# A row of a folder is numbered by its part and its line there.
_LINES_A_PART = 2**40
UNREAD_SUFFIXES = {
    **dict.fromkeys([".xls", ".ods", ".xlsb", ".numbers"], "Save it as .xlsx or CSV."),
    **dict.fromkeys([".zip", ".tar", ".tgz", ".7z", ".rar"], "Unpack the archive, and give the file or the folder."),
    **dict.fromkeys([".snappy", ".deflate", ".lzo", ".br"], "Export it uncompressed, or compressed with gzip."),
    **dict.fromkeys([".orc", ".avro", ".feather", ".arrow", ".pkl", ".pickle"], "Export it as Parquet or CSV."),
}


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
    #: The files of a folder.
    parts: Sequence[Path] = ()

    @cached_property
    def _files(self) -> list[str]:
        return [shown(path) for path in (self.path, *self.parts)]

    def place(self, line: int) -> str:
        part, line = divmod(line, _LINES_A_PART)
        return f"{self._files[part]}:{line}" if line else self._files[part]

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
        """The rows under the header, each as wide as it. Blank rows and repeats of the header are not rows.

        A cell that holds an export's mark for no value is blank.
        """
        width = len(self.names)
        header: list[str] = []
        for line, cells in self.source():
            if line <= self.header_line:
                header = cells
                continue
            if not NULL_MARKS.isdisjoint(cells):
                cells = ["" if cell in NULL_MARKS else cell for cell in cells]
            if "".join(cells).strip() in _NO_ROW or cells == header:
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
    for line, cells in islice(filled, _HEADER_SEARCH):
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
    for delimiter in "\t,;|" if format_of(path) == ".tsv" else ",;\t|\x01":
        table = Table(path, [], 0, partial(delimited_rows, path, encoding, delimiter), delimiter)
        if reading := _best_header(table, partial(delimited_rows, path, encoding, delimiter, strict=False), known):
            readings.append(reading)
    if not readings:
        return None
    table = max(readings, key=lambda reading: (reading.known, reading.width, -reading.table.header_line)).table
    delimiter = str(table.delimiter)
    quoting = quoting_of(path, encoding, delimiter, len(table.names))
    return replace(table, source=partial(delimited_rows, path, encoding, delimiter, quoting))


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
        # Spark's parts are JSON Lines under the name of JSON.
        whole = format_of(path) == ".json" and not path.name.startswith("part-")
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


def _open_parquet(path: Path, known: Collection[str]) -> Table | None:
    source = partial(parquet_rows, path)
    reading = _best_header(Table(path, [], 0, source), lambda: islice(source(), 1), known)
    return reading.table if reading else None


def _open_file(path: Path, known: Collection[str], encoding: str, sheet: str | None) -> Table | None:
    suffix = format_of(path)
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{shown(path)}: {suffix} files cannot be read. {UNREAD_SUFFIXES[suffix]}")
    if suffix in (".xlsx", ".xlsm"):
        table = _open_workbook(path, known, sheet)
    elif suffix in RECORD_SUFFIXES:
        table = _open_records(path, encoding)
    elif suffix == ".parquet":
        table = _open_parquet(path, known)
    else:
        table = _open_delimited(path, known, encoding)
    if table:
        _require_distinct_names(table, known)
    return table


def _require_distinct_names(table: Table, known: Collection[str]) -> None:
    spelt = Counter(name_key(name) if name_key(name) in known else name for name in table.names if name)
    if twice := [name for name in table.names if spelt[name] > 1 or spelt[name_key(name)] > 1]:
        raise InputError(f"{table.place(table.header_line)}: two columns are named {twice[0]!r}. Rename one.")


def _open_folder(folder: Path, known: Collection[str], encoding: str, sheet: str | None) -> Table | None:
    opened = (_open_file(path, known, encoding, sheet) for path in parts_of(folder))
    parts = [part for part in opened if part]
    if not parts:
        return None
    for part in parts:
        # JSON leaves out the keys of blank cells, so its parts may differ.
        are_records = {format_of(part.path), format_of(parts[0].path)}.issubset(RECORD_SUFFIXES)
        if set(part.names) != set(parts[0].names) and not are_records:
            raise InputError(
                f"{shown(part.path)}: its columns are not those of {shown(parts[0].path)}. Keep only the parts of "
                "one table in the folder, each with a header (in Spark, header=True)."
            )
    partitions = [partition_of(part.path, folder) for part in parts]
    own_names = [name for part in parts for name in part.names if name]
    names = list(dict.fromkeys([*own_names, *(name for partition in partitions for name in partition)]))

    def rows() -> Rows:
        for number, (part, partition) in enumerate(zip(parts, partitions, strict=True), start=1):
            given = [*part.names, *partition]
            # A column that the part lacks takes the blank at the end.
            order = [given.index(name) if name in given else -1 for name in names]
            constants = [*partition.values(), ""]
            for line, cells in part.rows():
                filled = cells + constants
                yield number * _LINES_A_PART + line, [filled[index] for index in order]

    return Table(folder, names, 0, rows, parts[0].delimiter, parts=[part.path for part in parts])


def open_table(
    path: Path, expected: Iterable[str] = (), *, encoding: str = "utf-8-sig", sheet: str | None = None
) -> Table:
    """A file, which may be compressed, or a folder of parts.

    `expected` are names that the header may hold. They tell it from a title above it, and give the separator.
    """
    known = {name_key(name) for name in expected} - {""}
    if path.is_dir():
        kind, table = "folder", _open_folder(path, known, encoding, sheet)
    else:
        kind, table = "file", _open_file(path, known, encoding, sheet)
    if table is None:
        raise InputError(f"{shown(path)}: the {kind} is empty. It needs a header and rows.")
    return table


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | int | float | None]]) -> None:
    """UTF-8 with the byte-order mark that Excel needs. Text cells follow the rule in `cells.guarded`."""
    with replacing(path) as file:
        file.write("\ufeff")
        # With CRLF the csv module quotes a cell that holds either character.
        writer = csv.writer(file, lineterminator="\r\n")
        writer.writerow(header)
        writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
