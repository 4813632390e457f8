"""Blocking work, off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """One thread that runs functions in turn. Unlike an executor's, it never holds up exit after Ctrl-C."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] | None = None

    async def run(self, function: Callable[[], T]) -> T:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            threading.Thread(target=_serve, args=[self._jobs], name=f"recjudge-{self._name}", daemon=True).start()
        future: Future[T] = Future()
        self._jobs.put((future, function))
        try:
            return await asyncio.wrap_future(future)
        except TimeoutError:
            # asyncio puts a new TimeoutError in its place, which no longer says where it was raised.
            return future.result()

    def close(self) -> None:
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None


def _serve(jobs: "SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]") -> None:
    while job := jobs.get():
        future, function = job
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                # SystemExit would stop the loop that awaits it, and a future of the loop refuses StopIteration.
                if isinstance(error, StopIteration) or not isinstance(error, Exception):
                    error = RuntimeError(f"{type(error).__name__}: {error}").with_traceback(error.__traceback__)
                future.set_exception(error)
