"""JSON objects as rows. Cells are text, as in CSV; a list or an object is its JSON."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TextIO

from .._model.errors import InputError
from .._model.text import shown
from . import limits
from .database import ScratchFile, connect, file_literal, json_pointer, parquet_scan, query, store
from .header import column_names
from .json_text import json_entries
from .table import HEADER, Table
from .text_files import blocks, lines


def _as_lines(path: Path, encoding: str, file: TextIO) -> Callable[[int], int]:
    """Writes the file as JSON Lines, and gives the line that each row has in the original."""
    start = next(filter(None, map(str.strip, blocks(path, encoding, limits.DOCUMENT))), "")
    first_line = start.partition("\n")[0].rstrip()
    if start.startswith("[") or (start.startswith("{") and not first_line.endswith("}")):
        starts = []
        for line, entry in json_entries(path, encoding):
            starts.append(line)
            file.write(json.dumps(entry) + "\n")
        return lambda row: starts[row - 1]
    for block in blocks(path, encoding):
        # Files that were joined keep their byte-order marks.
        file.write(block.removeprefix("\ufeff").replace("\n\ufeff", "\n"))

    @cache
    def filled_lines() -> list[int]:
        return [number for number, line in enumerate(lines(path, encoding), start=1) if line.strip()]

    return lambda row: filled_lines()[row - 1]


def open_records(path: Path, encoding: str) -> Table | None:
    text = ScratchFile()
    with text.path.open("w", encoding="utf-8", newline="") as file:
        line_of = _as_lines(path, encoding, file)

    name = shown(path)

    def place(row: int) -> str:
        return name if row == HEADER else f"{name}:{line_of(row)}"

    # A line that is not JSON is NULL, and so can be named.
    objects = f"""read_json_objects(
        {file_literal(text.path)}, format = 'newline_delimited', ignore_errors = true,
        maximum_object_size = {limits.LINE}, hive_partitioning = false, compression = 'uncompressed'
    ) WITH ORDINALITY"""
    shapes = query(
        f"SELECT json_type(json), json_keys(json), min(ordinality) AS row FROM {objects} GROUP BY ALL ORDER BY row"
    ).fetchall()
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
    pointers = ", ".join(map(json_pointer, names))
    columns = ", ".join(f"nullif(cells[{n + 1}], '') AS c{n}" for n in range(len(names)))
    cells = f"SELECT ordinality AS row, json_extract_string(json, [{pointers}]) AS cells FROM {objects}"
    stored = store(connect(), f"SELECT row, {columns} FROM ({cells})")
    return Table(name, column_names(names), f"(FROM {parquet_scan(stored.path)})", place, scratch=[stored])
