"""Checks in words and figures. The terminal, Markdown and the page all show these."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from ..._model.text import count, one_line
from ..._stats.digits import decimals
from ..._stats.interval import TINY, Interval
from .check import Check
from .sides import count_users
from .verdicts import counts, detectable


def figure(value: float | None, check: Check | None = None, sign: str = "") -> str:
    """Shares are percentages. All figures of one check have the same digits."""
    if value is None:
        return "n/a"
    if check is None:
        return f"{value:{sign}z,.{decimals(value, value)}f}"
    if check.is_share:
        return f"{value:{sign}z.{decimals(100 * check.before, 100 * check.after, 1)}%}"
    return f"{value:{sign}z,.{decimals(check.before, check.after)}f}"


def change(difference: Interval, check: Check | None = None) -> str:
    """'-0.31 [-0.40, -0.22]'."""
    if difference.value is None:
        return "n/a"
    numbers = [number for number in (difference.value, difference.low, difference.high) if number is not None]
    if check is None:
        places = decimals(0, difference.value)
        value, *ends = (f"{number:+z,.{places}f}" for number in numbers)
    else:
        value, *ends = (figure(number, check, "+") for number in numbers)
    return f"{value} [{', '.join(ends)}]" if ends else value


def relative(amount: float, check: Check, sign: str = "+") -> str:
    """' (-18%)': as a share of the baseline's figure, where that says something."""
    if check.kind not in ("mean", "signal") or check.before <= TINY or abs(amount) < 0.005 * check.before:
        return ""
    return f" ({amount / check.before:{sign},.0%})"


def detail(check: Check) -> str:
    """What is measured and on which requests, without the dimension. Empty for its figure on the whole set."""
    where = check.among if check.slice is None else f"in {one_line(check.slice, 40)!r}"
    return f"{check.words} {where}".strip()


def subject(check: Check) -> str:
    if check.kind == "lists":
        return detail(check)
    if check.kind == "mean" and check.words:
        return f"{check.name} ({check.words})"
    if check.words:
        return f"{check.name}'s {detail(check)}"
    return f"{check.name} {detail(check)}".rstrip()


def movement(check: Check) -> str:
    """'ndcg@10 fell from 0.120 to 0.098 (-18%)'."""
    before, after = figure(check.before, check), figure(check.after, check)
    if before == after:
        return f"{subject(check)} stayed at {after}"
    verb = "rose" if check.after > check.before else "fell"
    return f"{subject(check)} {verb} from {before} to {after}{relative(check.after - check.before, check)}"


def harm_done(check: Check) -> str:
    """The movement, after what it means."""
    return f"{check.meaning} ({movement(check)})" if check.meaning else movement(check)


def undecided(check: Check, alpha: float) -> str:
    """What an inconclusive check could and could not see."""
    if not check.is_required:
        return f"{harm_done(check)}. That is past the margin, on too few users to be sure."
    harm = "rise" if check.worse > 0 else "drop"
    text = f"{subject(check)} changed by {change(check.difference, check)}"
    text += f", which does not rule out a {harm} of {figure(check.margin, check)}."
    least = detectable(check, alpha)
    if least is None or least <= check.margin:
        return text
    unit = "labels" if check.kind == "labels" else "requests"
    size = figure(least, check) + relative(least, check, "")
    return f"{text} These {check.difference.n:,} {unit} can show one of {size} or more."


def verdict_words(check: Check) -> str:
    if check.verdict == "regressed" and check.needs_no_test:
        return "regressed (needs no test)"
    if check.verdict == "held" and check.gained:
        return "held (a gain)"
    if check.verdict == "inconclusive" and not (check.is_required or check.beyond_margin):
        return "no sign of harm"
    return check.verdict.replace("trade_off", "a trade-off").replace("_", " ")


def users(check: Check) -> str:
    """A figure of the whole set has its interval from groups of them."""
    values = check.values
    if values is None or values.per_request:
        return f"{check.difference.clusters:,}"
    old, new = values.sides.old.users[values.known.old], values.sides.new.users[values.known.new]
    return f"{count_users(new if values.sides.paired else np.concatenate([old, new])):,}"


def tone(check: Check, alpha: float) -> str:
    """Its colour on a page. Only a gain is green."""
    if check.verdict in ("held", "met"):
        return "good" if check.gained or check.verdict == "met" else "plain"
    if not counts(check, alpha):
        return "plain"
    return "warn" if check.verdict in ("inconclusive", "trade_off") else "bad"


def got_worse(check: Check) -> str:
    """'got worse on 6 requests and better on 1'."""
    return f"got worse on {count(check.fell or 0, 'request')} and better on {check.rose or 0:,}"


def change_heading(alpha: float) -> str:
    return f"change [{100 * (1 - alpha):g}% interval]"


def check_data(check: Check, alpha: float) -> dict[str, Any]:
    """Its figures as JSON, with the words for them, so that a page decides and rounds nothing."""
    left_out = ("values", "worst", "collapse", "is_flaw", "holds_each", "is_widespread", "is_robust")
    data = {one.name: getattr(check, one.name) for one in fields(check) if one.name not in left_out}
    text = {
        "subject": subject(check),
        "detail": detail(check),
        "sentence": harm_done(check) if check.harm > 0 else movement(check),
        "before": figure(check.before, check),
        "after": figure(check.after, check),
        "change": change(check.difference, check),
        "margin": figure(check.margin, check),
        "users": users(check),
        "verdict": verdict_words(check),
    }
    data |= {"difference": asdict(check.difference), "examples": check.examples, "counts": counts(check, alpha)}
    return data | {"tone": tone(check, alpha), "text": text}
