"""A user's history as evidence. Requests share their entries, so each entry is converted once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._model.fingerprint import canonical
from .._model.request import Item, sparse

_MOST_REMEMBERED = 50_000


class _Entry(NamedTuple):
    #: Held so that no other object takes its id.
    item: Item
    #: None where a value is a list or a dict, which a copy would share.
    fields: dict[str, Any] | None
    json: str


_entries: dict[int, _Entry] = {}


def history_fields(history: Sequence[Item]) -> list[dict[str, Any]]:
    """New dicts each time, since a user's rule may edit them."""
    copies = []
    for item in history:
        fields = (_entries.get(id(item)) or _remember(item)).fields
        copies.append(sparse(item, mode="python") if fields is None else fields.copy())
    return copies


def history_json(history: Sequence[Item]) -> str:
    """The same text as `canonical(history_fields(history))`."""
    texts = [(_entries.get(id(item)) or _remember(item)).json for item in history]
    return f"[{','.join(texts)}]"


def _remember(item: Item) -> _Entry:
    if len(_entries) >= _MOST_REMEMBERED:
        _entries.clear()
    fields = sparse(item, mode="python")
    nested = any(isinstance(value, list | dict) for value in fields.values())
    entry = _Entry(item, None if nested else fields, canonical(fields))
    _entries[id(item)] = entry
    return entry
