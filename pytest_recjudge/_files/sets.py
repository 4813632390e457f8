"""Golden sets on disk."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from .._model.errors import InputError, suggest
from .._model.request import Request, sparse
from .reading import explain, read_text, shown
from .writing import replacing


def find_set(golden: Path, name: str) -> Path:
    folder = golden / "sets"
    path = folder / f"{name}.jsonl"
    if not path.is_file():
        known = [found.stem for found in folder.glob("*.jsonl")]
        remedy = suggest(name, known) if known else "Make one with `recjudge import` or `recjudge init`."
        raise InputError(f"{shown(path)}: there is no set {name!r}. {remedy}")
    return path


def read_set(path: Path) -> list[Request]:
    requests: list[Request] = []
    first_line: dict[str, int] = {}
    problems: list[str] = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            request = Request.model_validate_json(line)
        except ValidationError as error:
            problems += explain(error, Request, lambda _, number=number: f"{shown(path)}:{number}")  # type: ignore[misc]
            continue
        if (first := first_line.setdefault(request.id, number)) != number:
            problems.append(f"{shown(path)}:{number}: id: {request.id!r} is also on line {first}. Make ids unique.")
        requests.append(request)
    if not requests and not problems:
        problems.append(f"{shown(path)}: the set is empty. Add one request a line.")
    if problems:
        raise InputError(*problems)
    return requests


def write_set(path: Path, requests: Iterable[Request]) -> None:
    with replacing(path) as file:
        for request in requests:
            file.write(json.dumps(sparse(request), ensure_ascii=False) + "\n")
