"""CSV and TSV. DuckDB reads the rows; the csv module only finds the header, and a row's line for a message."""

import csv
import io
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from .._model.errors import InputError
from .._model.text import shown
from . import limits
from .database import ScratchFile, connect, file_literal, literal, parquet_scan, query, store
from .header import Header, column_names, find_header
from .table import HEADER, Table
from .text_files import blocks, plain_name

#: How a quote inside a cell is written: twice, as spreadsheets do; after a backslash, as Spark does; or as it is.
Quoting = Literal["doubled", "backslash", "none"]
_ESCAPE = re.compile(r'\\([\\"])')
# One thread reads the file, so its rows stay in order; asking for that would hold them all in memory. Large
# dictionaries and Bloom filters cost more to write than they save on a few scans, and large row groups cost memory.
_QUICK_COPY = ("PRESERVE_ORDER false", "DICTIONARY_SIZE_LIMIT 1000", "WRITE_BLOOM_FILTER false", "ROW_GROUP_SIZE 20480")
_UNESCAPED = {'"': '""', "\\": "\\"}


@dataclass(frozen=True)
class DelimitedFile:
    path: Path
    encoding: str
    delimiter: str
    quoting: Quoting = "doubled"

    def _blocks(self) -> Iterator[str]:
        for block in blocks(self.path, self.encoding):
            # DuckDB's own escape character would also take the backslash of \N and of C:\temp.
            if self.quoting == "backslash":
                block = _ESCAPE.sub(lambda escape: _UNESCAPED[escape[1]], block)
            # After the spaces that line columns up, DuckDB would take a quote for text.
            if self.quoting != "none" and '  "' in block:
                block = re.sub(f'(?<![^{self.delimiter}\n]) +(?="[^"])', "", block)
            yield block

    def records(self, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each with the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))
        lines = (line for block in self._blocks() for line in io.StringIO(block))
        rule: Any = csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL
        reader = csv.reader(lines, delimiter=self.delimiter, quoting=rule, strict=strict, skipinitialspace=True)
        start = 1
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{shown(self.path)}:{start}: a quoted cell is not closed properly ({error}). "
                'Put the whole cell in quotes, and write each quote inside it as "".'
            ) from None

    def read(self, header: Header) -> Table:
        """Raises DuckDB's error, or the csv module's, where the file does not follow this dialect."""
        first = next((line for line, _ in self.records() if line > header.line), 0)
        line_ends = 0
        block = ""
        text = ScratchFile()
        with text.path.open("w", encoding="utf-8", newline="") as file:
            for block in _from_line(first, self._blocks()) if first else []:
                line_ends += block.count("\n")
                file.write(block)
        sql, stored, rows = load_csv(text.path, header.cells, self.delimiter, quoted=self.quoting != "none")
        has_a_row_a_line = rows == line_ends + (not block.endswith("\n"))

        name = shown(self.path)

        @cache
        def starts() -> Sequence[int]:
            return array("q", (line for line, cells in self.records() if cells and line >= first))

        def place(row: int) -> str:
            if row == HEADER:
                return f"{name}:{header.line}"
            return f"{name}:{first + row - 1 if has_a_row_a_line else starts()[row - 1]}"

        names = column_names(header.cells)
        return Table(name, names, sql, place, delimiter=self.delimiter, scratch=[stored])


def _from_line(first: int, text: Iterable[str]) -> Iterator[str]:
    skipped = first - 1
    for block in text:
        pieces = block.split("\n", skipped)
        skipped -= len(pieces) - 1
        if not skipped:
            yield pieces[-1]


