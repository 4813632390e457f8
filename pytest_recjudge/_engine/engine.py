"""Judges requests on one background event loop, ahead of those who will ask for them."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from .._dimensions.dimension import Dimension, Grading
from .._judges.answers import AnswerBook
from .._judges.judge import Inquiry, Judge
from .._metrics.own_metrics import OwnMetric
from .._model.collector import collector_paused
from .._model.errors import FatalError
from .._model.evaluator import Evaluator
from .._model.judgment import Judgment
from .._model.request import Request
from .._rubrics.pictures import Pictures
from .._scoring.run import BaseRun, Result, Scores
from .listing import as_logged, as_served, looked_up, with_ids_checked
from .plan import LargeSet, Plan

if TYPE_CHECKING:
    from .._recommenders.recommenders import Recommending

__all__ = ["Engine", "Plan"]

T = TypeVar("T")
Graded = Sequence[tuple[Dimension, Evaluator]]

_PROGRESS_SECONDS = 5.0
#: Where nothing is waited for, between two looks at the clock.
_REQUESTS_AT_ONCE = 50_000


class Engine:
    """`progress` is given a line now and then while a caller waits."""

    def __init__(self, book: AnswerBook, pictures: Pictures, progress: Callable[[str], None]) -> None:
        self._book = book
        self._pictures = pictures
        self._progress = progress
        self._recommending: Recommending | None = None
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
            is_due = request.id not in plan.begun and request.id not in plan.finished
            if is_due and not isinstance(plan.requests, LargeSet):
                plan.begun[request.id] = self.submit(self.judge_request(plan, request))

    def result(self, plan: Plan, request: Request) -> Result:
        if isinstance(plan.requests, LargeSet):
            return self.results_by_id(plan)[request.id]
        if request.id not in plan.finished:
            self.prefetch([(plan, request)])
            ready = [self.wait(plan.begun[request.id], lambda: self._status(plan))]
            if plan.metrics:
                ready = [work.result() for work in list(plan.begun.values()) if _succeeded(work)]
            plan.finish(ready)
        return plan.finished[request.id]

    def results_by_id(self, plan: Plan) -> Mapping[str, Result]:
        if plan.results is None and isinstance(plan.requests, LargeSet):
            plan.results = self._of_tables(plan)
        elif plan.results is None:
            plan.results = {result.request.id: result for result in self.results(plan)}
        return plan.results

    def _of_tables(self, plan: Plan) -> Mapping[str, Result]:
        from .tables.table_results import TableResults
        from .tables.table_set import TableSet

        assert isinstance(plan.requests, TableSet)
        judged: dict[str, Result] = {}
        if plan.graded:
            only_sample = plan.sample and all(evaluator.judge for _, evaluator in plan.graded)
            # The sample is the first users.
            rows = range(len(plan.sample if plan.sample and only_sample else plan.requests))
            judged = {result.request.id: result for result in plan.requests.listed(rows)}
            listed = [result.request for result in judged.values() if not result.error]
            dimensions = [dimension for dimension, _ in plan.graded]
            judged |= self.results_by_id(replace(plan, requests=listed, dimensions=dimensions))
        return TableResults(plan.requests, plan.metrics, plan.evaluators, BaseRun(plan.set, "", judged), self._pace())

    def _pace(self) -> Callable[[str], None]:
        """Shows a line of progress, unless the work has just begun or one has just been shown."""
        shown = time.monotonic()

        def show(line: str) -> None:
            nonlocal shown
            if time.monotonic() - shown >= _PROGRESS_SECONDS:
                self._progress(line)
                shown = time.monotonic()

        return show

    def results(self, plan: Plan) -> list[Result]:
        if isinstance(plan.requests, LargeSet):
            return list(self.results_by_id(plan).values())
        waits = plan.graded or (plan.recommender and not plan.is_written)
        step = max(1, plan.window // 4) if waits else _REQUESTS_AT_ONCE
        show = self._pace()
        for start in range(0, len(plan.requests), step):
            due = [request for request in plan.requests[start : start + step] if request.id not in plan.finished]
            if waits:
                self.prefetch((plan, request) for request in plan.requests[start : start + plan.window])
                plan.finish([self.wait(plan.begun[request.id], lambda: self._status(plan)) for request in due])
            else:
                with collector_paused():
                    plan.finish([self._pinned(plan, _at_hand(plan, request)) for request in due])
            show(self._status(plan))
        results = [plan.finished[request.id] for request in plan.requests]
        return with_ids_checked(plan, results) if plan.is_as_asked else results

    async def judge_request(self, plan: Plan, request: Request) -> Result:
        """With all but the built-in metrics. It runs on the engine's loop, perhaps as a round of a longer exchange."""
        listed = await self._with_list(plan, request)
        dimensions = plan.graded_for(request)
        if listed.error or not dimensions:
            return listed
        graded = await self._grade(plan, dimensions, listed.request)
        if plan.requests and request.id == plan.requests[0].id:
            await self._store_own_figures(plan, dimensions, graded)
        scores = [Scores(evaluator, judgments) for (_, evaluator), judgments in zip(dimensions, graded, strict=True)]
        return Result(plan.set, listed.request, {entry.evaluator.dimension.name: entry for entry in scores})

    async def _with_list(self, plan: Plan, request: Request) -> Result:
        """The request with the list to judge and no scores yet, or the result that says why it has none."""
        return self._pinned(plan, await self._logged_or_served(plan, request))

    def _pinned(self, plan: Plan, listed: Result) -> Result:
        if listed.error:
            return listed
        request = self._pictures.pinned(
            listed.request, partial(self._book.recordings.request, plan.set, listed.request.id)
        )
        return listed if request is listed.request else Result(plan.set, request, {})

    async def _logged_or_served(self, plan: Plan, request: Request) -> Result:
        if plan.recommender is None or plan.is_written:
            return _at_hand(plan, request)
        if self._recommending is None:
            # It loads the readers of every form of output, which a set of logged lists does without.
            from .._recommenders.recommenders import Recommending

            self._recommending = Recommending(self._book.sharing)
        answers = []
        for recommender in (plan.recommender, *plan.retrains):
            outcomes = await self._recommending.lists(recommender, request, plan.batch_of(request, recommender))
            answers.append((recommender.name, outcomes))
        return as_served(plan.set, request, answers, plan.catalog, ids_suffice=plan.ids_suffice)

    async def _grade(self, plan: Plan, dimensions: Graded, request: Request) -> list[list[Judgment]]:
        """Each dimension's judgments: those of the request's list, and then those of any further draws."""
        if not request.draws:
            return await self._grade_one_list(plan, dimensions, request)
        drawn = [request.model_copy(update={"items": items, "draws": []}) for items in [request.items, *request.draws]]
        graded, *further = await asyncio.gather(*(self._grade_one_list(plan, dimensions, one) for one in drawn))
        for draw, more in enumerate(further, start=2):
            for judgments, of_this_draw in zip(graded, more, strict=True):
                judgments += [replace(judgment, draw=draw) for judgment in of_this_draw]
        return graded

    async def _grade_one_list(self, plan: Plan, dimensions: Graded, request: Request) -> list[list[Judgment]]:
        may_replay = plan.asks_a_judge and self._book.mode != "refresh"
        recorded = self._book.recordings.of_case(plan.set, request.id) if may_replay else {}
        work = [
            dimension.grade(
                Grading(request, plan.judge, Inquiry(plan.set, evaluator, recorded), self._pictures, plan.repeat)
            )
            for dimension, evaluator in dimensions
        ]
        # A task costs more than a rule does, so only what may wait for a judge gets one.
        if len(work) > 1 and plan.asks_a_judge:
            return await asyncio.gather(*work)
        return [await one for one in work]

    async def _store_own_figures(self, plan: Plan, dimensions: Graded, graded: Sequence[list[Judgment]]) -> None:
        """A user's function of the set cannot be stored, so the first request carries what it gave."""
        for (dimension, evaluator), judgments in zip(dimensions, graded, strict=True):
            if not (isinstance(dimension, OwnMetric) and dimension.of_set):
                continue
            alone = [(dimension, evaluator)]
            listed = await asyncio.gather(*(self._with_list(plan, request) for request in plan.requests))
            requests = [result.request for result in listed if not result.error]
            judged = [(request, (await self._grade(plan, alone, request))[0]) for request in requests]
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
            if self._recommending:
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
        done = len(plan.finished) + sum(work.done() for work in list(plan.begun.values()))
        status = f"{plan.set}: {done:,} of {len(plan.requests):,} requests judged"
        if not plan.asks_a_judge:
            return status
        return f"{status}, {plan.judge.caller.usage.calls:,} calls to {plan.judge.spec.name}"


def _at_hand(plan: Plan, request: Request) -> Result:
    """With the list that was logged, or that a job wrote."""
    if plan.recommender is None:
        return as_logged(plan.set, request, plan.catalog)
    answers = [(job.name, [looked_up(job, request)]) for job in (plan.recommender, *plan.retrains)]
    return as_served(plan.set, request, answers, plan.catalog, ids_suffice=plan.ids_suffice)


def _succeeded(work: "Future[Result]") -> bool:
    return work.done() and not work.cancelled() and work.exception() is None


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
