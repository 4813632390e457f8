"""Any provider that litellm knows."""

import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from .._judging.ports import Reply, Spend
from .._judging.worker import Worker
from .._model.judge_settings import JudgeSettings, Price
from .completions import read_completion, read_usage
from .faults import ProviderError
from .imports import collector_paused, environment

# Otherwise litellm downloads a price map and a list of headers, and loads whatever .env file lies above it.
_SELF_CONTAINED = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
_importing = threading.Lock()


@cache
def _litellm() -> Any:
    with _importing, collector_paused(), environment(_SELF_CONTAINED, also_restore=("TIKTOKEN_CACHE_DIR",)):
        import litellm
        from litellm.anthropic_beta_headers_manager import get_unsupported_headers

        # The list is loaded on first use, which has to be while the variables are set.
        get_unsupported_headers("anthropic")
    litellm.suppress_debug_info = True
    return litellm


class LitellmTransport:
    route = "litellm"

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._used = False
        self._importer = Worker("litellm")

    async def start(self) -> None:
        if not self._used:
            # Seconds of work, which would run down the deadlines of other judges' calls.
            await self._importer.run(_litellm)
            self._used = True

    async def send(self, arguments: Mapping[str, Any], key: Callable[[], str | None]) -> Reply:
        settings = self._settings
        # The client insists on a key, and must not send OpenAI's to someone else's server.
        placeholder = "none" if settings.api_base and settings.model.startswith("openai/") else None
        # pydantic warns of litellm's own types, which under `-W error` would fail the call. Each test resets filters.
        warnings.filterwarnings("ignore", "Items? .* on TypedDict class", UserWarning, "pydantic")
        try:
            response = await _litellm().acompletion(
                model=settings.model,
                api_base=settings.api_base,
                api_key=key() or placeholder,
                # The caller retries and holds the deadline.
                max_retries=0,
                num_retries=0,
                timeout=settings.timeout + 5,
                # A recommender in this process may have given litellm callbacks that send prompts elsewhere.
                **{"no-log": True, **arguments},
            )
        except Exception as error:
            # litellm's exceptions share no base class, and the class for a status varies by provider.
            headers = getattr(error, "litellm_response_headers", None) or {}
            # Its advice is to drop the parameter, after which the recorded ones would not be the effective ones.
            message = str(error).partition("To drop ")[0]
            # On Gemini's route, a garbled reply is reported as a fault in the request.
            status = 200 if "Error converting to valid response" in message else getattr(error, "status_code", None)
            raise ProviderError(status, message, headers.get("retry-after"), _unreachable(error)) from None
        spend = self._spend(response)
        if not response.choices:
            return Reply("", spend)
        return replace(read_completion(_as_completion(response)), spend=spend)

    def _spend(self, response: Any) -> Spend:
        usage = dict(getattr(response, "usage", None) or {})
        spend = read_usage(usage)
        if spend.prompt_tokens is None or spend.completion_tokens is None:
            return spend
        # litellm reports a price that it does not know as 0.
        cost = response._hidden_params.get("response_cost") or None
        # It may have priced only the tokens that were called the completion.
        if cost and spend.completion_tokens > usage["completion_tokens"]:
            price = self.listed_price()
            cost = max(cost, price.of(spend.prompt_tokens, spend.completion_tokens)) if price else None
        return replace(spend, cost=cost)

    def listed_price(self) -> Price | None:
        try:
            listed = _litellm().get_model_info(self._settings.model)
        except Exception:
            return None
        prices = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
        return Price(input=prices[0] * 1e6, output=prices[1] * 1e6) if all(prices) else None

    async def close(self) -> None:
        self._importer.close()
        if self._used:
            await _litellm().close_litellm_async_clients()
        self._used = False


def _unreachable(error: BaseException) -> bool:
    """litellm reports a failure to connect as HTTP 500, and the truth is further down the chain."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return any(type(link).__name__.startswith("ClientConnector") for link in chain)


def _as_completion(response: Any) -> dict[str, Any]:
    """The parts that are read, with what litellm moved aside back in its place."""
    choice = response.choices[0]
    # litellm turns the finish reasons that it does not know into 'stop'.
    native_reason = _set_aside(choice).get("native_finish_reason")
    logprobs = getattr(choice, "logprobs", None)
    if logprobs is not None and not isinstance(logprobs, dict):
        logprobs = logprobs.model_dump()
    read = {
        "message": {"content": choice.message.content, "refusal": _set_aside(choice.message).get("refusal")},
        "finish_reason": choice.finish_reason,
        "native_finish_reason": native_reason,
        "error": _set_aside(choice).get("error"),
        "logprobs": logprobs,
    }
    return {"choices": [read]}


def _set_aside(part: Any) -> Mapping[str, Any]:
    return getattr(part, "provider_specific_fields", None) or {}
