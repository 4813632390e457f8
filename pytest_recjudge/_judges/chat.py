"""An LLM as a backend: what every transport has in common."""

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol

from .._model.evaluator import JudgeSpec
from .._model.fingerprint import canonical, digest, fingerprint
from .._model.judge_settings import JudgeSettings, Price
from .._model.ports import Adapted, Fault, Question, Reply, Spend
from .._model.secrets import Secrets
from .backend import Abilities, Backend
from .cut_prompts import CutPrompts
from .faults import ProviderError, fault_of
from .vision import address_obstacle, blind

#: From the strictest way to ask for JSON to none.
_FORMATS = ["schema", "json", "off"]
#: Assumed for an estimate when `max_tokens` is not set.
_USUAL_REPLY_TOKENS = 200
#: Assumed for an estimate: a square of 1,024 pixels at 750 pixels a token.
_PICTURE_TOKENS = 1400


class Transport(Protocol):
    route: str

    async def start(self) -> None: ...

    async def send(self, arguments: Mapping[str, Any], key: Callable[[], str | None]) -> Reply:
        """One chat completion, with no retry. Raises `ProviderError`."""

    def listed_price(self) -> Price | None: ...

    async def close(self) -> None: ...


class ChatBackend(Backend):
    """It reads the reply's text. Where a server refuses the form of a request, it takes a plainer one."""

    abilities = Abilities(source="model", prompted=True, takes_pictures=True)

    def __init__(self, name: str, settings: JudgeSettings, transport: Transport) -> None:
        # The transport is not in it, so both share their answers.
        self.identity = fingerprint([settings.model, settings.api_base, settings.params, settings.pack])
        self.spec = JudgeSpec(
            name=name,
            backend=transport.route,
            model=settings.model,
            fingerprint=fingerprint([self.identity, settings.repeats]),
            api_base=settings.api_base,
            params=settings.params,
            repeats=settings.repeats,
            pack=settings.pack,
        )
        self.concurrency = settings.concurrency
        self._settings = settings
        self._transport = transport
        self._secrets = Secrets(settings.api_key_env)
        self._cut_prompts = CutPrompts(settings)
        self._has_system_role = True
        self._format: str = settings.structured_output
        if self._format == "auto":
            # DeepSeek refuses a schema, whatever litellm's tables say.
            self._format = "json" if settings.model.startswith("deepseek/") else "schema"

    def key(self, question: Question, repeat: int) -> str:
        return self._key_of(question.instructions, question.evidence, repeat)

    def obstacle(self, question: Question) -> str | None:
        return address_obstacle(self._settings.model, question.pictures)

    async def start(self) -> None:
        variable = self._settings.api_key_env
        if variable and not self._secrets.key():
            message = f"the variable {variable} is not set. Set it to the key, or use --recjudge-mode=replay"
            raise Fault("auth", message, fatal=True)
        if variable and not re.fullmatch("[ -~]+", self._secrets.key() or ""):
            raise Fault("auth", f"{variable} holds a line break or a character that no key has", fatal=True)
        await self._transport.start()

    async def call(self, question: Question) -> Reply:
        return await self.complete(question, self.written_params())

    def written_params(self) -> dict[str, Any]:
        """For a call whose reply is read as text."""
        return dict(self._settings.params)

    async def complete(self, question: Question, params: Mapping[str, Any], *, as_json: bool = True) -> Reply:
        """One call with these parameters. Raises `Fault`."""
        form = self._format if as_json else "off"
        has_system_role = self._has_system_role
        messages = await _messages(question, has_system_role)
        try:
            reply = await self._send({"messages": messages, **params, **_format_argument(form, question)})
            # A picture's tokens cannot be told from its bytes.
            if not question.pictures:
                reply = await self._cut_prompts.checked(reply, messages, self._send)
        except ProviderError as error:
            self._adapt(error, form, has_system_role)
            error.message = self._secrets.blank_error(error.message)
            if question.pictures and error.refuses_pictures:
                raise blind(self._settings.model, error.message) from None
            raise fault_of(error, self._settings, params) from None
        parameters = {**params, "structured_output": form}
        if not has_system_role:
            parameters["system_message"] = False
        text = self._secrets.blank_reply(reply.text)
        return replace(reply, text=text, spend=self._priced(reply.spend), parameters=parameters)

    def estimate(self, question: Question) -> Spend:
        return self._estimate(question, self._settings.params)

    def price(self) -> Price | None:
        return self._settings.price or self._transport.listed_price()

    async def close(self) -> None:
        await self._transport.close()

    async def _send(self, arguments: Mapping[str, Any]) -> Reply:
        return await self._transport.send(arguments, self._secrets.key)

    def _key_of(self, instructions: str, evidence: str, repeat: int) -> str:
        return digest(_key_prefix(self.identity, repeat, instructions) + evidence, 32)

    def _estimate(self, question: Question, params: Mapping[str, Any]) -> Spend:
        most = params.get("max_completion_tokens", params.get("max_tokens"))
        # Three bytes a token is about right for Chinese, and high for English.
        prompt_tokens = len((question.instructions + question.evidence).encode(errors="replace")) // 3
        prompt_tokens += _PICTURE_TOKENS * len(question.pictures)
        completion_tokens = most if isinstance(most, int) else _USUAL_REPLY_TOKENS
        price = self.price()
        cost = price.of(prompt_tokens, completion_tokens) if price else None
        return Spend(prompt_tokens, completion_tokens, cost)

    def _priced(self, spend: Spend) -> Spend:
        """The user's own price comes before what the transport worked out."""
        price = self._settings.price
        if price is None or spend.prompt_tokens is None or spend.completion_tokens is None:
            return spend
        return replace(spend, cost=price.of(spend.prompt_tokens, spend.completion_tokens))

    def _adapt(self, error: ProviderError, form: str, had_system_role: bool) -> None:
        """Raises `Adapted` if a plainer request may do. Calls in flight may report the same refusal again."""
        if had_system_role and error.refuses_system_role:
            self._has_system_role = False
            raise Adapted("rejected", "a system message was refused") from None
        if self._settings.structured_output == "auto" and form != "off" and error.refuses_format:
            plainer = _FORMATS[_FORMATS.index(form) + 1]
            self._format = max(self._format, plainer, key=_FORMATS.index)
            raise Adapted("rejected", f"structured_output = {form!r} was refused") from None


@lru_cache(maxsize=256)
def _key_prefix(judge: str, repeat: int, instructions: str) -> str:
    return digest(canonical([judge, repeat, instructions]), 64)


async def _messages(question: Question, has_system_role: bool) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = question.messages
    if not has_system_role:
        messages = [{"role": "user", "content": f"{question.instructions}\n\n{question.evidence}"}]
    if question.pictures:
        parts: list[dict[str, Any]] = []
        for picture in question.pictures:
            url = await asyncio.to_thread(picture.url)
            parts.append({"type": "image_url", "image_url": {"url": url}})
        messages[-1]["content"] = [*parts, {"type": "text", "text": messages[-1]["content"]}]
    return messages


def _format_argument(form: str, question: Question) -> dict[str, Any]:
    if form == "schema":
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    if form == "json":
        return {"response_format": {"type": "json_object"}}
    return {}
