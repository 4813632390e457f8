"""How the processes of one run avoid doing the same work twice."""

import asyncio
import itertools
import threading
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

from .._model.errors import FatalError
from .._model.ports import Store

#: How long a dead process keeps others waiting.
LEASE_SECONDS = 6.0
#: How long what belongs to one run stays in the store.
RUN_SECONDS = 24 * 3600.0
_POLL_SECONDS = 0.02


class Sharing:
    """Leases in the store. `distributed`: other processes are in this run.

    A lease makes this process one of a limited number of holders of a name. It lasts until it is released, for a
    thread renews it. If the process dies, it lapses within `LEASE_SECONDS`, so nobody waits on the dead for longer.
    Whoever acquires one must release it in a `finally`, or the renewals would keep the others out forever.
    """

    def __init__(self, store: Store, run_id: str, *, distributed: bool) -> None:
        self.store = store
        self.run_id = run_id
        self.distributed = distributed
        #: Why the leases could not be renewed just now.
        self.fault: str | None = None
        #: Set at Ctrl-C. Slots are then left to lapse, or a worker that is slower to stop would start calls in them.
        self.abandoned = False
        process = uuid4().hex
        self._tokens = (f"{process}-{number}" for number in itertools.count())
        self._held: set[tuple[str, str]] = set()
        self._stop_heartbeat: threading.Event | None = None
        self._watched: dict[asyncio.Future[None], Collection[str]] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._queues: dict[str, asyncio.Lock] = {}

    def in_run(self, name: str) -> str:
        return f"run:{self.run_id}:{name}"

    def report_present(self) -> None:
        """Each worker does so before any test is handed out. A fault shows in `check_present`."""
        with suppress(FatalError):
            self.store.add(self.in_run("workers"), 1)

    def check_present(self, workers: int) -> None:
        seen = int(self.store.add(self.in_run("workers"), 0))
        if seen < workers:
            raise FatalError(
                f"The {workers} workers share no cache: this one's is used by {seen} of them. Each would pay for the "
                "same judgments and keep its own limits, and a gate could judge other scores than the tests did. "
                'Set cache = "redis://…" in [tool.recjudge], with an address that all of them reach.'
            )

    def is_working(self) -> bool:
        try:
            self.store.get([self.in_run("probe")])
        except FatalError:
            return False
        return True

    def acquire(self, name: str, limit: int = 1) -> tuple[str, str] | None:
        """A lease on `name`, or None at once if it has `limit` holders already."""
        lease = name, next(self._tokens)
        if not self.store.acquire(*lease, limit, LEASE_SECONDS):
            return None
        self._held.add(lease)
        if self._stop_heartbeat is None:
            # A thread, since an import or a user's rule can block the loop for longer than a lease lasts.
            self._stop_heartbeat = threading.Event()
            threading.Thread(
                target=self._beat, args=[self._stop_heartbeat], name="recjudge-leases", daemon=True
            ).start()
        return lease

    def release(self, lease: tuple[str, str]) -> None:
        self._held.discard(lease)
        self.store.release(*lease)

    @asynccontextmanager
    async def slot(self, name: str, limit: int) -> AsyncIterator[None]:
        """One of `limit` places that all processes of the run compete for."""
        if not self.distributed:
            yield
            return
        async with self._queues.setdefault(name, asyncio.Lock()):
            while not (lease := self.acquire(self.in_run(name), limit)):
                await asyncio.sleep(_POLL_SECONDS / 2)
        try:
            yield
        finally:
            if not self.abandoned:
                self.release(lease)

    async def wait_for(self, keys: Collection[str]) -> None:
        """Until one of `keys` is in the store, or it is time to see whether its holder has died."""
        arrival: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._watched[arrival] = keys
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            await asyncio.wait([arrival], timeout=1)
        finally:
            del self._watched[arrival]

    async def _watch(self) -> None:
        """One query serves every waiter."""
        while self._watched:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                found = self.store.get({key for keys in self._watched.values() for key in keys})
            except FatalError:
                return  # Each waiter meets the same fault when it next looks for itself.
            for arrival, keys in self._watched.items():
                if not arrival.done() and any(key in found for key in keys):
                    arrival.set_result(None)

    def _beat(self, stop: threading.Event) -> None:
        while not stop.wait(LEASE_SECONDS / 4):
            try:
                held = self._held.copy()
                if held:
                    self.store.renew(held, LEASE_SECONDS)
                self.fault = None
            except FatalError as error:
                self.fault = str(error)

    def close(self) -> None:
        if self._stop_heartbeat:
            self._stop_heartbeat.set()
        self._stop_heartbeat = self._watcher = None
        self.fault, self.abandoned = None, False
        self._held.clear()
        self._queues.clear()
