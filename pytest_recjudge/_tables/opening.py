"""`open_table`: the one way in for a file, a folder of parts or a data frame."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.text import shown
from .cells import name_key
from .database import ScratchFile, connect, parquet_scan, query, store, unreadable_as
from .delimited import open_delimited
from .folders import join_parts, parts_of
from .header import column_names, require_distinct
from .json_records import open_records
from .suffixes import RECORD_SUFFIXES, UNREAD_SUFFIXES
from .table import HEADER, ReadOptions, Table
from .text_files import plain_name, unpacked
from .workbooks import open_workbook


def open_table(
    source: Any, expected: Iterable[str] = (), options: ReadOptions | None = None, *, name: str = "frame"
) -> Table:
    """`source` is a path or a frame, which messages call `name`.

    `expected` are names that the header may hold. They tell it from a title above it, and give the separator.
    """
    options = options or ReadOptions()
    keys = {name_key(column) for column in expected} - {""}
    if not isinstance(source, str | os.PathLike):
        return replace(_open_frame(source, keys, name), options=options)
    path = Path(source)
    table = _open_folder(path, keys, options) if path.is_dir() else _open_file(path, keys, options)
    if table is None:
        raise InputError(
            f"{shown(path)}: the {'folder' if path.is_dir() else 'file'} is empty. It needs a header and rows."
        )
    return replace(table, options=options)


def format_of(path: Path) -> str:
    """The suffix that says how the file is read. Hive and Athena give their Parquet files none."""
    with unpacked(path) as (stream, _):
        if stream.read(5) == b"PAR1\x15":
            return ".parquet"
    # Amazon Personalize adds .out to the name of a batch's input.
    return Path(plain_name(path).name.lower().removesuffix(".out")).suffix


def _open_file(path: Path, expected: Collection[str], options: ReadOptions) -> Table | None:
    suffix = format_of(path)
    if suffix in UNREAD_SUFFIXES:
        raise InputError(f"{shown(path)}: {suffix} files cannot be read. {UNREAD_SUFFIXES[suffix]}")
    with unreadable_as(shown(path), "Parquet" if suffix == ".parquet" else "a table"):
        if suffix in (".xlsx", ".xlsm"):
            table = open_workbook(path, expected, options.sheet)
        elif suffix in RECORD_SUFFIXES:
            table = open_records(path, options.encoding)
        elif suffix == ".parquet":
            table = _numbered(shown(path), query(f"FROM {parquet_scan(path)}").columns, path)
        else:
            table = open_delimited(path, expected, options.encoding)
    if table:
        require_distinct(table.names, expected, table.place(HEADER))
    return table


def _open_folder(folder: Path, expected: Collection[str], options: ReadOptions) -> Table | None:
    parts = {path: table for path in parts_of(folder) if (table := _open_file(path, expected, options))}
    # JSON leaves out the keys of blank cells, so its parts may differ.
    if not all(format_of(path) in RECORD_SUFFIXES for path in parts):
        first, *others = parts.values()
        if odd := next((table for table in others if set(table.names) != set(first.names)), None):
            raise InputError(
                f"{odd.name}: its columns are not those of {first.name}. Keep only the parts of "
                "one table in the folder, each with a header (in Spark, header=True)."
            )
    return join_parts(folder, parts) if parts else None


def _numbered(name: str, names: list[str], path: Path) -> Table:
    """A Parquet file, whose rows count from 1."""
    columns = ", ".join(f"c{n}" for n in range(len(names)))
    sql = f"(SELECT file_row_number + 1 AS row, {columns} FROM {parquet_scan(path)} AS file({columns}))"
    return Table(name, column_names(names), sql, lambda row: name if row == HEADER else f"{name}:{row}")


def _open_frame(frame: Any, expected: Collection[str], name: str) -> Table:
    with unreadable_as(name, "a data frame"):
        if not all(frame.shape):
            raise InputError(f"The {name} has no rows. Check how it was filtered.")
        if hasattr(frame, "reset_index"):
            frame = _plain_pandas(frame)
        names = [str(column) for column in getattr(frame, "column_names", frame.columns)]
        require_distinct(names, expected, name)
        stored = _as_parquet(frame)
    return replace(_numbered(name, names, stored.path), scratch=[stored])


def _as_parquet(frame: Any) -> ScratchFile:
    # DuckDB reads Polars only through pyarrow, which may not be installed.
    if hasattr(frame, "write_parquet"):
        file = ScratchFile()
        frame.write_parquet(file.path)
        return file
    connection = connect()
    connection.register("frame", frame)
    return store(connection, "FROM frame")


def _plain_pandas(frame: Any) -> Any:
    """With the columns that it was grouped by, which are in its index, and with text for types that DuckDB lacks."""
    if named := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(named)
    kinds = {name: str(getattr(kind, "categories", kind)).lower() for name, kind in frame.dtypes.items()}
    lacking = [name for name, kind in kinds.items() if kind.startswith(("period", "interval", "complex"))]
    return frame.astype(dict.fromkeys(lacking, "string")) if lacking else frame
