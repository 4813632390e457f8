"""Checks as a table."""

from collections.abc import Sequence

from ..._model.text import aligned, one_line
from .check import Check
from .text import change, change_heading, detail, figure, subject, users, verdict_words
from .verdicts import counts

_ROWS = 24


def table(checks: Sequence[Check], old: str, new: str, alpha: float) -> list[str]:
    telling = telling_checks(checks, alpha)
    if not telling:
        return []
    held_last = sorted(range(len(telling)), key=lambda index: telling[index].verdict in ("held", "inconclusive"))
    shown = [telling[index] for index in sorted(held_last[:_ROWS])]
    rows = [["", one_line(old, 28), one_line(new, 20), change_heading(alpha), "margin", "users", "p", ""]]
    rows += [_row(check, above) for check, above in zip(shown, [None, *shown], strict=False)]
    lines = aligned(rows, "<>><>>><")
    if len(telling) > len(shown):
        lines.append(f"  … and {len(telling) - len(shown):,} more in the report.")
    return lines


def telling_checks(checks: Sequence[Check], alpha: float) -> list[Check]:
    """Each figure that must hold, and whatever else did not. What only repeats its dimension's news is left out."""
    told = set()
    telling = []
    for check in checks:
        news = (check.name, check.verdict, check.words if check.kind == "lists" else "")
        is_figure = check.kind == "signal" or (check.is_required and check.kind != "zeros")
        is_news = counts(check, alpha) and check.verdict not in ("held", "incomplete") and news not in told
        if is_figure or is_news:
            told.add(news)
            telling.append(check)
    return telling


def _row(check: Check, above: Check | None) -> list[str]:
    name = subject(check)
    if above and above.name == check.name and check.kind != "lists":
        name = f"  {detail(check)}"
    before, after, margin = (figure(value, check) for value in (check.before, check.after, check.margin))
    # The p-value is that of harm. Beside a gain it would read as if nothing had happened.
    p = _p_value(check.p_adjusted) if check.harm > 0 else ""
    return [name, before, after, change(check.difference, check), margin, users(check), p, verdict_words(check)]


def _p_value(p: float | None) -> str:
    if p is None:
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"
