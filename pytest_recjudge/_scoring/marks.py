"""Reviewers' marks joined to the moved scores that they are about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .._model.judgment import Judgment
from .._model.labels import Mark, Review, change_fingerprint

_HARSHEST_FIRST: tuple[Mark, ...] = ("regressed", "same", "improved")


@dataclass
class DistinctMove:
    """One input whose score moved. However many requests show it, it is one question and one vote."""

    #: Where it occurs among the moves that were given.
    places: list[int] = field(default_factory=list)
    #: The marks that still hold, harshest first.
    holding: list[Review] = field(default_factory=list)
    #: The marks that were given to another input or to other scores.
    lapsed: list[Review] = field(default_factory=list)

    @property
    def mark(self) -> Mark | None:
        return self.holding[0].mark if self.holding else None


def distinct_moves(moves: Sequence[tuple[Judgment, Judgment]], reviews: Iterable[Review]) -> list[DistinctMove]:
    """`moves` holds the old and the new judgment of each score that moved."""
    by_subject = defaultdict(list)
    for review in reviews:
        by_subject[review.dimension, review.case, review.item].append(review)

    found: defaultdict[object, DistinctMove] = defaultdict(DistinctMove)
    for place, (old, new) in enumerate(moves):
        change = change_fingerprint(old, new)
        # A dimension that is written in code need not say what it saw, and then no two of its moves are alike.
        identity = change if new.input else place
        move = found[new.set, new.dimension, identity]
        move.places.append(place)
        for review in by_subject[new.dimension, new.case, new.item]:
            if review.set not in (None, new.set):
                continue
            if review.judgment in (None, change):
                move.holding.append(review)
            else:
                move.lapsed.append(review)

    for move in found.values():
        move.holding.sort(key=lambda review: _HARSHEST_FIRST.index(review.mark))
    return list(found.values())
