"""Frames and dicts that a recommender returns, whose columns and keys say what they hold."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from .._files.structures import read_ids
from .._importers.names import ITEM_FIELDS, hidden_as, is_users
from .._model.request import Item
from .entries import BadList, Entry, as_id, as_item, brief, plain
from .list_columns import LIST_NAMES, OutputColumns, find_columns, is_key_named
from .ordering import BLANK_ID, RankedEntry
from .unnamed_values import flat_values, is_number, is_row, values_of

Row = Mapping[str, Any]

_FIELDS_WITH_OTHER_NAMES = ("title", "text", "category", "author")


def frame_rows(frame: Any) -> list[dict[str, Any]]:
    """Of a frame of Polars, Arrow or pandas, where an index that has a name is a column like any other."""
    if hasattr(frame, "to_dicts"):
        return list(frame.to_dicts())
    if hasattr(frame, "to_pylist"):
        return list(frame.to_pylist())
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(level=named)
    names = [str(name) for name in frame.columns]
    columns = [values_of(column) for _, column in frame.items()]
    return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def columns_of(row: Row) -> OutputColumns:
    columns = find_columns(list(row))
    if not columns.items:
        raise BadList(f"returned the columns {brief(list(row))}; name the one with the ids item_id")
    return columns


def holds_a_list(row: Row, columns: OutputColumns) -> bool:
    first, *more = columns.items
    is_printed = (
        isinstance(row[first], str) and not columns.has_order and is_key_named(first, [*LIST_NAMES, "prediction"])
    )
    return bool(more) or is_row(row[first]) or is_printed


def list_in(row: Row, columns: OutputColumns) -> list[Any]:
    """The entries of a row that holds a whole list: as they stand, or as dicts with the values that order them."""
    named = {"id": columns.items, "score": columns.scores, "distance": columns.distances}
    if len(columns.items) > 1:
        lists = {key: [row[name] for name in names] for key, names in named.items() if names}
        # The cells after a short list are blank.
        lists["id"] = ["-1" if plain(one) is None else one for one in lists["id"]]
    else:
        cells = {key: row[names[0]] for key, names in named.items() if names} | {"rank": row.get(columns.rank or "")}
        lists = {key: flat_values(cell) for key, cell in cells.items() if is_row(cell)}
    if "id" not in lists:
        try:
            return read_ids(row[columns.items[0]])
        except ValueError as error:
            raise BadList(f"returned a list as text: {error}") from None
    if len(lists) == 1:
        return lists["id"]
    if len(set(map(len, lists.values()))) > 1:
        raise BadList("returned more or fewer scores or ranks than ids; give one for each")
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def from_frame(rows: Sequence[Row], columns: OutputColumns) -> list[RankedEntry]:
    """Rows of one item each. Other columns are fields or attributes, but for those that no judge may see."""
    for name in columns.possible_scores if not columns.has_order else ():
        values = [row[name] for row in rows]
        if all(map(is_number, values)) and values != sorted(values, reverse="dist" not in name.lower()):
            raise BadList(
                f"returned rows that are not in the order of {name!r}. Name it score to order by it, or add a rank"
            )
    fields, attributes = _described_by(columns)
    entries = []
    for place, row in enumerate(rows):
        if plain(given := row[columns.items[0]]) is None:
            raise BadList(BLANK_ID)
        entry: Entry = as_id(given)
        if fields or attributes:
            item = {field: row[name] for field, name in fields.items()}
            item["attributes"] = (plain(item.get("attributes")) or {}) | {name: row[name] for name in attributes}
            entry = as_item({**item, "id": entry}, place)
        entries.append(_ranked_entry(entry, row, columns, blank=math.nan))
    return entries


@lru_cache(maxsize=256)
def _described_by(columns: OutputColumns) -> tuple[dict[str, str], list[str]]:
    """The column of each field, and the columns that are attributes."""
    fields = {name: name for name in columns.others if name in Item.model_fields and name != "id"}
    # LensKit adds the numbers that one training run gave to the items.
    free = [name for name in columns.others if name not in (*fields, "id", "item_num")]
    for field in _FIELDS_WITH_OTHER_NAMES:
        for name in free:
            if is_key_named(name, ITEM_FIELDS[field]):
                fields.setdefault(field, name)
    return fields, [name for name in free if name not in fields.values() and not (hidden_as(name) or is_users(name))]


def from_dict(given: Mapping[Any, Any], place: int) -> RankedEntry:
    """Unlike a frame's columns, its keys were typed one by one, so one that is no field is taken for a slip."""
    row = {str(key): value for key, value in given.items()}
    columns = find_columns(list(row), {"item_id": "id"} if "id" in row else None)
    unsettled = [] if columns.has_order else columns.possible_scores
    fields = {name: row[name] for name in columns.others if name in unsettled or not hidden_as(name)}
    if len(columns.items) == 1:
        fields["id"] = row[columns.items[0]]
    is_bare = fields.keys() == {"id"} and row.keys() != {"id"}
    entry = as_id(fields["id"]) if is_bare else as_item(fields, place)
    return _ranked_entry(entry, row, columns, blank=None)


def _ranked_entry(entry: Entry, row: Row, columns: OutputColumns, blank: float | None) -> RankedEntry:
    def number(name: str, sign: int = 1) -> float | None:
        if row[name] is None:
            return blank
        try:
            return sign * float(row[name])
        except (TypeError, ValueError):
            return math.nan

    rank = number(columns.rank) if columns.rank else None
    if columns.scores:
        return RankedEntry(entry, number(columns.scores[0]), rank)
    return RankedEntry(entry, number(columns.distances[0], -1) if columns.distances else None, rank)
