"""A data frame as a set, read as `recjudge import table` reads a file."""

from typing import Any

from .._importers.layout import lay_out
from .._importers.log import import_logs
from .._importers.log_tables import LogTables
from .._importers.options import ImportOptions
from .._importers.truth import take_truth
from .._model.errors import InputError
from .._model.request import Request
from .._tables.opening import open_table


def frame_requests(frame: Any) -> list[Request]:
    """Of one row for each shown item. A column named truth holds each item's gain."""
    table = open_table(frame)
    has_truth = "truth" in table.names
    options = ImportOptions(mapped={"behavior.truth": "truth"} if has_truth else {})
    try:
        imported = import_logs([LogTables(lay_out(table, "log", options))], options)
    except InputError as error:
        remedy = "A frame takes no such option: rename, add or drop the column instead."
        raise InputError(*(f"{one} {remedy}" if " --" in one else one for one in error.problems)) from None
    if has_truth:
        take_truth(imported, "truth")
    return imported.requests
