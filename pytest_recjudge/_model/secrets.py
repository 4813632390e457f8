"""Keeps keys out of errors and out of what a judge said, since both go into reports and versions."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

_SECRET_VARIABLE = re.compile(r"(API_?KEY|ACCESS_KEY|SECRET_KEY|TOKEN|SECRET|PASSWORD)$")
# A gateway's error may quote a key of its own, which is in no variable here. It may be escaped for a URL or for JSON.
_IN_A_QUERY = re.compile(
    r"(?P<before>(?:[?&;]|%3F|%26|\\u0026)[\w.-]{0,40}?"
    r"(?:key|token|secret|sig|signature|password|credential|auth)(?:=|%3D|\\u003d))[^\s&\"'<>\\]+",
    re.IGNORECASE,
)
_IN_A_LOGIN = re.compile(r"(?P<before>://)[^\s/\"'@:]*:[^\s/\"'@]+(?=@)")
_IN_A_HEADER = re.compile(r"(?P<before>\bBearer )[\w.~+/=-]{16,}")
_IN_A_REPLY = (_IN_A_QUERY, _IN_A_LOGIN, _IN_A_HEADER)
# An exception may also quote arguments, headers or a connection string.
_AFTER_ITS_NAME = re.compile(
    r"""
    (?P<before>
        (?: api[_-]?key | access[_-]?key | secret[_-]?key | secret | password | passwd | pwd | authorization
          | token (?! :\  )  # A parser says "unexpected token: x".
        )
        (?: \\?["']\ ?: | \ ?= | : ) \ ? (?: b?\\?["'] )? (?: Basic\  | Bearer\  | Token\  )?
    )
    [^\s&;,"'<>\\)}]+
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A shorter one is a placeholder such as 'none', and blanking that in a reply would spoil it.
_SHORTEST_IN_A_REPLY = 8
_SHORTEST_IN_AN_ERROR = 4


def blank_secrets(text: str, *variables: str) -> str:
    """For every error that quotes another's words. `variables` hold secrets though their names do not say so."""
    text = _without_values(text, [*variables, *_secret_variables()], _SHORTEST_IN_AN_ERROR)
    return _without_matches(text, [*_IN_A_REPLY, _AFTER_ITS_NAME])


def _secret_variables() -> list[str]:
    return [name for name in os.environ if _SECRET_VARIABLE.search(name)]


def _without_values(text: str, variables: Iterable[str], shortest: int) -> str:
    for variable in variables:
        secret = os.environ.get(variable, "").strip()
        if len(secret) >= shortest:
            text = text.replace(secret, "[key]")
    return text


def _without_matches(text: str, patterns: Iterable[re.Pattern[str]]) -> str:
    for pattern in patterns:
        # Every reply comes here, and a search costs a fraction of a substitution that finds nothing.
        if pattern.search(text):
            text = pattern.sub(r"\g<before>[key]", text)
    return text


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
        return _without_matches(_without_values(text, self._variables, _SHORTEST_IN_A_REPLY), _IN_A_REPLY)

    def blank_error(self, text: str) -> str:
        return blank_secrets(text, *self._variables)

    @cached_property
    def _variables(self) -> list[str]:
        return [self._variable] if self._variable else _secret_variables()
