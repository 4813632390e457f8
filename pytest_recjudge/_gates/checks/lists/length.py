"""Lists that got shorter."""

from ..check import FALL
from ..list_check import ListCheck

CHECK = ListCheck(
    meaning="the lists are shorter",
    worse=FALL,
    margin=lambda baseline: 0.01 * baseline,
    values=lambda lists: {"items per list": lists.lengths.astype(float)},
)
