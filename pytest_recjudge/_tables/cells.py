"""Ids, scores and guarded text in a table's cells. A cell that cannot be read raises ValueError with the remedy."""

import json
import math
import re
import unicodedata
from datetime import date, datetime, time

from .._model.text import quoted

_NEEDS_GUARD = re.compile(r"^['=+\-@\s]|\s$|^[0-9]+[.,][0-9]")
_WHOLE = re.compile(r"([+-]?[0-9]+)(?:[.,]0+)?")
# 12.000 is left alone: it may be twelve thousand.
_FLOATED_ID = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,](?:0{1,2}|0{4,})")
_ROUNDED_ID = re.compile(r"-?[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]+")
# A spreadsheet shows a long number in groups, and 3-1 as a date.
_FORMATTED_ID = re.compile(
    r"[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]{0,2}(?:[. \xa0][0-9]{3}){2,}"
    r"|[1-9][0-9]{0,2}(?:[\xa0\u202f][0-9]{3})+"
    r"|[0-9]{1,2}-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
)
# What keeps an id as text in a spreadsheet, and what Python prints around one.
_WRAPPED_ID = re.compile(
    r"""="(.*)"|'([0-9]+)|b'(.*)'|(?:(?:np|numpy)\.\w+|tensor|Decimal|UUID|ObjectId)\(['"]?(.*?)['"]?\)"""
)
_COLLECTION = re.compile(
    r"""
      \[ (?= \] | .*[,'"0-9] ) .* \]        # [11, 12], but not [deleted]
    | \{ (?= [0-9]*\} | .*[,:=] ) .* \}     # {"id": 1} and {11}, but not a GUID in braces
    | \( (?= .*, ) .* \)
    | \w*\d (?: ,\ ?\w*\d )+                # a1,a2
    | \d+ (?: [|;\ ]\d+ ){2,}               # 11|12|13
    """,
    re.VERBOSE | re.DOTALL,
)
_INVISIBLE = " \t\r\n\xa0\u3000\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff"

