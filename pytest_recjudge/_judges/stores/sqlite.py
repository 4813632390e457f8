"""The store for one machine."""

import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..._model.errors import FatalError

FORMAT = 1
# The first with tables WITHOUT ROWID.
_OLDEST_SQLITE = (3, 8, 2)
_KEYS_A_QUERY = 500
_BUSY_SECONDS = 30.0
_SWEEP_SECONDS = 600.0
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL, saved REAL NOT NULL, expires REAL);
CREATE INDEX IF NOT EXISTS expiring ON entries (expires) WHERE expires IS NOT NULL;
CREATE TABLE IF NOT EXISTS leases (name TEXT, token TEXT, expires REAL, PRIMARY KEY (name, token)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, total REAL NOT NULL, saved REAL NOT NULL) WITHOUT ROWID;
"""


class SqliteStore:
    """Opens on first use, so a run that needs no cache creates none."""

    def __init__(self, folder: Path) -> None:
        # The format is in the name, so releases that differ in it can share a folder.
        self.path = folder / f"cache-{FORMAT}.sqlite"
        self._connection: sqlite3.Connection | None = None
        self.place = str(self.path)
        self._lock = threading.Lock()
        self._swept = 0.0

    def get(self, keys: Collection[str]) -> dict[str, str]:
        wanted, found = list(keys), dict[str, str]()
        with self._database() as database:
            for start in range(0, len(wanted), _KEYS_A_QUERY):
                batch = wanted[start : start + _KEYS_A_QUERY]
                query = f"SELECT key, value FROM entries WHERE key IN ({','.join('?' * len(batch))})"
                found.update(database.execute(f"{query} AND (expires IS NULL OR expires > ?)", [*batch, time.time()]))
        return found

    def put(self, entries: Mapping[str, str], ttl: float | None = None) -> None:
        now = time.time()
        rows = [(key, value, now, None if ttl is None else now + ttl) for key, value in entries.items()]
        with self._database() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            if now - self._swept > _SWEEP_SECONDS:
                self._swept = now
                database.execute("DELETE FROM entries WHERE expires < ?", [now])
                database.execute("DELETE FROM leases WHERE expires < ?", [now - 3600])
                database.execute("DELETE FROM counters WHERE saved < ?", [now - 7 * 24 * 3600])

    def acquire(self, name: str, token: str, limit: int, ttl: float) -> bool:
        now = time.time()
        claim = (
            "INSERT INTO leases SELECT ?, ?, ? WHERE (SELECT count(*) FROM leases WHERE name = ? AND expires > ?) < ?"
        )
        with self._database() as database:
            return database.execute(claim, (name, token, now + ttl, name, now, limit)).rowcount == 1

    def renew(self, leases: Collection[tuple[str, str]], ttl: float) -> None:
        rows = [(time.time() + ttl, name, token) for name, token in leases]
        with self._database() as database:
            database.executemany("UPDATE leases SET expires = ? WHERE name = ? AND token = ?", rows)

    def release(self, name: str, token: str) -> None:
        with self._database() as database:
            database.execute("DELETE FROM leases WHERE name = ? AND token = ?", (name, token))

    def add(self, counter: str, amount: float) -> float:
        return self._count("total + ?4", counter, amount, amount)

    def take_turn(self, name: str, interval: float) -> float:
        now = time.time()
        return self._count("max(total + ?4, ?2)", name, now, interval) - now

    def contents(self) -> list[tuple[str, int, float]]:
        if not self.path.exists():
            return []
        query = "SELECT key, length(value), saved FROM entries WHERE expires IS NULL OR expires > ?"
        with self._database() as database:
            return database.execute(query, [time.time()]).fetchall()

    def delete(self, keys: Collection[str]) -> None:
        with self._database() as database:
            database.executemany("DELETE FROM entries WHERE key = ?", [(key,) for key in keys])
            database.commit()
            database.execute("VACUUM")

    def clear(self) -> None:
        """Without reading it, which may be impossible."""
        self.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _count(self, update: str, name: str, first: float, step: float) -> float:
        # Three statements in one transaction, since RETURNING needs SQLite 3.35, which many servers lack.
        values = (name, first, time.time(), step)
        with self._database() as database:
            changed = database.execute(f"UPDATE counters SET total = {update} WHERE name = ?1", values)
            if not changed.rowcount:
                database.execute("INSERT INTO counters VALUES (?, ?, ?)", values[:3])
            return float(database.execute("SELECT total FROM counters WHERE name = ?", [name]).fetchall()[0][0])

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._lock:
            try:
                self._connection = self._connection or self._open()
                with self._connection:
                    yield self._connection
            except (sqlite3.Error, OSError) as error:
                raise FatalError(
                    f"The cache {self.path} is damaged or cannot be written: {error}. It is disposable: run "
                    "`recjudge cache clear`, or set `cache` in [tool.recjudge] to a folder that can be written."
                ) from None

    def _open(self) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise FatalError(
                f"The cache needs SQLite 3.8.2 or later, and this Python has {sqlite3.sqlite_version}. Use a Python "
                "with a newer one, or set `cache` in [tool.recjudge] to a redis:// address."
            )
        if not self.path.parent.is_dir():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            (self.path.parent / ".gitignore").write_text("*\n", encoding="utf-8")
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False
        )
        try:
            _use_write_ahead_log(connection)
            connection.executescript(f"PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        except sqlite3.Error:
            connection.close()
            raise
        return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this switch when several workers create the file at once."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
