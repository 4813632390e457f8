"""`Recommender`, and the one call that it gets for each request of a run, whatever the number of workers."""

import asyncio
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from typing import Any

from .._concurrency.sharing import RUN_SECONDS, Sharing
from .._concurrency.worker import Worker
from .._model.calls import name_of
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.request import Item, Request, sparse
from .calling import Lanes, Outcome


@dataclass(frozen=True)
class Recommender:
    """A recommender's function, and how to call it.

    Args:
        function: From a request to its ordered items, sync or async.
        batch: The function takes a list of at most this many requests, and returns a list for each.
        concurrency: Calls at once, over all workers. Left out: in each process, one sync call or 16 async ones.
        timeout: Seconds after which a call is given up.
        retries: How often a call that raised or timed out is made again.
        samples: Lists to draw for each request. Their scores are averaged.
    """

    function: Callable[[Any], Any]
    _: KW_ONLY
    batch: int | None = None
    concurrency: int | None = None
    timeout: float | None = None
    retries: int = 0
    samples: int = 1

    def __post_init__(self) -> None:
        if not callable(self.function) or isinstance(self.function, Recommender):
            raise InputError(f"Recommender was given {self.function!r}. Give a function from a request to its items.")
        for name in ("batch", "concurrency"):
            if getattr(self, name) is not None:
                self._check_whole(name, least=1)
        self._check_whole("retries", least=0)
        self._check_whole("samples", least=1)
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise InputError(f"Recommender was given timeout={self.timeout!r}. Give seconds above 0, such as 30.")

    def _check_whole(self, name: str, least: int) -> None:
        value = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
            raise InputError(f"Recommender was given {name}={value!r}. Give a whole number from {least} up.")

    def __call__(self, asked: Any) -> Any:
        return self.function(asked)


@dataclass(frozen=True)
class LiveRecommender:
    """`key` is the same in every process of a run, and differs between recommenders."""

    settings: Recommender = field(compare=False)
    key: str

    @property
    def name(self) -> str:
        return name_of(self.settings.function)


class Recommending:
    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        # One thread for all that ask for no more, since they need not be safe to call from several.
        self._common_thread = Worker("recommender")
        self._common_turn = asyncio.Lock()
        self._lanes: dict[str, Lanes] = {}
        #: By a list's name in the run: the task that gets it, perhaps with others.
        self._lists: dict[str, asyncio.Task[Mapping[str, Outcome]]] = {}

    async def lists(self, recommender: LiveRecommender, request: Request, batch: Sequence[Request]) -> list[Outcome]:
        """One for each draw. `batch` holds the requests to ask about in the same call, this one among them."""
        names = self._names(recommender, request)
        if any(name not in self._lists for name in names):
            self._begin(recommender, batch)
        tasks = [self._lists[name] for name in names]
        return [(await asyncio.shield(task))[name] for name, task in zip(names, tasks, strict=True)]

    def _names(self, recommender: LiveRecommender, request: Request) -> list[str]:
        asked = fingerprint([recommender.key, sparse(request)])
        return [self._sharing.in_run(f"list:{asked}:{draw}") for draw in range(recommender.settings.samples)]

    def _begin(self, recommender: LiveRecommender, batch: Sequence[Request]) -> None:
        if recommender.key not in self._lanes:
            common = self._common_thread, self._common_turn
            self._lanes[recommender.key] = Lanes(recommender, self._sharing, *common)
        lanes = self._lanes[recommender.key]
        get = self._get_with_others if self._sharing.distributed else self._get_alone
        names_by_draw = zip(*(self._names(recommender, request) for request in batch), strict=True)
        for names in names_by_draw:
            wanted = {name: request for name, request in zip(names, batch, strict=True) if name not in self._lists}
            if wanted:
                task = asyncio.create_task(get(lanes, wanted))
                self._lists.update(dict.fromkeys(wanted, task))

    async def _get_alone(self, lanes: Lanes, wanted: Mapping[str, Request]) -> Mapping[str, Outcome]:
        async with lanes.places:
            outcomes = await lanes.call(list(wanted.values()))
        return dict(zip(wanted, outcomes, strict=True))

    async def _get_with_others(self, lanes: Lanes, wanted: Mapping[str, Request]) -> Mapping[str, Outcome]:
        """Whichever process leases a list calls for it, and all of them read it from the store."""
        sharing = self._sharing
        while len(stored := sharing.store.get(wanted)) < len(wanted):
            missing = {name: request for name, request in wanted.items() if name not in stored}
            async with lanes.places:
                leased_any = await self._call_for_leased(lanes, missing)
            if not leased_any:
                await sharing.wait_for(missing)
        return {name: _decoded(entry) for name, entry in stored.items()}

    async def _call_for_leased(self, lanes: Lanes, missing: Mapping[str, Request]) -> bool:
        sharing = self._sharing
        leases = {}
        try:
            for name in missing:
                lease = sharing.acquire(name)
                # Another process is at this batch, and taking turns with it would split the batch.
                if lease is None:
                    break
                leases[name] = lease
            stored = sharing.store.get(leases) if leases else {}
            if ours := [name for name in leases if name not in stored]:
                outcomes = await lanes.call([missing[name] for name in ours])
                sharing.store.put(dict(zip(ours, map(_encoded, outcomes), strict=True)), RUN_SECONDS)
        finally:
            for lease in leases.values():
                sharing.release(lease)
        return bool(leases)

    def close(self) -> None:
        self._common_thread.close()
        self._common_turn = asyncio.Lock()
        for lanes in self._lanes.values():
            lanes.close()
        self._lanes = {}
        self._lists = {name: task for name, task in self._lists.items() if task.done() and not task.cancelled()}


def _encoded(outcome: Outcome) -> str:
    if isinstance(outcome, str):
        return json.dumps(outcome)
    return json.dumps([entry if isinstance(entry, str) else sparse(entry) for entry in outcome])


def _decoded(text: str) -> Outcome:
    outcome = json.loads(text)
    if isinstance(outcome, str):
        return outcome
    return [entry if isinstance(entry, str) else Item.model_validate(entry) for entry in outcome]
