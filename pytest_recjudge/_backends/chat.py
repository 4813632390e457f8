"""An LLM as a backend: what every transport has in common."""

import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import cached_property, lru_cache
from typing import Any, Literal, Protocol

from .._judging.backend import Abilities, Backend
from .._judging.ports import Adapted, Fault, Question, Reply, Spend, Unreachable
from .._model.evaluator import JudgeSpec
from .._model.fingerprint import canonical, digest, fingerprint
from .._model.judge_settings import JudgeSettings, Price
from .._model.judgment import Cause
from .._model.text import one_line

_FORMATS = ["schema", "json", "off"]
_ABOUT_FORMAT = re.compile(r"response_?format|json_?schema|json_object|output_format|response_schema|grammar", re.I)
_ABOUT_LENGTH = re.compile(r"context[ _](length|window|size)|too (long|many tokens)|maximum number of tokens", re.I)
_ABOUT_POLICY = re.compile(r"content[ _](management )?(policy|filter)|content exists risk", re.I)
_ABOUT_KEY = re.compile(r"api[ _]key", re.I)
# litellm finds this out before it calls, and on some routes reports it as HTTP 500.
_NO_KEY = re.compile(r"missing.{0,30}(api[ _]key|credentials)|api[ _]key.{0,30}(must be set|is required)", re.I)
_ABOUT_SETTINGS = re.compile(
    r"(invalid|unknown|unsupported|unrecognized) (model|param|request argument)|LLM Provider NOT provided"
    r"|model.{0,80}not (exist|found|supported)|credit balance",
    re.I,
)
_GEMINI_RETRY_DELAY = re.compile(r'"retryDelay": *"([0-9.]+)s"')
_SECRET_NAME = re.compile(r"(API_KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD)$")
# A shorter one is a placeholder such as 'none', and blanking that in a reply would spoil it.
_SHORTEST_REAL_KEY = 8
_WHOLE = frozenset({"stop", "end_turn", "stop_sequence", "tool_calls", "tool_use", "eos", "eos_token"})
_FLAWS: dict[str, Cause] = {"length": "truncated", "content_filter": "refused", "refusal": "refused"}
#: Assumed for an estimate when `max_tokens` is not set.
_USUAL_REPLY_TOKENS = 200


@dataclass
class ProviderError(Exception):
    """`status` is None where no HTTP response came. `unreachable`: no connection was made."""

    status: int | None
    message: str
    retry_after: str | None = None
    unreachable: bool = False


class Transport(Protocol):
    route: Literal["litellm", "direct"]

    async def start(self) -> None: ...

    async def send(self, arguments: Mapping[str, Any], key: Callable[[], str | None]) -> Reply:
        """One chat completion, with no retry. Raises `ProviderError`."""

    def listed_price(self) -> Price | None: ...

    async def close(self) -> None: ...


def flaw_of(finish_reason: str | None) -> Cause | None:
    """An unknown reason is a flaw: providers report overload and malformed output that way."""
    if not finish_reason or finish_reason.lower() in _WHOLE:
        return None
    return _FLAWS.get(finish_reason.lower(), "invalid_reply")


@lru_cache(maxsize=256)
def _key_prefix(judge: str, repeat: int, instructions: str) -> str:
    return digest(canonical([judge, repeat, instructions]), 64)


class ChatBackend(Backend):
    abilities = Abilities(source="model", prompted=True)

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
        self._format: str = settings.structured_output
        if self._format == "auto":
            # DeepSeek refuses a schema, whatever litellm's tables say.
            self._format = "json" if settings.model.startswith("deepseek/") else "schema"

    def key(self, question: Question, repeat: int) -> str:
        return digest(_key_prefix(self.identity, repeat, question.instructions) + question.evidence, 32)

    async def start(self) -> None:
        if name := self._settings.api_key_env:
            if not self._key():
                message = f"the variable {name} is not set. Set it to the key, or use --recjudge-mode=replay"
                raise Fault("auth", message, fatal=True)
            if not re.fullmatch("[ -~]+", self._key() or ""):
                raise Fault("auth", f"{name} holds a line break or a character that no key has", fatal=True)
        await self._transport.start()

    async def call(self, question: Question) -> Reply:
        settings, tried = self._settings, self._format
        arguments = {"messages": question.messages, **settings.params, **_format_argument(tried, question)}
        try:
            reply = await self._transport.send(arguments, self._key)
        except ProviderError as error:
            if not self._can_do_without(tried, error):
                raise self._fault(error) from None
            self._format = max(self._format, _FORMATS[_FORMATS.index(tried) + 1], key=_FORMATS.index)
            raise Adapted("rejected", f"structured_output = {tried!r} was refused") from None
        spend = self._priced(reply.spend, settings.price) if settings.price else reply.spend
        parameters = {**settings.params, "structured_output": tried}
        return Reply(self._redacted(reply.text, _SHORTEST_REAL_KEY), spend, reply.flaw, parameters=parameters)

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

    def _key(self) -> str | None:
        """Transports get this function, since a traceback shows a frame's arguments."""
        return os.environ.get(name, "").strip() if (name := self._settings.api_key_env) else None

    @cached_property
    def _secret_names(self) -> list[str]:
        """With no api_key_env, litellm reads the provider's own variable."""
        name = self._settings.api_key_env
        return [name] if name else [name for name in os.environ if _SECRET_NAME.search(name)]

    def _redacted(self, text: str, shortest: int) -> str:
        for name in self._secret_names:
            if len(secret := os.environ.get(name, "").strip()) >= shortest:
                text = text.replace(secret, "[key]")
        return text

    def _fault(self, error: ProviderError) -> Fault:
        status, said = error.status, self._redacted(error.message, 4)
        message = f"HTTP {status}: {one_line(said, 300)}" if status else f"no response: {one_line(said, 300)}"
        if error.unreachable:
            remedy = "Check that its server is up, and the judge's api_base"
            return Unreachable("unavailable", f"no connection ({one_line(said, 300)}). {remedy}", retry=True)
        if status in (401, 402, 403) or (status == 400 and _ABOUT_KEY.search(said)) or _NO_KEY.search(said):
            variable = self._settings.api_key_env
            remedy = f"Check the key in {variable}" if variable else "Name the key's variable with api_key_env"
            return Fault("auth", f"authentication failed ({message}). {remedy}", fatal=True)
        if status == 429:
            in_body = _GEMINI_RETRY_DELAY.search(said)
            wait = _seconds(error.retry_after or (in_body[1] if in_body else None))
            asked = f" (asked to wait {wait:.0f} s)" if wait else ""
            return Fault("rate_limit", f"{message}{asked}. See the judge's requests_per_minute", retry=True, wait=wait)
        if status in (408, 504):
            return Fault("timeout", message, retry=True)
        if status == 413 or (status in (400, 422) and _ABOUT_LENGTH.search(said)):
            packed = self._settings.pack > 1
            return Fault("too_long", f"{message}. Lower the rubric's [limits]" + " or the judge's pack" * packed)
        if status in (400, 422) and _ABOUT_POLICY.search(said):
            return Fault("refused", message)
        if status in (301, 302, 307, 308, 400, 404, 405, 422):
            if _ABOUT_FORMAT.search(said):
                return Fault("rejected", f'{message}. Set structured_output = "auto" or "off"', fatal=True)
            remedy = "Check the judge's model, api_base and params"
            # A fault that names no setting may lie in this one question.
            named = status not in (400, 422) or any(name in said for name in self._settings.params)
            fatal = named or bool(_ABOUT_SETTINGS.search(said))
            return Fault("rejected", f"the request was rejected ({message}). {remedy}", fatal=fatal)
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
