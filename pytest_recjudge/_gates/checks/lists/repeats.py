"""Items that one list shows twice."""

import numpy as np

from ...._scoring.columns import Mask
from ..check import RISE
from ..list_check import CheckedLists, ListCheck


def _repeated(lists: CheckedLists) -> Mask:
    keys = lists.request.astype(np.int64) << 32 | lists.item
    repeated = np.zeros(len(keys), dtype=bool)
    # Most runs have none, and a plain sort says so several times sooner.
    if np.diff(np.sort(keys)).all():
        return repeated
    order = np.argsort(keys, kind="stable")
    repeated[order[1:]] = np.diff(keys[order]) == 0
    return repeated


CHECK = ListCheck(
    meaning="the lists repeat items",
    worse=RISE,
    margin=lambda baseline: max(0.01, 0.1 * baseline),
    values=lambda lists: {"repeated items per list": lists.count(_repeated(lists))},
    marks=lambda lists: {"a repeat": _repeated(lists)},
)
