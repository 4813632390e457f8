"""A job's output with a row for each item, whether it was written long, wide or with a list in each row."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._files.structures import ID_SEPARATORS, read_structure, structure_in
from .._importers.names import ITEM_FIELDS, LISTS
from .._model.errors import InputError
from .._model.text import quoted
from .._tables.cells import has_no_value
from .._tables.column import Column, column_of
from .._tables.database import connect, json_pointer, literal, parquet_scan, query, store
from .._tables.table import Table
from .list_columns import LIST_NAMES, OutputColumns, find_columns, is_key_named, names_items
from .ordering import FILLER_IDS
from .unnamed_values import is_number

_ROWS_SEEN = 1000
_MOST_KEYS = 200
# A GUID in braces is one id.
_BRACKETED = re.compile(r"\[|array\(|[{(].*[,:]")
#: A name and its SQL.
Selected = dict[str, str]


class LongTable(NamedTuple):
    table: Table
    columns: OutputColumns
    #: Where each row held a whole list: the SQL for an item's number in it. The rows of one list share their `row`.
    entry: str | None = None
    #: The scores are the second halves of pairs, and nothing says that they are scores.
    has_pairs: bool = False


def long_table(table: Table, mapped: Mapping[str, str]) -> LongTable:
    table = _with_objects_opened(table, mapped)
    # A mapped name may be of a key inside a list, as recs.sku is.
    outer = {field: name for field, name in mapped.items() if table.find(name) is not None}
    if "item_id" in mapped.keys() - outer.keys():
        holder = mapped["item_id"].rpartition(".")[0]
        outer["item_id"] = holder if table.find(holder) is not None else mapped["item_id"]
    outer = {field: column_of(table, name).name for field, name in outer.items()}
    columns = find_columns(table.names, outer)
    if len(columns.items) > 1:
        return _from_wide(table, columns)
    if columns.items and _holds_lists(column_of(table, columns.items[0]), columns):
        return _from_nested(table, columns, mapped)
    for name in mapped.values():
        table.require(name)
    return LongTable(table, columns)


def _select(table: Table, names: Iterable[str], cells: Iterable[str]) -> Table:
    """A table of these SQL expressions, whose rows keep their places."""
    listed = list(cells)
    numbered = ", ".join(f"c{number}" for number in range(len(listed)))
    sql = f"(FROM (SELECT row, {', '.join(listed)} FROM {table.sql}) AS selected(row, {numbered}))"
    return replace(table, names=list(names), sql=sql)


def _first_cells(column: Column) -> list[str]:
    sql = f"SELECT trim({column.texts()}) AS cell FROM {column.table.sql} WHERE cell <> '' LIMIT {_ROWS_SEEN}"
    return [cell for (cell,) in column.table.fetch(sql)]


def _keys_of(column: Column) -> Selected:
    """Of a column of objects. Any other has none."""
    kind = query(f"SELECT {column.sql} FROM {column.table.sql}").types[0]
    if kind.id == "struct":
        return {key: f"struct_extract_at({column.sql}, {n})" for n, (key, _) in enumerate(kind.children, start=1)}
    if column.type != "VARCHAR" or not any(cell.startswith('{"') for cell in _first_cells(column)):
        return {}
    as_json = f"try_cast({column.sql} AS JSON)"
    sql = f"SELECT DISTINCT unnest(json_keys({as_json})) FROM {column.table.sql} ORDER BY 1 LIMIT {_MOST_KEYS}"
    return {key: f"json_extract_string({as_json}, {json_pointer(key)})" for (key,) in column.table.fetch(sql)}


def _holds_scores_by_id(column: Column) -> bool:
    if not is_key_named(column.name, LIST_NAMES) or column.type.startswith("STRUCT"):
        return False
    first = structure_in(next(iter(_first_cells(column)), ""))
    return isinstance(first, dict) and all(map(is_number, first.values())) and not any(map(names_items, first))


def _with_objects_opened(table: Table, mapped: Mapping[str, str]) -> Table:
    """A key gets a column, such as input.userId, where it may say whose list a row is or what is in it."""
    found = find_columns(table.names)
    owner = found.request or found.user
    needed = [owner, *found.items] if owner and found.items and not mapped else table.names
    selected: Selected = {}
    for index, name in enumerate(table.names):
        column = Column(table, index)
        keys = _keys_of(column) if name in needed and not _holds_scores_by_id(column) else {}
        selected |= {f"{name}.{key}": sql for key, sql in keys.items()} or {name: f"c{index}"}
    return table if list(selected) == table.names else _select(table, selected, selected.values())


def _separator(cells: Sequence[str]) -> str | None:
    return next((mark for mark in ID_SEPARATORS if any(mark in cell for cell in cells)), None)


def _is_bracketed(column: Column) -> bool:
    cells = [cell for cell in _first_cells(column) if cell not in FILLER_IDS]
    return any(map(_BRACKETED.match, cells))


def _holds_lists(items: Column, columns: OutputColumns) -> bool:
    """Text such as 5 1 7 is a list under a list's name, or where nothing else orders the rows."""
    if items.is_numeric:
        return False
    may_be_separated = not columns.has_order or is_key_named(items.name, LIST_NAMES)
    return _is_bracketed(items) or (may_be_separated and _separator(_first_cells(items)) is not None)