def load_csv(path: Path, header: list[str], delimiter: str, *, quoted: bool = True) -> tuple[str, ScratchFile, int]:
    """SQL for the rows of a scratch file, the file that it reads, and the number of the last row.

    Empty lines have no number. Blank rows and repeats of the header have one, and are left out.
    """
    # DuckDB drops, in silence, all that follows a quote that is never closed. This row shows that it got to the end.
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(f"\n{path.name}\n")
    columns = [f"c{n}" for n in range(len(header))]
    # A row may end in a separator and a space. And with one column, DuckDB would count empty lines as rows.
    declared = dict.fromkeys([*columns, "extra"], "VARCHAR")
    quote = literal('"' if quoted else "")
    scan = f"""read_csv(
        {file_literal(path)}, columns = {declared}, delim = {literal(delimiter)},
        quote = {quote}, escape = {quote}, new_line = '\\n', header = false, auto_detect = false,
        hive_partitioning = false, compression = 'none', null_padding = true, parallel = false,
        max_line_size = {limits.LINE}, buffer_size = {2 * limits.LINE}
    )"""
    # A table that was copied from a chat ends in a fence.
    is_filled = " ".join(rf"WHEN regexp_matches({column}, '[^\s\pZ`]') THEN true" for column in columns)
    # Files that were joined keep their byte-order marks.
    is_no_header = " ".join(
        f"WHEN NOT contains(coalesce({column}, ''), {literal(cell.strip())}) "
        f"OR trim({column}, ' \ufeff') <> {literal(cell.strip())} THEN true"
        for column, cell in zip(columns, header, strict=True)
    )
    is_filled = f"WHEN trim(extra) <> '' THEN error('a row has more cells than the header') {is_filled}"
    rows = f"SELECT ordinality AS row, {', '.join(columns)} FROM {scan} WITH ORDINALITY"
    stored = store(connect(), f"{rows} WHERE CASE {is_filled} END AND CASE {is_no_header} END", *_QUICK_COPY)
    end = query(f"SELECT row FROM {parquet_scan(stored.path)} WHERE c0 = {literal(path.name)}").fetchall()
    if not end:
        raise csv.Error("a quoted cell is not closed")
    return f"(FROM {parquet_scan(stored.path)} WHERE row < {end[0][0]})", stored, end[0][0] - 1


def open_delimited(path: Path, expected: Collection[str], encoding: str) -> Table | None:
    delimiters = "\t,;|" if plain_name(path).suffix.lower() == ".tsv" else ",;\t|\x01"
    files = [DelimitedFile(path, encoding, delimiter) for delimiter in delimiters]
    found = [(file, header) for file in files if (header := find_header(file.records(), expected))]
    if not found:
        return None
    file, header = max(found, key=lambda pair: pair[1].likelihood)
    return _read_as_quoted(file, header)


def _read_as_quoted(file: DelimitedFile, header: Header) -> Table:
    """By the first rule that the whole file follows. Warehouses do not quote the cells of a TSV file at all."""
    import duckdb

    rules: list[Quoting] = ["doubled", "backslash", "none"] if file.delimiter == "\t" else ["doubled", "backslash"]
    for quoting in rules:
        try:
            table = replace(file, quoting=quoting).read(header)
        except (duckdb.Error, csv.Error) as error:
            cause = str(error).partition("\n")[0]
            continue
        if not _has_swallowed_rows(table):
            return table
    width = len(header.cells)
    for line, cells in replace(file, quoting="none" if "none" in rules else "doubled").records(strict=True):
        if line > header.line and any(cells[width:]):
            raise InputError(
                f"{shown(file.path)}:{line}: the row has more cells than the header's {width}. "
                "Name every column, and put a cell that holds the separator in quotes."
            )
    raise InputError(f"{shown(file.path)}: cannot read it as CSV ({cause}). Export it again.")


def _has_swallowed_rows(table: Table) -> bool:
    """A stray quote in a TSV file makes one cell of the rows up to the next one."""
    if table.delimiter != "\t":
        return False
    text = f"concat({', '.join(f'c{n}' for n in range(len(table.names)))})"
    swallowed = f"contains({text}, '\n') AND len(string_split({text}, '\t')) >= {len(table.names)}"
    return any(table.fetch(f"SELECT 1 FROM {table.sql} WHERE {swallowed} LIMIT 1"))
