"""The floors that the gates on a judge share."""

from ..._stats.agreement import MIN_CLUSTERS
from ..._stats.interval import TINY, Interval
from .result import Bound
from .text import NAMES, named


def shortfall(name: str, figure: Interval, floor: float, bound: Bound) -> str | None:
    """Why the figure does not clear `floor`, or None if it does."""
    if figure.value is None:
        return f"{NAMES[name]} is undefined"
    if bound == "estimate":
        tested, falls = figure.value, "is below"
    elif figure.low is None:
        return f"{NAMES[name]} has no lower bound, which takes {MIN_CLUSTERS} users or queries or more"
    else:
        tested, falls = figure.low, "has its lower bound below"
    if tested >= floor - TINY:
        return None
    return f"{named(name, figure)} {falls} {floor:.3g}"
