"""Any provider that litellm knows."""

import json
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from .._concurrency.worker import Worker
from .._model.collector import collector_paused
from .._model.judge_settings import JudgeSettings, Price
from .._model.ports import Reply, Spend
from .completions import priced, read_completion, read_usage
from .faults import ProviderError
from .imports import environment
from .vision import TRANSPARENT_ROUTES, blind

# Otherwise litellm downloads a price map and a list of headers, and loads whatever .env file lies above it.
_SELF_CONTAINED = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
# A reply's form is checked here whatever was asked for, and the others are not for the model.
_MAY_BE_DROPPED = {"response_format", "messages", "allowed_openai_params", "api_version", "organization", "user"}
_KEEP_PICTURES = (*TRANSPARENT_ROUTES, "anthropic/", "gemini/")
_NO_CONNECTION = ("ClientConnector", "ClientProxyConnection", "ClientHttpProxy")
_importing = threading.Lock()


@cache
def _litellm() -> Any:
    with _importing, environment(_SELF_CONTAINED, also_restore=("TIKTOKEN_CACHE_DIR",)):
        import litellm
        from litellm.anthropic_beta_headers_manager import get_unsupported_headers

        # The list is loaded on first use, which has to be while the variables are set.
        get_unsupported_headers("anthropic")
    litellm.suppress_debug_info = True
    return litellm


