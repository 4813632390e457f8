"""The fields of some items, as arrays."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._model.request import Item, is_empty
from .columns import Floats, Ints, Mask

_FIELDS = [name for name in Item.model_fields if name not in ("id", "attributes")]


def codes_of(values: Iterable[Hashable]) -> Ints:
    """From 0, in order of first appearance. None is -1."""
    known: dict[Hashable, int] = {None: -1}
    return np.array([known.setdefault(value, len(known) - 1) for value in values], dtype=np.int32)


class Labels(NamedTuple):
    """For each item, a place in `names`, or -1."""

    codes: Ints
    names: Sequence[str]


class ItemFields:
    """What some items say of themselves, with an element for each."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items

    @cached_property
    def category(self) -> Labels:
        return _labels([item.category or None for item in self.items])

    @cached_property
    def author(self) -> Labels:
        return _labels([item.author for item in self.items])

    @cached_property
    def popularity(self) -> Floats:
        """NaN where there is none, and -1 where it is no number."""
        given = [item.attributes.get("popularity", math.nan) for item in self.items]
        return np.array([one if isinstance(one, int | float | None) else -1 for one in given], dtype=float)

    @cached_property
    def has_field(self) -> dict[str, Mask]:
        having: dict[str, Mask] = defaultdict(lambda: np.zeros(len(self.items), dtype=bool))
        for place, item in enumerate(self.items):
            for name in _FIELDS:
                if not is_empty(getattr(item, name)):
                    having[name][place] = True
            for key, value in item.attributes.items():
                if not is_empty(value):
                    having[f"attributes.{key}"][place] = True
        return dict(having)


def _labels(values: Sequence[str | None]) -> Labels:
    return Labels(codes_of(values), [value for value in dict.fromkeys(values) if value is not None])
