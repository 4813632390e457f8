"""How warehouses deliver a table: compressed, or as a folder of parts."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .._model.errors import InputError
from .._model.text import one_line
from .reading import shown

COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".lz4")
_NOT_PARTS = (".crc", ".metadata", "manifest", "manifest.json", "$folder$")
# What a folder holds when its parts are not the whole table, and no more than it.
_NOT_PLAIN = {
    "_temporary": "the job that writes it has not finished. Wait for it, or run it again.",
    "_delta_log": "a Delta table also keeps the files of deleted rows. Export the table as plain Parquet or CSV.",
    ".hoodie": "a Hudi table also keeps the files of deleted rows. Export the table as plain Parquet or CSV.",
}


def arrow(path: Path, kind: str) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{shown(path)}: {kind} needs pyarrow. Run: pip install 'pytest-recjudge[parquet]'") from None
    return pyarrow


def _open_with_arrow(codec: str, path: Path) -> Any:
    return arrow(path, f"{codec} compression").input_stream(str(path), compression=codec)


# By their first bytes, since exports are often compressed under a plain name.
_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": partial(_open_with_arrow, "zstd"),
    b"\x04\x22\x4d\x18": partial(_open_with_arrow, "lz4"),
}


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """The file's bytes as a stream, decompressed."""
    try:
        with path.open("rb") as file:
            start = file.peek(8)
            opener = next((opener for mark, opener in _OPENERS.items() if start.startswith(mark)), None)
            if opener is None:
                yield file
            else:
                with opener(path) as stream:
                    yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"{shown(path)}: {cause}. Check the path and its permissions.") from None
        raise InputError(
            f"{shown(path)}: the compressed file is damaged or cut short ({one_line(str(error))}). Copy it again."
        ) from None


def plain_name(path: Path) -> Path:
    """log.csv for log.csv.gz."""
    if path.suffix.lower() in COMPRESSED_SUFFIXES:
        return path.with_suffix("")
    return path


def format_of(path: Path) -> str:
    """The suffix that says how the file is read. Hive and Athena give their Parquet files none."""
    if path.is_file():
        with unpacked(path) as file:
            if file.read(5) == b"PAR1\x15":
                return ".parquet"
    return plain_name(path).suffix.lower()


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


def partition_of(part: Path, folder: Path) -> dict[str, str]:
    """The columns that a part's folders stand for, as in day=2026-05-01/arm=control."""
    values = {}
    for name in part.relative_to(folder).parent.parts:
        column, equals, value = name.partition("=")
        if equals:
            values[unquote(column)] = unquote(value)
    return values
