"""Checks as a table."""

from collections.abc import Sequence

from ..._model.text import one_line
from .text import change, figure, measure_words, name_in_allow, subject
from .verdicts import Check

_ROWS = 16


def table(checks: Sequence[Check], old: str, new: str, alpha: float) -> list[str]:
    telling = _telling(checks)
    if not telling:
        return []
    regressed_first = sorted(range(len(telling)), key=lambda index: telling[index].verdict != "regressed")
    shown = [telling[index] for index in sorted(regressed_first[:_ROWS])]
    rows = [["", one_line(old, 20), one_line(new, 20), f"change [{100 * (1 - alpha):g}% interval]", "margin", "p", ""]]
    for check, above in zip(shown, [None, *shown], strict=False):
        rows.append(_row(check, above))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip("<>><>><", widths, strict=True)]
    lines = ["  " + "  ".join(map(format, row, formats)).rstrip() for row in rows]
    if len(telling) > len(shown):
        lines.append(f"  … and {len(telling) - len(shown):,} more in the report.")
    return lines


def _telling(checks: Sequence[Check]) -> list[Check]:
    """Each dimension's mean, and whatever else did not hold. What only repeats another row's news is left out."""
    whole = {(check.dimension, check.verdict) for check in checks if check.family == "scores"}
    told = set()
    telling = []
    for check in checks:
        if check.family == "scores":
            tells = check.measure != "zeros" or check.verdict not in ("held", "incomplete")
        elif not check.counts or check.verdict == "held":
            tells = False
        elif check.family == "facts":
            tells = True
        else:
            news = (check.dimension, check.verdict, check.slice, check.among, name_in_allow(check))
            tells = news not in told and (check.dimension, check.verdict) not in whole
            told.add(news)
        if tells:
            telling.append(check)
    return telling


def _row(check: Check, above: Check | None) -> list[str]:
    name = subject(check)
    if above and above.dimension == check.dimension and check.family != "facts":
        name = f"  {measure_words(check).rstrip(',')}"
    verdict, p = check.verdict, _p_value(check.p_adjusted)
    if check.collapsed:
        verdict += " (needs no test)"
    elif check.gained and verdict == "held":
        # Its p-value is that of harm, and would read as if nothing had happened.
        verdict, p = "held (a gain)", ""
    before, after, margin = (figure(value, check) for value in (check.before, check.after, check.margin))
    return [name, before, after, change(check.difference, check), margin, p, verdict]


def _p_value(p: float | None) -> str:
    if p is None:
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"
