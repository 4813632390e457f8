"""Checks as phrases and as a table."""

from collections.abc import Sequence
from itertools import pairwise

from .._model.text import number, one_line
from .._stats.interval import Interval
from .verdicts import WORSE, Check

_MEASURES = {"zeros": "share of lowest scores", "kappa": "quadratic kappa", "distance": "distance from labels"}
_ROWS = 16


def figure(value: float | None, check: Check | None = None, sign: str = "") -> str:
    """Shares are percentages, and a small measure such as recall keeps enough digits to show a change."""
    if check and check.measure == "zeros":
        return number(value, f"{sign}.1%")
    small = check and check.measure == "mean" and 0 < max(abs(check.before), abs(check.after)) < 0.5
    return number(value, f"{sign}.{3 if small else 2}f")


def change(difference: Interval, check: Check | None = None) -> str:
    """'-0.31 [-0.40, -0.22]'."""
    value = figure(difference.value, check, "+")
    if difference.low is None:
        return value
    return f"{value} [{figure(difference.low, check, '+')}, {figure(difference.high, check, '+')}]"


def subject(check: Check) -> str:
    measure = f"'s {_MEASURES[check.measure]}" if check.measure in _MEASURES else ""
    return f"{check.dimension}{measure}" + ("" if check.slice is None else f" in {one_line(check.slice, 40)!r}")


def movement(check: Check) -> str:
    """'diversity fell from 1.62 to 1.31'."""
    before, after = figure(check.before, check), figure(check.after, check)
    if before == after:
        return f"{subject(check)} stayed at {after}"
    verb = "collapsed" if check.collapsed else "rose" if check.after > check.before else "fell"
    return f"{subject(check)} {verb} from {before} to {after}"


def undecided(check: Check) -> str:
    """What an inconclusive check could and could not see."""
    harm = "rise" if WORSE[check.measure] > 0 else "drop"
    unit = "labels" if check.measure in ("kappa", "distance") else "requests"
    text = f"{subject(check)} changed by {change(check.difference, check)}"
    text += f", which does not rule out a {harm} of {figure(check.margin, check)}."
    if check.detectable is not None:
        text += f" The smallest {harm} that these {check.difference.n:,} {unit} can detect is"
        text += f" {figure(check.detectable, check)}"
        text += f"; about {check.needed:,} {unit} are needed." if check.needed else "."
    return text


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _telling(checks: Sequence[Check]) -> list[Check]:
    """Each dimension's mean, and whatever else did not hold. A slice that only repeats the whole set is left out."""
    whole = {(check.dimension, check.verdict) for check in checks if check.slice is None}

    def tells(check: Check) -> bool:
        if check.slice is None:
            return check.measure != "zeros" or check.verdict not in ("held", "incomplete")
        return check.counts and check.verdict != "held" and (check.dimension, check.verdict) not in whole

    return list(filter(tells, checks))


def _row(check: Check, follows: Check | None) -> tuple[str, ...]:
    name = subject(check)
    if follows and follows.dimension == check.dimension:
        name = "  " + name.removeprefix(check.dimension).removeprefix("'s").lstrip()
    return (
        name,
        figure(check.before, check),
        figure(check.after, check),
        change(check.difference, check),
        figure(check.margin, check),
        p_value(check.p_adjusted),
        check.verdict + (" (collapse)" if check.collapsed else ""),
    )


def table(checks: Sequence[Check], old: str, new: str, alpha: float) -> list[str]:
    shown = _telling(checks)
    if not shown:
        return []
    header = ("", one_line(old, 20), one_line(new, 20), f"change [{100 * (1 - alpha):g}% interval]", "margin", "p", "")
    kept = sorted(sorted(range(len(shown)), key=lambda row: shown[row].verdict != "regressed")[:_ROWS])
    rows = [header, *(_row(shown[row], shown[last] if last >= 0 else None) for last, row in pairwise([-1, *kept]))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip("<>><>><", widths, strict=True)]
    more = [f"  … and {len(shown) - len(kept):,} more in the report."] if len(shown) > len(kept) else []
    return ["  " + "  ".join(map(format, row, formats)).rstrip() for row in rows] + more
