"""Numbered rows of text from delimited files, workbooks and Parquet, read as a stream."""

import codecs
import csv
import io
import json
import math
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any, Literal

from .._model.errors import InputError
from .._model.text import one_line
from .._tables import limits
from .packing import arrow, unpacked
from .reading import shown

Rows = Iterator[tuple[int, list[str]]]
#: How a quote inside a cell is written: twice, as spreadsheets do; after a backslash, as Spark does; or as it is.
Quoting = Literal["doubled", "backslash", "none"]
_ENCODING_REMEDY = "Save it as UTF-8."
_ESCAPE = re.compile(r'\\([\\"])')
_UNESCAPED = {'"': '""', "\\": "\\"}


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    # Office and macOS leave hidden files with the same suffix.
    visible = [path for path in paths if not path.name.startswith(("~$", "."))]
    return [path for path in visible if path.suffix.lower() in suffixes]


def text_encoding(name: str) -> str:
    """The codec that a user named. UTF-8 may start with a byte-order mark."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not a text encoding. Name one such as utf-8, gbk, cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


@contextmanager
def naming_encoding(how: str) -> Iterator[None]:
    """For a caller whose user can name an encoding: adds `how` to the remedy for text that cannot be decoded."""
    try:
        yield
    except InputError as error:
        remedy = f"Save it as UTF-8, or name its encoding: {how}."
        raise InputError(*(problem.replace(_ENCODING_REMEDY, remedy) for problem in error.problems)) from None


def lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Each line with its ending. A line past the limit is refused before it is held in memory."""
    try:
        with unpacked(path) as stream, io.TextIOWrapper(stream, encoding, newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, limits.LINE + 1), ""), start=1):
                if len(line) > limits.LINE:
                    raise InputError(f"{shown(path)}:{number}: the line is over {limits.LINE:,} characters. Split it.")
                yield line
    except UnicodeError:
        raise undecodable(path, encoding) from None


def undecodable(path: Path, encoding: str) -> InputError:
    name = encoding.upper().removesuffix("-SIG")
    return InputError(f"{_first_undecodable(path, encoding)}: the text is not {name}. {_ENCODING_REMEDY}")


def _first_undecodable(path: Path, encoding: str) -> str:
    # Text is decoded in blocks, so the error itself does not know its line.
    try:
        with unpacked(path) as stream, io.TextIOWrapper(stream, encoding, errors="replace") as file:
            pieces = enumerate(iter(partial(file.readline, limits.LINE), ""), start=1)
            return f"{shown(path)}:{next((number for number, line in pieces if chr(0xFFFD) in line), 1)}"
    except UnicodeError:
        return shown(path)


def _with_doubled_quotes(line: str) -> str:
    # The csv module's own escape character would also take the backslash of \N and of C:\temp.
    return _ESCAPE.sub(lambda escape: _UNESCAPED[escape[1]], line)


