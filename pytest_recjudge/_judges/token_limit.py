"""The limit on a reply's tokens: the user's own, or the one that a limit on cost imposes."""

from collections.abc import Mapping
from typing import Any

from .._model.ports import Adapted, Fault, Question
from .faults import ProviderError

_NAMES = ("max_completion_tokens", "max_tokens")
#: Below this, a server that still finds the request too long means the prompt.
_LEAST_IMPOSED = 256


def token_limit(params: Mapping[str, Any]) -> int | None:
    sent = {**params, **params.get("extra_body", {})}
    limits = [sent.get(name) for name in _NAMES]
    # To some servers, -1 means no limit.
    return max((limit for limit in limits if isinstance(limit, int) and limit > 0), default=None)


def with_token_limit(params: Mapping[str, Any], most: int) -> dict[str, Any]:
    """Under whichever of its two names the user's params give the limit."""
    name = "max_completion_tokens" if "max_completion_tokens" in params else "max_tokens"
    return {**params, name: most}


class ImposedLimit:
    """The user did not ask for it, so it takes whatever name and size the server accepts."""

    def __init__(self) -> None:
        self._name = "max_tokens"
        #: By the evidence of a prompt beside which a larger one did not fit the model's context.
        self._lowered: dict[str, int] = {}

    def argument(self, question: Question) -> dict[str, int]:
        tokens = question.reply_limit
        if tokens is None:
            return {}
        return {self._name: min(tokens, self._lowered.get(question.evidence, tokens))}

    def adapt(self, error: ProviderError, question: Question, sent: Mapping[str, int]) -> None:
        """Raises `Adapted` if another limit may do, and `Fault` if none does."""
        for name, tokens in sent.items():
            is_named = error.refuses_parameter(name)
            if is_named and name == "max_tokens" and "'max_completion_tokens' instead" in error.message:
                self._name = "max_completion_tokens"
                raise Adapted("rejected", "max_tokens was refused") from None
            if (is_named or error.refuses_length) and tokens > _LEAST_IMPOSED:
                self._lowered[question.evidence] = tokens // 2
                raise Adapted("rejected", f"{tokens} tokens were refused") from None
            if is_named and not error.refuses_length:
                message = f"it refused the {name} that keeps the limit on cost; set one that it accepts in its params"
                raise Fault("rejected", message, fatal=True) from None
