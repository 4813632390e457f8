"""A JSON object, one member at a time. A generations file can be gigabytes, most of it prompts that we do not keep."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from .._model.errors import InputError
from .._model.text import shown

_CHUNK = 2**20
#: Characters in one value, such as one sample.
_LONGEST = 2**26
_TOKEN = re.compile(r"[^ \t\r\n]")
# Unlike the streaming libraries, this takes the -Infinity that Python writes for a log-probability.
_decode = json.JSONDecoder().raw_decode


class JsonCursor:
    """After each key of `members()`, call either `value()` or `members()` again."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path = path
        self._file = file
        self._text = ""
        self._at = 0
        self._lines_before = 0

    def members(self) -> Iterator[str]:
        self._take("{", "expected an object")
        if self.peek() == "}":
            self._at += 1
            return
        while True:
            if self.peek() != '"':
                raise self.fault("expected a key in double quotes")
            key = self.value()
            self._take(":", "expected ':'")
            yield key
            if self._take(",}", "expected ',' or '}'") == "}":
                return

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if len(self._text) - self._at < _LONGEST and self._read_more():
                    continue
                self._at = error.pos
                raise self.fault(error.msg.removesuffix(" at").removesuffix(" starting")) from None
            except (RecursionError, ValueError):
                raise self.fault("a value is nested too deeply or has too many digits") from None
            # A number may go on in the next chunk, even after "1" was read from "1e+".
            if end + 2 < len(self._text) or not self._read_more():
                self._at = end
                return value

    def peek(self) -> str:
        """The next character that is not white space, or '' at the end."""
        while not (token := _TOKEN.search(self._text, self._at)):
            if not self._read_more():
                return ""
        self._at = token.start()
        return token[0]

    @property
    def place(self) -> str:
        line = self._lines_before + self._text.count("\n", 0, self._at) + 1
        return f"{shown(self._path)}:{line}"

    def fault(self, message: str) -> InputError:
        return InputError(f"{self.place}: this is not the JSON of RecIF-Bench: {message}. Is the file whole?")

    def _take(self, allowed: str, otherwise: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            raise self.fault(otherwise if found else "the text ends early")
        self._at += 1
        return found

    def _read_more(self) -> bool:
        if more := self._file.read(max(_CHUNK, len(self._text) - self._at)):
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


@contextmanager
def reading(path: Path) -> Iterator[JsonCursor]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield JsonCursor(path, file)
    except UnicodeDecodeError:
        raise InputError(f"{shown(path)}: the text is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path and its permissions.") from None


def check_ended(cursor: JsonCursor) -> None:
    if cursor.peek():
        raise cursor.fault("more text follows the object")
