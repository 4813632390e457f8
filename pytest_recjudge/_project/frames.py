"""A data frame as a set, read as `recjudge import table` reads a file."""

from typing import Any

from .._importers.imported import Imported
from .._importers.log import Log, import_logs
from .._importers.options import ImportOptions
from .._importers.sampling import Sampling
from .._importers.truth import take_truth
from .._model.errors import InputError
from .._model.request import Request
from .._tables.opening import open_table
from .._tables.table import ReadOptions, Table


def import_table(table: Table, options: ImportOptions, remedy: str) -> Imported:
    """`remedy` follows a message that names one of the command's options, which cannot be given here."""
    try:
        return import_logs([Log(table)], options, Sampling(), ReadOptions())
    except InputError as error:
        problems = [f"{problem} {remedy}" if " --" in problem else problem for problem in error.problems]
        raise InputError(*problems) from None


def frame_requests(frame: Any) -> list[Request]:
    """Of one row for each shown item. A column named truth holds each item's gain."""
    table = open_table(frame)
    has_truth = "truth" in table.names
    options = ImportOptions(mapped={"behavior.truth": "truth"} if has_truth else {})
    imported = import_table(table, options, "A frame takes no such option: rename, add or drop the column instead.")
    if has_truth:
        take_truth(imported, "truth")
    return imported.requests


def frame_table(frame: Any, name: str) -> Table:
    return open_table(frame, name=name)
