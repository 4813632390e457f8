"""What a recommender returns, in the forms that libraries give it, as ordered ids and items of our own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from .._model.frames import is_frame
from .._model.request import MOST_ITEMS, Item, Request
from .._model.text import count
from .entries import BadList, Entry, as_id, as_item, brief
from .list_columns import find_columns
from .ordering import RankedEntry, in_order
from .returned_rows import Row, columns_of, frame_rows, from_dict, from_frame, holds_a_list, list_in
from .unnamed_values import (
    IdsWithScores,
    from_rows,
    from_scores,
    from_series,
    is_number,
    is_row,
    numbers_its_rows,
    values_of,
)


class EndlessList(BadList):
    def __init__(self) -> None:
        super().__init__(f"returned more than the limit of {MOST_ITEMS:,} items; return only those that are shown")


class _Rows(list[Row]):
    """A frame's, as against a list of dicts."""


def copied(entry: Any) -> Any:
    """A generator may fill one dict again and again."""
    if isinstance(entry, Item):
        return entry.model_copy(deep=True)
    if isinstance(entry, Mapping):
        return {key: copied(inner) for key, inner in entry.items()}
    if type(entry) in (list, tuple):
        return type(entry)(map(copied, entry))
    return entry.copy() if hasattr(entry, "copy") else entry


def read_list(output: Any, request: Request) -> list[Entry]:
    return in_order(_ranked_entries(_unwrapped(output), request))


def _unwrapped(output: Any) -> Any:
    """A frame's rows, also of LensKit's lists and of a Series by user and item."""
    if hasattr(output, "to_df"):
        output = output.to_df()
    elif _is_series(output) and output.index.nlevels > 1 and all(output.index.names):
        output = output.to_frame(output.name or "score")
    return _Rows(frame_rows(output)) if is_frame(output) else output


def _is_series(output: object) -> bool:
    return hasattr(output, "iloc") and not is_frame(output)


def _is_ordered(output: object) -> bool:
    # A sparse matrix and an array of no dimensions have a shape, but no length.
    if hasattr(output, "nnz") or getattr(output, "ndim", None) == 0:
        return False
    return isinstance(output, Iterable) and not isinstance(output, str | bytes | Mapping | set | frozenset)


def _ranked_entries(output: Any, request: Request) -> list[RankedEntry]:
    if not (_is_ordered(output) or isinstance(output, Mapping)):
        raise BadList(f"returned {brief(output)}; return an ordered list of items")
    if isinstance(output, Iterator) or not hasattr(output, "__len__"):
        output = [copied(entry) for entry in islice(output, MOST_ITEMS + 1)]
    if len(output) > MOST_ITEMS:
        raise EndlessList
    if not len(output):
        return []
    if isinstance(output, _Rows):
        return _of_frame(output, request)
    if isinstance(output, Mapping) and not all(map(is_number, values_of(output.values()))):
        return _of_reply(output, request)
    ids, scores = _scored(output)
    entries = [_ranked_entry(given, place, request) for place, given in enumerate(ids)]
    if scores is None:
        return entries
    return [RankedEntry(one.entry, score) for one, score in zip(entries, scores, strict=True)]


def _scored(output: Any) -> IdsWithScores:
    if _is_series(output):
        return from_series(output)
    if isinstance(output, Mapping):
        return from_scores(output)
    given = values_of(output)
    return from_rows(output, given) if all(map(is_row, given)) else IdsWithScores(given)


def _of_frame(rows: Sequence[Row], request: Request) -> list[RankedEntry]:
    columns = columns_of(rows[0])
    if columns.user and len({str(row[columns.user]) for row in rows}) > 1:
        raise BadList("returned a frame with the rows of several users as one list; return only the request's")
    if len(rows) == 1 and holds_a_list(rows[0], columns):
        return _ranked_entries(list_in(rows[0], columns), request)
    if len(columns.items) > 1:
        raise BadList(f"returned a frame with the columns {brief(list(rows[0]))}; name the one with the ids item_id")
    return from_frame(rows, columns)


