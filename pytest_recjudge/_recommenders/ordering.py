"""The order of one list, and what is no part of it. `written.py` says the same in SQL, for a million lists at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .entries import BadList, Entry, id_of

#: What implicit and faiss pad a short list with, and the padding of RecBole and of sequence models.
FILLER_IDS = ("-1", "[PAD]", "<PAD>", "<pad>")
#: A score down here masks its item: it is minus infinity, or the lowest float32, as implicit writes.
MASKED_SCORE = -3.4e38

BLANK_ID = "gave an item with no id; fill it in, or leave the item out"
BLANK_PLACE = "gave an item whose rank or score is blank or no number, so it has no place in the list"
ALL_TIED = (
    "gave every item of the list the same score or rank, as a dead model does, so only the order of the rows would "
    "rank them. If that order is meant, give the ids alone, or a rank for each"
)
TWO_LISTS = "gave several items the first rank, with no equal scores to show a tie, as if two lists were mixed"
MAY_BE_DISTANCES = (
    "gave ids with values that only rise, which could be scores, distances or ranks. Give the ids alone, best first, "
    'or name the values, as in [{"id": 101, "score": 0.9}] or [{"id": 101, "distance": 0.1}]'
)
#: Fewer values than this rise by chance too often to suggest distances.
FEWEST_RISING = 3


class RankedEntry(NamedTuple):
    """A distance is a negative score. None is a value that was not given, and NaN one that is blank."""

    entry: Entry
    score: float | None = None
    rank: float | None = None

    @property
    def is_filler(self) -> bool:
        return id_of(self.entry) in FILLER_IDS or (self.score is not None and self.score <= MASKED_SCORE)


def in_order(given: Sequence[RankedEntry]) -> list[Entry]:
    """By rank; failing that by falling score; failing that, and among ties, as they were given."""
    entries = [one for one in given if not one.is_filler]
    if not entries:
        raise BadList("returned an empty list" + (", but for filler such as -1" if given else ""))
    if any(one.rank is not None for one in entries):
        places = [one.rank for one in entries]
    else:
        places = [None if one.score is None else -one.score for one in entries]
    known = [place for place in places if place is not None]
    is_partial = len(known) < len(places)
    # An advert with no score may stand among items that are in order already.
    if any(map(math.isnan, known)) or (is_partial and known != sorted(known)):
        raise BadList(BLANK_PLACE)
    if len(known) > 1 and min(known) == max(known):
        raise BadList(ALL_TIED)
    if is_partial:
        return [one.entry for one in entries]
    if entries[0].rank is not None and _are_two_lists(entries, known):
        raise BadList(TWO_LISTS)
    return [entries[index].entry for index in sorted(range(len(known)), key=known.__getitem__)]


def _are_two_lists(entries: Sequence[RankedEntry], ranks: Sequence[float]) -> bool:
    first = min(ranks)
    leaders = [one for one in entries if one.rank == first]
    # Ranks such as 1, 1, 3 leave room for their ties.
    if len(leaders) == 1 or len(ranks) <= max(ranks) - first + 1:
        return False
    scores = {one.score for one in leaders}
    return len(scores) > 1 or None in scores or len({id_of(one.entry) for one in leaders}) == 1
