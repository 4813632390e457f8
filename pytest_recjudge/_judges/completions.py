"""Reads a chat completion in OpenAI's form, which is also the form that litellm gives every provider's."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._model.judge_settings import Price
from .._model.judgment import Cause
from .._model.ports import Reply, Spend, Token
from .faults import ProviderError

_WHOLE = re.compile(r"stop|end_turn|stop_sequence|tool_calls|tool_use|eos|eos_token|completed?")
_FLAWS: dict[Cause, re.Pattern[str]] = {
    "truncated": re.compile(r"length|max_(output_)?tokens|model_length|model_context_window_exceeded"),
    "refused": re.compile(
        r"content_filter(ed)?|refusal|safety|recitation|blocklist|prohibited_content|spii|sensitive|guardrail.*"
    ),
    "invalid_reply": re.compile(
        r".*error.*|malformed.*|insufficient.*|abort(ed)?|cancell?ed|failed|incomplete|timeout|other|language"
    ),
}
# Some servers give tokens as the vocabulary spells them.
_WHITESPACE = str.maketrans("▁ĠĊ", "  \n")


def read_completion(completion: Mapping[str, Any]) -> Reply:
    """Raises `ProviderError` for an error that came with HTTP 200, as a gateway's does once it has begun to reply."""
    _raise_inner_error(completion)
    choice = completion["choices"][0]
    _raise_inner_error(choice)
    spend = read_usage(completion.get("usage") or {})
    message = choice["message"]
    if message.get("refusal"):
        return Reply(str(message["refusal"]), spend, "refused")
    text, reasoning = _answer_and_reasoning(message)
    flaw = _flaw(choice.get("finish_reason"), choice.get("native_finish_reason"))
    tokens = _tokens(choice.get("logprobs") or {})
    served_model = str(completion.get("model") or "") or None
    return Reply(text, spend, flaw, tokens=tokens, reasoning=reasoning, served_model=served_model)


def _answer_and_reasoning(message: Mapping[str, Any]) -> tuple[str, str]:
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    content = message.get("content") or ""
    if isinstance(content, str):
        return content, reasoning
    answer = ""
    for part in content:
        if part.get("type", "text") in ("text", "output_text") and not part.get("thought"):
            answer += part.get("text", "")
        else:
            reasoning += json.dumps(part, ensure_ascii=False)
    return answer, reasoning


def read_usage(usage: Mapping[str, Any]) -> Spend:
    prompt, completion, total = (usage.get(f"{part}_tokens") for part in ("prompt", "completion", "total"))
    if not isinstance(prompt, int) or not isinstance(completion, int):
        return Spend()
    # Gateways fill in what they were not told with 0.
    if prompt <= 0 or completion < 0:
        return Spend()
    if isinstance(total, int):
        # xAI bills its reasoning, and counts it in the total alone.
        completion = max(completion, total - prompt)
    return Spend(prompt, completion)


def priced(spend: Spend, price: Price | None) -> Spend:
    if price is None or spend.prompt_tokens is None or spend.completion_tokens is None:
        return spend
    return replace(spend, cost=price.of(spend.prompt_tokens, spend.completion_tokens))


def _raise_inner_error(part: Mapping[str, Any]) -> None:
    error = part.get("error")
    if not error:
        return
    code = str(error.get("code")) if isinstance(error, Mapping) else ""
    status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 200
    raise ProviderError(status, json.dumps({"error": error}, ensure_ascii=False))


def _flaw(finish_reason: str | None, native_reason: str | None) -> Cause | None:
    """Overload and malformed output come as unfamiliar finish reasons, so one that is not known to be good is a flaw.

    The native reason is the word of the provider behind a gateway. Those say success in many ways, so only a known
    failure counts there.
    """
    if finish_reason and not _WHOLE.fullmatch(finish_reason.lower()):
        return _known_flaw(finish_reason) or "invalid_reply"
    return _known_flaw(native_reason or "")


def _known_flaw(reason: str) -> Cause | None:
    for cause, pattern in _FLAWS.items():
        if pattern.fullmatch(reason.lower()):
            return cause
    return None


def _tokens(logprobs: Mapping[str, Any]) -> list[Token]:
    tokens = []
    for position in logprobs.get("content") or ():
        entries = position.get("top_logprobs") or ()
        candidates = [(entry["token"].translate(_WHITESPACE), entry["logprob"]) for entry in entries]
        tokens.append(Token(position["token"].translate(_WHITESPACE), candidates))
    return tokens
