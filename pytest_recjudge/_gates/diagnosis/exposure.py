"""Which categories and authors gained and lost places in the lists."""

import numpy as np

from ..._stats.interval import TINY
from ..checks.sides import Side, Sides
from .result import ExposureShare

_MOST = 5
#: A smaller change in the share of all places is not worth naming.
_NOTABLE = 0.005


def exposure_changes(sides: Sides) -> dict[str, list[ExposureShare]]:
    """For each field that both sides have. The requests are the same, so this is a count and needs no test."""
    found = {}
    for field in ("category", "author"):
        before, after = _shares(sides.old, field), _shares(sides.new, field)
        moves = [ExposureShare(name, before.get(name, 0.0), after.get(name, 0.0)) for name in before | after]
        notable = [move for move in moves if abs(move.after - move.before) >= _NOTABLE - TINY]
        notable.sort(key=lambda move: (round(move.before - move.after, 9), move.name))
        gained = [move for move in notable if move.after > move.before]
        if before and after and notable:
            found[field] = gained[:_MOST] + notable[len(gained) :][-_MOST:]
    return found


def _shares(side: Side, field: str) -> dict[str, float]:
    """In the first part of the lists, which is a fair sample of a large set."""
    part = side.columns.parts[0]
    codes, names = (part.category, part.category_names) if field == "category" else (part.author, part.author_names)
    compared = codes[side.places[part.request] >= 0]
    places = np.bincount(compared[compared >= 0])
    return {names[code]: int(places[code]) / len(compared) for code in np.flatnonzero(places).tolist()}
