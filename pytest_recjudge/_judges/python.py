"""A user's own function as a judge: an in-house classifier, or a gateway that litellm does not know."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from numbers import Real
from typing import Any

from .._concurrency.worker import Worker
from .._model.calls import Function
from .._model.errors import InputError
from .._model.evaluator import JudgeSpec
from .._model.fingerprint import canonical, digest, fingerprint
from .._model.judge_settings import JudgeSettings
from .._model.ports import Fault, Question, Reply, Spend, Value
from .._model.rubric import Rubric
from .._model.secrets import Secrets
from .._model.text import one_line
from .._rubrics.replies import invalid, read_grade, read_number
from .backend import Abilities, Backend


class NamedRubric(Rubric):
    """What the function is given: the rubric's fields, and the name of its dimension."""

    name: str


class PythonBackend(Backend):
    """The function is known by its source. With a `version` it is known by that, and a replay does not import it."""

    abilities = Abilities(source="model", takes_pictures=True)

    def __init__(self, name: str, settings: JudgeSettings, load: Callable[[], Function]) -> None:
        self._settings = settings
        self._load = load
        self._function: Function | None = None
        self._takes_messages = False
        self._secrets = Secrets()
        self._spend = Spend(0, 0, settings.price_per_call)
        code = settings.version or self._loaded(name).fingerprint
        self.identity = fingerprint([settings.model, code, settings.params])
        self.spec = JudgeSpec(
            name=name,
            backend="python",
            model=settings.model,
            fingerprint=fingerprint([self.identity, settings.repeats]),
            params=settings.params,
            repeats=settings.repeats,
        )
        self.concurrency = settings.concurrency

    def key(self, question: Question, repeat: int) -> str:
        dimension = question.rubric_input and question.rubric_input.dimension
        rubric = dimension and [dimension.name, dimension.fingerprint]
        return digest(canonical([self.identity, repeat, rubric, question.evidence]), 32)

    def is_free(self) -> bool:
        """False for one that has a price or takes the prompt, which is a gateway to an LLM."""
        with suppress(InputError):
            self._loaded(self.spec.name)
        return not (self._settings.price_per_call or self._takes_messages)

    def obstacle(self, question: Question) -> str | None:
        if question.rubric_input is None:
            return "a judge in Python grades rubrics, and this question needs an LLM; name one with judge="
        return None

    async def start(self) -> None:
        try:
            self._loaded(self.spec.name)
        except InputError as error:
            raise Fault("rejected", str(error), fatal=True) from None

    async def call(self, question: Question) -> Reply:
        try:
            returned = await self._run(question)
        except Fault:
            raise
        except (Exception, SystemExit) as error:
            said = one_line(self._secrets.blank_error(repr(error)), 300)
            raise Fault("unavailable", f"{self._settings.target} raised {said}", retry=True) from None
        if isinstance(returned, str):
            return Reply(self._secrets.blank_reply(returned), self._spend)
        return Reply(self._secrets.blank_reply(repr(returned)), self._spend, value={"returned": returned})

    def read(self, question: Question, reply: Reply) -> Value:
        assert question.rubric_input is not None
        if reply.value is None:
            return question.parse(reply.text)
        returned = reply.value["returned"]
        if returned is None:
            message = f"{self._settings.target} returned None for {question.rubric_input.dimension.name}"
            raise Fault("unsupported", message)
        grade = _grade(_fields(returned), question.rubric_input.rubric)
        grade["reason"] = self._secrets.blank_reply(grade["reason"])
        return grade

    def estimate(self, question: Question) -> Spend:
        return self._spend

    async def close(self) -> None:
        """Each call's thread ends with the call."""

    def _loaded(self, name: str) -> Function:
        if self._function is None:
            function = self._load()
            signature = inspect.signature(function.call)
            self._takes_messages = "messages" in signature.parameters
            try:
                signature.bind("rubric", "evidence", **self._keywords([]))
            except TypeError as error:
                raise InputError(
                    f"Judge {name!r} calls {self._settings.target} with the rubric, the evidence and its params, "
                    f"which does not fit {signature}: {error}. Define it as def judge(rubric, evidence)."
                ) from None
            self._function = function
        return self._function

    def _keywords(self, messages: list[dict[str, str]]) -> dict[str, Any]:
        keywords: dict[str, Any] = deepcopy(self._settings.params)
        if self._takes_messages:
            keywords["messages"] = messages
        return keywords

    async def _run(self, question: Question) -> object:
        rubric_input = question.rubric_input
        assert rubric_input is not None
        # Copies, so that a function that edits what it is given changes no other question.
        rubric = NamedRubric.model_construct(name=rubric_input.dimension.name, **deepcopy(dict(rubric_input.rubric)))
        evidence = deepcopy(dict(rubric_input.evidence))
        if question.pictures:
            evidence["pictures"] = [picture.url() for picture in question.pictures]
        if rubric_input.features:
            evidence["features"] = deepcopy(rubric_input.features)
        function = self._loaded(self.spec.name).call
        call = partial(function, rubric, evidence, **self._keywords(question.messages))
        if inspect.iscoroutinefunction(function):
            return await call()
        # A thread for each call, so that one that hangs holds up no other.
        worker = Worker("judge")
        try:
            returned = await worker.run(call)
        finally:
            worker.close()
        return await returned if inspect.isawaitable(returned) else returned


def _fields(returned: object) -> Mapping[str, Any]:
    match returned:
        case Mapping():
            return returned
        case (score, str(reason)):
            return {"score": score, "reason": reason}
        case _:
            return {"score": returned}


def _grade(fields: Mapping[str, Any], rubric: Rubric) -> dict[str, Any]:
    if not isinstance(fields.get("reason"), str | None):
        raise invalid(f"the reason is {one_line(repr(fields['reason']), 40)}, which is not text")
    plain = {name: _plain(value) for name, value in fields.items()}
    grade = read_grade(plain, rubric.levels, confidence=True)
    if plain.get("expected") is not None:
        expected = read_number(plain["expected"], "expected level")
        if not min(rubric.levels) <= expected <= max(rubric.levels):
            raise invalid(f"the expected level {expected:g} lies outside {sorted(rubric.levels)}")
        grade["expected"] = expected
    return grade


def _plain(value: object) -> object:
    """A classifier's numbers are numpy's. True stays what it is, which is no level."""
    if isinstance(value, Real) and not isinstance(value, int):
        return float(value)
    return value
