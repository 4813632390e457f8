"""Finds out that a server cut a prompt to its context and answered all the same, as Ollama does."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._model.judge_settings import JudgeSettings
from .._model.ports import Reply, Spend
from .token_limit import with_token_limit

Messages = Sequence[Mapping[str, Any]]
Send = Callable[[Mapping[str, Any]], Awaitable[Reply]]

_USUAL_CONTEXTS = [2**power for power in range(9, 21)]
_ROUND_CONTEXTS = [*range(1000, 200_000, 500), *range(1024, 200_000, 512)]
# Ollama cuts to its context, to one token less, or to two more than half of it, depending on its version.
_OFFSETS = (-1, 0, 2)
# Text takes about four bytes a token, so a count that needs more than this has probably left some out.
_MOST_BYTES_A_TOKEN = 7
_PADDING = "\n" + " ".join(str(number) for number in range(40))


class CutPrompts:
    """The only sign is the count of prompt tokens, which stays at the context's size however long the prompt is.

    An honest count can be such a number too. So a suspect prompt is sent once more, made longer, and it was cut if
    the count does not move. That is done once for each count.
    """

    def __init__(self, settings: JudgeSettings) -> None:
        address = settings.api_base or ""
        is_ollama = settings.model.startswith("ollama") or ":11434" in address
        self._may_cut = is_ollama or (bool(address) and settings.model.startswith(("openai/", "hosted_vllm/")))
        self._params = settings.params
        contexts = [*_USUAL_CONTEXTS, *_ROUND_CONTEXTS] if is_ollama else [*_USUAL_CONTEXTS]
        own_context = settings.params.get("num_ctx")
        if isinstance(own_context, int):
            contexts += [own_context, own_context // 2]
        self._suspect_counts = {context + offset for context in contexts for offset in _OFFSETS}
        self._is_ceiling: dict[int, bool] = {}

    async def checked(self, reply: Reply, messages: Messages, send: Send) -> Reply:
        """The reply, with the flaw `too_long` if its prompt was cut."""
        counted = reply.spend.prompt_tokens
        if not self._may_cut or counted is None or not self._is_suspect(counted, messages):
            return reply
        if counted not in self._is_ceiling:
            again = await send(self._longer(messages))
            recounted = again.spend.prompt_tokens
            self._is_ceiling[counted] = recounted is None or abs(recounted - counted) <= 2
            reply = replace(reply, spend=_both(reply.spend, again.spend))
        if self._is_ceiling[counted]:
            return replace(reply, flaw="too_long")
        return reply

    def _is_suspect(self, counted: int, messages: Messages) -> bool:
        if counted < _USUAL_CONTEXTS[0] - 1:
            return False
        if not isinstance(messages[-1]["content"], str):
            # The size of a picture says nothing about its tokens.
            return counted in self._suspect_counts
        size = sum(len(message["content"].encode(errors="replace")) for message in messages)
        if size > _MOST_BYTES_A_TOKEN * counted:
            return True
        # No tokenizer makes more tokens than there are bytes.
        return size > counted and counted in self._suspect_counts

    def _longer(self, messages: Messages) -> dict[str, Any]:
        *earlier, last = messages
        padding = _PADDING if isinstance(last["content"], str) else [{"type": "text", "text": _PADDING}]
        padded = {**last, "content": last["content"] + padding}
        return {"messages": [*earlier, padded], **with_token_limit(self._params, 1)}


def _both(first: Spend, second: Spend) -> Spend:
    def total(one: float | None, other: float | None) -> Any:
        return None if one is None or other is None else one + other

    return Spend(
        total(first.prompt_tokens, second.prompt_tokens),
        total(first.completion_tokens, second.completion_tokens),
        total(first.cost, second.cost),
    )
