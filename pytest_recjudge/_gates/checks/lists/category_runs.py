"""Items of one category that stand together."""

import numpy as np

from ...._scoring.columns import Floats
from ..check import RISE
from ..list_check import CheckedLists, ListCheck


def _like_neighbours(lists: CheckedLists) -> dict[str, Floats]:
    above = np.roll(lists.category, 1)
    has_neighbour = (lists.position > 0) & (lists.category >= 0) & (above >= 0) & lists.ordered[lists.request]
    alike = has_neighbour & (lists.category == above)
    return {"neighbours of one category": lists.share(alike, of=has_neighbour)}


CHECK = ListCheck(
    meaning="items of one category are bunched",
    worse=RISE,
    margin=lambda baseline: 0.1,
    values=_like_neighbours,
    is_share=True,
    is_style=True,
)
