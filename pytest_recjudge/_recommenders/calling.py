"""One call of a recommender: on which thread, for how long, and how often."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from .._concurrency.sharing import Sharing
from .._concurrency.worker import Worker
from .._model.calls import raised
from .._model.request import MOST_ITEMS, Request
from .entries import BadList, Entry
from .outputs import EndlessList, copied, read_batch, read_list
from .settings import LiveRecommender

#: A request's list or, in words that follow the recommender's name, why it has none.
Outcome = list[Entry] | str

_ASYNC_CALLS_AT_ONCE = 16
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 10.0
#: So many calls in a row that time out or never end, beyond those that were in flight together, end the calling.
_OVERRUNS_TO_GIVE_UP = 10


class _Failed(Exception):
    """A call that may succeed if it is made again."""


class _TimedOut(_Failed):
    pass


class RecommenderCalls:
    """The calls of one recommender. A caller holds one of `places`."""

    def __init__(
        self, recommender: LiveRecommender, sharing: Sharing, common_thread: Worker, common_turn: asyncio.Lock
    ) -> None:
        self._settings = settings = recommender.settings
        self._key = recommender.key
        self._sharing = sharing
        self._common_thread = common_thread
        self._common_turn = common_turn
        self.places = asyncio.Semaphore(settings.concurrency or _ASYNC_CALLS_AT_ONCE)
        self._threads = [Worker("recommender") for _ in range(settings.concurrency or 0)]
        self._idle = list(self._threads)
        self._overruns_in_a_row = 0

    async def call(self, requests: Sequence[Request]) -> list[Outcome]:
        """A bad list is an answer, and is not asked for again."""
        settings = self._settings
        failure = ""
        for tries in range(settings.retries + 1):
            if tries:
                await asyncio.sleep(min(_FIRST_PAUSE_SECONDS * 2 ** min(tries - 1, 10), _LONGEST_PAUSE_SECONDS))
            try:
                lists = await self._try(requests)
            except BadList as fault:
                if isinstance(fault, EndlessList) and not self._has_given_up:
                    self._overruns_in_a_row += 1
                return [str(fault)] * len(requests)
            except _TimedOut as timed_out:
                failure = str(timed_out)
                if tries == settings.retries and not self._has_given_up:
                    self._overruns_in_a_row += 1
            except _Failed as error:
                failure = str(error)
            else:
                return [str(one) if isinstance(one, BadList) else one for one in lists]
            if self._has_given_up:
                break
        if settings.retries:
            failure += f" (retries={settings.retries})"
        return [failure] * len(requests)

    @property
    def _has_given_up(self) -> bool:
        """Or a service that hangs would cost the whole timeout for every request of the set."""
        return self._overruns_in_a_row >= _OVERRUNS_TO_GIVE_UP + (self._settings.concurrency or _ASYNC_CALLS_AT_ONCE)

    async def _try(self, requests: Sequence[Request]) -> Sequence[list[Entry] | BadList]:
        function, batch = self._settings.function, self._settings.batch

        def read(output: Any) -> Any:
            if inspect.isawaitable(output) or inspect.isasyncgen(output):
                return output
            return read_batch(output, requests) if batch else [read_list(output, requests[0])]

        def call_and_read() -> Any:
            # What happened after a request must not inform the answer to it.
            hidden: dict[str, Any] = {"behavior": {}, "truth": None}
            asked = [request.model_copy(update=hidden, deep=True) for request in requests]
            return read(function(asked if batch else asked[0]))

        async with self._slot():
            lists = await self._on_a_thread(call_and_read)
            async with self._watched():
                if inspect.isawaitable(lists):
                    lists = read(await lists)
                if inspect.isasyncgen(lists):
                    lists = read(await _gathered(lists, max(MOST_ITEMS, len(requests))))
        self._overruns_in_a_row = 0
        return list(lists)

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        if self._settings.concurrency is None:
            yield
            return
        async with self._sharing.slot(f"recommender:{self._key}", self._settings.concurrency):
            yield

    async def _on_a_thread(self, work: Callable[[], Any]) -> Any:
        """The time that a call waits for a thread is not its own."""
        if not self._threads:
            async with self._common_turn:
                return await self._run(self._common_thread, work)
        thread = self._idle.pop()
        try:
            return await self._run(thread, work)
        finally:
            self._idle.append(thread)

    async def _run(self, thread: Worker, work: Callable[[], Any]) -> Any:
        if self._has_given_up:
            raise _TimedOut(f"was not called, after {self._overruns_in_a_row} calls in a row had timed out or run on")
        try:
            async with self._watched():
                return await thread.run(work)
        except _TimedOut:
            # A thread cannot be stopped. This one is left to its call, and the next call starts another.
            thread.close()
            raise

    @asynccontextmanager
    async def _watched(self) -> AsyncIterator[None]:
        """Tells our timeout from whatever the user's code raises, which may be a TimeoutError too."""
        seconds = self._settings.timeout
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                yield
        except BadList:
            raise
        except (Exception, SystemExit) as error:
            if deadline.expired():
                raise _TimedOut(f"gave no answer within its timeout of {seconds:g} s") from None
            raise _Failed(raised(error)) from None

    def close(self) -> None:
        for thread in self._threads:
            thread.close()


async def _gathered(entries: AsyncIterator[Any], most: int) -> list[Any]:
    gathered = []
    async for entry in entries:
        gathered.append(copied(entry))
        if len(gathered) > most:
            raise EndlessList
    return gathered
