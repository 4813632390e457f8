"""Items that are in the user's history already."""

import numpy as np

from ..check import RISE
from ..list_check import ListCheck

CHECK = ListCheck(
    meaning="the lists show what users have seen",
    worse=RISE,
    margin=lambda baseline: max(0.01, 0.1 * baseline),
    values=lambda lists: {"seen items per list": np.where(lists.has_history, lists.count(lists.seen), np.nan)},
    marks=lambda lists: {"already seen": lists.seen},
)
