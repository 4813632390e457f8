"""How many digits a figure needs."""

import math

from .interval import TINY

_MOST_DECIMALS = 8


def decimals(before: float, after: float, fewest: int = 2) -> int:
    """Enough to show that the two differ, and more for a small measure such as recall."""
    size, change = max(abs(before), abs(after)), abs(after - before)
    places = fewest
    if TINY < size < 0.5:
        places = max(fewest + 1, 1 - math.floor(math.log10(size)))
    if change > TINY:
        places = max(places, -math.floor(math.log10(change) + TINY))
    return min(places, _MOST_DECIMALS)


def figure(value: float | None, beside: float | None = None) -> str:
    """With the digits that it has in a gate's table, where it stands beside another."""
    if value is None:
        return "n/a"
    return f"{value:z,.{decimals(value, value if beside is None else beside)}f}"


def percent(share: float | None) -> str:
    """Only the whole is 100%, and only nothing is 0%."""
    if share is None:
        return "n/a"
    if TINY < share < 1 - TINY:
        share = min(max(share, 0.001), 0.999)
    return f"{share:.1%}".replace(".0%", "%")


def from_to(before: float, after: float) -> str:
    places = decimals(before, after)
    return f"from {before:,.{places}f} to {after:,.{places}f}"
