"""Keeps keys out of what a judge said, since that goes into reports and versions."""

import os
import re
from functools import cached_property

_SECRET_VARIABLE = re.compile(r"(API_KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD)$")
# A gateway's error may quote a key of its own, which is in no variable here. It may be escaped for a URL or for JSON.
_IN_A_QUERY = re.compile(
    r"(?P<before>(?:[?&;]|%3F|%26|\\u0026)[\w.-]{0,40}?"
    r"(?:key|token|secret|sig|signature|password|credential|auth)(?:=|%3D|\\u003d))[^\s&\"'<>\\]+",
    re.IGNORECASE,
)
_IN_A_LOGIN = re.compile(r"(?P<before>://)[^\s/\"'@:]*:[^\s/\"'@]+(?=@)")
_IN_A_HEADER = re.compile(r"(?P<before>\bBearer )[\w.~+/=-]{16,}")
# A shorter one is a placeholder such as 'none', and blanking that in a reply would spoil it.
_SHORTEST_IN_A_REPLY = 8
_SHORTEST_IN_AN_ERROR = 4


class Secrets:
    """`variable` holds the judge's key. Without one, a provider's library reads whichever it likes."""

    def __init__(self, variable: str | None = None) -> None:
        self._variable = variable

    def key(self) -> str | None:
        """Transports get this function and not the key, since a traceback shows a frame's arguments."""
        if not self._variable:
            return None
        return os.environ.get(self._variable, "").strip()

    def blank_reply(self, text: str) -> str:
        return self._blank(text, _SHORTEST_IN_A_REPLY)

    def blank_error(self, text: str) -> str:
        return self._blank(text, _SHORTEST_IN_AN_ERROR)

    def _blank(self, text: str, shortest: int) -> str:
        for variable in self._variables:
            secret = os.environ.get(variable, "").strip()
            if len(secret) >= shortest:
                text = text.replace(secret, "[key]")
        for pattern in (_IN_A_QUERY, _IN_A_LOGIN, _IN_A_HEADER):
            text = pattern.sub(r"\g<before>[key]", text)
        return text

    @cached_property
    def _variables(self) -> list[str]:
        if self._variable:
            return [self._variable]
        return [name for name in os.environ if _SECRET_VARIABLE.search(name)]
