"""The store for several machines. Leases and turns go by the server's clock, so the workers' need not agree."""

import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AskError, ClusterCrossSlotError, ClusterError
from redis.retry import Retry

from ..._model.errors import FatalError, InputError

FORMAT = 1
PASSWORD_VARIABLE = "RECJUDGE_CACHE_PASSWORD"
TIMEOUT_SECONDS = 5.0
# After a fault every use fails at once for a while. Otherwise each waiting task would sit out its own timeout.
_DOWN_SECONDS = 10.0
_COUNTER_SECONDS = 7 * 24 * 3600
_KEYS_A_QUERY = 500
_PREFIX = f"recjudge:{FORMAT}:"
_ENTRY, _LEASE, _COUNTER = (f"{_PREFIX}{kind}:" for kind in ("entry", "lease", "counter"))
_CLUSTER_ERRORS = (ClusterError, ClusterCrossSlotError, AskError)

_NOW = "local clock = redis.call('TIME'); local now = clock[1] * 1000 + clock[2] / 1000\n"
_ACQUIRE = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[1])
redis.call('PEXPIRE', KEYS[1], 3600000)
return 1
"""
_RENEW = """
for n, key in ipairs(KEYS) do
    redis.call('ZADD', key, 'XX', now + ARGV[1], ARGV[n + 1])
    redis.call('PEXPIRE', key, 3600000)
end
"""
_TAKE_TURN = """
local last = redis.call('GET', KEYS[1])
local turn = last and math.max(last + ARGV[1], now) or now
redis.call('SET', KEYS[1], string.format('%.3f', turn), 'EX', ARGV[2])
return string.format('%.3f', turn - now)
"""


class RedisStore:
    """Connects on first use. An entry is the time that it was saved, a space, and its value."""

    def __init__(self, address: str) -> None:
        __tracebackhide__ = True  # The address may hold a password.
        try:
            parts = urlsplit(address)
            if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
                raise ValueError
            self._client: Any = redis.Redis.from_url(
                address,
                password=os.environ.get(PASSWORD_VARIABLE),
                decode_responses=True,
                encoding_errors="surrogatepass",
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
                # A command that is sent again could count a call twice.
                retry=Retry(NoBackoff(), 0),
            )
        except (ValueError, TypeError):
            raise InputError(
                "cache in [tool.recjudge] is not a valid Redis address. Write it as redis://host:6379/0, "
                f"and put any password in {PASSWORD_VARIABLE}."
            ) from None
        self.place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._acquire, self._renew, self._take_turn = (
            self._client.register_script(_NOW + script) for script in (_ACQUIRE, _RENEW, _TAKE_TURN)
        )
        self._fault = ""
        self._down_until = 0.0
        self._is_checked = False

    def get(self, keys: Collection[str]) -> dict[str, str]:
        return {key: text.partition(" ")[2] for key, text in self._read(keys)}

    def put(self, entries: Mapping[str, str], ttl: float | None = None) -> None:
        lasts = None if ttl is None else max(1, round(ttl * 1000))
        with self._server(), self._client.pipeline(transaction=False) as batch:
            for key, value in entries.items():
                batch.set(_ENTRY + key, f"{int(time.time())} {value}", px=lasts)
            batch.execute()

    def acquire(self, name: str, token: str, limit: int, ttl: float) -> bool:
        with self._server():
            return bool(self._acquire([_LEASE + name], [token, limit, ttl * 1000]))

    def renew(self, leases: Collection[tuple[str, str]], ttl: float) -> None:
        with self._server():
            self._renew([_LEASE + name for name, _ in leases], [ttl * 1000, *(token for _, token in leases)])

    def release(self, name: str, token: str) -> None:
        with self._server():
            self._client.zrem(_LEASE + name, token)

    def add(self, counter: str, amount: float) -> float:
        key = _COUNTER + counter
        with self._server(), self._client.pipeline() as batch:
            return float(batch.incrbyfloat(key, amount).expire(key, _COUNTER_SECONDS).execute()[0])

    def take_turn(self, name: str, interval: float) -> float:
        with self._server():
            return float(self._take_turn([_COUNTER + name], [interval * 1000, _COUNTER_SECONDS])) / 1000

    def contents(self) -> list[tuple[str, int, float]]:
        entries = self._read([key.removeprefix(_ENTRY) for key in self._names(_ENTRY)])
        with self._server():
            return [(key, len(text.partition(" ")[2]), float(text.partition(" ")[0])) for key, text in entries]

    def delete(self, keys: Collection[str]) -> None:
        self._unlink([_ENTRY + key for key in keys])

    def clear(self) -> None:
        """Other programs' keys in the same database stay."""
        self._unlink(self._names(_PREFIX))

    def close(self) -> None:
        self._client.close()

    def _read(self, keys: Collection[str]) -> Iterator[tuple[str, str]]:
        for batch in _batches(keys):
            with self._server():
                texts = self._client.mget([_ENTRY + key for key in batch])
            yield from ((key, text) for key, text in zip(batch, texts, strict=True) if text is not None)

    def _names(self, prefix: str) -> set[str]:
        with self._server():
            return set(self._client.scan_iter(f"{prefix}*", count=_KEYS_A_QUERY))

    def _unlink(self, names: Collection[str]) -> None:
        with self._server():
            for batch in _batches(names):
                self._client.unlink(*batch)

    def _refuse_cluster(self) -> None:
        """Before any judge is paid. A cluster would refuse only later, at a command whose keys lie in two slots."""
        # A server may forbid INFO. A cluster is then known by its first refusal.
        with suppress(redis.ResponseError):
            if self._client.info("cluster").get("cluster_enabled"):
                raise ClusterError("it is a node of a cluster")
        self._is_checked = True

    @contextmanager
    def _server(self) -> Iterator[None]:
        if time.monotonic() < self._down_until:
            raise FatalError(self._fault)
        try:
            if not self._is_checked:
                self._refuse_cluster()
            yield
        except (redis.RedisError, OSError, ValueError) as error:
            remedy = "Check the server, and `cache` in [tool.recjudge]"
            if isinstance(error, redis.AuthenticationError):
                remedy = f"Put its password in {PASSWORD_VARIABLE}"
            elif isinstance(error, _CLUSTER_ERRORS) or "cluster mode" in str(error):
                remedy = "Redis Cluster is not supported: set `cache` in [tool.recjudge] to a single Redis server"
            self._fault = f"The Redis cache at {self.place} cannot be used: {str(error).rstrip('.')}. {remedy}."
            self._down_until = time.monotonic() + _DOWN_SECONDS
            raise FatalError(self._fault) from None


def _batches(keys: Collection[str]) -> Iterator[list[str]]:
    listed = list(keys)
    return (listed[start : start + _KEYS_A_QUERY] for start in range(0, len(listed), _KEYS_A_QUERY))
