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
from .._model.ports import Adapted, Fault, Question, Quote, Reply, Spend, Value
from .._model.secrets import Secrets
from .backend import Abilities, Backend
from .completions import priced
from .cut_prompts import CutPrompts
from .faults import ProviderError, fault_of, picture_fault
from .token_limit import ImposedLimit, token_limit
from .vision import address_obstacle, picture_tokens, without_addresses

#: From the strictest way to ask for JSON to none.
_FORMATS = ["schema", "json", "off"]
#: Assumed for an estimate when `max_tokens` is not set.
_USUAL_REPLY_TOKENS = 200
#: A picture behind an address may be larger than those that are sent from here.
_LARGEST_PICTURE = 2
#: What a chat template adds to a prompt, at the most.
_TEMPLATE_TOKENS = 100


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
        self._imposed_limit = ImposedLimit()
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
        limit = self._imposed_limit.argument(question)
        try:
            reply = await self._send({"messages": messages, **params, **limit, **_format_argument(form, question)})
            # A picture's tokens cannot be told from its bytes.
            if not question.pictures:
                reply = await self._cut_prompts.checked(reply, messages, self._send)
        except ProviderError as error:
            error.message = without_addresses(self._secrets.blank_error(error.message), question.pictures)
            error.body = without_addresses(error.body, question.pictures)
            self._imposed_limit.adapt(error, question, limit)
            self._adapt(error, params, form, has_system_role)
            fault = picture_fault(error, self._settings.model) if question.pictures else None
            raise fault or fault_of(error, self._settings, params) from None
        parameters = {**params, "structured_output": form}
        if not has_system_role:
            parameters["system_message"] = False
        return replace(
            reply,
            text=self._secrets.blank_reply(reply.text),
            # The user's own price comes before what the transport worked out.
            spend=priced(reply.spend, self._settings.price),
            parameters=parameters,
            served_model=reply.served_model and self._secrets.blank_reply(reply.served_model),
        )

    def read(self, question: Question, reply: Reply) -> Value:
        if reply.reasoning and not reply.text.strip():
            remedy = "turn the model's thinking off, or check the server's reasoning parser"
            raise Fault("invalid_reply", f"the reply holds only reasoning, which is no answer; {remedy}", retry=True)
        return super().read(question, reply)

    def reply_tokens(self, question: Question) -> int | None:
        """The most that the reply can have, if the request says so."""
        return token_limit(self._settings.params)

    def estimate(self, question: Question) -> Spend:
        # Three bytes a token is about right for Chinese, and high for English.
        prompt_tokens = _prompt_bytes(question) // 3 + picture_tokens(self._settings.model) * len(question.pictures)
        return priced(Spend(prompt_tokens, self.reply_tokens(question) or _USUAL_REPLY_TOKENS), self.price())

    def quote(self, question: Question) -> Quote | None:
        price = self.price()
        if price is None:
            return None
        # No tokenizer makes more tokens than there are bytes.
        prompt_tokens = _prompt_bytes(question) + len(canonical(question.schema)) + _TEMPLATE_TOKENS
        prompt_tokens += _LARGEST_PICTURE * picture_tokens(self._settings.model) * len(question.pictures)
        reply_tokens = self.reply_tokens(question)
        if reply_tokens is None:
            return Quote(price.of(prompt_tokens, 0), per_token=price.of(0, 1))
        return Quote(price.of(prompt_tokens, reply_tokens))

    def price(self) -> Price | None:
        return self._settings.price or self._transport.listed_price()

    async def close(self) -> None:
        await self._transport.close()

    async def _send(self, arguments: Mapping[str, Any]) -> Reply:
        return await self._transport.send(arguments, self._secrets.key)

    def _key_of(self, instructions: str, evidence: str, repeat: int) -> str:
        return digest(_key_prefix(self.identity, repeat, instructions) + evidence, 32)

    def _adapt(self, error: ProviderError, params: Mapping[str, Any], form: str, had_system_role: bool) -> None:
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


def _prompt_bytes(question: Question) -> int:
    return len((question.instructions + question.evidence).encode(errors="replace"))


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