def delimited_rows(
    path: Path, encoding: str, delimiter: str, quoting: Quoting = "doubled", strict: bool = True
) -> Rows:
    """Each row with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))
    source = lines(path, encoding)
    if quoting == "backslash":
        source = map(_with_doubled_quotes, source)
    rule: Any = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    reader = csv.reader(source, delimiter=delimiter, quoting=rule, strict=strict, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{shown(path)}:{start}: a quoted cell is not closed properly ({error}). "
            'Put the whole cell in quotes, and write each quote inside it as "".'
        ) from None


def quoting_of(path: Path, encoding: str, delimiter: str, width: int) -> Quoting:
    """The rule that the whole file follows. Warehouses do not quote the cells of a TSV file at all."""
    has_escapes = any('\\"' in line for line in lines(path, encoding))
    if not has_escapes and delimiter != "\t":
        return "doubled"
    if _follows("doubled", path, encoding, delimiter, width):
        return "doubled"
    if has_escapes and _follows("backslash", path, encoding, delimiter, width):
        return "backslash"
    return "none" if delimiter == "\t" else "doubled"


def _follows(quoting: Quoting, path: Path, encoding: str, delimiter: str, width: int) -> bool:
    try:
        for _, cells in delimited_rows(path, encoding, delimiter, quoting):
            if any(cells[width:]):
                return False
            text = "".join(cells)
            # A stray quote in a TSV file swallows the rows up to the next one.
            if delimiter == "\t" and "\n" in text and text.count("\t") >= width - 1:
                return False
    except InputError:
        return False
    return True


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it, so that every format gives one result."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else format(value, _float_spec(value))
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return value.decode() if isinstance(value, bytes) else str(value)


def _float_spec(value: float) -> str:
    # A whole number this large has lost digits, and the exponent lets the reader of ids see that.
    return ".16E" if abs(value) >= 1e15 else ""


@contextmanager
def _unreadable_as(path: Path, kind: str) -> Iterator[None]:
    # These libraries raise nearly any exception on a damaged file.
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        raise InputError(
            f"{shown(path)}: cannot read it as {kind}: {one_line(cause)}. Check the file, or export it as CSV."
        ) from None


@contextmanager
def _workbook(path: Path, *, values: bool = True) -> Iterator[Any]:
    import openpyxl

    with _unreadable_as(path, "an .xlsx workbook"), path.open("rb") as file:
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        allowed = min(limits.WORKBOOK, max(limits.WORKBOOK_SMALL, limits.WORKBOOK_RATIO * path.stat().st_size))
        if size > allowed:
            raise InputError(
                f"{shown(path)}: the workbook unpacks to {size:,} bytes, past the limit of {allowed:,} "
                "for a file of its size. Export the sheet as CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
        yield workbook


def sheet_names(path: Path) -> list[str]:
    with _workbook(path) as workbook:
        return [sheet.title for sheet in workbook.worksheets]


def _shown_in_sheet(cell: Any) -> str:
    # The format 00000 is how a spreadsheet keeps the leading zeros of an id.
    if type(cell.value) is int and set(cell.number_format or "") == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell_text(cell.value)


def _sheet_cells(path: Path, name: str, *, values: bool) -> Iterator[tuple[int, Any]]:
    with _workbook(path, values=values) as workbook:
        sheet = workbook[name]
        # Some writers state a wrong size, which would cut the sheet short.
        sheet.reset_dimensions()
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            if number > limits.SHEET_ROWS:
                raise InputError(f"{shown(path)}: the sheet has over {limits.SHEET_ROWS:,} rows. Export it as CSV.")
            yield number, cells


def sheet_rows(path: Path, name: str) -> Rows:
    # A formula that was never calculated reads as a blank. This second reading starts only if there is a suspect.
    formulas = _sheet_cells(path, name, values=False)
    for number, cells in _sheet_cells(path, name, values=True):
        blank = [
            n for n, cell in enumerate(cells) if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
        ]
        written = next(row for n, row in formulas if n == number) if blank else ()
        if lost := [written[n].coordinate for n in blank if written[n].data_type == "f"]:
            raise InputError(
                f"{shown(path)}:{number}: cell {lost[0]} is a formula with no saved value. "
                "Open the workbook in a spreadsheet and save it, or store the cell as text."
            )
        with _unreadable_as(path, "an .xlsx workbook"):
            texts = [_shown_in_sheet(cell) for cell in cells]
        yield number, texts


def parquet_rows(path: Path) -> Rows:
    """The names are row 0, so that the others are counted from 1."""
    parquet = arrow(path, "Parquet").parquet
    with _unreadable_as(path, "Parquet"), parquet.ParquetFile(path) as file:
        yield 0, list(file.schema_arrow.names)
        first = 1
        for batch in file.iter_batches(batch_size=8192):
            yield from enumerate(map(list, zip(*map(_column_text, batch.columns), strict=True)), start=first)
            first += batch.num_rows


def _column_text(column: Any) -> list[str]:
    from pyarrow import types

    # Arrow's own spelling is faster, keeps a float32 short, and copes with nanoseconds.
    if types.is_timestamp(column.type) or types.is_integer(column.type):
        return [text or "" for text in column.cast("string").to_pylist()]
    if types.is_float32(column.type):
        return [_float32_text(text) for text in column.cast("string").to_pylist()]
    if types.is_map(column.type):
        return [cell_text(pairs and dict(pairs)) for pairs in column.to_pylist()]
    return [cell_text(value) for value in column.to_pylist()]


def _float32_text(text: str | None) -> str:
    if text is None or text == "nan":
        return ""
    # From here on a float32 skips whole numbers, and the exponent lets the reader of ids see that.
    if abs(float(text)) >= 2**24:
        return format(float(text), ".8E")
    return text
