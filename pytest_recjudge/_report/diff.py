"""The difference between two results or two runs, in words."""

import sys
from collections import Counter
from collections.abc import Sequence

from .._model.text import count, number, one_line
from .._scoring.changes import Move, input_changes, moves
from .._scoring.lines import SCREEN, cut_to_screen, outcome_of, subject_of
from .._scoring.run import BaseRun, Result, RunScores
from .list_diff import ListChange, lists_diff

_LISTS_SHOWN = 5
_LINES_SHOWN = 20


def _move_line(move: Move) -> str:
    assert move.new is not None
    outcomes = " → ".join(outcome_of(side) for side in (move.old, move.new) if side)
    subject, reason = subject_of(move.new_result, move.new), one_line(move.new.reason, 140)
    return f"  {subject}  {move.new.dimension} {outcomes} [{move.why}]: {reason}"


def _move_lines(found: Sequence[Move], most: int) -> list[str]:
    """Worst first. The scores of items that left are shown with the lists."""

    def rank(move: Move) -> tuple[float, float]:
        return -move.drop, (move.new and move.new.value) or 0

    ordered = sorted((move for move in found if move.new), key=rank)
    return cut_to_screen([_move_line(move) for move in ordered], most)


def _evaluator_changes(old: Result, new: Result) -> list[str]:
    shared = [(name, scores) for name, scores in new.dimensions.items() if name in old.dimensions]
    return [
        f"{name}'s {change}"
        for name, scores in shared
        for change in scores.evaluator.changes_from(old.dimensions[name].evaluator)
    ]


def result_diff(old: Result, new: Result) -> list[str]:
    """Empty where `new` repeats `old`. Reasons may differ, and `old` may have further dimensions."""
    changes = input_changes(old, new) + _evaluator_changes(old, new)
    lines = [f"changed: {', '.join(changes)}"] if changes else []
    lines += [f"{name} is not recorded" for name in new.dimensions if name not in old.dimensions]
    found = moves(old, new)
    for name in dict.fromkeys(side.dimension for move in found for side in (move.old, move.new) if side):
        lines.append(f"{name}: {number(old[name].score)} → {number(new[name].score)}")
    if "list" in changes or "catalogue" in changes:
        lines += cut_to_screen(ListChange(old, new).lines())
    lines += _move_lines(found, SCREEN)
    if changes and not found:
        lines.append("no score moved")
    return lines


def run_diff(old: BaseRun, new: BaseRun, *, whole: bool = False) -> list[str]:
    """Unless `whole`, only the worst lists and judgments."""
    most_lists, most_lines = (sys.maxsize, sys.maxsize) if whole else (_LISTS_SHOWN, _LINES_SHOWN)
    pairs = [(old.results[case], result) for case, result in new.results.items() if case in old.results]
    lines = [f"{new.set}: {old.label} → {new.label}, {count(len(pairs), 'request')} in both"]
    for word, one, other in (("added", new, old), ("dropped", old, new)):
        if cases := [case for case in one.results if case not in other.results]:
            lines.append(f"{word}: {count(len(cases), 'request')}: {one_line(', '.join(cases))}")
        if names := [name for name in one.dimensions if name not in other.dimensions]:
            lines.append(f"{word}: {', '.join(names)}")
    changed = Counter(change for pair in pairs for change in input_changes(*pair) + _evaluator_changes(*pair))
    lines += [f"changed: {change}, in {count(n, 'request')}" for change, n in changed.items()]
    found = [move for pair in pairs for move in moves(*pair)]
    moved = Counter(judgment.dimension for move in found if (judgment := move.new))
    for name in new.dimensions:
        both = [pair for pair in pairs if all(name in side.dimensions for side in pair)]
        if both:
            before, after = (RunScores(name, {one.request.id: one for one in side}) for side in zip(*both, strict=True))
            lines.append(
                f"{name}: {number(before.score)} → {number(after.score)}, coverage {number(before.coverage, '.0%')} → "
                f"{number(after.coverage, '.0%')}, {count(moved[name], 'judgment')} moved or new"
            )
    lists, judgments = lists_diff(pairs, most_lists, most_lines), _move_lines(found, most_lines)
    lines += lists
    if lists and judgments:
        lines.append("judgments, worst first:")
    return lines + (judgments if found else ["no score moved"])
