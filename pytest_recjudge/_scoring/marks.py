"""Reviewers' marks joined to the moved scores that they are about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .._model.judgment import Judgment
from .._model.labels import Mark, Review, change_fingerprint

_HARSHEST_FIRST: tuple[Mark, ...] = ("regressed", "same", "improved")
_SHOWN = 5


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

    @property
    def is_disputed(self) -> bool:
        """One mark says that the score regressed, and another that it did not. Only people can settle that."""
        return self.mark == "regressed" and self.holding[-1].mark != "regressed"


def disagreements(moves: Iterable[DistinctMove]) -> list[str]:
    """Sentences on the moves whose marks differ, the disputed ones first."""
    differing = [move for move in moves if len({review.mark for review in move.holding}) > 1]
    differing.sort(key=lambda move: not move.is_disputed)
    sentences = [_disagreement(move) for move in differing[:_SHOWN]]
    if len(differing) > _SHOWN:
        sentences.append(f"The marks differ on {len(differing):,} scores in all, which `recjudge review` shows.")
    return sentences


def _disagreement(move: DistinctMove) -> str:
    first = move.holding[0]
    subject = first.case if first.item is None else f"{first.case}, {first.item}"
    marks = ", ".join(f"{one.mark} by {one.reviewer or 'no name'} ({one.place})" for one in move.holding)
    outcome = "The gate fails until one is changed or removed." if move.is_disputed else "The harsher counts."
    return f"The marks on {subject} differ: {marks}. {outcome}"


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
