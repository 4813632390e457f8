"""The floors that the gates on a judge share."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

from .._analysis.agreement import MIN_CLUSTERS
from .._analysis.estimates import TINY
from .._model.errors import InputError, suggest
from .._report.agreement_text import with_interval
from .tolerances import within

Bound = Literal["estimate", "lower"]


def optional(argument: str, value: float | None, low: float, high: float) -> float | None:
    return None if value is None else within(argument, value, low, high, ends="[]")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")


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
