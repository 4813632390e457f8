"""The one call that a recommender gets for each request of a run, whatever the number of workers."""

import asyncio
import json
from collections.abc import Mapping, Sequence

from .._concurrency.sharing import RUN_SECONDS, Sharing
from .._concurrency.worker import Worker
from .._model.fingerprint import fingerprint
from .._model.request import Item, Request, sparse
from .calling import Outcome, RecommenderCalls
from .settings import LiveRecommender


class Recommending:
    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        # One thread for all that ask for no more, since they need not be safe to call from several.
        self._common_thread = Worker("recommender")
        self._common_turn = asyncio.Lock()
        self._callers: dict[str, RecommenderCalls] = {}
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
        if recommender.key not in self._callers:
            common = self._common_thread, self._common_turn
            self._callers[recommender.key] = RecommenderCalls(recommender, self._sharing, *common)
        caller = self._callers[recommender.key]
        get = self._get_with_others if self._sharing.distributed else self._get_alone
        names_by_draw = zip(*(self._names(recommender, request) for request in batch), strict=True)
        for names in names_by_draw:
            wanted = {name: request for name, request in zip(names, batch, strict=True) if name not in self._lists}
            if wanted:
                task = asyncio.create_task(get(caller, wanted))
                self._lists.update(dict.fromkeys(wanted, task))

    async def _get_alone(self, caller: RecommenderCalls, wanted: Mapping[str, Request]) -> Mapping[str, Outcome]:
        async with caller.places:
            outcomes = await caller.call(list(wanted.values()))
        return dict(zip(wanted, outcomes, strict=True))

    async def _get_with_others(self, caller: RecommenderCalls, wanted: Mapping[str, Request]) -> Mapping[str, Outcome]:
        """Whichever process leases a list calls for it, and all of them read it from the store."""
        sharing = self._sharing
        while len(stored := sharing.store.get(wanted)) < len(wanted):
            missing = {name: request for name, request in wanted.items() if name not in stored}
            async with caller.places:
                leased_any = await self._call_for_leased(caller, missing)
            if not leased_any:
                await sharing.wait_for(missing)
        return {name: _decoded(entry) for name, entry in stored.items()}

    async def _call_for_leased(self, caller: RecommenderCalls, missing: Mapping[str, Request]) -> bool:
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
                outcomes = await caller.call([missing[name] for name in ours])
                sharing.store.put(dict(zip(ours, map(_encoded, outcomes), strict=True)), RUN_SECONDS)
        finally:
            for lease in leases.values():
                sharing.release(lease)
        return bool(leases)

    def close(self) -> None:
        self._common_thread.close()
        self._common_turn = asyncio.Lock()
        for caller in self._callers.values():
            caller.close()
        self._callers = {}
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
