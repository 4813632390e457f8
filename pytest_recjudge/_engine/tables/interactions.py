"""Tables with a row for each user and item: held-out truth, and histories."""

from dataclasses import replace
from typing import Any

from ..._importers.names import CLICKS, FIELDS, GRADES
from ..._model.errors import InputError
from ..._model.mapped_table import MappedTable
from ..._model.text import one_line
from ..._tables.column import Column
from ..._tables.opening import open_table
from ..._tables.table import HEADER, Table

MAPPABLE = ("user_id", "item_id", "gain")
_GAINS = ("gain", "truth", "rel", *GRADES, *CLICKS)
_EXPECTED = (*FIELDS["user_id"], *FIELDS["request_id"], *FIELDS["item_id"], *_GAINS)
#: A table with one of these is a log of what was shown.
_OF_A_LOG = ("request_id", "position", "score", "query", "arm", "title", "text", "history", "profile", "interests")


def open_interactions(source: Any, name: str) -> Table:
    """Of a `MappedTable` or a frame. A mapped column takes its field's name."""
    if not isinstance(source, MappedTable):
        return open_table(source, _EXPECTED, name=name)
    source.check_fields(MAPPABLE)
    table = open_table(source.path, [*_EXPECTED, *(column for _, column in source.columns)])
    names = list(table.names)
    for field, column in source.columns:
        # One mapping serves all the tables of a command, and only some may call their ids so.
        index = table.require(column) if field == "gain" else table.find(column)
        if index is not None:
            names = ["" if name == field else name for name in names]
            names[index] = field
    return replace(table, names=names)


def holds_only_truth(table: Table) -> bool:
    """Whether a frame is held-out truth, and no log of impressions."""
    of_a_log = [*(alias for field in _OF_A_LOG for alias in FIELDS[field]), "truth", *CLICKS]
    has_ids = all(table.find(*FIELDS[field]) is not None for field in ("user_id", "item_id"))
    return has_ids and table.find(*of_a_log) is None


def user_ids(table: Table) -> str:
    return _filled(_column(table, "user_id", *FIELDS["user_id"], *FIELDS["request_id"]))


def truth_rows(table: Table) -> tuple[str, str]:
    """A query for key, item and gain, and a sentence that says how the table was read."""
    if None not in (table.find(*FIELDS["user_id"]), table.find(*FIELDS["request_id"])):
        raise InputError(
            f"{table.place(HEADER)}: it names both users and requests, and a table of truth holds one answer for each "
            "user. Drop one of the two columns, or make a set of it with `recjudge import table`."
        )
    gain = _gain_column(table)
    order = table.find(*FIELDS["position"], *FIELDS["score"])
    if gain is None and order is not None:
        raise InputError(
            f"{table.place(HEADER)}: with the column {table.names[order]!r} it looks like lists, and not like truth. "
            "If every row is a true item, drop that column. If one column holds the gains, name it gain."
        )
    gains = _filled(gain, as_number=True) if gain else "1.0::DOUBLE"
    said = f"its column {gain.name!r} is the gain" if gain else "every row is a true item, with a gain of 1"
    return f"SELECT {_pairs(table)}, {gains} AS gain FROM {table.sql}", f"{table.name}: {said}."


def history_rows(table: Table) -> str:
    """A query for key, item, and the place and entry that put a history in order."""
    index = table.find(*FIELDS["time"])
    place = "0" if index is None else _moments(Column(table, index))
    return f"SELECT {_pairs(table)}, {place}::DOUBLE AS place, row AS entry FROM {table.sql}"


def _moments(time: Column) -> str:
    return time.sql if time.is_numeric else f"epoch({time.times()})"


def _pairs(table: Table) -> str:
    column = _column(table, "item_id", *FIELDS["item_id"])
    if column.type.endswith("]"):
        raise InputError(f"{table.place(HEADER)}: {column.name} holds lists. Explode it into a row for each item.")
    items = _filled(column)
    return f"{user_ids(table)} AS key, {items} AS item"


def _column(table: Table, *aliases: str) -> Column:
    return Column(table, table.require(*aliases))


def _gain_column(table: Table) -> Column | None:
    found = {table.find("gain")} - {None} or {table.find(alias) for alias in _GAINS}
    columns = [Column(table, index) for index in sorted(index for index in found if index is not None)]
    if len(columns) > 1:
        names = " and ".join(repr(one_line(column.name, 40)) for column in columns)
        raise InputError(f"{table.place(HEADER)}: {names} could each be the gain. Name the right one gain.")
    return columns[0] if columns else None


def _filled(column: Column, *, as_number: bool = False) -> str:
    """Ids that are integers stay so."""
    values = column.sql
    if as_number:
        values = column.numbers()
    elif not column.type.endswith(("INT", "INTEGER")):
        values = column.ids()
    _refuse_first(column, f"{values} IS NULL", "Fill it in, or remove the row.")
    return values


def _refuse_first(column: Column, condition: str, remedy: str) -> None:
    table = column.table
    [(row,)] = table.fetch(f"SELECT min(row) FROM {table.sql} WHERE {condition}")
    if row is not None:
        raise InputError(f"{table.place(row)}: {column.name}: the cell has no value that can be used. {remedy}")
