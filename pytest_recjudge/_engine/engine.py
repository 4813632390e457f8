"""Judges requests on one background event loop, ahead of those who will ask for them."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from .._dimensions.dimension import Dimension, Grading, evaluator_of
from .._judges.answers import AnswerBook
from .._judges.judge import Inquiry, Judge
from .._metrics.own_metrics import OwnMetric
from .._model.errors import FatalError
from .._model.evaluator import Evaluator
from .._model.judgment import Judgment
from .._model.request import Request
from .._recommenders.filling import Catalog, check_known, served
from .._recommenders.outputs import BadList
from .._recommenders.recommenders import LiveRecommender, Recommending
from .._rubrics.pictures import Pictures
from .._scoring.run import Result, Scores

T = TypeVar("T")

# Judgments begun ahead for each call that a judge can take: enough to keep it busy when most are cached.
_LOOK_AHEAD = 8
_PROGRESS_SECONDS = 5.0


@dataclass(eq=False)
class Plan:
    """What to judge, and with what. Results are recorded and compared under the name `set`."""

    set: str
    label: str
    requests: Sequence[Request]
    dimensions: Sequence[Dimension]
    judge: Judge
    recommender: LiveRecommender | None = None
    #: Above 0, the same questions are asked again under other keys.
    repeat: int = 0
    #: Where given, `requests` are those of the set that have one of these.
    tags: frozenset[str] = frozenset()
    #: Fills in the ids that the recommender returns. `requests` are filled in already.
    catalog: Catalog | None = None
    #: Further training runs of the recommender's recipe. Their lists follow its own, as further draws.
    retrains: Sequence[LiveRecommender] = ()
    #: Where the requests were read from.
    file: Path | None = None
    #: The key of its run. A copy with other requests or another judge is another run, so it gets a new one.
    key: str = field(default_factory=lambda: uuid4().hex, init=False)
    _futures: dict[str, "Future[Result]"] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def evaluators(self) -> list[Evaluator]:
        return [evaluator_of(dimension, self.judge) for dimension in self.dimensions]

    @cached_property
    def window(self) -> int:
        """How many requests to work on at once."""
        items = max((len(request.items) for request in self.requests[:50]), default=0) or 1
        judgments = sum(items if dimension.spec.scope == "item" else 1 for dimension in self.dimensions)
        for_the_judge = _LOOK_AHEAD * self.judge.concurrency * self.judge.spec.pack // max(judgments, 1)
        for_the_recommender = 0
        if self.recommender:
            settings = self.recommender.settings
            for_the_recommender = 2 * (settings.concurrency or 0) * (settings.batch or 1)
        return max(4, for_the_judge, for_the_recommender)

    @cached_property
    def asks_a_judge(self) -> bool:
        return any(evaluator.judge for evaluator in self.evaluators)

    @cached_property
    def ids_suffice(self) -> bool:
        return all(getattr(dimension, "ids_suffice", False) for dimension in self.dimensions)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {request.id: place for place, request in enumerate(self.requests)}

    def batch_of(self, request: Request, recommender: LiveRecommender) -> Sequence[Request]:
        """The requests that go to the recommender with this one. They are the same in every process."""
        size = recommender.settings.batch
        if not size:
            return [request]
        start = self._places[request.id] // size * size
        return self.requests[start : start + size]


class Engine:
    """`progress` is given a line now and then while a caller waits."""

    def __init__(self, book: AnswerBook, pictures: Pictures, progress: Callable[[str], None]) -> None:
        self._book = book
        self._pictures = pictures
        self._progress = progress
        self._recommending = Recommending(book.sharing)
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._starting = threading.Lock()
        # The loop holds its tasks only weakly.
        self._tasks: set[asyncio.Task[Any]] = set()

    def submit(self, work: Coroutine[Any, Any, T]) -> "Future[T]":
        with self._starting:
            if self._running is None:
                loop = asyncio.new_event_loop()
                self._running = loop, threading.Thread(target=loop.run_forever, name="recjudge-engine", daemon=True)
                self._running[1].start()
            return asyncio.run_coroutine_threadsafe(self._held(work), self._running[0])

    def wait(self, future: "Future[T]", doing: Callable[[], str]) -> T:
        shown = time.monotonic()
        while not future.done() and wait([future], min(0.5, _PROGRESS_SECONDS)).not_done:
            # With the store gone, a slow call's answer could be neither kept nor shared.
            if fault := self._book.sharing.fault:
                raise FatalError(fault)
            if time.monotonic() - shown >= _PROGRESS_SECONDS:
                self._progress(doing())
                shown = time.monotonic()
        return future.result()

    def prefetch(self, jobs: Iterable[tuple[Plan, Request]]) -> None:
        for plan, request in jobs:
            if request.id not in plan._futures:
                plan._futures[request.id] = self.submit(self.judge_request(plan, request))

    def result(self, plan: Plan, request: Request) -> Result:
        self.prefetch([(plan, request)])
        return self.wait(plan._futures[request.id], lambda: self._status(plan))

    def results_by_id(self, plan: Plan) -> Mapping[str, Result]:
        return {result.request.id: result for result in self.results(plan)}

    def results(self, plan: Plan) -> list[Result]:
        results, step = [], max(1, plan.window // 4)
        shown = time.monotonic()
        for start in range(0, len(plan.requests), step):
            self.prefetch((plan, request) for request in plan.requests[start : start + plan.window])
            for request in plan.requests[start : start + step]:
                results.append(self.result(plan, request))
                if time.monotonic() - shown > _PROGRESS_SECONDS:
                    self._progress(self._status(plan))
                    shown = time.monotonic()
        return results

    async def judge_request(self, plan: Plan, request: Request) -> Result:
        """For work that is already on the engine's loop, such as one round of a longer exchange."""
        listed = await self._with_list(plan, request)
        if isinstance(listed, Result):
            return listed
        graded = await self._grade(plan, listed)
        if plan.requests and request.id == plan.requests[0].id:
            await self._store_own_figures(plan, graded)
        scores = [Scores(evaluator, judgments) for evaluator, judgments in zip(plan.evaluators, graded, strict=True)]
        return Result(plan.set, listed, {entry.evaluator.dimension.name: entry for entry in scores})

    async def _with_list(self, plan: Plan, request: Request) -> Request | Result:
        """The request with the list to judge, or the result that says why it has none."""
        listed = await self._logged_or_served(plan, request)
        if isinstance(listed, Result):
            return listed
        return self._pictures.pinned(listed, lambda: self._book.recordings.request(plan.set, request.id))

    async def _logged_or_served(self, plan: Plan, request: Request) -> Request | Result:
        if plan.recommender is None:
            if not request.items and request.generations is None and "items" not in request.unavailable:
                return Result(plan.set, request, {}, "the recommender returned an empty list")
            try:
                if plan.catalog:
                    check_known(request.items, request.catalog_rows, plan.catalog)
            except BadList as fault:
                return Result(plan.set, request, {}, f"the recommender {fault}")
            return request
        lists = []
        try:
            for recommender in (plan.recommender, *plan.retrains):
                for outcome in await self._recommending.lists(
                    recommender, request, plan.batch_of(request, recommender)
                ):
                    if isinstance(outcome, str):
                        raise BadList(outcome)
                    lists.append(outcome)
                # After each, so that a bad list is put down to the one that gave it.
                listed = served(request, lists, plan.catalog, ids_suffice=plan.ids_suffice)
        except BadList as fault:
            empty = request.model_copy(update={"items": [], "draws": [], "training_runs": 1, "behavior": {}})
            return Result(plan.set, empty, {}, f"the recommender {recommender.name} {fault}")
        if listed.training_runs == 1 + len(plan.retrains):
            return listed
        return listed.model_copy(update={"training_runs": 1 + len(plan.retrains)})

    async def _grade(self, plan: Plan, request: Request) -> list[list[Judgment]]:
        """Each dimension's judgments: those of the request's list, and then those of any further draws."""
        if not request.draws:
            return await self._grade_one_list(plan, request)
        drawn = [request.model_copy(update={"items": items, "draws": []}) for items in [request.items, *request.draws]]
        graded, *further = await asyncio.gather(*(self._grade_one_list(plan, one) for one in drawn))
        for draw, more in enumerate(further, start=2):
            for judgments, of_this_draw in zip(graded, more, strict=True):
                judgments += [replace(judgment, draw=draw) for judgment in of_this_draw]
        return graded

    async def _grade_one_list(self, plan: Plan, request: Request) -> list[list[Judgment]]:
        may_replay = plan.asks_a_judge and self._book.mode != "refresh"
        recorded = self._book.recordings.of_case(plan.set, request.id) if may_replay else {}
        work = [
            dimension.grade(
                Grading(request, plan.judge, Inquiry(plan.set, evaluator, recorded), self._pictures, plan.repeat)
            )
            for dimension, evaluator in zip(plan.dimensions, plan.evaluators, strict=True)
        ]
        # A task costs more than a rule does, so only what may wait for a judge gets one.
        if len(work) > 1 and plan.asks_a_judge:
            return await asyncio.gather(*work)
        return [await one for one in work]

    async def _store_own_figures(self, plan: Plan, graded: Sequence[list[Judgment]]) -> None:
        """A user's function of the set cannot be stored, so the first request carries what it gave."""
        for dimension, judgments in zip(plan.dimensions, graded, strict=True):
            if not (isinstance(dimension, OwnMetric) and dimension.of_set):
                continue
            alone = replace(plan, dimensions=[dimension])
            listed = await asyncio.gather(*(self._with_list(plan, request) for request in plan.requests))
            requests = [request for request in listed if isinstance(request, Request)]
            judged = [(request, (await self._grade(alone, request))[0]) for request in requests]
            judgments[0] = dimension.store_figure(judgments[0], judged)

    def close(self, judges: Sequence[Judge], *, drain: bool) -> None:
        """With `drain`, calls in flight finish first. The engine starts again when it is next used."""
        if self._running is None:
            return
        loop, thread = self._running
        self._running = None
        self._book.sharing.abandoned = not drain
        for judge in judges:
            judge.caller.draining = True
        try:
            if drain:
                for judge in judges:
                    asyncio.run_coroutine_threadsafe(judge.drain(), loop).result()
        finally:
            wait([asyncio.run_coroutine_threadsafe(self._shut_down(judges), loop)], timeout=5 if drain else 1)
            loop.call_soon_threadsafe(loop.stop)
            thread.join(0.5)
            if not thread.is_alive():
                loop.close()
            self._recommending.close()
            self._book.sharing.close()

    async def _held(self, work: Coroutine[Any, Any, T]) -> T:
        if task := asyncio.current_task():
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return await work

    async def _shut_down(self, judges: Sequence[Judge]) -> None:
        await _cancel_others()
        for judge in judges:
            await judge.close()
        await _cancel_others()
        await asyncio.get_running_loop().shutdown_asyncgens()

    def _status(self, plan: Plan) -> str:
        done = sum(future.done() for future in plan._futures.values())
        calls = plan.judge.caller.usage.calls
        return (
            f"{plan.set}: {done:,} of {len(plan.requests):,} requests judged, {calls:,} calls to {plan.judge.spec.name}"
        )


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
