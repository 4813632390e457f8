"""One line for each treatment: whether to ship it and why, and then what to do."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..checks.check import Check
from ..checks.text import change, figure, subject
from ..checks.verdicts import counts, detectable
from ..diagnosis.text import hit_sentence
from .findings import outcome
from .options import ExperimentOptions
from .result import Treatment

_MOST_NAMED = 2


class ArmDecision(NamedTuple):
    text: str
    tone: Literal["good", "warn", "bad"]
    next_step: str = ""


def decision(found: Treatment, options: ExperimentOptions) -> ArmDecision:
    """A broken split leads, whatever else failed."""
    mismatch = found.mismatch
    if mismatch and mismatch in found.problems:
        return ArmDecision(f"Don't ship {found.name}: the split is broken. {mismatch.text}.", "bad", mismatch.remedy)
    own = _on_the_figures(found, options)
    if not mismatch:
        return own
    if found.verdict == "inconclusive":
        return own._replace(text=f"Check the split before you ship {found.name}: {mismatch.text}.")
    return ArmDecision(
        f"Check the split first: {mismatch.text}. {own.text}", "bad", f"{mismatch.remedy} {own.next_step}"
    )


def _on_the_figures(found: Treatment, options: ExperimentOptions) -> ArmDecision:
    if found.verdict == "regressed":
        return _harm(found, options)
    if found.problems:
        first = found.problems[0]
        return ArmDecision(f"Don't ship {found.name} yet: {first.text.removesuffix('.')}.", "bad", first.remedy)
    if found.verdict == "missed":
        return _no_gain(found)
    gains = _told([*found.goals, *(one for one in found.basics if one.kind == "signal" and one.gained)], found)
    if found.verdict == "inconclusive":
        return _doubt(found, gains, options)
    prices = "; ".join(dict.fromkeys(check.meaning for check in found.basics if check.verdict == "trade_off"))
    if prices:
        return ArmDecision(f"Ship {found.name}: {gains}. Its trade-off: {prices}.", "good")
    if gains:
        return ArmDecision(f"Ship {found.name}: {gains}, and the rest held.", "good")
    return ArmDecision(f"Safe to ship {found.name}: everything held.", "good")


def _told(checks: Iterable[Check], found: Treatment) -> str:
    """A dimension's first check speaks for its others."""
    firsts: dict[str, Check] = {}
    for check in checks:
        firsts.setdefault(check.name, check)
    told = "; ".join(outcome(check, found.arms) for check in list(firsts.values())[:_MOST_NAMED])
    return f"{told}; and {len(firsts) - _MOST_NAMED} more" if len(firsts) > _MOST_NAMED else told


def _harm(found: Treatment, options: ExperimentOptions) -> ArmDecision:
    harms = [check for check in found.checks if check.verdict in ("regressed", "worsened")]
    text = f"Don't ship {found.name}: {_told(harms, found)}.{hit_sentence(found.diagnosis)}"
    met = "It met its goal, at this cost. " if found.goal == "met" else ""
    step = f"{met}Read the worst feeds, and mend the cause."
    costs = [one for one in harms if one.kind in ("mean", "signal") and one.verdict == "regressed"]
    if costs and met and not any(one.kind == "lists" for one in harms):
        # A margin that is a little past the loss, so that the advice works as it is written.
        margins = {check.name: float(f"{1.1 * check.harm:.2g}") for check in sorted(costs, key=lambda one: one.harm)}
        step += f" If it is a cost that you mean to pay, say so: {options.spelt('margin', margins)}"
    return ArmDecision(text, "bad", step)


def _no_gain(found: Treatment) -> ArmDecision:
    worsened = [check for check in found.goals if check.verdict == "worsened"]
    if worsened:
        text = f"Don't ship {found.name}: {_told(worsened, found)}, and that was its goal."
        return ArmDecision(text, "bad", "Read the worst feeds, and mend the cause.")
    goal = next(check for check in found.goals if check.verdict == "missed")
    text = f"No reason to ship {found.name}: it shows no gain in {goal.name}."
    least = detectable(goal, found.alpha)
    step = f"Try another treatment: this one changed {goal.name} by {change(goal.difference, goal)}."
    if least and least > goal.margin:
        step += f" To see a gain of less than {figure(least, goal)}, log more users."
    return ArmDecision(text, "bad", step)


def _doubt(found: Treatment, gains: str, options: ExperimentOptions) -> ArmDecision:
    unsettled = [one for one in found.basics if one.verdict == "inconclusive" and counts(one, found.alpha)]
    signs = [check for check in unsettled if check.beyond_margin]
    step = "Log more users, which narrows every interval."
    if found.doubts:
        why, step = found.doubts[0]
    elif signs:
        why = f"{_told(signs, found)}, which may be chance"
    else:
        names = dict.fromkeys(subject(check) if check.kind == "lists" else check.name for check in unsettled)
        why = f"these users are too few to rule out harm to {', '.join(names)}"
    text = f"Look before you ship {found.name}: {f'{gains}, but ' if gains else ''}{why}."
    strict = options.spelt("strict", True)
    if options.strict:
        return ArmDecision(
            text.replace("Look before you ship", "Don't ship", 1), "bad", f"{step} It is {strict} that fails this arm."
        )
    return ArmDecision(text, "warn", f"{step} This arm passes, and only {strict} would fail it.")
