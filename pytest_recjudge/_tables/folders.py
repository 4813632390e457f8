"""A table as Spark and Hive write it: a folder of parts."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from .._model.errors import InputError
from .._model.text import shown
from .cells import NULL_MARKS
from .database import literal
from .table import HEADER, Table

_NOT_PARTS = (".crc", ".metadata", "manifest", "manifest.json", "$folder$")
# What a folder holds when its parts are not the whole table, and no more than it.
_NOT_PLAIN = {
    "_temporary": "the job that writes it has not finished. Wait for it, or run it again.",
    "_delta_log": "a Delta table also keeps the files of deleted rows. Export the table as plain Parquet or CSV.",
    ".hoodie": "a Hudi table also keeps the files of deleted rows. Export the table as plain Parquet or CSV.",
}
_ROWS_A_PART = 2**40


def parts_of(path: Path) -> list[Path]:
    """The files that hold a table's rows: the file itself, or a folder's parts without markers and checksums."""
    if not path.is_dir():
        return [path]
    for name, problem in _NOT_PLAIN.items():
        if (path / name).exists():
            raise InputError(f"{shown(path)}: it holds {name}, and {problem}")
    parts = []
    for entry in sorted(path.iterdir()):
        is_hidden = entry.name.startswith(("_", ".", "~$")) and "=" not in entry.name
        if not is_hidden and not entry.name.endswith(_NOT_PARTS):
            parts += parts_of(entry)
    return parts


def _partition(part: Path, folder: Path) -> dict[str, str]:
    """The columns that a part's folders stand for, as in day=2026-05-01/arm=control, each with its value in SQL."""
    values = {}
    for name in part.relative_to(folder).parent.parts:
        column, equals, value = map(unquote, name.partition("="))
        if equals:
            values[column] = "NULL::VARCHAR" if value in NULL_MARKS else literal(value)
    return values


def join_parts(folder: Path, parts: Mapping[Path, Table]) -> Table:
    tables = list(parts.values())
    partitions = [_partition(path, folder) for path in parts]
    own_names = [name for table in tables for name in table.names if name]
    names = list(dict.fromkeys([*own_names, *(name for partition in partitions for name in partition)]))
    selects = []
    for number, (table, partition) in enumerate(zip(tables, partitions, strict=True)):
        given = partition | {name: f"part.c{n}" for n, name in enumerate(table.names)}
        columns = ", ".join(f"{given.get(name, 'NULL::VARCHAR')} AS c{n}" for n, name in enumerate(names))
        selects.append(f"SELECT part.row + {number * _ROWS_A_PART} AS row, {columns} FROM {table.sql} AS part")

    def place(row: int) -> str:
        number, row_in_part = divmod(row, _ROWS_A_PART)
        return shown(folder) if row == HEADER else tables[number].place(row_in_part)

    sql = f"({' UNION ALL '.join(selects)})"
    scratch = [file for table in tables for file in table.scratch]
    return Table(shown(folder), names, sql, place, delimiter=tables[0].delimiter, scratch=scratch)
