"""Chooses the store that the `cache` setting names."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from ..._model.errors import InputError
from ..._model.ports import Store
from .sqlite import SqliteStore


class Cache(Store, Protocol):
    """A store as `recjudge cache` sees it."""

    #: Its path or address, without a password.
    place: str

    def contents(self) -> list[tuple[str, int, float]]:
        """Each entry's key, its size, and when it was saved."""

    def delete(self, keys: Collection[str]) -> None: ...

    def clear(self) -> None: ...


def open_store(cache: str, root: Path) -> Cache:
    __tracebackhide__ = True  # The address may hold a password.
    if not (scheme := re.match(r"(\w[\w+]+)://", cache)):
        return SqliteStore(root / Path(cache).expanduser())
    if scheme[1] not in ("redis", "rediss"):
        raise InputError(f"cache in [tool.recjudge] cannot be a {scheme[0]} address. Give a folder, or redis://host.")
    try:
        from .redis import RedisStore
    except ModuleNotFoundError:
        raise InputError("A Redis cache needs its client: install pytest-recjudge with the extra [redis].") from None
    return RedisStore(cache)
