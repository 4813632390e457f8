"""Tables that are already open, such as a data frame, read as `recjudge import table` reads a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .._files.columns import Spelling
from .._files.rows import Rows, cell_text
from .._files.tables import Table
from .._importers.imported import Imported
from .._importers.log import Log, import_logs
from .._importers.sampling import Sampling
from .._importers.truth import take_truth
from .._importers.wishes import Wishes
from .._model.errors import InputError
from .._model.request import Request
from .._recommenders.outputs import Frame, frame_rows, plain


@dataclass(frozen=True, kw_only=True)
class _Opened(Spelling):
    table: Table

    def open(self, path: Path, expected: Iterable[str], sheet: str | None = None) -> Table:
        return self.table


def import_table(table: Table, wishes: Wishes, remedy: str) -> Imported:
    """`remedy` follows a message that names one of the command's options, which cannot be given here."""
    try:
        return import_logs([Log(table.path)], wishes, Sampling(), _Opened(table=table))
    except InputError as error:
        problems = [f"{problem} {remedy}" if " --" in problem else problem for problem in error.problems]
        raise InputError(*problems) from None


def frame_requests(frame: Frame) -> list[Request]:
    """Of one row for each shown item. A column named truth holds each item's gain."""
    table = frame_table(frame, "frame")
    has_truth = "truth" in table.names
    wishes = Wishes(mapped={"behavior.truth": "truth"} if has_truth else {})
    imported = import_table(table, wishes, "A frame takes no such option: rename, add or drop the column instead.")
    if has_truth:
        take_truth(imported, "truth")
    return imported.requests


def frame_table(frame: Frame, name: str) -> Table:
    """`name` stands in messages where a file's would, before the row's number from 1."""
    records = frame_rows(frame)
    if not records:
        raise InputError(f"The {name} has no rows. Check how it was filtered.")

    def rows() -> Rows:
        for number, record in enumerate(records, start=1):
            yield number, [cell_text(plain(value)) for value in record.values()]

    return Table(Path(name), [str(column) for column in records[0]], 0, rows)
