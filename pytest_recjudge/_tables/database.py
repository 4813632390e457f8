"""The process's one DuckDB database, in which any two tables can be joined."""

import atexit
import errno
import glob
import os
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING
from uuid import uuid4

from .._model.errors import InputError
from .._model.text import one_line

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_MOST_THREADS = 8


@cache
def _scratch() -> Path:
    folder = Path(mkdtemp(prefix="recjudge-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def _database() -> "DuckDBPyConnection":
    import duckdb

    threads = min(_MOST_THREADS, os.cpu_count() or 1)
    # Without extensions, DuckDB cannot reach the network.
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
            "threads": threads,
            # Past this, a query spills to disk.
            "memory_limit": f"{max(600, 200 * threads)}MB",
            "temp_directory": str(_scratch() / "spilled"),
        }
    )
    database.execute("SET GLOBAL TimeZone = 'UTC'")
    return database


def connect() -> "DuckDBPyConnection":
    """A connection for one thread. Its temporary tables and registered frames go when it does."""
    connection = _database().cursor()
    connection.execute("SET enable_progress_bar = false")
    return connection


def query(sql: str) -> "DuckDBPyRelation":
    return connect().sql(sql)


def literal(text: str) -> str:
    """Users' text as an SQL string."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def json_pointer(key: str) -> str:
    """As an SQL string, the path to this key of an object."""
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))


def file_literal(path: Path) -> str:
    """This one local file, whatever its name: DuckDB would take it for a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))


class ScratchFile:
    """A private temporary file, which lasts as long as this object."""

    def __init__(self) -> None:
        self.path = _scratch() / uuid4().hex
        weakref.finalize(self, self.path.unlink, missing_ok=True)


def store(connection: "DuckDBPyConnection", select: str, *options: str) -> ScratchFile:
    """The result as Parquet, which is quick to read again and takes no memory."""
    file = ScratchFile()
    connection.execute(f"COPY ({select}) TO {literal(str(file.path))} ({', '.join(['FORMAT parquet', *options])})")
    return file


def save(connection: "DuckDBPyConnection", select: str, path: Path) -> int:
    """Writes the result as Parquet or CSV, as the suffix says, and gives its number of rows."""
    import duckdb

    form = "parquet" if path.suffix.lower() == ".parquet" else "csv"
    try:
        [(rows,)] = connection.execute(f"COPY ({select}) TO {literal(str(path))} (FORMAT {form})").fetchall()
    except duckdb.IOException as error:
        raise OSError(errno.EIO, one_line(str(error))) from None
    return int(rows)


def parquet_scan(path: Path) -> str:
    # Writers leave NaN out of a column's statistics, from which DuckDB would conclude that there is none.
    options = "hive_partitioning = false, binary_as_string = true, can_have_nan = true"
    return f"read_parquet({file_literal(path)}, {options})"


@contextmanager
def unreadable_as(name: str, kind: str) -> Iterator[None]:
    # Libraries raise nearly any exception on a damaged file.
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(
            f"{name}: cannot read it as {kind}: {one_line(cause, 200)}. Check it, or export it as CSV."
        ) from None
