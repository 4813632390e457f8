"""Chooses the store that the `cache` setting names."""

from pathlib import Path

from .._judging.ports import Store
from .sqlite import SqliteStore


def open_store(cache: str, root: Path) -> Store:
    return SqliteStore(root / cache)
