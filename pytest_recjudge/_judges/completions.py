"""Reads a chat completion in OpenAI's form, which is also the form that litellm gives every provider's."""

import json
import re
from collections.abc import Mapping
from typing import Any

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


def read_completion(completion: Mapping[str, Any]) -> Reply:
    """Raises `ProviderError` for an error that came with HTTP 200, as a gateway's does once it has begun to reply."""
    _raise_inner_error(completion)
    choice = completion["choices"][0]
    _raise_inner_error(choice)
    spend = read_usage(completion.get("usage") or {})
    message = choice["message"]
    if message.get("refusal"):
        return Reply(str(message["refusal"]), spend, "refused")
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text", "") for part in content)
    flaw = _flaw(choice.get("finish_reason"), choice.get("native_finish_reason"))
    return Reply(content, spend, flaw, tokens=_tokens(choice.get("logprobs") or {}))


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
        candidates = [(entry["token"], entry["logprob"]) for entry in position.get("top_logprobs") or ()]
        tokens.append(Token(position["token"], candidates))
    return tokens
