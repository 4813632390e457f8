"""The conditions that are worth trying on one trait."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..._scoring.columns import Mask, TraitColumn
from ..._scoring.traits import as_text, bands
from ..._stats.contrast import FEWEST_USERS
from ..checks.conditions import Condition

_BANDS = 6
#: Of one attribute, or of the tags, only the commonest values are tried.
_MOST_VALUES = 30
#: A number that this share of the requests has is a group by itself, as an empty history is.
_COMMON_NUMBER = 0.04
#: The requests without a tag are a group too, where this share has it.
_COMMON_MEMBER = 0.2


def conditions_on(path: str, column: TraitColumn) -> dict[Condition, Mask]:
    """Those that set some requests apart, each set of requests once."""
    if not column.values:
        return {}
    tried = _of_numbers if isinstance(column.values[0], float) else _of_texts
    found, seen = {}, set()
    for condition in tried(path, column):
        holds = condition.holds(column)
        if FEWEST_USERS <= holds.sum() <= len(holds) - FEWEST_USERS and holds.tobytes() not in seen:
            seen.add(holds.tobytes())
            found[condition] = holds
    return found


def _of_texts(path: str, column: TraitColumn) -> Iterator[Condition]:
    sizes: Counter[str] = Counter()
    for value, size in zip(column.values, np.bincount(column.codes[column.codes >= 0]).tolist(), strict=True):
        for text in value if isinstance(value, frozenset) else [as_text(value)]:
            sizes[text] += size
    common = [text for text in sizes if sizes[text] >= FEWEST_USERS]
    commonest = sorted(common, key=lambda text: (-sizes[text], text))[:_MOST_VALUES]
    if isinstance(column.values[0], frozenset):
        yield from (Condition(path, "has", text) for text in commonest)
        # Last, so that the requests that lack one tag are named by another that they all have.
        widespread = [text for text in commonest if sizes[text] >= _COMMON_MEMBER * len(column.codes)]
        yield from (Condition(path, "lacks", text) for text in widespread)
    else:
        yield from (Condition(path, "=", text) for text in commonest)
        yield Condition(path, "is unknown")


def _of_numbers(path: str, column: TraitColumn) -> Iterator[Condition]:
    """Common numbers, each band, and all that lies below or above each border between bands."""
    numbers = np.array(column.values)[column.codes[column.codes >= 0]]
    distinct, sizes = np.unique(numbers, return_counts=True)
    for number in distinct[sizes >= _COMMON_NUMBER * len(column.codes)].tolist():
        yield Condition(path, "=", as_text(number))
    ends = [(_short(low), _short(high)) for low, high in bands(numbers.tolist(), _BANDS)]
    yield from (Condition(path, "≤", high) for _, high in ends[:-1])
    yield from (Condition(path, "≥", low) for low, _ in ends[1:])
    yield from (Condition(path, "from", f"{low} to {high}") for low, high in ends[1:-1])
    yield Condition(path, "is unknown")


def _short(number: float) -> str:
    return as_text(number) if number.is_integer() else f"{number:.6g}"
