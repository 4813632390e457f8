"""A file's text, whatever its compression and encoding, within the limits."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from .._model.errors import InputError
from .._model.text import one_line, shown
from . import limits

COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".lz4")
ENCODING_REMEDY = "Save it as UTF-8."
_BLOCK = 2**20


def _open_with_arrow(codec: str, file: BinaryIO) -> Any:
    try:
        import pyarrow
    except ImportError:
        remedy = "Run: pip install 'pytest-recjudge[parquet]'"
        raise InputError(f"{shown(Path(file.name))}: {codec} compression needs pyarrow. {remedy}") from None
    return pyarrow.input_stream(file, compression=codec)


# By their first bytes, since exports are often compressed under a plain name.
_OPENERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": partial(_open_with_arrow, "zstd"),
    b"\x04\x22\x4d\x18": partial(_open_with_arrow, "lz4"),
}


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Any, BinaryIO | None]]:
    """The file's bytes as a stream, and the compressed file that they come from, if it is one."""
    try:
        with path.open("rb") as file:
            start = file.peek(8)
            opener = next((opener for mark, opener in _OPENERS.items() if start.startswith(mark)), None)
            with opener(file) if opener else file as stream:
                yield stream, file if opener else None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"{shown(path)}: {cause}. Check the path and its permissions.") from None
        raise InputError(
            f"{shown(path)}: the compressed file is damaged or cut short ({one_line(str(error))}). Copy it again."
        ) from None


def plain_name(path: Path) -> Path:
    """log.csv for log.csv.gz."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def check_unpacked_size(path: Path, packed: int, size: int, remedy: str) -> None:
    if size > max(limits.UNPACKED_FREELY, limits.UNPACKED_RATIO * packed):
        raise InputError(
            f"{shown(path)}: it unpacks to over {limits.UNPACKED_RATIO} times its size, which is the limit. {remedy}"
        )


def text_encoding(name: str) -> str:
    """The codec that a user named. UTF-8 may start with a byte-order mark."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not a text encoding. Name one such as utf-8, gbk, cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def blocks(path: Path, encoding: str = "utf-8-sig", longest: int | None = None) -> Iterator[str]:
    """The text in blocks of whole lines, which end in LF. `longest` replaces the limit on a line."""
    longest = longest or limits.LINE
    size = line_ends = 0
    with unpacked(path) as (stream, packed), io.TextIOWrapper(stream, encoding, errors="surrogateescape") as file:
        try:
            while block := file.read(min(_BLOCK, longest)):
                rest = file.readline(longest + 1)
                if len(block.rpartition("\n")[2]) + len(rest) > longest:
                    line = line_ends + block.count("\n") + 1
                    raise InputError(f"{shown(path)}:{line}: the line is over {longest:,} characters. Split it.")
                block += rest
                # Bytes that could not be decoded cannot be encoded, which gives their place.
                size += len(block.encode())
                if packed:
                    check_unpacked_size(path, packed.tell(), size, "If it is meant to, unpack it first.")
                line_ends += block.count("\n")
                yield block
        except UnicodeError as error:
            before = block[: error.start] if isinstance(error, UnicodeEncodeError) else ""
            line = line_ends + before.count("\n") + 1
            name = encoding.upper().removesuffix("-SIG")
            raise InputError(f"{shown(path)}:{line}: the text is not {name}. {ENCODING_REMEDY}") from None


def lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[str]:
    for block in blocks(path, encoding):
        yield from io.StringIO(block)
