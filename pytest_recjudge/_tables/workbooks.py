"""A sheet of an .xlsx workbook, with each cell as the spreadsheet would write it to CSV."""

import csv
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._model.errors import InputError, suggest
from .._model.text import shown
from . import limits
from .cells import cell_text
from .database import ScratchFile, unreadable_as
from .delimited import load_csv
from .header import Header, column_names, find_header
from .table import Table
from .text_files import check_unpacked_size


def open_workbook(path: Path, expected: Collection[str], sheet: str | None) -> Table | None:
    with _workbook(path, values=True) as workbook:
        names = [each.title for each in workbook.worksheets]
    if sheet is not None and sheet not in names:
        raise InputError(f"{shown(path)}: there is no sheet {sheet!r}. {suggest(sheet, names)}")
    searched = [sheet] if sheet else names
    headers = {name: header for name in searched if (header := find_header(_rows(path, name), expected))}
    most = max((header.matches for header in headers.values()), default=0)
    # A sheet of notes may name a column or two; one that names about as many is another table.
    likely = [name for name, header in headers.items() if 2 * header.matches > most or header.matches == most]
    if len(likely) > 1:
        raise InputError(
            f"{shown(path)}: the sheets {', '.join(map(repr, likely))} all hold such a table. "
            "Keep one, or name one: --sheet in an import, `sheet` in a label file's settings."
        )
    return _read_sheet(path, likely[0], headers[likely[0]]) if likely else None


def _read_sheet(path: Path, sheet: str, header: Header) -> Table:
    width = len(header.cells)
    text = ScratchFile()
    with text.path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for number, cells in _rows(path, sheet):
            if number <= header.line:
                continue
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{shown(path)}:{number}: the row has more cells than the header's {width}. Name them."
                )
            writer.writerow(cells[:width] or [""])
    sql, stored, _ = load_csv(text.path, header.cells, ",")

    def place(row: int) -> str:
        return f"{shown(path)}:{header.line + row}"

    return Table(shown(path), column_names(header.cells), sql, place, sheet=sheet, scratch=[stored])


@contextmanager
def _workbook(path: Path, *, values: bool) -> Iterator[Any]:
    import openpyxl

    with unreadable_as(shown(path), "an .xlsx workbook"), path.open("rb") as file:
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > limits.WORKBOOK:
            raise InputError(f"{shown(path)}: it unpacks to over {limits.WORKBOOK:,} bytes. Export the sheet as CSV.")
        check_unpacked_size(path, path.stat().st_size, size, "Export the sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
        yield workbook


def _cells(path: Path, name: str, *, values: bool) -> Iterator[tuple[int, Any]]:
    with _workbook(path, values=values) as workbook:
        sheet = workbook[name]
        # Some writers state a wrong size, which would cut the sheet short.
        sheet.reset_dimensions()
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            if number > limits.SHEET_ROWS:
                raise InputError(f"{shown(path)}: the sheet has over {limits.SHEET_ROWS:,} rows. Export it as CSV.")
            yield number, cells


def _rows(path: Path, name: str) -> Iterator[tuple[int, list[str]]]:
    # A formula that was never calculated reads as a blank. This second reading starts only if there is a suspect.
    formulas = _cells(path, name, values=False)
    for number, cells in _cells(path, name, values=True):
        blank = [
            n for n, cell in enumerate(cells) if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
        ]
        written = next(row for n, row in formulas if n == number) if blank else ()
        if lost := [written[n].coordinate for n in blank if written[n].data_type == "f"]:
            raise InputError(
                f"{shown(path)}:{number}: cell {lost[0]} is a formula with no saved value. "
                "Open the workbook in a spreadsheet and save it, or store the cell as text."
            )
        with unreadable_as(shown(path), "an .xlsx workbook"):
            texts = [_as_shown(cell) for cell in cells]
        yield number, texts


def _as_shown(cell: Any) -> str:
    # The format 00000 is how a spreadsheet keeps the leading zeros of an id.
    if type(cell.value) is int and set(cell.number_format or "") == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell_text(cell.value)
