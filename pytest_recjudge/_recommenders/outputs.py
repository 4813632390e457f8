"""What a recommender returns, in the forms that libraries give it, as ids and items of our own.

Nothing that is read shares an object with the recommender, whose next call may sort the same pool or write on the
same items.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, Protocol, TypeGuard

from pydantic import TypeAdapter, ValidationError

from .._model.request import MOST_NESTING, Id, Item, Request
from .._model.secrets import blank_secrets
from .._model.text import count, one_line

#: A bare id, or an item with fields of its own.
Entry = str | Item

# A list is judged by its order. Kept on the items, a model's scores would make every list differ after retraining.
_ORDER_KEYS = ("score", "rank")
_ITEM_COLUMNS = ("itemid", "item", "id")
_REQUEST_COLUMNS = ("requestid", "request")
_USER_COLUMNS = ("userid", "user")


class Frame(Protocol):
    """A data frame of pandas or Polars, or a table of Arrow. None of them is imported."""

    @property
    def columns(self) -> Any: ...


class BadList(Exception):
    """Its message follows the recommender's name."""


def read_list(output: Any, request: Request) -> list[Entry]:
    entries = [_entry(given, place, request) for place, given in enumerate(_in_order(output))]
    if not entries:
        raise BadList("returned an empty list")
    return entries


def read_batch(output: Any, requests: Sequence[Request]) -> list[list[Entry] | BadList]:
    """For each request, its list or what is wrong with it."""
    if _is_ids_and_scores(output, dimensions=2):
        output = output[0]
    if is_frame(output):
        output = _frame_by_owner(frame_rows(output), requests)
    elif isinstance(output, Mapping):
        output = _by_owner(output, requests)
    if not _is_ordered(output):
        raise BadList(f"returned {_shown(output)}; with batch=, return one list of items for each request")
    lists: list[list[Entry] | BadList] = []
    for given in output:
        if len(lists) == len(requests):
            raise BadList(f"returned more than one list for each of {count(len(requests), 'request')}")
        try:
            lists.append(read_list(given, requests[len(lists)]))
        except BadList as fault:
            lists.append(fault)
    if len(lists) < len(requests):
        raise BadList(f"returned {count(len(lists), 'list')} for {count(len(requests), 'request')}")
    return lists


def is_frame(value: object) -> TypeGuard[Frame]:
    return hasattr(value, "columns") and any(hasattr(value, name) for name in ("to_dict", "to_pylist"))


def frame_rows(frame: Any) -> list[dict[Any, Any]]:
    """Of a frame of Polars, Arrow or pandas."""
    if hasattr(frame, "to_dicts"):
        return list(frame.to_dicts())
    if hasattr(frame, "to_pylist"):
        return list(frame.to_pylist())
    return list(with_named_index(frame).to_dict("records"))


