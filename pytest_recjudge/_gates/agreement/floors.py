"""The floors that the gates on a judge share."""

from collections.abc import Mapping
from typing import Any, Literal

from ..._stats.agreement import MIN_CLUSTERS
from ..._stats.interval import TINY
from .text import with_interval

Bound = Literal["estimate", "lower"]


def shortfall(figures: Mapping[str, Any], name: str, words: str, floor: float, bound: Bound) -> str | None:
    """Why the figure `name` does not clear `floor`, or None if it does."""
    value, interval = figures[name], figures["intervals"][name]
    if value is None:
        return f"{words} is undefined"
    if bound == "lower" and interval is None:
        return f"{words} has no lower bound, which takes {MIN_CLUSTERS} users or queries or more"
    if (interval[0] if bound == "lower" else value) >= floor - TINY:
        return None
    falls = "has its lower bound below" if bound == "lower" else "is below"
    return f"{words} {with_interval(figures, name)} {falls} {floor:.3g}"
