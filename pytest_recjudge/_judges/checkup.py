"""Finds out what a judge can do, in as few small calls as it takes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from .._model.judge_settings import JudgeSettings
from .._model.ports import Adapted, Fault, Picture, Question, Reply, Unreachable
from .._rubrics import prompts
from .._rubrics.replies import parse_grade
from .backend import Backend
from .caller import check_whole
from .chat import ChatBackend
from .probabilities import has_probabilities

_GREEN_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEUAoAAJ"
    "fYEzAAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC"
)
_INSTRUCTIONS = (
    "Reply with one JSON object and nothing else. As the reason, name the colour of the picture in one English word, "
    'or say "none" if you were sent no picture:\n{"reason": "…", "score": 1}'
)
_SCHEMA = prompts.object_schema(reason={"type": "string"}, score={"type": "integer", "enum": [0, 1]})
_PLAIN = Question(_INSTRUCTIONS, "What colour is it?", _SCHEMA, partial(parse_grade, levels=(0, 1)))
_WITH_PICTURE = replace(_PLAIN, pictures=[Picture(lambda: _GREEN_SQUARE)])
#: Whether to send a picture, and whether to ask for log-probabilities: everything first, so that one call may do.
_TRIES = [(True, True), (False, True), (True, False), (False, False)]
# Asking for less would not help with these.
_HOPELESS = frozenset({"auth", "timeout", "rate_limit"})


@dataclass
class Checkup:
    """`problem` is why the judge cannot be used as it is configured. None is unknown."""

    problem: Fault | None = None
    calls: int = 0
    #: Of the last call that was answered.
    seconds: float | None = None
    replies: list[Reply] = field(default_factory=list)
    structured_output: str | None = None
    probabilities: bool | None = None
    pictures: bool | None = None


async def check_judge(backend: Backend, settings: JudgeSettings, sample: Question | None) -> Checkup:
    """`sample` is a rubric's question. It is asked where the judge reads it in a way of its own."""
    examination = _Examination(backend, settings)
    try:
        await backend.warm_up()
        if isinstance(backend, ChatBackend):
            await examination.try_features(backend)
        if sample and (settings.reading != "written" or not isinstance(backend, ChatBackend)):
            await examination.try_question(sample)
    except Fault as fault:
        examination.found.problem = fault
    finally:
        await backend.close()
    return examination.found


class _Examination:
    def __init__(self, backend: Backend, settings: JudgeSettings) -> None:
        self.found = Checkup()
        self._backend = backend
        self._settings = settings

    async def try_features(self, backend: ChatBackend) -> None:
        for with_picture, with_probabilities in _TRIES:
            question = _WITH_PICTURE if with_picture else _PLAIN
            params = backend.written_params()
            if with_probabilities:
                params |= {"logprobs": True, "top_logprobs": 2}
            try:
                reply = await self._timed(partial(backend.complete, question, params))
            except Fault as fault:
                is_plainest = not with_picture and not with_probabilities
                if is_plainest or fault.cause in _HOPELESS or isinstance(fault, Unreachable):
                    raise
                continue
            self.found.structured_output = (reply.parameters or {})["structured_output"]
            self.found.probabilities = has_probabilities(reply.tokens)
            # A server may pass over a picture in silence, so only naming its colour counts.
            self.found.pictures = with_picture and "green" in reply.text.lower()
            if self._settings.reading == "written":
                check_whole(reply)
                backend.read(question, reply)
            return

    async def try_question(self, question: Question) -> None:
        reply = await self._timed(partial(self._backend.call, question))
        check_whole(reply)
        self._backend.read(question, reply)

    async def _timed(self, call: Callable[[], Awaitable[Reply]]) -> Reply:
        while True:
            self.found.calls += 1
            started = time.perf_counter()
            try:
                async with asyncio.timeout(self._settings.timeout):
                    reply = await call()
            except Adapted:
                continue
            except TimeoutError:
                raise Fault("timeout", f"no reply within {self._settings.timeout:g} s; see its timeout") from None
            self.found.seconds = time.perf_counter() - started
            self.found.replies.append(reply)
            return reply
