"""JSON objects as rows. Cells are text, as in CSV; a list or an object is its JSON."""

import re
from functools import cache
from pathlib import Path

from .._model.errors import InputError
from .._model.text import one_line, shown
from . import limits
from .database import ScratchFile, connect, file_literal, literal, parquet_scan, store
from .header import column_names
from .table import HEADER, Table
from .text_files import blocks, lines, plain_name


def open_records(path: Path, encoding: str) -> Table | None:
    import duckdb

    # A tool's export of one list is often one long line.
    longest = limits.DOCUMENT if plain_name(path).suffix.lower() == ".json" else limits.LINE
    start = ""
    text = ScratchFile()
    with text.path.open("w", encoding="utf-8", newline="") as file:
        for block in blocks(path, encoding, longest):
            start = start or block.lstrip().partition("\n")[0].rstrip()
            # Files that were joined keep their byte-order marks.
            file.write(block.removeprefix("\ufeff").replace("\n\ufeff", "\n"))
    has_a_row_a_line = start.startswith("{") and start.endswith("}")
    form = "newline_delimited" if has_a_row_a_line else "array" if start.startswith("[") else "unstructured"

    @cache
    def filled_lines() -> list[int]:
        return [number for number, line in enumerate(lines(path, encoding), start=1) if line.strip()]

    def place(row: int) -> str:
        if row == HEADER:
            return shown(path)
        return f"{shown(path)}:{filled_lines()[row - 1]}" if has_a_row_a_line else f"{shown(path)}, row {row}"

    # A line that is not JSON is NULL, and so can be named.
    objects = f"""read_json_objects(
        {file_literal(text.path)}, format = '{form}', ignore_errors = {has_a_row_a_line},
        maximum_object_size = {limits.LINE}, hive_partitioning = false, compression = 'uncompressed'
    ) WITH ORDINALITY"""
    connection = connect()
    try:
        shapes = connection.sql(
            f"SELECT json_type(json), json_keys(json), min(ordinality) AS row FROM {objects} GROUP BY ALL ORDER BY row"
        ).fetchall()
    except duckdb.Error as error:
        cause = re.sub(r'.*? in file ".*?",', "", str(error).partition("\n")[0])
        raise InputError(f"{shown(path)}: not valid JSON {one_line(cause, 200)} Correct the syntax there.") from None
    for kind, keys, row in shapes:
        if kind != "OBJECT":
            fault = "this is not a row" if kind else "not valid JSON"
            raise InputError(f"{place(row)}: {fault}. Write each row as one whole object.")
        if len(set(keys)) < len(keys):
            raise InputError(f"{place(row)}: the key {max(keys, key=keys.count)!r} is twice in one object. Keep one.")
    # Exports leave out the keys of blank cells, so the header is the keys of all rows.
    names = list(dict.fromkeys(key for _, keys, _ in shapes for key in keys))
    if not names:
        return None
    pointers = ", ".join(literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in names)
    columns = ", ".join(f"nullif(cells[{n + 1}], '') AS c{n}" for n in range(len(names)))
    cells = f"SELECT ordinality AS row, json_extract_string(json, [{pointers}]) AS cells FROM {objects}"
    stored = store(connection, f"SELECT row, {columns} FROM ({cells})")
    return Table(shown(path), column_names(names), f"(FROM {parquet_scan(stored.path)})", place, scratch=[stored])
