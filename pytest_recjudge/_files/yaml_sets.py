"""Sets as YAML. Values are built from the parser's events, since YAML 1.1 would read 007 as 7 and NO as false."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import yaml

from .._model.errors import InputError
from .._model.request import MOST_NESTING
from .._model.text import one_line, quoted, shown
from .._tables import limits
from .._tables.json_text import whole_text

# Below these keys a value may have any type. Elsewhere the field gives the type, so the text is kept as written.
_UNTYPED = frozenset({"attributes", "behavior", "truth", "generations"})
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_WORDS = {"true": True, "false": False}
_NULLS = ("", "~", "null", "Null", "NULL")


class _Mapping(dict[str, Any]):
    line = 1


def _scalar(event: yaml.ScalarEvent, typed: bool) -> Any:
    text: str = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if text in _NULLS:
        return None
    if typed and (number := _NUMBER.fullmatch(text)):
        return float(text) if number[2] or number[3] else int(text)
    return _WORDS.get(text.lower(), text) if typed else text


class _Builder:
    def __init__(self, text: str) -> None:
        self._events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliased = 0
        self.line = 1

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self._value(next(self._events), False, 0)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _value(self, event: Any, typed: bool, depth: int) -> Any:
        self.line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor))
        if depth > 2 * MOST_NESTING:
            raise ValueError("lists and objects are nested far too deep. Flatten them.")
        if event.tag not in (None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))):
            raise ValueError(f"the tag {quoted(event.tag)} has no meaning in a set. Remove it.")
        before = self._values
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, typed)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(inner, typed, depth + 1) for inner in self._until_end()]
        else:
            value = self._mapping(typed, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"the alias *{anchor} has no anchor that ends before it. Define &{anchor} first.")
        value, size = self._anchors[anchor]
        self._values += size
        self._aliased += size
        if self._aliased > limits.ALIASED:
            raise ValueError(f"aliases add over {limits.ALIASED:,} values. Write the set as JSON Lines.")
        return value

    def _mapping(self, typed: bool, depth: int) -> _Mapping:
        found = _Mapping()
        found.line = self.line
        merged: list[Any] = []
        for event in self._until_end():
            self.line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise ValueError("this key is not text. Put it in quotes.")
            if event.value in found:
                raise ValueError(f"the key {quoted(event.value)} is twice in one mapping. Keep one.")
            value = self._value(next(self._events), typed or event.value in _UNTYPED, depth + 1)
            if event.value == "<<" and not event.style:
                merged += value if isinstance(value, list) else [value]
            else:
                found[event.value] = value
        for other in merged:
            if not isinstance(other, dict):
                raise ValueError("<< merges only mappings. Give it an alias of one.")
            found.update({key: value for key, value in other.items() if key not in found})
        return found


def yaml_entries(path: Path) -> Iterator[tuple[int, Any]]:
    """A list of requests, a list under `requests`, or a request a document."""
    builder = _Builder(whole_text(path))
    try:
        for document in builder.documents():
            if isinstance(document, dict) and document.keys() - {"$schema"} == {"requests"}:
                document = document["requests"]
            for entry in document if isinstance(document, list) else [] if document is None else [document]:
                yield getattr(entry, "line", builder.line), entry
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = one_line(getattr(error, "problem", None) or str(error))
        line = mark.line + 1 if mark else builder.line
        raise InputError(
            f"{shown(path)}:{line}: not valid YAML: {cause}. Correct it, or put the text in quotes."
        ) from None
    except ValueError as error:
        raise InputError(f"{shown(path)}:{builder.line}: {error}") from None


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only double quotes keep every kind of line break as it is.
        exact = _NUMBER.fullmatch(data) or data.lower() in _WORDS or not data.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if exact else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_yaml(file: TextIO, entries: list[dict[str, Any]]) -> None:
    yaml.dump(entries, file, _Dumper, allow_unicode=True, sort_keys=False, width=120)