def _as_json(cell: str) -> str:
    entries = [] if has_no_value(cell) else read_structure(cell)
    if entries is None:
        raise ValueError(f'cannot read the list {quoted(cell)}. Write it as JSON, such as ["a", "b"].')
    if isinstance(entries, dict):
        entries = [{"item_id": item, "score": score} for item, score in entries.items()]
    return json.dumps(entries)


def _lists(column: Column) -> str | None:
    """The column as SQL lists, if it holds any."""
    if column.type.endswith("]"):
        return column.sql
    if column.type.startswith("MAP"):
        return f"list_transform(map_entries({column.sql}), lambda entry: {{item_id: entry.key, score: entry.value}})"
    if column.type != "VARCHAR":
        return None
    if not _is_bracketed(column):
        if (separator := _separator(_first_cells(column))) is None:
            return None
        return f"list_filter(string_split({column.texts()}, {literal(separator)}), lambda part: trim(part) <> '')"
    # Python's tuples and Spark's structs of numbers are JSON but for their brackets.
    cell = column.sql
    printed = f"""CASE WHEN regexp_matches({cell}, '["'']') THEN {cell} ELSE translate({cell}, '(){{}}', '[][]') END"""
    is_json = f"starts_with({printed}, '[') AND json_valid({printed})"
    return f"json_extract_string({column.converted(is_json, printed, _as_json, 'VARCHAR')}, '$[*]')"


def _unnested(table: Table, columns: OutputColumns, items: str, beside: Selected) -> tuple[Table, Selected]:
    """The table has the items first, and each one's number last. With it comes what else it holds, by name."""
    owners = {name: column_of(table, name).sql for name in (columns.request, columns.user) if name}
    names = [columns.items[0], *beside, *owners]
    lists = _select(table, names, [items, *beside.values(), *owners.values()])
    cells = [f"unnest(c{n})" if n <= len(beside) else f"c{n}" for n in range(len(lists.names))]
    flat = _select(lists, [*names, ""], [*cells, "generate_subscripts(c0, 1)"])
    if "VARCHAR[]" in lists.types:
        # Text is parsed once.
        stored = store(connect(), f"FROM {flat.sql}")
        flat = replace(flat, sql=f"(FROM {parquet_scan(stored.path)})", scratch=[*flat.scratch, stored])
    return flat, {name: f"c{n}" for n, name in enumerate([*beside, *owners], start=1)}


def _from_wide(table: Table, columns: OutputColumns) -> LongTable:
    def as_list(names: Sequence[str]) -> str:
        return f"[{', '.join(column_of(table, name).texts() for name in names)}]"

    values = {"score": columns.scores, "distance": columns.distances}
    beside = {field: as_list(names) for field, names in values.items() if names}
    flat, others = _unnested(table, columns, as_list(columns.items), beside)
    # The cells after a short list are blank.
    return _named(flat, {"item_id": f"coalesce({Column(flat, 0).ids()}, '-1')"} | others, columns, {})


def _from_nested(table: Table, columns: OutputColumns, mapped: Mapping[str, str]) -> LongTable:
    [holder] = columns.items
    fields = {
        name: field for field in ITEM_FIELDS for name in columns.others if is_key_named(name, LISTS.get(field, ()))
    }
    names = [*filter(None, [columns.rank]), *columns.scores, *columns.distances, *fields]
    beside = {fields.get(name, name): lists for name in names if (lists := _lists(column_of(table, name)))}
    flat, others = _unnested(table, columns, _lists(column_of(table, holder)) or "NULL", beside)
    flat = replace(flat, delimiter=None)
    entries = Column(flat, 0)
    inner = {field: name.removeprefix(f"{holder}.") for field, name in mapped.items() if name != holder}
    if keys := _keys_of(entries):
        return _named(flat, keys | others, columns, inner)
    if entries.is_numeric or not _is_bracketed(entries):
        return _named(flat, {"item_id": entries.sql} | others, columns, inner)
    halves = [f"json_extract_string({entries.texts()}, '$[{half}]')" for half in (0, 1)]
    if any(table.fetch(f"SELECT 1 FROM {flat.sql} WHERE json_array_length({entries.texts()}) <> 2 LIMIT 1")):
        raise InputError(f"{table.name}: {holder} holds lists of lists. Give ids, (id, score) pairs or objects.")
    return _named(flat, {"item_id": halves[0], "score": halves[1]} | others, columns, inner)._replace(has_pairs=True)


def _named(flat: Table, selected: Selected, outer: OutputColumns, mapped: Mapping[str, str]) -> LongTable:
    table = _select(flat, [*selected, ""], [*selected.values(), f"c{len(flat.names) - 1}"])
    owners = {field: name for field, name in (("request_id", outer.request), ("user_id", outer.user)) if name}
    named = {field: column_of(table, name).name for field, name in mapped.items()}
    return LongTable(table, find_columns(table.names, named | owners), entry=f"c{len(selected)}")
