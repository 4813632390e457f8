"""One entry of a list: a bare id, or an item with fields of its own.

Nothing that is read shares an object with the recommender, whose next call may write on the same items.
"""

import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .._model.request import MOST_NESTING, Id, Item
from .._model.secrets import blank_secrets
from .._model.text import one_line

Entry = str | Item


class BadList(Exception):
    """Its message follows the recommender's name."""


def brief(value: object) -> str:
    """What a recommender returned, for a message."""
    return one_line(blank_secrets(repr(value)[:1000]), 60)


def bad_list(error: ValidationError, *within: str | int) -> BadList:
    fault = error.errors()[0]
    why = fault["msg"]
    if fault["type"] == "extra_forbidden":
        why = f"an item has no such field. Put it under attributes, or use {', '.join(Item.model_fields)}"
    path = ".".join(map(str, [*within, *fault["loc"]]))
    return BadList(f"returned a bad list: {path}: {why}" if path else f"returned a bad list: {why}")


def id_of(entry: Entry) -> str:
    return entry if isinstance(entry, str) else entry.id


@cache
def _ids() -> TypeAdapter[str]:
    return TypeAdapter(Id)


def as_id(given: object) -> str:
    if type(given) is int or (type(given) is str and given.isascii() and given):
        return str(given)
    try:
        return _ids().validate_python(given)
    except ValidationError:
        raise BadList(
            f'returned {brief(given)}; return ids, (id, score) pairs, Items or dicts such as {{"id": …, "title": …}}'
        ) from None


def as_item(fields: Mapping[Any, Any], place: int) -> Item:
    # The id is left as it is, so that one that a float32 has rounded is refused.
    copied = {key: value if key == "id" else plain(value) for key, value in fields.items()}
    if copied.get("attributes", {}) is None:
        del copied["attributes"]
    try:
        return Item.model_validate(copied)
    except ValidationError as error:
        raise bad_list(error, "items", place) from None


def plain(value: Any, levels: int = MOST_NESTING + 2) -> Any:
    """A copy in Python's own types, with None for whatever a library writes for no value."""
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if str(getattr(value, "dtype", "")).startswith("datetime64"):
        # In nanoseconds it would become a number.
        value = value.astype("datetime64[us]")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, date):
        return value.isoformat()
    if levels and isinstance(value, Mapping):
        return {key: plain(inner, levels - 1) for key, inner in value.items()}
    if levels and isinstance(value, list | tuple):
        return [plain(inner, levels - 1) for inner in value]
    return value