class LitellmTransport:
    route = "litellm"

    def __init__(self, settings: JudgeSettings, *, own_process: bool) -> None:
        self._own_process = own_process
        self._settings = settings
        self._used = False
        self._worth_pricing = settings.price is None
        self._importer = Worker("litellm")

    async def start(self) -> None:
        if not self._used:
            # Seconds of work, which would run down the deadlines of other judges' calls.
            await self._importer.run(self._import)
            self._used = True

    def _import(self) -> None:
        with collector_paused(freeze=self._own_process and "litellm" not in sys.modules):
            _litellm()

    async def send(self, arguments: Mapping[str, Any], key: Callable[[], str | None]) -> Reply:
        # pydantic warns of litellm's own types, which under `-W error` would fail the call. Each test resets filters.
        warnings.filterwarnings("ignore", "Items? .* on TypedDict class|Pydantic serializer", UserWarning, "pydantic")
        self._refuse_silent_changes(arguments)
        self._refuse_dropped_pictures(arguments)
        exchange: dict[str, Any] = {}
        watch = partial(self._watch, exchange)
        try:
            response = await _litellm().acompletion(
                api_key=key() or self._placeholder_key(), logger_fn=watch, **self._own(arguments)
            )
        except Exception as error:
            return self._read_past_litellm(exchange.get("body"), _provider_error(error))
        spend = self._spend(response)
        if not response.choices:
            return Reply("", spend)
        reply = read_completion(_as_completion(response))
        # On some routes litellm puts the route before the name, which the direct transport does not.
        route = self._settings.model.partition("/")[0]
        return replace(reply, spend=spend, served_model=(response.model or "").removeprefix(f"{route}/") or None)

    def _watch(self, exchange: dict[str, Any], details: dict[str, Any]) -> None:
        """litellm shows this its details of a call, before the request and after the reply."""
        exchange["body"] = details.get("original_response")
        # A log entry and a price that nobody reads are half of a call's CPU. litellm has no switch for either, but
        # passes over a call that is marked so. Should it stop doing that, only time is lost.
        details["has_logged_async_success"] = True
        details["cache_hit"] = not self._worth_pricing

    def _read_past_litellm(self, body: Any, error: ProviderError) -> Reply:
        """litellm fails on some sound completions, such as one whose content is a list of typed parts."""
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            reply = read_completion(json.loads(body) if isinstance(body, str) else body)
            return replace(reply, spend=priced(reply.spend, self.listed_price()))
        raise error from None

    def _placeholder_key(self) -> str | None:
        """The client insists on a key, and must not send OpenAI's to someone else's server."""
        return "none" if self._settings.api_base and self._settings.model.startswith("openai/") else None

    def _own(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The call's arguments, with those that shut out what a recommender in this process set in litellm."""
        settings = self._settings
        own: dict[str, Any] = {
            "model": settings.model,
            "api_base": settings.api_base,
            # The caller retries and holds the deadline.
            "max_retries": 0,
            "num_retries": 0,
            "timeout": settings.timeout + 5,
            # Its callbacks may send prompts elsewhere, and its cache would make every repeat the same.
            "no-log": True,
            "caching": False,
            "cache": {"no-cache": True, "no-store": True},
        }
        if "top_logprobs" in arguments and settings.model.startswith("gemini/"):
            # litellm can translate it for Gemini, and leaves it off this route's list.
            own["allowed_openai_params"] = ["top_logprobs"]
        return {**own, **arguments}

    def _refuse_silent_changes(self, arguments: Mapping[str, Any]) -> None:
        """These two settings of litellm hold for the whole process, and no argument of a call overrides them."""
        litellm, model = _litellm(), self._settings.model
        if litellm.model_alias_map.get(model, model) != model:
            raise ProviderError(400, f"invalid model: litellm.model_alias_map would send {model} to another one")
        if litellm.drop_params:
            names = [name for name in arguments if name in litellm.OPENAI_CHAT_COMPLETION_PARAMS]
            own = self._own(arguments)
            params = {name: own[name] for name in [*names, "allowed_openai_params"] if name in own}
            dropped = _dropped(model, self._settings.api_base, params)
            if dropped:
                raise ProviderError(
                    400, f"unsupported parameter {dropped} for {model}, which litellm.drop_params would leave out"
                )

    def _refuse_dropped_pictures(self, arguments: Mapping[str, Any]) -> None:
        """For a model that it takes to be blind, litellm may send the text alone."""
        model = self._settings.model
        has_pictures = isinstance(arguments["messages"][-1]["content"], list)
        if has_pictures and not model.startswith(_KEEP_PICTURES) and not _litellm().supports_vision(model):
            raise blind(model, "litellm does not list it as a vision model")

    def _spend(self, response: Any) -> Spend:
        usage = dict(getattr(response, "usage", None) or {})
        spend = read_usage(usage)
        if spend.prompt_tokens is None or spend.completion_tokens is None:
            return spend
        # litellm reports a price that it does not know as 0.
        cost = response._hidden_params.get("response_cost") or None
        if cost is None and self._worth_pricing:
            # One unknown cost makes the run's unknown, and searching for a model that is not listed is slow.
            self._worth_pricing = self.listed_price() is not None
        # It may have priced only the tokens that were called the completion.
        if cost and spend.completion_tokens > usage["completion_tokens"]:
            price = self.listed_price()
            cost = max(cost, price.of(spend.prompt_tokens, spend.completion_tokens)) if price else None
        return replace(spend, cost=cost)

    def listed_price(self) -> Price | None:
        try:
            # For an Ollama model litellm asks the server, and without api_base it would ask one on this machine.
            listed = _litellm().get_model_info(self._settings.model, api_base=self._settings.api_base)
        except Exception:
            return None
        prices = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
        return Price(input=prices[0] * 1e6, output=prices[1] * 1e6) if all(prices) else None

    async def close(self) -> None:
        self._importer.close()
        if self._used:
            await _litellm().close_litellm_async_clients()
        self._used = False


def _dropped(model: str, api_base: str | None, params: Mapping[str, Any]) -> str | None:
    """The first parameter that makes no difference to what litellm would send."""
    litellm = _litellm()
    try:
        name, provider, _, _ = litellm.get_llm_provider(model, api_base=api_base)
        translate = partial(litellm.get_optional_params, model=name, custom_llm_provider=provider)
        with_all = translate(**params)
        for left_out in params.keys() - _MAY_BE_DROPPED:
            others = {name: value for name, value in params.items() if name != left_out}
            if params[left_out] is not None and translate(**others) == with_all:
                return left_out
    except Exception as error:
        raise _provider_error(error) from None
    return None


def _provider_error(error: Exception) -> ProviderError:
    """litellm's exceptions share no base class, and the truth is often further down their chain."""
    chain = _causes(error)
    headers = getattr(error, "litellm_response_headers", None) or {}
    # Its advice is to drop the parameter, after which the recorded ones would not be the effective ones.
    message = str(error).partition("To drop ")[0]
    status = getattr(error, "status_code", None)
    if "Error converting to valid response" in message:
        # On Gemini's route, a garbled reply is reported as a fault in the request.
        status = 200
    # A failure to connect is reported as HTTP 500.
    unreachable = any(type(link).__name__.startswith(_NO_CONNECTION) for link in chain)
    body = " ".join(str(link.body) for link in chain if getattr(link, "body", None))
    return ProviderError(status, message, headers.get("retry-after"), unreachable, body)


def _causes(error: BaseException) -> list[Any]:
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


def _as_completion(response: Any) -> dict[str, Any]:
    """The parts that are read, with what litellm moved aside back in its place."""
    choice = response.choices[0]
    # litellm turns the finish reasons that it does not know into 'stop'.
    native_reason = _set_aside(choice).get("native_finish_reason")
    logprobs = getattr(choice, "logprobs", None)
    if logprobs is not None and not isinstance(logprobs, dict):
        logprobs = logprobs.model_dump()
    message = {
        "content": choice.message.content,
        "reasoning": getattr(choice.message, "reasoning_content", None),
        "refusal": _set_aside(choice.message).get("refusal"),
    }
    read = {
        "message": message,
        "finish_reason": choice.finish_reason,
        "native_finish_reason": native_reason,
        "error": _set_aside(choice).get("error"),
        "logprobs": logprobs,
    }
    return {"choices": [read]}


def _set_aside(part: Any) -> Mapping[str, Any]:
    return getattr(part, "provider_specific_fields", None) or {}
