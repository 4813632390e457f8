"""The conditions that a group can be made of, such as 'platform = android' and 'age ≤ 24'."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..._model.text import one_line
from ..._scoring.traits import TAGS, Value, as_text, bands, short_name
from ..._stats.contrast import FEWEST_USERS, Floats, Mask

_BANDS = 6
#: Of one attribute, or of the tags, only the commonest values are tried.
_MOST_VALUES = 30
#: A number that this share of the requests has is a group by itself, as an empty history is.
_COMMON_NUMBER = 0.04
#: The requests without a tag are a group too, where this share has it.
_COMMON_MEMBER = 0.2


@dataclass(frozen=True)
class Condition:
    path: str
    #: What is kept or left out as a whole: an attribute, or one tag.
    trait: str
    text: str
    holds: Mask


def conditions_of(path: str, values: Sequence[Value | None]) -> list[Condition]:
    """Those that set some requests apart, each set of requests once."""
    kind = next((type(value) for value in values if value is not None), None)
    if kind is frozenset:
        found = _members(path, values)
    elif kind is float:
        found = _numbers(path, np.array(values, dtype=np.float64))
    else:
        found = _texts(path, values)
    distinct: dict[bytes, Condition] = {}
    for condition in found:
        if FEWEST_USERS <= condition.holds.sum() <= len(values) - FEWEST_USERS:
            distinct.setdefault(condition.holds.tobytes(), condition)
    return list(distinct.values())


def _name(path: str) -> str:
    return one_line(short_name(path), 40)


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda text: (-counts[text], text))[:_MOST_VALUES]


def _texts(path: str, values: Sequence[Value | None]) -> Iterator[Condition]:
    name = _name(path)
    column = np.array(values, dtype=object)
    for text in _commonest(Counter(value for value in values if isinstance(value, str))):
        yield Condition(path, name, f"{name} = {one_line(text, 40)}", column == text)
    yield Condition(path, name, f"{name} is unknown", np.array([value is None for value in values]))


def _members(path: str, values: Sequence[Value | None]) -> Iterator[Condition]:
    lists = [value if isinstance(value, frozenset) else frozenset() for value in values]
    lacking = []
    for member in _commonest(Counter(member for members in lists for member in members)):
        holds = np.array([member in members for members in lists])
        shown = repr(one_line(member, 40))
        if path == TAGS:
            trait, has, lacks = f"the tag {shown}", f"tagged {shown}", f"not tagged {shown}"
        else:
            trait, has, lacks = (
                f"{shown} in {_name(path)}",
                f"{_name(path)} has {shown}",
                f"{_name(path)} lacks {shown}",
            )
        yield Condition(path, trait, has, holds)
        if holds.mean() >= _COMMON_MEMBER:
            lacking.append(Condition(path, trait, lacks, ~holds))
    # Last, so that the requests that lack one tag are named by another that they all have.
    yield from lacking


def _numbers(path: str, numbers: Floats) -> Iterator[Condition]:
    """Common numbers, each band, and all that lies below or above each border between bands."""
    name = _name(path)

    def condition(text: str, holds: Mask) -> Condition:
        return Condition(path, name, f"{name} {text}", holds)

    known = numbers[~np.isnan(numbers)]
    for number, times in zip(*np.unique(known, return_counts=True), strict=True):
        if times >= _COMMON_NUMBER * len(numbers):
            yield condition(f"= {_figure(number)}", numbers == number)
    found = bands(known.tolist(), _BANDS)
    for _, high in found[:-1]:
        yield condition(f"≤ {_figure(high)}", numbers <= high)
    for low, _ in found[1:]:
        yield condition(f"≥ {_figure(low)}", numbers >= low)
    for low, high in found[1:-1]:
        yield condition(f"from {_figure(low)} to {_figure(high)}", (numbers >= low) & (numbers <= high))
    yield condition("is unknown", np.isnan(numbers))


def _figure(number: float) -> str:
    if number.is_integer():
        return as_text(float(number))
    return f"{number:.6g}"
