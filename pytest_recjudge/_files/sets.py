"""Golden sets on disk: JSON Lines, JSON or YAML."""

import json
import marshal
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .._model.collector import collector_paused
from .._model.errors import InputError, suggest
from .._model.request import Item, Request, sparse
from .._model.text import shown
from .._tables.json_text import decode_json, json_entries, syntax_fault
from .._tables.suffixes import TABLE_SUFFIXES
from .._tables.text_files import lines
from .problems import Problems
from .reading import explain, files_in
from .writing import replacing

SET_SUFFIXES = (".jsonl", ".ndjson", ".json", ".yaml", ".yml")
_COLLECTIONS = ("attributes", "interests", "tags", "unavailable", "behavior", "items")
_MOST_POOLED = 200_000


def set_files(golden: Path) -> list[Path]:
    return files_in(golden / "sets", SET_SUFFIXES)


def find_set(golden: Path, name: str) -> Path:
    folder = golden / "sets"
    paths = [path for suffix in SET_SUFFIXES if (path := folder / f"{name}{suffix}").is_file()]
    if len(paths) > 1:
        raise InputError(f"{shown(paths[0])}: {paths[1].name} is also the set {name!r}. Keep one of them.")
    if not paths:
        known = [path.stem for path in set_files(golden)]
        remedy = suggest(name, known) if known else "Make one with `recjudge import` or `recjudge init`."
        for table in (path for path in files_in(folder, TABLE_SUFFIXES) if path.stem == name):
            remedy = f"Make it with `recjudge import table {shown(table)}`."
        raise InputError(f"{shown(folder / name)}.jsonl: there is no set {name!r}. {remedy}")
    return paths[0]


def _entries(path: Path, problems: Problems) -> Iterator[tuple[int, Any]]:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        raise InputError(f"{shown(path)}: a table is not a set yet. Run `recjudge import table {shown(path)}`.")
    if suffix in (".yaml", ".yml"):
        from .yaml_sets import yaml_entries

        return yaml_entries(path)
    return json_entries(path) if suffix == ".json" else _line_entries(path, problems)


def _line_entries(path: Path, problems: Problems) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines(path), start=1):
        # Files that were joined keep their byte-order marks.
        if not (text := line.lstrip("\ufeff").strip()):
            continue
        if text in ("[", "{"):
            raise InputError(f"{shown(path)}:{number}: this is JSON over many lines. Rename it {path.stem}.json.")
        try:
            value = decode_json(text)
        except json.JSONDecodeError as error:
            problems.add(f"{shown(path)}:{number}: {syntax_fault(error)} Write one whole object a line.")
        except ValueError as error:
            problems.add(f"{shown(path)}:{number}: {error}")
        else:
            yield number, value


def _validated(entry: Any) -> Request:
    try:
        return Request.model_validate(entry)
    except ValidationError as error:
        # Exports write null for an empty list, and for a signal that was not logged. Clean files never get here.
        nulls = [fault["loc"] for fault in error.errors() if fault["input"] is None and fault["loc"]]
        for *parents, key in (loc for loc in nulls if loc[-1] in _COLLECTIONS or loc[0] == "behavior"):
            owner = entry
            for parent in parents:
                owner = owner[parent]
            del owner[key]
    return Request.model_validate(entry)


def _key(entry: Any) -> Hashable:
    """Unlike equality, it tells 1 from 1.0 and from True."""
    try:
        # Version 2 gives equal values equal bytes, and is quicker than repr.
        return marshal.dumps(entry, 2)
    except ValueError:
        return repr(entry)


class _ItemPool:
    """Equal items of one file are one object: histories repeat a few thousand items millions of times."""

    def __init__(self) -> None:
        self._items: dict[Hashable, Item] = {}

    def validated(self, entry: dict[str, Any]) -> Request:
        user = entry.get("user")
        new_items = self._reuse(entry, "items")
        new_history = self._reuse(user, "history") if isinstance(user, dict) else {}
        request = _validated(entry)
        self._keep(new_items, request.items)
        if request.user and request.user.history:
            self._keep(new_history, request.user.history)
        return request

    def _reuse(self, owner: dict[str, Any], field: str) -> dict[Hashable, int]:
        """Puts known items in the place of their entries, and gives the place of each other entry."""
        entries = owner.get(field)
        if not isinstance(entries, list):
            return {}
        # A copy, since a YAML alias may share the list with another field.
        owner[field] = entries = list(entries)
        new = {}
        for place, entry in enumerate(entries):
            key = _key(entry)
            if key in self._items:
                entries[place] = self._items[key]
            else:
                new[key] = place
        return new

    def _keep(self, places: dict[Hashable, int], items: list[Item]) -> None:
        if len(self._items) < _MOST_POOLED:
            for key, place in places.items():
                self._items[key] = items[place]


def read_set(path: Path) -> list[Request]:
    requests: list[Request] = []
    first_line: dict[str, int] = {}
    file = shown(path)
    pool = _ItemPool()
    with collector_paused(), Problems() as problems:
        for line, entry in _entries(path, problems):
            if not isinstance(entry, dict):
                problems.add(
                    f'{file}:{line}: this is not a request. Write an object, as in {{"id": "r1", "items": […]}}.'
                )
                continue
            try:
                request = pool.validated(entry)
            except ValidationError as error:
                problems.add(*explain(error, Request, f"{file}:{line}"))
                continue
            if request.id in first_line:
                problems.add(
                    f"{file}:{line}: id: {request.id!r} is also on line {first_line[request.id]}. Make ids unique."
                )
            first_line.setdefault(request.id, line)
            requests.append(request)
    if not requests:
        raise InputError(f"{file}: the set is empty. Add one request a line.")
    return requests


def write_set(path: Path, requests: Iterable[Request]) -> None:
    """In the format that the suffix names; JSON Lines unless it is .json, .yaml or .yml."""
    entries = map(sparse, requests)
    suffix = path.suffix.lower()
    with replacing(path) as file:
        if suffix in (".yaml", ".yml"):
            from .yaml_sets import write_yaml

            write_yaml(file, list(entries))
        elif suffix == ".json":
            file.write(json.dumps(list(entries), ensure_ascii=False, indent=2) + "\n")
        else:
            file.writelines(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
