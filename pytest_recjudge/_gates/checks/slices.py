"""Slices, as masks. Each has a name that says what it holds: a tag, 'platform=android', or 'age=18..24'."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._model.errors import InputError, suggest
from ..._scoring.columns import Columns, Mask, TraitColumn
from ..._scoring.traits import OF_ITEMS, TAGS, as_text, bands, short_name
from .conditions import Condition, path_named, rows_named
from .sides import Part, Sides
from .thresholds import FEWEST_IN_A_SLICE, FEWEST_PAIRS

_BANDS = 4
#: Numbers with no more values than this are codes, and each is a slice.
_MOST_CODES = 8
_MOST_SLICES = 100


class Slice(NamedTuple):
    name: str
    part: Part
    #: It must be shown to hold, as the set must.
    required: bool


def tags_of(columns: Columns) -> TraitColumn:
    return columns.traits.get(TAGS) or TraitColumn(np.full(len(columns), -1), [])


def holding(column: TraitColumn, wanted: str) -> Mask:
    """The rows that have this tag or value, or lie in this band."""
    return Condition("", "=", wanted).holds(column)


def choices_of(column: TraitColumn) -> list[str]:
    """The values that there are, or for many numbers, their bands."""
    if sum(isinstance(value, float) for value in column.values) > _MOST_CODES:
        numbers = np.array(column.values)[column.codes[column.codes >= 0]]
        return [_band_name(low, high) for low, high in bands(numbers.tolist(), _BANDS)]
    choices: set[str] = set()
    for value in column.values:
        choices |= value if isinstance(value, frozenset) else {as_text(value)}
    return sorted(choices)


def tag_slices(sides: Sides) -> list[Slice]:
    """Each tag that sets enough users apart."""
    tags = tags_of(sides.new.columns)
    slices = [Slice(tag, sides.part(holding(tags, tag)), required=False) for tag in choices_of(tags)]
    return [one for one in slices if sides.users_in(one.part) >= FEWEST_IN_A_SLICE and not one.part.new.all()]


def named_slices(sides: Sides, names: Sequence[str], set_name: str) -> list[Slice]:
    """Those that tags, attribute paths, PATH=VALUE and the names of groups stand for."""
    tags = tags_of(sides.new.columns)
    known = choices_of(tags)
    slices: dict[str, Slice] = {}
    for name in names:
        if name in known:
            slices[name] = Slice(name, sides.part(holding(tags, name)), required=True)
            continue
        given, equals, value = name.partition("=")
        paths = [path for path in sides.new.columns.traits if path != TAGS]
        path = path_named(given.strip(), paths)
        group = None if path and not equals else rows_named(name, sides.new.columns.traits)
        if group is not None:
            slices[name] = Slice(name, sides.part(group), required=True)
            continue
        if path is None:
            hint = suggest(given, [*known, *paths])
            raise InputError(f"slices: {name!r} is not a tag in {set_name}, nor the path of an attribute. {hint}")
        if equals:
            hint = suggest(value.strip(), choices_of(sides.new.columns.traits[path]))
            raise InputError(f"slices: no request has {name}. {hint}")
        slices = {one.name: one for one in _every_value(sides, path)} | slices
    return list(slices.values())


def _prefix(path: str) -> str:
    return f"item.{short_name(path)}" if path.startswith(OF_ITEMS) else short_name(path)


def _band_name(low: float, high: float) -> str:
    return as_text(low) if low == high else f"{as_text(low)}..{as_text(high)}"


def _every_value(sides: Sides, path: str) -> Iterator[Slice]:
    """A value with fewer than two users on a side cannot be tested, and is left out."""
    column = sides.new.columns.traits[path]
    choices = choices_of(column)
    if len(choices) > _MOST_SLICES:
        raise InputError(f"slices: {path} has {len(choices):,} values. Name those that matter, as {path}={choices[0]}.")
    slices = [Slice(f"{_prefix(path)}={one}", sides.part(holding(column, one)), required=True) for one in choices]
    testable = [one for one in slices if sides.users_in(one.part) >= FEWEST_PAIRS]
    if not testable:
        raise InputError(f"slices: no value of {path} has two users on each side, so none can be tested. Add users.")
    yield from testable
