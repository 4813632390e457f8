"""Checks as phrases."""

import math

from ..._model.text import count, one_line
from ..._stats.interval import TINY, Interval
from .verdicts import Check

_OF_A_DIMENSION = {
    "zeros": "share of lowest scores",
    "kappa": "quadratic kappa",
    "distance": "distance from labels",
    "order": "rank-weighted mean",
    "order_gain": "gain from its order",
    "finer": "finer value",
    "finer_order": "rank-weighted finer value",
    "finer_order_gain": "gain from its order, in the finer value,",
    "large_falls": "large falls against large rises",
    "far_below": "share of requests far below the median",
}
_OF_THE_LISTS = {
    "length": "items per list",
    "repeats": "repeated items per list",
    "seen": "seen items per list",
    "category_runs": "neighbours of one category",
    "commonest_item": "the commonest item's share of lists",
    "commonest_first": "the commonest item's share of first places",
    "distinct_items": "distinct items",
}
#: Each fact at its worst, by the name that `allow` takes.
HEADLINES = {
    "length": "the lists are shorter",
    "repeats": "the lists repeat items",
    "seen": "the lists show what users have seen",
    "fields": "items lost a field",
    "category_runs": "items of one category are bunched",
    "sameness": "users get more alike lists",
}
_SHARES = ("zeros", "large_falls", "far_below", "category_runs", "commonest_item", "commonest_first", "field:")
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


def from_to(before: float, after: float) -> str:
    places = decimals(before, after)
    return f"from {before:,.{places}f} to {after:,.{places}f}"


def figure(value: float | None, check: Check | None = None, sign: str = "") -> str:
    """Shares are percentages. All figures of one check have the same digits."""
    if value is None:
        return "n/a"
    if check is None:
        return f"{value:{sign},.{decimals(value, value)}f}"
    if check.measure.startswith(_SHARES):
        return f"{value:{sign}.{decimals(100 * check.before, 100 * check.after, 1)}%}"
    if check.measure == "distinct_items":
        return f"{value:{sign},.0f}"
    return f"{value:{sign},.{decimals(check.before, check.after)}f}"


def change(difference: Interval, check: Check | None = None) -> str:
    """'-0.31 [-0.40, -0.22]'."""
    if difference.value is None:
        return "n/a"
    numbers = [number for number in (difference.value, difference.low, difference.high) if number is not None]
    if check is None:
        places = decimals(0, difference.value)
        value, *ends = (f"{number:+,.{places}f}" for number in numbers)
    else:
        value, *ends = (figure(number, check, "+") for number in numbers)
    return f"{value} [{', '.join(ends)}]" if ends else value


def fact_words(measure: str) -> str:
    if measure.startswith("field:"):
        return f"the share of items with {one_line(measure.removeprefix('field:'), 40)}"
    return _OF_THE_LISTS[measure]


def measure_words(check: Check) -> str:
    """What is measured and on which requests, without the dimension. Empty for the mean of the whole set."""
    if check.family == "facts":
        return fact_words(check.measure)
    return f"{_OF_A_DIMENSION.get(check.measure, '')}{_where(check)}".strip()


def _where(check: Check) -> str:
    if check.slice is not None:
        return f" in {one_line(check.slice, 40)!r}"
    if check.among is None:
        return ""
    if check.among in ("changed", "replaced"):
        return f" on the {count(check.difference.n, f'{check.among} list')}"
    kind, _, name = check.among.partition(":")
    return f" on the {count(check.difference.n, 'request')} of the {kind} {one_line(name, 40)!r}"


def subject(check: Check) -> str:
    words = measure_words(check)
    if check.family == "facts":
        return words
    if check.measure in _OF_A_DIMENSION:
        return f"{check.dimension}'s {words}"
    return f"{check.dimension} {words}".rstrip()


def movement(check: Check) -> str:
    """'diversity fell from 1.62 to 1.31'."""
    if check.measure == "large_falls":
        fell = count(check.fell or 0, "request")
        return f"{check.dimension} got far worse on {fell}, and as much better on {check.rose or 0:,}"
    before, after = figure(check.before, check), figure(check.after, check)
    if before == after:
        return f"{subject(check)} stayed at {after}"
    verb = "rose" if check.after > check.before else "fell"
    if check.collapsed and check.family != "facts" and check.worse < 0:
        verb = "collapsed"
    return f"{subject(check)} {verb} from {before} to {after}"


def harm_done(check: Check) -> str:
    """The movement, and for a fact what it means."""
    if check.family == "facts":
        return f"{HEADLINES[check.dimension]} ({movement(check)})"
    return movement(check)


def undecided(check: Check) -> str:
    """What an inconclusive check could and could not see."""
    harm = "rise" if check.worse > 0 else "drop"
    unit = "labels" if check.measure in ("kappa", "distance") else "requests"
    text = f"{subject(check)} changed by {change(check.difference, check)}"
    if check.family not in ("scores", "slices"):
        text = f"{harm_done(check)}, a change of {change(check.difference, check)}"
    text += f", which does not rule out a {harm} of {figure(check.margin, check)}."
    if check.detectable is None:
        return text
    text += f" The smallest {harm} that these {check.difference.n:,} {unit} can detect is"
    text += f" {figure(check.detectable, check)}"
    if check.needed:
        return f"{text}; about {check.needed:,} {unit} are needed."
    return f"{text}."


def name_in_allow(check: Check) -> str | None:
    """What accepts this check's change as intended. None for a dimension's own figure, which has a margin for that."""
    if check.family == "facts":
        return check.dimension
    if check.family == "few":
        return "few"
    if check.family == "further":
        return "order" if "order" in check.measure else "finer_value"
    return None
