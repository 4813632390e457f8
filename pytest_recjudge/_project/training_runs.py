"""What `recommender=` names: one recommender, or several training runs of one recipe."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.frames import is_frame
from .._model.mapped_table import MappedTable, located
from .._model.request import Request
from .._model.text import one_line
from .._recommenders.settings import LiveRecommender, Recommender


def training_runs(given: object) -> list[Any]:
    if not isinstance(given, list | tuple):
        return [] if given is None else [given]
    named = [source for source in given if callable(source) or isinstance(source, Path | MappedTable)]
    if not given or any(named.count(source) > 1 for source in named):
        raise InputError("recommender=[…] takes the training runs of one recipe. Give at least one, and each once.")
    return list(given)


def are_written(sources: Sequence[object]) -> bool:
    """Whether each is a table of the lists that a job wrote."""
    return bool(sources) and all(isinstance(source, Path | MappedTable) or is_frame(source) for source in sources)


def recommenders(
    root: Path, sources: Sequence[Any], key_of: Callable[[object], str], requests: Sequence[Request]
) -> list[LiveRecommender]:
    found = []
    for source in sources:
        key = key_of(source)
        if are_written([source]):
            from .written_lists import WrittenLists

            source = WrittenLists(source if is_frame(source) else located(root, source), requests)
        found.append(as_recommender(source, key))
    if len({one.settings.samples for one in found}) > 1:
        raise InputError("The training runs in recommender=[…] differ in samples=. Give them all the same.")
    return found


def as_recommender(function: Callable[[Any], Any], key: str) -> LiveRecommender:
    if not callable(function):
        raise InputError(
            f"recommender={one_line(repr(function), 60)} is not a function. Give one from a request to its ordered "
            "items, or the Path of the lists that a job wrote."
        )
    return LiveRecommender(function if isinstance(function, Recommender) else Recommender(function), key)
