"""Slices by attribute. Each has a name that says what it holds: 'platform=android', or 'age=18..24'."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from ..._model.errors import InputError, suggest
from ..._model.request import Request, cluster_of
from ..._scoring.traits import (
    HISTORY,
    OF_ITEMS,
    OF_USER,
    TAGS,
    Traits,
    Value,
    as_text,
    bands,
    short_name,
    trait_at,
    traits_of,
)

_BANDS = 4
#: Numbers with no more values than this are codes, and each is a slice.
_MOST_CODES = 8
_MOST_SLICES = 100


def in_slice(name: str, request: Request) -> bool:
    """`name` is a tag, or one that `named_slices` gave."""
    if name in request.tags:
        return True
    if "=" not in name:
        return False
    prefix, _, wanted = name.partition("=")
    return any(_matches(trait_at(request, path), wanted) for path in _paths_with(prefix))


def named_slices(names: Sequence[str], requests: Sequence[Request], set_name: str) -> dict[str, bool]:
    """The slices that tags, attribute paths and PATH=VALUE stand for, and whether each must be shown to hold.

    Of a path's values, one that has fewer than two users in some arm cannot be tested, and is only watched.
    """
    tags = {tag for request in requests for tag in request.tags}
    traits = {} if tags.issuperset(names) else traits_of(requests)
    traits.pop(TAGS, None)
    slices: dict[str, bool] = {}
    for name in names:
        if name in tags:
            slices[name] = True
            continue
        given, equals, value = name.partition("=")
        path = _path(given.strip(), traits)
        if path is None:
            hint = suggest(given, [*sorted(tags), *traits])
            raise InputError(f"slices: {name!r} is not a tag in {set_name}, nor the path of an attribute. {hint}")
        if equals:
            slices[_one_value(path, value.strip(), traits[path])] = True
        else:
            slices = _every_value(path, traits[path], requests) | slices
    return slices


def _slice_prefix(path: str) -> str:
    if path.startswith(OF_ITEMS):
        return f"item.{short_name(path)}"
    return short_name(path)


def _paths_with(prefix: str) -> list[str]:
    paths = [OF_USER + prefix]
    if prefix == short_name(HISTORY):
        paths.append(HISTORY)
    if prefix.startswith("item."):
        paths.append(OF_ITEMS + prefix.removeprefix("item."))
    return paths


def _path(given: str, traits: Traits) -> str | None:
    """A user's attribute comes before an item's of the same name."""
    for path in sorted(traits, reverse=True):
        if given in (path, short_name(path), _slice_prefix(path), f"user.{short_name(path)}"):
            return path
    return None


def _matches(value: Value | None, wanted: str) -> bool:
    if isinstance(value, frozenset):
        return wanted in value
    if value is None:
        return False
    ends = _ends(wanted)
    if ends and isinstance(value, float):
        return ends[0] <= value <= ends[1]
    return as_text(value) == wanted


@lru_cache(maxsize=1024)
def _ends(band: str) -> tuple[float, float] | None:
    low, dots, high = band.partition("..")
    try:
        return (float(low), float(high)) if dots else None
    except ValueError:
        return None


def _choices(values: Sequence[Value | None]) -> list[str]:
    numbers = [value for value in values if isinstance(value, float)]
    if len(set(numbers)) > _MOST_CODES:
        return [_band_name(low, high) for low, high in bands(numbers, _BANDS)]
    choices: set[str] = set()
    for value in values:
        if isinstance(value, frozenset):
            choices |= value
        elif value is not None:
            choices.add(as_text(value))
    return sorted(choices)


def _band_name(low: float, high: float) -> str:
    return as_text(low) if low == high else f"{as_text(low)}..{as_text(high)}"


def _one_value(path: str, wanted: str, values: Sequence[Value | None]) -> str:
    if not any(_matches(value, wanted) for value in values):
        raise InputError(f"slices: no request has {path}={wanted}. {suggest(wanted, _choices(values))}")
    return f"{_slice_prefix(path)}={wanted}"


def _every_value(path: str, values: Sequence[Value | None], requests: Sequence[Request]) -> dict[str, bool]:
    choices = _choices(values)
    if len(choices) > _MOST_SLICES:
        raise InputError(f"slices: {path} has {len(choices):,} values. Name those that matter, as {path}={choices[0]}.")
    arms = {request.arm for request in requests} - {None} or {None}
    slices = {}
    for choice in choices:
        users = defaultdict(set)
        for value, request in zip(values, requests, strict=True):
            if _matches(value, choice):
                users[request.arm].add(cluster_of(request))
        slices[f"{_slice_prefix(path)}={choice}"] = all(len(users[arm]) >= 2 for arm in arms)
    if not any(slices.values()):
        raise InputError(f"slices: no value of {path} has two users on each side, so none can be tested. Add users.")
    return slices