def _of_reply(reply: Mapping[Any, Any], request: Request) -> list[RankedEntry]:
    """A service's reply, such as {"items": […], "scores": […]}."""
    lists = {str(key): value for key, value in reply.items() if is_row(value)}
    columns = find_columns(list(lists))
    if len(columns.items) != 1:
        raise BadList(f"returned {brief(reply)}; return an ordered list of items, or a dict of id to score")
    return _ranked_entries(list_in(lists, columns), request)


def _ranked_entry(given: Any, place: int, request: Request) -> RankedEntry:
    if isinstance(given, str | int):
        return RankedEntry(as_id(given))
    if isinstance(given, Item):
        return RankedEntry(as_item(dict(given), place))
    for method in ("asDict", "_asdict"):
        if hasattr(given, method):
            return from_dict(getattr(given, method)(), place)
    if isinstance(given, Mapping):
        return from_dict(given, place)
    if isinstance(given, tuple) and len(given) == 2 and is_number(given[1]):
        return RankedEntry(_ranked_entry(given[0], place, request).entry, float(given[1]))
    try:
        return RankedEntry(as_id(given))
    except BadList:
        # An id of the user's own type is known by how it prints.
        if any(item.id == str(given) for item in request.items):
            return RankedEntry(str(given))
        raise


def read_batch(output: Any, requests: Sequence[Request]) -> list[list[Entry] | BadList]:
    """For each request, its list or what is wrong with it."""
    lists: list[list[Entry] | BadList] = []
    for given in _one_for_each(_unwrapped(output), requests):
        if len(lists) == len(requests):
            raise BadList(f"returned more than one list for each of {count(len(requests), 'request')}")
        try:
            lists.append(read_list(given, requests[len(lists)]))
        except EndlessList:
            raise
        except BadList as fault:
            lists.append(fault)
    if len(lists) < len(requests):
        raise BadList(f"returned {count(len(lists), 'list')} for {count(len(requests), 'request')}")
    return lists


def _one_for_each(output: Any, requests: Sequence[Request]) -> Iterable[Any]:
    if isinstance(output, _Rows):
        return _frame_by_owner(output, requests)
    if isinstance(output, Mapping) or (_is_series(output) and not numbers_its_rows(output)):
        return _by_owner(dict(output.items()), requests)
    if not _is_ordered(output):
        raise BadList(f"returned {brief(output)}; with batch=, return one list of items for each request")
    if isinstance(output, tuple) and [getattr(matrix, "ndim", None) for matrix in output] == [2, 2]:
        return zip(*output, strict=False)
    lists: Iterable[Any] = output.to_pylist() if hasattr(output, "to_pylist") else output
    return lists


def _user_id(request: Request) -> str | None:
    return request.user.id if request.user else None


def _frame_by_owner(rows: Sequence[Row], requests: Sequence[Request]) -> list[_Rows]:
    if not rows:
        return [_Rows() for _ in requests]
    columns = columns_of(rows[0])
    if column := columns.request:
        owners: list[str | None] = [request.id for request in requests]
    elif column := columns.user:
        owners = [_user_id(request) for request in requests]
        if len(set(owners)) < len(owners):
            raise BadList("returned a frame by user for several requests of one user; add a request_id column")
    else:
        raise BadList("returned a frame for a batch with no request_id or user_id column; add one")
    by_owner: defaultdict[str | None, _Rows] = defaultdict(_Rows)
    for row in rows:
        by_owner[as_id(row[column])].append(row)
    return [by_owner[owner] for owner in owners]


def _by_owner(lists: Mapping[Any, Any], requests: Sequence[Request]) -> list[Any]:
    """Lists that are keyed by request id, or by user id."""
    by_id: dict[str | None, Any] = {as_id(key): given for key, given in lists.items()}
    request_ids: list[str | None] = [request.id for request in requests]
    user_ids = [_user_id(request) for request in requests]
    fitting = [owners for owners in (request_ids, user_ids) if by_id.keys() <= set(owners)]
    if not fitting:
        raise BadList(f"returned lists for {brief(list(lists))}, which are not the ids of the requests or users")
    if by_id and fitting[0] != fitting[-1]:
        raise BadList("returned lists under ids that could be of requests or of users; return them in order instead")
    return [by_id.get(owner, []) for owner in fitting[0]]
