"""Gets one valid answer from a backend, within its limits, or says why not."""

import asyncio
import random
import time
from dataclasses import dataclass

from .._model.judgment import Cause
from .._model.report import Usage
from .._model.settings import JudgeSettings
from .budget import Budget
from .ports import Backend, Fault, Question, Reply, Value
from .replies import ended_its_turn
from .sharing import Sharing

_FIRST_BACKOFF = 0.25
_LONGEST_WAIT = 60.0
_FLAWS = {
    "truncated": "the reply was cut off; raise max_tokens in the judge's params",
    "refused": "the provider refused to answer",
}


@dataclass(frozen=True, slots=True)
class Failure:
    cause: Cause
    message: str
    reply: str | None = None


class Caller:
    def __init__(self, backend: Backend, settings: JudgeSettings, usage: Usage, sharing: Sharing, budget: Budget):
        self.backend = backend
        self.usage = usage
        #: Set by a fault that every later call would meet too.
        self.stopped: Failure | None = None
        #: Set when the run is ending: calls in flight finish, and none begins.
        self.draining = False
        self._settings = settings
        self._sharing = sharing
        self._budget = budget
        self._name = usage.judge.name

    async def answer(self, question: Question) -> Value | Failure:
        attempt = 0
        while not self.stopped:
            reply = None
            try:
                reply = await self._call(question)
                if reply.flaw and not (reply.flaw == "truncated" and ended_its_turn(reply.text)):
                    raise Fault(reply.flaw, _FLAWS.get(reply.flaw, "the provider broke off its reply"), retry=True)
                return reply.value or question.parse(reply.text)
            except Fault as fault:
                failure = Failure(fault.cause, str(fault), reply.text if reply else None)
                self.usage.failed_calls += reply is not None
                if fault.fatal:
                    self.stopped = Failure(fault.cause, f"judge {self._name!r} cannot be used: {fault}")
                elif not fault.retry or attempt == self._settings.retries:
                    return failure
                elif reply is None:
                    backoff = _FIRST_BACKOFF * 2**attempt * random.uniform(1, 1.5)
                    await asyncio.sleep(min(max(fault.wait or 0, backoff), _LONGEST_WAIT))
                attempt += 1
        return self.stopped

    async def _call(self, question: Question) -> Reply:
        settings = self._settings
        await self.backend.start()
        if settings.encoder:
            # Local work: nothing to share out, to pay for or to give up on.
            return await self._send(question, None)
        async with self._sharing.slot(f"slots:{self._name}", settings.concurrency):
            if settings.requests_per_minute:
                turns = self._sharing.in_run(f"turns:{self._name}")
                await asyncio.sleep(self._sharing.store.take_turn(turns, 60 / settings.requests_per_minute))
            async with self._budget.call(lambda: self.backend.estimate(question)) as reservation:
                reply = await self._send(question, settings.timeout)
                if reply.spend.cost is not None:
                    reservation.cost = reply.spend.cost
                return reply

    async def _send(self, question: Question, deadline: float | None) -> Reply:
        if self.draining:
            raise asyncio.CancelledError
        if self.stopped:
            raise Fault(self.stopped.cause, self.stopped.message)
        self.usage.calls += 1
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
        self.usage.latencies.append(round(time.perf_counter() - started, 4))
        self.usage.spend(reply.spend.prompt_tokens, reply.spend.completion_tokens, reply.spend.cost)
        return reply
