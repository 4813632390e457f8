"""Gets one valid answer from a backend, within its limits, or says why not."""

import asyncio
import json
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from .._concurrency.sharing import RUN_SECONDS, Sharing
from .._model.evaluator import SERVED_MODEL
from .._model.growth import known_fields
from .._model.judge_settings import JudgeSettings
from .._model.judgment import Cause
from .._model.ports import Adapted, Fault, Question, Reply, Unreachable, Value
from .._rubrics.prompts import fence
from .._rubrics.replies import ended_its_turn
from .._scoring.report import Usage
from .backend import Backend
from .budget import Budget

FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 120.0
#: The first call goes alone for this long, so that a wrong key or parameter costs one call.
_HEAD_START = 2.0
#: Questions in a row that used up their retries while the judge answered nothing at all, before it counts as down.
_OUTAGE = 32
#: Questions in a row that were refused, in whatever words, before the judge itself is suspected.
_RUN_OF_REFUSALS = 10
_REFUSALS = frozenset({"refused", "rejected", "too_long"})
#: How long a judge in a long-lived process stays stopped.
_REST_SECONDS = 10.0
_LATENCIES_KEPT = 10_000
_FLAWS = {
    "truncated": "the reply was cut off; raise max_tokens in the judge's params",
    "refused": "the provider refused to answer",
    "too_long": "the server cut the prompt to fit its context. Raise that (for Ollama, OLLAMA_CONTEXT_LENGTH), "
    "or lower the rubric's [limits]",
}


@dataclass(frozen=True, slots=True)
class FailedCall:
    """`fatal`: it stopped the judge."""

    cause: Cause
    message: str
    reply: str | None = None
    fatal: bool = False


@dataclass(frozen=True, slots=True)
class Attempt:
    """One call. `reply` and `seconds` are None where the judge sent none."""

    outcome: Value | Fault
    reply: Reply | None = None
    seconds: float | None = None


