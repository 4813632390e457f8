"""Text, TOML and validation faults, each turned into a message with its place."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from .._model.errors import InputError, suggest
from .._model.text import one_line, shown
from .._tables.text_files import ENCODING_REMEDY

Location = Sequence[int | str]
Model = TypeVar("Model", bound=BaseModel)


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    # Office and macOS leave hidden files with the same suffix.
    visible = [path for path in paths if not path.name.startswith(("~$", "."))]
    return [path for path in visible if path.suffix.lower() in suffixes]


@contextmanager
def reworded(usual: str, better: str) -> Iterator[None]:
    """For a caller who can put the block's messages better, as when its user has an option that settles a fault."""
    try:
        yield
    except InputError as error:
        raise InputError(*(problem.replace(usual, better) for problem in error.problems)) from None


def naming_encoding(how: str) -> AbstractContextManager[None]:
    return reworded(ENCODING_REMEDY, f"Save it as UTF-8, or name its encoding: {how}.")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{shown(path)}:{line}: the text is not UTF-8. {ENCODING_REMEDY}") from None
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}. Check the path and its permissions.") from None


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{shown(path)}: not valid TOML: {error}. Correct the syntax there.") from None


def toml_place(path: Path, text: str, table: Location = ()) -> Callable[[Location], str]:
    """Finds 'file:line' for a field. tomllib keeps no positions, so each key is looked for below its parent."""
    lines = [line.lstrip("[ \t").partition("=")[0].strip("] \t").replace('"', "") for line in text.split("\n")]

    def place(location: Location) -> str:
        found = 0
        for key in (*table, *location):
            below = (n for n in range(found, len(lines)) if str(key) in lines[n].split("."))
            found = next(below, found)
        return f"{shown(path)}:{found + 1}"

    return place


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _keys_beside(model: type[BaseModel], location: Location) -> list[str]:
    for key in location[:-1]:
        if (field := model.model_fields.get(str(key))) and (inner := _models_in(field.annotation)):
            model = inner[0]
    return list(model.model_fields)


def explain(error: ValidationError, model: type[BaseModel], place: str | Callable[[Location], str]) -> list[str]:
    """One sentence for each fault: place, field, what is wrong and what to do."""
    problems = []
    for fault in error.errors(include_url=False):
        location = fault["loc"]
        field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in location).lstrip(".")
        if fault["type"] == "extra_forbidden":
            message = f"unknown key. {suggest(str(location[-1]), _keys_beside(model, location))}"
        elif fault["type"] == "missing":
            message = "this is required. Add it."
        elif fault["type"] == "value_error":
            message = fault["msg"].removeprefix("Value error, ")
        else:
            message = f"{fault['msg']}, but is {one_line(repr(fault['input']), 60)}. Correct it."
        where = place if isinstance(place, str) else place(location)
        problems.append(": ".join(filter(None, [where, one_line(field), message])))
    return problems


def validated(model: type[Model], given: object, place: str | Callable[[Location], str]) -> Model:
    """`place` is where `given` was written, or finds that for each of its fields."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(*explain(error, model, place)) from None
