"""An LLM as a backend: what every transport has in common."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from .._judging.ports import Fault, Question, Reply, Spend
from .._model.judgment import Cause
from .._model.settings import JudgeSettings, Price
from .._model.text import one_line

_FORMATS = ["schema", "json", "off"]
_ABOUT_FORMAT = re.compile(r"response_?format|json_?schema|json_object|output_format|response_schema|grammar", re.I)
_ABOUT_LENGTH = re.compile(
    r"context[ _](length|window|size)|too (long|large|many tokens)|maximum number of tokens", re.I
)
_ABOUT_POLICY = re.compile(r"content[ _](management )?(policy|filter)|content exists risk", re.I)
_ABOUT_KEY = re.compile(r"api[ _]key", re.I)
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_WHOLE = frozenset({"stop", "end_turn", "stop_sequence", "tool_calls", "tool_use", "eos", "eos_token"})
_FLAWS: dict[str, Cause] = {"length": "truncated", "content_filter": "refused", "refusal": "refused"}
#: Assumed for an estimate when `max_tokens` is not set.
_USUAL_REPLY_TOKENS = 200


@dataclass
class ProviderError(Exception):
    """`status` is None where no HTTP response came."""

    status: int | None
    message: str
    retry_after: str | None = None


class Transport(Protocol):
    async def start(self) -> None: ...

    async def send(self, arguments: Mapping[str, Any], key: str | None) -> Reply:
        """One chat completion, with no retry. Raises `ProviderError`."""

    def listed_price(self) -> Price | None: ...

    async def close(self) -> None: ...


def flaw_of(finish_reason: str | None) -> Cause | None:
    """An unknown reason is a flaw: providers report overload and malformed output that way."""
    if not finish_reason or finish_reason.lower() in _WHOLE:
        return None
    return _FLAWS.get(finish_reason.lower(), "invalid_reply")


class ChatBackend:
    def __init__(self, settings: JudgeSettings, transport: Transport) -> None:
        self._settings = settings
        self._transport = transport
        self._format: str = settings.structured_output
        if self._format == "auto":
            # DeepSeek refuses a schema, whatever litellm's tables say.
            self._format = "json" if settings.model.startswith("deepseek/") else "schema"
        self._secrets = [
            value
            for name, value in os.environ.items()
            if len(value) >= 8 and (name == settings.api_key_env or _SECRET_NAME.search(name))
        ]

    async def start(self) -> None:
        if (name := self._settings.api_key_env) and not os.environ.get(name, "").strip():
            message = f"the variable {name} is not set. Set it to the key, or use --recjudge-mode=replay"
            raise Fault("auth", message, fatal=True)
        await self._transport.start()

    async def call(self, question: Question) -> Reply:
        key = os.environ[name].strip() if (name := self._settings.api_key_env) else None
        while True:
            tried = self._format
            arguments = {"messages": question.messages, **self._settings.params, **_format_argument(tried, question)}
            try:
                reply = await self._transport.send(arguments, key)
            except ProviderError as error:
                if not self._can_do_without(tried, error):
                    raise self._fault(error) from None
                self._format = max(self._format, _FORMATS[_FORMATS.index(tried) + 1], key=_FORMATS.index)
            else:
                spend = self._priced(reply.spend, self._settings.price) if self._settings.price else reply.spend
                return replace(reply, text=self._redacted(reply.text), spend=spend)

    def estimate(self, question: Question) -> Spend:
        params = self._settings.params
        most = params.get("max_completion_tokens", params.get("max_tokens"))
        # Three bytes a token is about right for Chinese, and high for English.
        prompt_tokens = len((question.instructions + question.evidence).encode(errors="replace")) // 3
        spend = Spend(prompt_tokens, most if isinstance(most, int) else _USUAL_REPLY_TOKENS)
        price = self._settings.price or self._transport.listed_price()
        return self._priced(spend, price) if price else spend

    async def close(self) -> None:
        await self._transport.close()

    def _priced(self, spend: Spend, price: Price) -> Spend:
        if spend.prompt_tokens is None or spend.completion_tokens is None:
            return replace(spend, cost=None)
        return replace(spend, cost=(spend.prompt_tokens * price.input + spend.completion_tokens * price.output) / 1e6)

    def _can_do_without(self, tried: str, error: ProviderError) -> bool:
        automatic = self._settings.structured_output == "auto" and tried != "off"
        return automatic and error.status in (400, 422) and bool(_ABOUT_FORMAT.search(error.message))

    def _redacted(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret.strip(), "[key]")
        return text

    def _fault(self, error: ProviderError) -> Fault:
        status, said = error.status, one_line(self._redacted(error.message), 300)
        message = f"HTTP {status}: {said}" if status else f"no response: {said}"
        if status in (401, 402, 403) or (status == 400 and _ABOUT_KEY.search(said)):
            variable = self._settings.api_key_env
            remedy = f"Check the key in {variable}" if variable else "Name the key's variable with api_key_env"
            return Fault("auth", f"authentication failed ({message}). {remedy}", fatal=True)
        if status == 429:
            return Fault("rate_limit", message, retry=True, wait=_seconds(error.retry_after))
        if status in (408, 504):
            return Fault("timeout", message, retry=True)
        if status == 413 or (status in (400, 422) and _ABOUT_LENGTH.search(said)):
            return Fault("too_long", f"{message}. Lower the rubric's [limits]")
        if status in (400, 422) and _ABOUT_POLICY.search(said):
            return Fault("refused", message)
        if status in (400, 404, 405, 422):
            remedy = "Check the judge's model, api_base and params"
            named = status in (404, 405) or any(name in said for name in [*self._settings.params, "model"])
            return Fault("rejected", f"the request was rejected ({message}). {remedy}", fatal=named)
        return Fault("unavailable", message, retry=True, wait=_seconds(error.retry_after))


def _format_argument(kind: str, question: Question) -> dict[str, Any]:
    if kind == "schema":
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    return {"response_format": {"type": "json_object"}} if kind == "json" else {}


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    except ValueError:
        return None
