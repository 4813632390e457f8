"""CSV files for people to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from .._tables.cells import guarded
from .writing import replacing


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | int | float | None]]) -> None:
    """UTF-8 with the byte-order mark that Excel needs. Text cells follow the rule in `cells.guarded`."""
    with replacing(path) as file:
        file.write("\ufeff")
        # With CRLF the csv module quotes a cell that holds either character.
        writer = csv.writer(file, lineterminator="\r\n")
        writer.writerow(header)
        writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
