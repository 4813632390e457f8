"""Users who get the same items as each other."""

import numpy as np

from ...._scoring.columns import Floats, Mask
from ..check import RISE
from ..list_check import CheckedLists, ListCheck


def _overlaps(lists: CheckedLists) -> dict[str, Floats]:
    counted = lists.is_users_first & (lists.lengths > 0)
    # Longer lists overlap more by nature, so both sides are cut to one length.
    return {
        "items shared with another user's list": _overlap(lists, counted, lists.shared_length),
        "first items shared with another user's list": _overlap(lists, counted & lists.ordered, 1),
    }


def _overlap(lists: CheckedLists, counted: Mask, length: int) -> Floats:
    others = counted.sum() - 1
    if others < 2:
        return np.full(len(lists), np.nan)
    entries = counted[lists.request] & (lists.position < length)
    items = lists.item[entries]
    elsewhere = np.bincount(items)[items] - 1
    shared = np.bincount(lists.request[entries], elsewhere, len(lists)) / others
    # Each pair of lists is counted from both of its ends, so a list moves the mean twice as far as it seems to.
    return np.where(counted, 2 * shared - shared[counted].mean(), np.nan)


CHECK = ListCheck(
    meaning="users get more alike lists",
    worse=RISE,
    # One item pinned for everybody adds 1.
    margin=lambda baseline: max(0.25, 0.25 * baseline),
    values=_overlaps,
    is_style=True,
)
