"""What a request says of its user and its setting: all that a group or a slice can be made of."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._model.request import Request

TAGS = "tags"
HISTORY = "user.history"
OF_USER = "user.attributes."
OF_ITEMS = "item.attributes."
_HISTORY_NAME = "history_length"

#: A number, a text, or the members of a list.
Value = float | str | frozenset[str]
#: The value of each path, for each request. It is None where a request has none.
Traits = dict[str, list[Value | None]]


def traits_of(requests: Sequence[Request]) -> Traits:
    """Tags, the length of history, users' attributes, and the items' attributes that are really the request's."""
    rows = [_own_traits(request) for request in requests]
    shared = _request_wide(requests)
    traits: Traits = {}
    for path in sorted({path for row in rows for path in row}):
        if path in shared or not path.startswith(OF_ITEMS):
            traits[path] = _of_one_kind([row.get(path) for row in rows])
    return traits


def _own_traits(request: Request) -> dict[str, Value]:
    """An item's attribute is given as the first item has it."""
    found: dict[str, Value] = {}
    if request.tags:
        found[TAGS] = frozenset(request.tags)
    if request.user:
        found.update(_flattened(OF_USER, request.user.attributes))
        # An import gives the whole length as an attribute, where the history is only its newest part.
        if request.user.history is not None and _HISTORY_NAME not in request.user.attributes:
            found[HISTORY] = float(len(request.user.history))
    if request.items:
        found.update(_flattened(OF_ITEMS, request.items[0].attributes))
    return found


def short_name(path: str) -> str:
    if path == HISTORY:
        return _HISTORY_NAME
    return path.removeprefix(OF_USER).removeprefix(OF_ITEMS)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def _flattened(prefix: str, attributes: Mapping[str, Any]) -> Iterator[tuple[str, Value]]:
    for name, value in attributes.items():
        path = prefix + name
        if isinstance(value, dict):
            yield from _flattened(f"{path}.", value)
        elif isinstance(value, list):
            yield path, frozenset(map(as_text, value))
        elif isinstance(value, int | float) and not isinstance(value, bool):
            yield path, float(value)
        elif value not in (None, ""):
            yield path, as_text(value)


def _request_wide(requests: Sequence[Request]) -> set[str]:
    """A log's column such as `platform` is imported with each item. It shows by never varying within a list."""
    lists = [request.items for request in requests if len(request.items) > 1]
    if 2 * len(lists) < len(requests):
        return set()
    names = {name for items in lists for name in items[0].attributes}
    varying: set[str] = set()
    for first, *rest in lists:
        for item in rest:
            if item.attributes != first.attributes:
                varying.update(name for name in names if item.attributes.get(name) != first.attributes.get(name))
        names -= varying
        if not names:
            break
    return {OF_ITEMS + name for name in names}


def _of_one_kind(values: list[Value | None]) -> list[Value | None]:
    """Where some are lists, all are; else where some are texts, all are."""
    kinds = Counter(type(value) for value in values if value is not None)
    if len(kinds) == 1:
        return values
    same: list[Value | None] = []
    for value in values:
        if value is None or isinstance(value, frozenset):
            same.append(value)
        elif frozenset in kinds:
            same.append(frozenset([as_text(value)]))
        else:
            same.append(as_text(value))
    return same


def bands(numbers: Sequence[float], parts: int) -> list[tuple[float, float]]:
    """The lowest and highest number of each of up to so many bands, which hold about as many numbers each."""
    counts = sorted(Counter(numbers).items())
    found: dict[int, tuple[float, float]] = {}
    below = 0
    for number, times in counts:
        # Equal numbers stay together, in the band in which most of them fall.
        band = int(parts * (below + times / 2) / len(numbers))
        low, _ = found.get(band, (number, number))
        found[band] = low, number
        below += times
    return list(found.values())
