"""Times a fixed number of real calls to a judge, on the questions that a plan would ask."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

from .._model.evaluator import JudgeSpec
from .._model.ports import Fault, Question
from .._scoring.report import Usage
from .._stats.percentile import percentile
from .caller import Attempt, Caller, FailedCall
from .judge import Answer, Inquiry, Judge, Packer, one_question, unpacked

_NOT_TIMED = FailedCall("budget", "not among the calls that were timed")


@dataclass(frozen=True, kw_only=True, repr=False)
class Latency:
    """What `rec_benchmark` measured. Times are seconds, over the calls that gave a valid answer. None is unknown."""

    judge: str
    model: str
    set: str
    calls: int
    concurrency: int
    seconds: Sequence[float]
    #: Valid answers a second.
    throughput: float | None
    #: The calls that gave no valid answer, by cause.
    causes: Mapping[str, int]
    prompt_tokens: int | None
    completion_tokens: int | None
    cost: float | None
    #: For each dimension with labels: quadratic kappa of these calls' answers, its interval, n and provenance.
    kappa: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def p50(self) -> float | None:
        return percentile(self.seconds, 50)

    @property
    def p95(self) -> float | None:
        return percentile(self.seconds, 95)

    @property
    def p99(self) -> float | None:
        return percentile(self.seconds, 99)

    @property
    def failures(self) -> int:
        return sum(self.causes.values())

    def to_json(self) -> dict[str, Any]:
        derived = {name: getattr(self, name) for name in ("p50", "p95", "p99", "failures")}
        return {name: value for name, value in vars(self).items() if name != "seconds"} | derived

    def __repr__(self) -> str:
        return f"<Latency of {self.judge}: p50={self.p50} p95={self.p95} failures={self.failures}>"


class Call(NamedTuple):
    keys: Sequence[str]
    question: Question


class TimedJudge(Judge):
    """Notes the calls that a judge would make with nothing cached. It answers only from those that it has timed."""

    def __init__(self, judge: Judge, caller: Caller) -> None:
        super().__init__(caller, judge._book)
        self.wanted: list[Call] = []

    async def ask(
        self, questions: Sequence[Question], inquiry: Inquiry, repeat: int = 0, packer: Packer | None = None
    ) -> list[Answer]:
        keys = [self._backend.key(question, repeat) for question in questions]
        new = {
            key: index
            for index, key in enumerate(keys)
            if key not in self._known and not self.obstacle(questions[index])
        }
        question_for = partial(one_question, new, questions, packer)
        self.wanted += [Call(group, question_for(group)) for group in self._packs(list(new), packer)]
        self._known.update(dict.fromkeys(new, _NOT_TIMED))
        return [
            self._answer(key, question, self._known.get(key, _NOT_TIMED))
            for key, question in zip(keys, questions, strict=True)
        ]

    async def measure(self, set_name: str, calls: int, concurrency: int) -> Latency:
        """With fewer questions than calls, they come round again. No call is retried."""
        waiting = islice(cycle(self.wanted), calls)
        attempts: list[Attempt] = []

        async def keep_calling() -> None:
            for keys, question in waiting:
                attempt = await self.caller.attempt(question)
                attempts.append(attempt)
                if not isinstance(attempt.outcome, Fault):
                    self._known.update(unpacked(keys, attempt.outcome))

        # The calls meet the same fault, and count it.
        with suppress(Fault):
            await self._backend.warm_up()
        started = time.perf_counter()
        await asyncio.gather(*(keep_calling() for _ in range(concurrency)))
        return _latency(self.spec, set_name, concurrency, attempts, time.perf_counter() - started)


def _latency(judge: JudgeSpec, set_name: str, concurrency: int, attempts: Sequence[Attempt], wall: float) -> Latency:
    usage = Usage(judge)
    spends = [attempt.reply.spend for attempt in attempts if attempt.reply]
    for spend in spends:
        usage.spend(spend.prompt_tokens, spend.completion_tokens, spend.cost)
    if not spends:
        usage.spend(None, None, None)
    seconds = [a.seconds for a in attempts if a.seconds is not None and not isinstance(a.outcome, Fault)]
    return Latency(
        judge=judge.name,
        model=judge.model,
        set=set_name,
        calls=len(attempts),
        concurrency=concurrency,
        seconds=seconds,
        throughput=len(seconds) / wall if seconds else None,
        causes=dict(Counter(attempt.outcome.cause for attempt in attempts if isinstance(attempt.outcome, Fault))),
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cost=usage.cost,
    )