#: What databases, spreadsheets and data frames write for no value, and nobody writes as text.
NULL_MARKS = frozenset(
    {"\\N", "\\\\N", "NULL", "(null)", "(NULL)", "[NULL]", "[null]", "<null>", "<NULL>", "<nil>", "ᴺᵁᴸᴸ"}
    | {"__HIVE_DEFAULT_PARTITION__", "NaN", "NaT", "<NA>", "#N/A", "#N/A N/A", "#NV", "#N/D", "#N/B", "#Н/Д"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)
#: How a spreadsheet's row of sums begins.
TOTALS = frozenset(["Total", "TOTAL", "total", "Totals", "Grand Total", "Grand total", "合计", "总计"])
#: These mean no value too, but may also be a title or a region.
NULL_WORDS = frozenset({"NA", "N/A", "n/a", "nan", "null", "None", "undefined"})
_NO_NUMBER = frozenset({"-", "--", "–", "—", "nil", "inf", "-inf", "infinity", "-infinity"})
_NO_VALUE = frozenset({"", *_NO_NUMBER, *(word.casefold() for word in NULL_MARKS | NULL_WORDS)})
_FORMULA_ERROR = re.compile(
    r"#(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|WERT|BEZUG|ZAHL|VALEUR|NOMBRE)!"
    r"|#(?:NAME|NOM)\?|#¡\w+!|#GETTING_DATA|#{4,}|Err:5[0-9][0-9]"
)


def guarded(text: str) -> str:
    r"""Text that a spreadsheet does not run as a formula, and that `unguarded` gives back unchanged.

    One apostrophe goes before a text cell that matches
    /^['=+\-@\s]|\s$|^[0-9]+[.,][0-9]/. A score is a number and takes none. CSV quoting comes afterwards.
    """
    return "'" + text if _needs_guard(text) else text


def _needs_guard(text: str) -> bool:
    # Nor may text that looks like no value, or like a damaged id, be read back as one.
    if _NEEDS_GUARD.search(text) or text in NULL_MARKS or is_formula_error(text):
        return True
    if text != text.strip(_INVISIBLE) or (text.isdecimal() and not text.isascii()):
        return True
    return any(form.fullmatch(text) for form in (_ROUNDED_ID, _FORMATTED_ID, _WRAPPED_ID))


def _is_guarded(cell: str) -> bool:
    return cell.startswith("'") and _needs_guard(cell[1:])


def unguarded(cell: str) -> str:
    return cell[1:] if _is_guarded(cell) else cell.strip()


def is_formula_error(cell: str) -> bool:
    return cell.startswith(("#", "Err:")) and _FORMULA_ERROR.fullmatch(cell) is not None


def holds_no_label(cell: str) -> bool:
    """Stricter than for other numbers: 'None' may be the lowest level, and an error stands where a grade was."""
    folded = cell.strip().casefold()
    return folded in _NO_VALUE and folded not in _NO_NUMBER and folded != "none"


def has_no_value(cell: str) -> bool:
    """For numbers, times and lists: as a title, 'NA' is text."""
    cell = cell.strip()
    return cell.casefold() in _NO_VALUE or is_formula_error(cell)


def read_id(cell: str) -> str:
    """12.0 and ="12" are 12, and 007 stays 007. An id that has lost digits is refused."""
    if cell.isalnum() and cell.isascii():
        return cell
    if _is_guarded(cell):
        return cell[1:]
    cell = cell.strip(_INVISIBLE).strip()
    if wrapped := _WRAPPED_ID.fullmatch(cell):
        cell = wrapped[wrapped.lastindex or 0]
    if cell.isdecimal():
        return unicodedata.normalize("NFKC", cell)
    if _ROUNDED_ID.fullmatch(cell):
        cell = _with_every_digit(cell)
    floated = _FLOATED_ID.fullmatch(cell)
    if _ROUNDED_ID.fullmatch(cell) or (floated and abs(float(floated[1])) >= 2**53):
        raise ValueError(f"the id {quoted(cell)} was rounded as a number. Export the column again as text.")
    if _FORMATTED_ID.fullmatch(cell):
        raise ValueError(f"the id {quoted(cell)} is formatted as a number or a date. Export the column again as text.")
    if is_formula_error(cell):
        raise ValueError(
            f"the id {quoted(cell)} is a spreadsheet's error. Restore the id, and keep the column as text."
        )
    if floated:
        return floated[1]
    return "" if cell in NULL_MARKS else cell


def _with_every_digit(scientific: str) -> str:
    """1.03E+02 is 103. Any that may have lost a digit, also as a float32, is left as it is."""
    mantissa, _, exponent = scientific.replace(",", ".").lower().partition("e")
    value = float(f"{mantissa}e{exponent}")
    is_exact = value.is_integer() and abs(value) < 2**24 and len(mantissa.partition(".")[2]) >= int(exponent)
    return str(int(value)) if is_exact else scientific


def read_single_id(cell: str) -> str:
    """For a log or a catalogue, where an export may have put a whole list or object in an id's place."""
    found = read_id(cell)
    if not found.isalnum() and _COLLECTION.fullmatch(found):
        raise ValueError(
            f"{quoted(cell)} is a list or an object, and not one id. "
            "Export one id a cell, or a JSON list of ids under a name such as item_ids."
        )
    return found


def read_whole(cell: str) -> int | None:
    """2, 2.0 and 2,0 are 2; None for anything that is not a whole number."""
    match = _WHOLE.fullmatch(unicodedata.normalize("NFKC", unguarded(cell)).replace("\u2212", "-"))
    return int(match[1]) if match and len(match[1]) < 20 else None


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
        # A whole number this large has lost digits, and the exponent lets the reader of ids see that.
        if abs(value) >= 1e15:
            return format(value, ".16E")
        return str(int(value)) if value.is_integer() else format(value)
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return value.decode() if isinstance(value, bytes) else str(value)


def name_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def read_text_cell(cell: str) -> str | None:
    """Line ends inside a cell are made LF, so that saving a file elsewhere changes no fingerprint."""
    text = cell.replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text or text in NULL_MARKS or is_formula_error(text):
        return None
    return text
