"""Ids, scores and guarded text in a table's cells. A cell that cannot be read raises ValueError with the remedy."""

import re
import unicodedata

from .._model.text import one_line

_NEEDS_GUARD = re.compile(r"^['=+\-@\s]|\s$|^[0-9]+[.,][0-9]")
_WHOLE = re.compile(r"([+-]?[0-9]+)(?:[.,]0+)?")
_FLOATED_ID = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]0{1,2}")
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+")
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})


def guarded(text: str) -> str:
    r"""Text that a spreadsheet does not run as a formula, and that `unguarded` gives back unchanged.

    The rule, which the review page's JavaScript follows too: one apostrophe goes before a text cell that matches
    /^['=+\-@\s]|\s$|^[0-9]+[.,][0-9]/. A score is a number and takes none. CSV quoting comes afterwards.
    """
    return "'" + text if _NEEDS_GUARD.search(text) else text


def _is_guarded(cell: str) -> bool:
    return cell.startswith("'") and _NEEDS_GUARD.search(cell[1:]) is not None


def unguarded(cell: str) -> str:
    return cell[1:] if _is_guarded(cell) else cell.strip()


def quoted(cell: str) -> str:
    """A cell as a message shows it."""
    return f"'{one_line(cell, 50)}'"


def has_no_value(cell: str) -> bool:
    """For numbers and times only: as an id or a title, 'NA' is text."""
    return cell.strip().casefold() in _NO_VALUE


def read_id(cell: str) -> str:
    """12.0 is 12, and 007 stays 007."""
    if cell.isalnum():
        return cell
    if _is_guarded(cell):
        return cell[1:]
    cell = cell.strip()
    if _ROUNDED_ID.fullmatch(cell):
        raise ValueError(f"the id {quoted(cell)} was rounded as a number. Export the column again as text.")
    return floated[1] if (floated := _FLOATED_ID.fullmatch(cell)) else cell


def read_whole(cell: str) -> int | None:
    """2, 2.0 and 2,0 are 2; None for anything that is not a whole number."""
    match = _WHOLE.fullmatch(unicodedata.normalize("NFKC", unguarded(cell)).replace("\u2212", "-"))
    return int(match[1]) if match and len(match[1]) < 20 else None
