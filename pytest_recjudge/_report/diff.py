"""The difference between two results or two runs, in words."""

from collections import Counter
from collections.abc import Sequence

from .._model.run import Result, Run, RunScores
from .._model.text import count, number, one_line
from .._scoring.changes import Move, input_changes, moves
from .lines import SCREEN, cut_to_screen, outcome_of, subject_of


def move_line(move: Move) -> str:
    result, judgment = (move.new_result, move.new) if move.new else (move.old_result, move.old)
    assert judgment is not None
    outcomes = " → ".join(outcome_of(side) for side in (move.old, move.new) if side)
    reason = f": {one_line(move.new.reason, 140)}" if move.new else ""
    return f"  {subject_of(result, judgment)}  {judgment.dimension} {outcomes} [{move.why}]{reason}"


def _move_lines(found: Sequence[Move], most: int) -> list[str]:
    ordered = sorted(found, key=lambda move: (-move.drop, move.new is None, (move.new and move.new.value) or 0))
    return cut_to_screen([move_line(move) for move in ordered], most)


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
    return lines + (_move_lines(found, SCREEN) or (["no score moved"] if changes else []))


def run_diff(old: Run, new: Run, most: int = SCREEN) -> list[str]:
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
            before, after = (RunScores(name, side) for side in zip(*both, strict=True))
            lines.append(
                f"{name}: {number(before.score)} → {number(after.score)}, coverage {number(before.coverage, '.0%')} → "
                f"{number(after.coverage, '.0%')}, {count(moved[name], 'judgment')} moved or new"
            )
    return lines + (_move_lines(found, most) or ["no score moved"])
