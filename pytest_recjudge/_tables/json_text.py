"""Strict JSON, and the entries of a JSON document with the line on which each starts."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.text import quoted, shown
from . import limits
from .text_files import blocks

_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {quoted(key)} is twice in one object. Keep one.")
    return found


def _constant(name: str) -> None:
    # pandas writes NaN for a blank.
    if name != "NaN":
        raise ValueError(f"{name} is not a number that JSON has. Write null, or a finite number.")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant)


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
        if _SURROGATE.search(text, start, end):
            json.dumps(value, ensure_ascii=False).encode()
    except RecursionError:
        raise ValueError("lists and objects are nested far too deep. Flatten them.") from None
    except UnicodeEncodeError:
        raise ValueError("a \\u escape is half of a character, as when an emoji is cut. Remove it.") from None
    return value, _after_space(text, end)


def decode_json(text: str) -> Any:
    """One value, which can be written as JSON again. Raises ValueError."""
    value, end = _decode(text, _after_space(text, 0))
    if end < len(text):
        raise json.JSONDecodeError("Text after the value", text, end)
    return value


def _after_space(text: str, position: int) -> int:
    return match.end() if (match := _SPACE.match(text, position)) else position


def syntax_fault(error: json.JSONDecodeError) -> str:
    return f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}."


def whole_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """With LF line ends."""
    text = io.StringIO()
    for block in blocks(path, encoding, longest=limits.DOCUMENT):
        text.write(block)
        if text.tell() > limits.DOCUMENT:
            raise InputError(f"{shown(path)}: the file is over {limits.DOCUMENT:,} characters. Write it as JSON Lines.")
    return text.getvalue()


def json_entries(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, Any]]:
    """A list of requests, {"requests": […]}, or requests one after another."""
    text = whole_text(path, encoding)
    opening = re.match(r'\s*(\{\s*("\$schema"\s*:\s*"[^"]*"\s*,\s*)?"requests"\s*:\s*)?\[\s*', text)
    closing = re.compile(r'\]\s*(,\s*"\$schema"\s*:\s*"[^"]*"\s*)?\}\s*' if opening and opening[1] else r"\]\s*")
    position = opening.end() if opening else _after_space(text, 0)
    line, counted = 1, 0
    try:
        while not closing.fullmatch(text, position) if opening else position < len(text):
            line, counted = line + text.count("\n", counted, position), position
            value, position = _decode(text, position)
            yield line, value
            if opening and text.startswith(",", position):
                position = _after_space(text, position + 1)
            elif opening and not closing.fullmatch(text, position):
                raise json.JSONDecodeError("Expecting ',' or the end of the list and the file", text, position)
    except json.JSONDecodeError as error:
        raise InputError(f"{shown(path)}:{error.lineno}: {syntax_fault(error)} Correct the syntax there.") from None
    except ValueError as error:
        raise InputError(f"{shown(path)}:{line}: {error}") from None
