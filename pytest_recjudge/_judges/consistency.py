"""Whether a judge still answers as it did, allowing for its own noise. It asks, and does not know whom."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from statistics import fmean

from .._model.evaluator import SERVED_MODEL
from .._model.ports import Value

#: Gives a new answer to one question each time, or None.
AskAgain = Callable[[], Awaitable[Value | None]]

#: The questions that are asked at a time. Most checks end after the first of these batches.
BATCH = 20
MOST_QUESTIONS = 200
_LOWEST = 5
#: The chance of taking an unchanged judge for changed, in each of the two ways of finding a change.
_ALPHA = 0.01
#: What an observation multiplies the evidence by, up or down from 1. An unchanged judge gives either as often.
_STEP = 0.7
#: With less evidence than this, no further batch is asked.
_HOPELESS = 0.5
_MOST_REPETITIONS = 200
_LONGEST_REPETITION_SECONDS = 30.0
#: The values behind a score, and how far other processors and batches can move each.
_TOLERANCES = {"expected": 0.05, "confidence": 0.05, "similarity": 0.01}


def gap(old: Value, new: Value) -> float:
    """How much kinder the new answer is. Answers that hold no score are equal or not."""
    if "score" not in old or "score" not in new:
        return float(any(old.get(name) != new.get(name) for name in {*old, *new} - {SERVED_MODEL}))
    if old["score"] != new["score"]:
        return float(new["score"] - old["score"])
    for name, tolerance in _TOLERANCES.items():
        if name in old and name in new and abs(new[name] - old[name]) > tolerance:
            return float(new[name] - old[name])
    return 0.0


async def repeats_itself(answered: Sequence[tuple[Value, AskAgain]], times: int) -> bool:
    """Whether so many further calls, which go round the questions, all give the answers that were just given."""
    deadline = time.monotonic() + _LONGEST_REPETITION_SECONDS
    waiting = islice(cycle(answered), times)
    while time.monotonic() < deadline and (batch := list(islice(waiting, BATCH))):
        answers = await asyncio.gather(*(ask() for _, ask in batch))
        if any(again is not None and gap(first, again) for (first, _), again in zip(batch, answers, strict=True)):
            return False
    return True


@dataclass(frozen=True)
class Recheck:
    """One recorded question, asked again. Where the answer differed, it was asked a third time."""

    recorded: Value
    again: Value
    third: Value | None
    ask: AskAgain

    @property
    def differs(self) -> bool:
        return gap(self.recorded, self.again) != 0

    @property
    def persists(self) -> int:
        """1 where the third answer is nearer the second than the recorded one, and -1 the other way round."""
        if self.third is None:
            return 0
        return _sign(abs(gap(self.recorded, self.third)) - abs(gap(self.again, self.third)))

    @property
    def direction(self) -> int:
        return _sign(gap(self.recorded, self.again)) if "score" in self.recorded else 0


@dataclass(frozen=True)
class Outcome:
    #: None where the judge failed on most of the questions.
    changed: bool | None
    rechecks: Sequence[Recheck]


async def recheck(sample: Sequence[tuple[Value, AskAgain]]) -> Outcome:
    """`sample` holds recorded answers, in an order that does not depend on what they say.

    An unchanged judge's recorded answer and its new one are interchangeable, however noisy it is. So the new one is
    as often kinder as stricter, and a third answer sides with either as often. Evidence against that is gathered as
    a test martingale, which keeps its error rate whenever the asking stops.
    """
    rechecks: list[Recheck] = []
    for start in range(0, min(len(sample), MOST_QUESTIONS), BATCH):
        batch = sample[start : start + BATCH]
        answered = [one for one in await asyncio.gather(*(_ask(*question) for question in batch)) if one]
        rechecks += answered
        if 2 * len(rechecks) < start + len(batch):
            return Outcome(None, rechecks)
        evidence = _evidence(rechecks)
        if evidence >= 1 / _ALPHA:
            return Outcome(True, rechecks)
        is_suspect = any(one.differs for one in rechecks) or start > 0 or await _lowest_moved(sample[BATCH:])
        if evidence < _HOPELESS or not is_suspect:
            return Outcome(False, rechecks)
    return Outcome(await _too_steady_for_chance(rechecks), rechecks)


async def _ask(recorded: Value, ask: AskAgain) -> Recheck | None:
    again = await ask()
    if again is None:
        return None
    return Recheck(recorded, again, await ask() if gap(recorded, again) else None, ask)


async def _lowest_moved(unasked: Sequence[tuple[Value, AskAgain]]) -> bool:
    """A kinder judge shows only on low scores, which a batch may miss. Chosen so, they are a hint and no evidence."""
    lowest = sorted(unasked, key=lambda question: question[0].get("score", 0))[:_LOWEST]
    rechecks = await asyncio.gather(*(_ask(*question) for question in lowest))
    return any(one and one.differs for one in rechecks)


def _evidence(rechecks: Sequence[Recheck]) -> float:
    persisting = math.prod(1 + _STEP * one.persists for one in rechecks)
    kinder = math.prod(1 + _STEP * one.direction for one in rechecks)
    stricter = math.prod(1 - _STEP * one.direction for one in rechecks)
    return fmean([persisting, fmean([kinder, stricter])])


async def _too_steady_for_chance(rechecks: Sequence[Recheck]) -> bool:
    """For a set with few questions. Of r + 1 answers to each, k odd ones are all recorded ones once in (r + 1) ** k."""
    differing = [one for one in rechecks if one.differs]
    if not differing or any(one.third is None or gap(one.again, one.third) for one in differing):
        return False
    rounds = math.ceil(_ALPHA ** (-1 / len(differing))) - 1
    repetitions = (rounds - 1) * len(rechecks)
    if repetitions > _MOST_REPETITIONS:
        return False
    return await repeats_itself([(one.again, one.ask) for one in rechecks], repetitions)


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)