def with_named_index(frame: Any) -> Any:
    """A pandas index that has a name is a column like any other."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(level=named) if named else frame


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


def _shown(value: object) -> str:
    return one_line(blank_secrets(repr(value)), 60)


def _is_ordered(output: object) -> bool:
    return isinstance(output, Iterable) and not isinstance(output, str | bytes | Mapping | set | frozenset)


def _is_ids_and_scores(output: Any, *, dimensions: int) -> bool:
    """Two arrays of one shape, as implicit gives them."""
    if not (isinstance(output, tuple) and len(output) == 2):
        return False
    if any(getattr(array, "ndim", None) != dimensions for array in output):
        return False
    ids, scores = output
    return bool(ids.shape == scores.shape) and "float" in str(scores.dtype) and "float" not in str(ids.dtype)


def _in_order(output: Any) -> Iterable[Any]:
    if _is_ids_and_scores(output, dimensions=1):
        output = output[0]
    if is_frame(output):
        return _frame_items(frame_rows(output))
    if _is_series_by_item(output):
        return list(output.index)
    if not _is_ordered(output):
        raise BadList(f"returned {_shown(output)}; return an ordered list of items")
    entries: Iterable[Any] = output
    return entries


def _is_series_by_item(output: Any) -> bool:
    """A pandas Series of scores or counts, whose index holds the ids, as against a Series of ids."""
    if not hasattr(output, "iloc") or _names_an_item(output.name):
        return False
    return _names_an_item(output.index.name) or output.name == "count" or "float" in str(output.dtype).lower()


def _key(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def _names_an_item(name: object) -> bool:
    key = _key(name)
    return key in _ITEM_COLUMNS or (key.endswith("id") and key not in (*_REQUEST_COLUMNS, *_USER_COLUMNS))


def _column(row: Mapping[Any, Any], keys: Sequence[str]) -> Any:
    by_key = {_key(name): name for name in row}
    return next((by_key[key] for key in keys if key in by_key), None)


def _item_column(row: Mapping[Any, Any]) -> Any:
    named = _column(row, _ITEM_COLUMNS)
    candidates = [named] if named else [name for name in row if _names_an_item(name)]
    if len(candidates) != 1:
        raise BadList(f"returned a frame with the columns {_shown(list(row))}; name the one with the ids item_id")
    return candidates[0]


def _frame_items(rows: Sequence[Mapping[Any, Any]]) -> list[Any]:
    """By rank, or else as the rows stand. Columns that are no field of an item become its attributes."""
    if not rows:
        return []
    identity = _item_column(rows[0])
    user = _column(rows[0], _USER_COLUMNS)
    if user and len({plain(row[user]) for row in rows}) > 1:
        raise BadList("returned a frame with the rows of several users as one list; return only the request's")
    if rank := _column(rows[0], ["rank"]):
        if not all(isinstance(plain(row[rank]), Real) for row in rows):
            raise BadList("returned a frame in which a rank is blank or no number")
        rows = sorted(rows, key=lambda row: row[rank])
    unwanted = (*_ORDER_KEYS, *_REQUEST_COLUMNS, *_USER_COLUMNS, *_ITEM_COLUMNS)
    others = [name for name in rows[0] if name != identity and _key(name) not in unwanted]
    if not others:
        return [row[identity] for row in rows]
    items = []
    for row in rows:
        item = {name: row[name] for name in others if name in Item.model_fields}
        attributes = {str(name): row[name] for name in others if name not in Item.model_fields}
        item["attributes"] = {**(plain(item.get("attributes")) or {}), **attributes}
        items.append({**item, "id": row[identity]})
    return items


def _user_id(request: Request) -> str | None:
    return request.user.id if request.user else None


def _frame_by_owner(rows: Sequence[Mapping[Any, Any]], requests: Sequence[Request]) -> list[list[Any]]:
    if not rows:
        return [[] for _ in requests]
    if column := _column(rows[0], _REQUEST_COLUMNS):
        owners: list[str | None] = [request.id for request in requests]
    elif column := _column(rows[0], _USER_COLUMNS):
        owners = [_user_id(request) for request in requests]
        if len(set(owners)) < len(owners):
            raise BadList("returned a frame by user for several requests of one user; add a request_id column")
    else:
        raise BadList("returned a frame for a batch with no request_id or user_id column; add one")
    by_owner: defaultdict[str | None, list[Mapping[Any, Any]]] = defaultdict(list)
    for row in rows:
        by_owner[_as_id(row[column])].append(row)
    return [_frame_items(by_owner[owner]) for owner in owners]


def _by_owner(lists: Mapping[Any, Any], requests: Sequence[Request]) -> list[Any]:
    """Lists that are keyed by request id, or by user id."""
    by_id: dict[str | None, Any] = {_as_id(key): given for key, given in lists.items()}
    request_ids: list[str | None] = [request.id for request in requests]
    user_ids = [_user_id(request) for request in requests]
    fitting = [owners for owners in (request_ids, user_ids) if by_id.keys() <= set(owners)]
    if not fitting:
        raise BadList(f"returned lists for {_shown(list(lists))}, which are not the ids of the requests or users")
    if by_id and fitting[0] != fitting[-1]:
        raise BadList("returned lists under ids that could be of requests or of users; return them in order instead")
    return [by_id.get(owner, []) for owner in fitting[0]]


@cache
def _ids() -> TypeAdapter[str]:
    return TypeAdapter(Id)


def _as_id(given: object) -> str:
    try:
        return _ids().validate_python(given)
    except ValidationError:
        raise BadList(
            f'returned {_shown(given)}; return ids, (id, score) pairs, Items or dicts such as {{"id": …, "title": …}}'
        ) from None


def _is_pair(given: Any) -> bool:
    if not (isinstance(given, tuple | list) or getattr(given, "ndim", None) == 1) or len(given) != 2:
        return False
    score = given[1]
    return isinstance(score, Real | Decimal) or getattr(score, "ndim", None) == 0


def _entry(given: Any, place: int, request: Request) -> Entry:
    if _is_pair(given):
        given = given[0]
    if isinstance(given, Item):
        return _item(dict(given), place)
    if isinstance(given, Mapping):
        return _mapped(given, place)
    try:
        return _as_id(given)
    except BadList:
        # An id of the user's own type is known by how it prints.
        if any(item.id == str(given) for item in request.items):
            return str(given)
        raise


def _mapped(given: Mapping[Any, Any], place: int) -> Entry:
    fields = {key: value for key, value in given.items() if key not in _ORDER_KEYS}
    if "item_id" in fields and "id" not in fields:
        fields["id"] = fields.pop("item_id")
    if fields.keys() == {"id"} and given.keys() != {"id"}:
        return _as_id(fields["id"])
    return _item(fields, place)


def _item(fields: Mapping[Any, Any], place: int) -> Item:
    # The id is left as it is, so that one that a float32 has rounded is refused.
    copied = {key: value if key == "id" else plain(value) for key, value in fields.items()}
    if copied.get("attributes", {}) is None:
        del copied["attributes"]
    try:
        return Item.model_validate(copied)
    except ValidationError as error:
        raise bad_list(error, "items", place) from None


def bad_list(error: ValidationError, *within: str | int) -> BadList:
    fault = error.errors()[0]
    why = fault["msg"]
    if fault["type"] == "extra_forbidden":
        why = f"an item has no such field. Put it under attributes, or use {', '.join(Item.model_fields)}"
    path = ".".join(map(str, [*within, *fault["loc"]]))
    return BadList(f"returned a bad list: {path}: {why}" if path else f"returned a bad list: {why}")
