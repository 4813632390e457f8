"""Reading one field of a request, a user or an item from a row's cells."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from .._files.structures import read_ids, read_list, structure_in
from .._model.text import quoted
from .._tables.cells import (
    NULL_WORDS,
    cell_text,
    has_no_value,
    read_id,
    read_single_id,
    read_text_cell,
    read_whole,
)
from .columns import ImportedColumn
from .names import PLURALS, REQUEST_FIELDS, is_named

_IDS = ("request_id", "user_id", "item_id", "author", "arm")
_BEFORE_ADDRESS = re.compile(r"[,; ] ?(?=https?://)")
_PICTURE_KEYS = ("large", "hi_res", "url", "src")
TIMES = ("time", "published_at", "expires_at")


def of_cell(column: ImportedColumn, read: Callable[[str], Any]) -> Callable[[list[str]], Any]:
    return lambda cells: read(cells[column.index])


def _position(cell: str) -> int | None:
    if (whole := read_whole(cell)) is None:
        raise ValueError(
            f"{quoted(cell)} is not a position. Give every row a whole number, "
            "or order the items by a falling score with --map score=COLUMN."
        )
    return whole


def _id_reader(name: str, index: int) -> Callable[[list[str]], str | None]:
    # 'None' may name an arm, and 'NA' an item. As a user, either would make one person of all who have no id.
    absent = {"arm": frozenset[str](), "item_id": NULL_WORDS - {"NA"}}.get(name, NULL_WORDS) | {""}

    def read(cells: list[str]) -> str | None:
        cell = _first_if_listed(cells[index]) if name == "author" else cells[index]
        found = read_single_id(cell)
        if name in ("item_id", "user_id") and found.endswith("T00:00:00"):
            raise ValueError(f"the id {quoted(found)} was turned into a date. Export the column again as text.")
        return None if found in absent else found

    return read


def _tags(column: ImportedColumn, cell: str) -> list[str]:
    """Under a name such as is_new, the tag 1 would say nothing, so it is is_new:1."""
    if is_named(column.name, REQUEST_FIELDS["tags"]):
        return read_list(cell)
    return [f"{column.stored_name}:{read_id(value)}" for value in read_list(cell, "|")]


def _images(cell: str) -> list[str]:
    """An address may hold commas, so one separates only where another address follows."""
    if structure_in(cell) is None:
        cell = _BEFORE_ADDRESS.sub("|", cell)
    return read_list(cell, "|\n", _PICTURE_KEYS)


def _first_if_listed(cell: str) -> str:
    """An item has one category and one author. [Ad] and [deleted] are no lists."""
    if any(mark in cell for mark in ",'\"") or cell in ("[]", "{}"):
        entries = structure_in(cell)
        if isinstance(entries, list) or entries == {}:
            return next(iter(read_list(cell)), "")
    return cell


def _first_entry(cell: str) -> str | None:
    """Of a column such as genres: a list, which may hold lists or objects, or a|b."""
    entry: Any = structure_in(cell)
    if entry is None:
        return None if has_no_value(cell) else read_text_cell(cell.partition("|")[0])
    while isinstance(entry, list | dict):
        entry = entry.get("name") if isinstance(entry, dict) else next(iter(entry), None)
    return read_text_cell(cell_text(entry))


def _text(cell: str) -> str | None:
    """A list of paragraphs is one text."""
    paragraphs = structure_in(cell) if cell.startswith(('["', "['", "[]")) else None
    if isinstance(paragraphs, list) and all(isinstance(paragraph, str) for paragraph in paragraphs):
        cell = "\n".join(filter(str.strip, paragraphs))
    return read_text_cell(cell)


def field_reader(name: str, columns: Sequence[ImportedColumn]) -> Callable[[list[str]], Any]:
    """Reads a field from a row's cells: None, or an empty list, where it is blank."""
    first, indices = columns[0], [column.index for column in columns]
    if len(columns) == 1 and is_named(first.name, PLURALS.get(name, ())):
        return of_cell(first, _first_entry)
    if name in _IDS:
        if len(indices) == 1:
            return _id_reader(name, first.index)
        return lambda cells: "-".join(read_single_id(cells[index]) for index in indices)
    if name in TIMES:
        return lambda cells: first.time(" ".join(cells[index] for index in indices))
    if name == "position":
        return of_cell(first, _position)
    if name == "score":
        return of_cell(first, first.number)
    if name == "category" and len(indices) == 1:
        return lambda cells: read_text_cell(_first_if_listed(cells[first.index]))
    if name == "images":
        return lambda cells: [image for index in indices for image in _images(cells[index])] or None
    if name == "tags":
        return lambda cells: [tag for column in columns for tag in _tags(column, cells[column.index])]
    if name in ("interests", "history"):
        split = read_ids if name == "history" else read_list
        return lambda cells: [part for index in indices for part in split(cells[index])]
    read = _text if name == "text" else read_text_cell
    return lambda cells: "\n".join(filter(None, (read(cells[index]) for index in indices))) or None
