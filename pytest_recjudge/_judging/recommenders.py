"""Calls a live recommender once for each request of a run."""

import asyncio
import inspect
import json
import traceback
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from .._model.fingerprint import fingerprint
from .._model.request import Item, Request, sparse
from .._model.text import one_line
from .sharing import RUN_SECONDS, Sharing
from .worker import Worker

_ASYNC_CALLS_AT_ONCE = 16


@dataclass(frozen=True)
class Recommender:
    """`key` is the same in every process of a run, and differs between recommenders."""

    function: Callable[[Request], Any]
    key: str

    @property
    def name(self) -> str:
        function = getattr(self.function, "func", self.function)
        return str(getattr(function, "__name__", type(function).__name__))


class _BadList(Exception):
    pass


class Recommending:
    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        # One thread, since a recommender need not be safe to call from several.
        self._worker = Worker("recommender")
        self._places = asyncio.Semaphore(_ASYNC_CALLS_AT_ONCE)
        self._lists: dict[str, asyncio.Task[Request | str]] = {}

    async def serve(self, recommender: Recommender, request: Request) -> Request | str:
        """The request with the recommender's items, or why there are none."""
        name = self._sharing.in_run(f"list:{fingerprint([recommender.key, sparse(request)])}")
        if name not in self._lists:
            self._lists[name] = asyncio.create_task(self._once(name, recommender, request))
        return await asyncio.shield(self._lists[name])

    async def _once(self, name: str, recommender: Recommender, request: Request) -> Request | str:
        sharing = self._sharing
        if not sharing.distributed:
            async with self._places:
                return await self._call(recommender, request)
        while not (stored := sharing.store.get([name])):
            async with self._places:
                if lease := sharing.acquire(name):
                    try:
                        if not sharing.store.get([name]):
                            served = await self._call(recommender, request)
                            entry = json.dumps(served if isinstance(served, str) else sparse(served))
                            sharing.store.put({name: entry}, RUN_SECONDS)
                    finally:
                        sharing.release(lease)
            if not lease:
                await sharing.wait_for([name])
        loaded = json.loads(stored[name])
        return loaded if isinstance(loaded, str) else Request.model_validate(loaded)

    async def _call(self, recommender: Recommender, request: Request) -> Request | str:
        # What happened after the request must not inform the answer to it.
        asked = request.model_copy(update={"behavior": {}, "truth": None}, deep=True)
        try:
            output = await self._worker.run(lambda: _copied(recommender.function(asked)))
            if inspect.isawaitable(output):
                output = _copied(await output)
            if inspect.isasyncgen(output):
                output = [_copied_entry(entry) async for entry in output]
            items = _items(output, request)
        except _BadList as error:
            return f"the recommender {recommender.name} {error}"
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            return f"the recommender {recommender.name} raised {error!r} at {frame.filename}:{frame.lineno}"
        try:
            # Logged behaviour was a response to the logged list.
            return Request.model_validate({**dict(request), "items": items, "behavior": {}, "ordered": True})
        except ValidationError as error:
            fault = error.errors()[0]
            why = fault["msg"]
            if fault["type"] == "extra_forbidden":
                why = f"an item has no such field. Put it under attributes, or use {', '.join(Item.model_fields)}"
            return f"the recommender {recommender.name} returned a bad list: {_where(fault['loc'])}{why}"

    def close(self) -> None:
        self._worker.close()
        self._places = asyncio.Semaphore(_ASYNC_CALLS_AT_ONCE)
        self._lists = {name: task for name, task in self._lists.items() if task.done() and not task.cancelled()}


def _where(location: Iterable[int | str]) -> str:
    path = ".".join(map(str, location))
    return f"{path}: " if path else ""


def _is_list(output: Any) -> bool:
    return isinstance(output, Iterable) and not isinstance(output, str | bytes | Mapping | set | frozenset)


def _copied(output: Any) -> Any:
    """The list as it is now. The next call may sort the same pool, or write on the same items."""
    if inspect.isawaitable(output) or not _is_list(output):
        return output
    return [_copied_entry(entry) for entry in output]


def _copied_entry(entry: Any) -> Any:
    if isinstance(entry, Mapping):
        entry = dict(entry)
    return deepcopy(entry)


def _items(output: Any, request: Request) -> list[Item | Mapping[str, Any]]:
    if not _is_list(output):
        raise _BadList(f"returned {one_line(repr(output), 60)}; return an ordered list of items")
    logged = {item.id: item for item in request.items}
    items: list[Item | Mapping[str, Any]] = []
    for entry in output:
        if isinstance(entry, Item | Mapping):
            items.append(entry)
        elif str(entry) in logged:
            items.append(logged[str(entry)])
        else:
            raise _BadList(
                f"returned {one_line(repr(entry), 60)}; return Items, dicts such as "
                '{"id": …, "title": …}, or ids of the request\'s own items'
            )
    if not items:
        raise _BadList("returned an empty list")
    return items