class Caller:
    def __init__(self, backend: Backend, settings: JudgeSettings, sharing: Sharing, budget: Budget) -> None:
        self.backend = backend
        self.usage = Usage(backend.spec)
        self.concurrency = backend.concurrency
        #: One for each question that is being worked on.
        self.places = asyncio.Semaphore(self.concurrency)
        #: Set by a fault that every later call would meet too.
        self.stopped: FailedCall | None = None
        #: Set when the run is ending: calls in flight finish, and none begins.
        self.draining = False
        #: What was sent besides the prompt, in the last call that was answered.
        self.parameters: Value | None = None
        self.in_flight: set[asyncio.Task[Any] | None] = set()
        self._settings = settings
        self._sharing = sharing
        self._budget = budget
        self._name = backend.spec.name
        self._stop_entry = sharing.in_run(f"stop:{self._name}")
        self._stopped_at = 0.0
        self._first_call: asyncio.Event | None = None
        self._replies = 0
        self._given_up = 0
        self._refused = 0
        #: Clear while a run of refusals is looked into, which new questions wait for.
        self._not_in_doubt = _set_event()

    async def answer(self, question: Question) -> Value | FailedCall:
        """Tries until the answer is valid or the retries are used up, and stops a judge that answers nothing."""
        await self._not_in_doubt.wait()
        replies_before = self._replies
        attempt = await self._with_retries(self.attempt, question)
        fault = attempt.outcome
        if not isinstance(fault, Fault):
            self._refused = 0
            return fault
        if fault.cause in _REFUSALS:
            await self._count_refusal(question, fault)
        elif fault.retry and self._replies == replies_before:
            self._count_silence(fault)
        return self.stopped or FailedCall(fault.cause, str(fault), attempt.reply.text if attempt.reply else None)

    async def answer_aside(self, question: Question) -> Value | FailedCall:
        """The same, where a failure has no bearing on other questions."""
        outcome = (await self._with_retries(self.attempt_aside, question)).outcome
        return FailedCall(outcome.cause, str(outcome)) if isinstance(outcome, Fault) else outcome

    async def _with_retries(self, one_try: Callable[[Question], Awaitable[Attempt]], question: Question) -> Attempt:
        retries = 0
        while True:
            attempt = await one_try(question)
            fault = attempt.outcome
            if not isinstance(fault, Fault) or self.stopped or not fault.retry:
                return attempt
            if retries == self._settings.retries or (fault.wait or 0) > _LONGEST_RETRY_AFTER:
                return attempt
            # A reply that was no answer says nothing about load, so it is asked again at once.
            if attempt.reply is None and not self.draining:
                await asyncio.sleep(_pause(fault, retries))
            retries += 1

    def _count_silence(self, fault: Fault) -> None:
        self._given_up += 1
        if isinstance(fault, Unreachable):
            self._stop(fault.cause, str(fault))
        elif self._given_up >= max(_OUTAGE, self.concurrency):
            self._stop(fault.cause, f"it answered none of the last {self._given_up} questions ({fault})")

    async def _count_refusal(self, question: Question, fault: Fault) -> None:
        """A run of refusals may lie in the questions: a rerun asks only those that were refused before.

        So the judge is stopped only if it also refuses a question with no evidence in it.
        """
        self._refused += 1
        if self._refused != _RUN_OF_REFUSALS or self.stopped:
            return
        self._not_in_doubt.clear()
        try:
            outcome = (await self.attempt(replace(question, evidence=fence(""), pictures=()))).outcome
        finally:
            self._refused = 0
            self._not_in_doubt.set()
        if isinstance(outcome, Fault) and outcome.cause in _REFUSALS:
            why = f"it refused {_RUN_OF_REFUSALS} questions in a row, and an empty one too ({fault})"
            self._stop(fault.cause, why)

    async def attempt(self, question: Question) -> Attempt:
        """One try, with no retry. A fatal fault stops the judge."""
        attempt = await self.attempt_aside(question)
        if attempt.reply:
            self.parameters = attempt.reply.parameters
        fault = attempt.outcome
        if isinstance(fault, Fault) and fault.fatal:
            return replace(attempt, outcome=self._stop(fault.cause, str(fault)))
        return attempt

    async def attempt_aside(self, question: Question) -> Attempt:
        """One try within the limits, whose outcome has no bearing on other questions."""
        try:
            await self.backend.start()
            if self.backend.abilities.local:
                reply, seconds = await self._send(question, deadline=None)
            else:
                reply, seconds = await self._call(question)
        except Fault as fault:
            return Attempt(fault)
        try:
            check_whole(reply)
            answer = self.backend.read(question, reply)
        except Fault as fault:
            self.usage.failed_calls += 1
            return Attempt(fault, reply, seconds)
        if reply.served_model:
            answer = {**answer, SERVED_MODEL: reply.served_model}
        return Attempt(answer, reply, seconds)

    def recover(self) -> None:
        """In a process with no end, a stop lapses and old timings go."""
        if self.stopped and time.monotonic() - self._stopped_at > _REST_SECONDS:
            self.stopped, self._given_up = None, 0
        del self.usage.latencies[:-_LATENCIES_KEPT]

    async def close(self) -> None:
        """After this it can be used again, on another loop."""
        await self.backend.close()
        self.draining = False
        self._not_in_doubt = _set_event()
        self.places = asyncio.Semaphore(self.concurrency)
        if not self._replies:
            self._first_call = None

    def _stop(self, cause: Cause, why: str) -> Fault:
        if not self.stopped:
            self._stopped_at = time.monotonic()
            self.stopped = FailedCall(cause, f"judge {self._name!r} cannot be used: {why}", fatal=True)
            if self._sharing.distributed:
                self._sharing.store.put({self._stop_entry: json.dumps(asdict(self.stopped))}, RUN_SECONDS)
        return Fault(self.stopped.cause, self.stopped.message)

    async def _call(self, question: Question) -> tuple[Reply, float]:
        if self._first_call is None:
            self._first_call = asyncio.Event()
            # Under a limit on cost the others wait for its bill, since hidden reasoning can multiply that.
            if self._budget.max_cost is None:
                asyncio.get_running_loop().call_later(_HEAD_START, self._first_call.set)
        else:
            await self._first_call.wait()
        try:
            while True:
                try:
                    return await self._call_within_limits(question)
                except Adapted:
                    continue
        finally:
            self._first_call.set()

    async def _call_within_limits(self, question: Question) -> tuple[Reply, float]:
        settings, sharing = self._settings, self._sharing
        self._check_open()
        async with sharing.slot(f"slots:{self._name}", settings.concurrency):
            if settings.requests_per_minute:
                turns = sharing.in_run(f"turns:{self._name}")
                await asyncio.sleep(sharing.store.take_turn(turns, 60 / settings.requests_per_minute))
            if sharing.distributed:
                self._hear_of_a_stop()
            self._check_open()
            async with self._budget.call(lambda: self.backend.quote(question)) as reservation:
                if reservation.reply_limit:
                    question = replace(question, reply_limit=reservation.reply_limit)
                reply, seconds = await self._send(question, settings.timeout)
                reservation.spend = reply.spend
        if reply.flaw == "truncated" and reservation.is_used_up:
            raise Adapted("budget", "the reply needs more tokens than were reserved")
        return reply, seconds

    def _hear_of_a_stop(self) -> None:
        """Another worker may have met the fault already."""
        stop = self._sharing.store.get([self._stop_entry]).get(self._stop_entry)
        if stop and not self.stopped:
            self.stopped = FailedCall(**known_fields(FailedCall, json.loads(stop)))

    def _check_open(self) -> None:
        if self.draining:
            raise asyncio.CancelledError
        if self.stopped:
            raise Fault(self.stopped.cause, self.stopped.message)

    async def _send(self, question: Question, deadline: float | None) -> tuple[Reply, float]:
        self._check_open()
        self.usage.calls += 1
        self.in_flight.add(asyncio.current_task())
        started = time.perf_counter()
        try:
            async with asyncio.timeout(deadline):
                reply = await self.backend.call(question)
        except TimeoutError:
            self.usage.failed_calls += 1
            raise Fault("timeout", f"no reply within {deadline:g} s; see the judge's timeout", retry=True) from None
        except Fault:
            self.usage.failed_calls += 1
            raise
        finally:
            self.in_flight.discard(asyncio.current_task())
        seconds = time.perf_counter() - started
        self._replies += 1
        self._given_up = 0
        self.usage.latencies.append(round(seconds, 4))
        self.usage.spend(reply.spend.prompt_tokens, reply.spend.completion_tokens, reply.spend.cost)
        return reply, seconds


def _set_event() -> asyncio.Event:
    event = asyncio.Event()
    event.set()
    return event


def _pause(fault: Fault, retries: int) -> float:
    # A quota that gives no time to come back takes longer to clear than a hiccup.
    first = FIRST_BACKOFF * (4 if fault.cause == "rate_limit" and fault.wait is None else 1)
    return max(fault.wait or 0, min(first * 2.0 ** min(retries, 20), _LONGEST_BACKOFF) * random.uniform(1, 1.5))


def check_whole(reply: Reply) -> None:
    if reply.flaw is None or (reply.flaw == "truncated" and _ran_on(reply.text)):
        return
    message = _FLAWS.get(reply.flaw, "the provider broke off its reply")
    # The same prompt would be cut again.
    raise Fault(reply.flaw, message, retry=reply.flaw != "too_long")


def _ran_on(text: str) -> bool:
    """Whether only what came after the judge's own turn was cut off."""
    try:
        return ended_its_turn(text)
    except Fault:
        return False
