"""Which categories and authors gained and lost places in the lists."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ..._model.request import Request
from ..._stats.interval import TINY
from .result import Exposure, ExposureChange

_MOST = 5
#: A smaller change in the share of all places is not worth naming.
_NOTABLE = 0.005
_FIELDS: tuple[Literal["category", "author"], ...] = ("category", "author")


def exposure_changes(old: Sequence[Request], new: Sequence[Request]) -> list[ExposureChange]:
    """For each field that both sides have. The requests are the same, so this is a count and needs no test."""
    found = []
    for field in _FIELDS:
        before, after = _shares(old, field), _shares(new, field)
        if not (before and after):
            continue
        moves = [Exposure(name, before.get(name, 0.0), after.get(name, 0.0)) for name in sorted(before | after)]
        found.append(ExposureChange(field, _largest(moves, 1), _largest(moves, -1)))
    return found


def _shares(requests: Sequence[Request], field: str) -> dict[str, float]:
    places = Counter(getattr(item, field) for request in requests for item in request.items)
    total = places.total()
    return {name: shown / total for name, shown in places.items() if name}


def _largest(moves: Sequence[Exposure], direction: int) -> list[Exposure]:
    def size(move: Exposure) -> float:
        return round((move.after - move.before) * direction, 9)

    notable = [move for move in moves if size(move) >= _NOTABLE - TINY]
    return sorted(notable, key=size, reverse=True)[:_MOST]
