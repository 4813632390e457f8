"""The lines that keep a pass from being silent about what it saw."""

from collections.abc import Iterable, Sequence

from ..._model.text import count
from ..._scoring.pairing import some
from .changes import ListChanges
from .text import change, figure, harm_done, name_in_allow
from .verdicts import Check

_MOST = 3
#: A certain change that is smaller than this share of the margin is not worth a line.
_NOTABLE = 0.2


def seen_notes(checks: Sequence[Check], alpha: float) -> list[str]:
    """Harm that decides no verdict: too uncertain, or certain but within the margin. One line a dimension or fact."""
    told = {check.dimension for check in checks if check.counts and check.verdict != "held"}
    notes = []
    for check in sorted(checks, key=_least_likely_first):
        if check.dimension in told or check.family == "slices":
            continue
        note = _seen(check, alpha)
        if note:
            told.add(check.dimension)
            notes.append(note)
    if len(notes) > _MOST:
        notes[_MOST:] = [f"The report lists {len(notes) - _MOST} more."]
    return notes


def _least_likely_first(check: Check) -> tuple[bool, float]:
    return not check.beyond_margin, 1.0 if check.p is None else check.p


def _seen(check: Check, alpha: float) -> str | None:
    figures = f"{harm_done(check)}, a change of {change(check.difference, check)}"
    where = f" See {some(check.cases[:3])}." if check.cases else ""
    # Counting has no noise, so a fact that only got worse is no accident.
    only_worse = check.family == "facts" and check.worse > 0 and check.before == 0 < check.after
    likely = check.p is not None and check.p <= alpha
    if check.beyond_margin and (likely or only_worse):
        return f"Not settled: {figures}. That is past the margin, on too few users to be sure.{where}"
    certain = check.p_adjusted is not None and check.p_adjusted <= alpha
    if only_worse or (certain and check.harm > _NOTABLE * check.margin):
        return f"Within the margin of {figure(check.margin, check)}: {figures}.{where}"
    return None


def change_notes(changes: ListChanges, checks: Sequence[Check]) -> list[str]:
    """Marked changes of the lists, of which the scores say neither better nor worse."""
    notes = []
    few = changes.few
    if few and few.how == "replaced" and not any(check.among == "replaced" and check.gained for check in checks):
        notes.append(
            f"{len(few.cases):,} of {count(changes.pairs, 'list')} lost most of their items ({some(few.cases)}), and "
            "the others did not. No gain is shown on those."
        )
    many = len(changes.reordered) >= max(2, changes.pairs / 20)
    if many and not any("order" in check.measure and check.gained for check in checks):
        notes.append(
            f"{count(len(changes.reordered), 'list')} kept their items in a very different order "
            f"({some(changes.reordered)}), and no score shows that the new order is better."
        )
    return notes


def how_to_allow(checks: Iterable[Check], facts: Iterable[str] = ()) -> list[str]:
    """For the checks that regressed and have no margin of their own to raise, and for other `facts` that failed."""
    regressed = [check for check in checks if check.verdict == "regressed"]
    fell_anyway = {check.dimension for check in regressed if check.family == "scores"}
    names = [name_in_allow(check) for check in regressed if check.dimension not in fell_anyway]
    quoted = [f'"{name}"' for name in dict.fromkeys([*names, *facts]) if name]
    if not quoted:
        return []
    return [f"If that is intended, accept it with allow=[{', '.join(quoted)}]."]
