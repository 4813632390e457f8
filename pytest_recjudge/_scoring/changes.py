"""What moved between two results of one request, and why."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._model.judgment import Judgment
from .._model.request import same_context, same_list
from .._model.run import Result


@dataclass(frozen=True, slots=True)
class Move:
    """A judgment whose status or score differs. A side is None where its item is only in the other list."""

    old_result: Result
    new_result: Result
    old: Judgment | None
    new: Judgment | None
    why: str

    @property
    def drop(self) -> float:
        """For putting the worst first. Losing a score counts as more than any fall."""
        if self.old is None or self.new is None:
            return 0
        old, new = self.old.value, self.new.value
        return 0 if old is None else float("inf") if new is None else old - new


def input_changes(old: Result, new: Result) -> list[str]:
    changes = [] if same_context(old.request, new.request) else ["user state or time"]
    return changes + ([] if same_list(old.request, new.request) else ["list"])


def _by_item(judgments: Iterable[Judgment]) -> dict[tuple[str | None, int], Judgment]:
    """An item that is shown twice is two entries."""
    seen: Counter[str | None] = Counter()
    entries = {}
    for judgment in judgments:
        seen[judgment.item] += 1
        entries[judgment.item, seen[judgment.item]] = judgment
    return entries


def paired(old: Sequence[Judgment], new: Sequence[Judgment]) -> list[tuple[Judgment | None, Judgment | None]]:
    """One dimension's judgments, matched by item whatever the position."""
    before, after = _by_item(old), _by_item(new)
    return [(before.get(key), after.get(key)) for key in after | before]


def moves(old: Result, new: Result) -> list[Move]:
    """In the dimensions that both have."""
    found = []
    for name, scores in new.dimensions.items():
        if name not in old.dimensions:
            continue
        evaluator = scores.evaluator.changes_from(old.dimensions[name].evaluator)
        for before, after in paired(old.dimensions[name].judgments, scores.judgments):
            if before is None or after is None:
                found.append(Move(old, new, before, after, "new item" if after else "item dropped"))
            elif (before.status, before.value) != (after.status, after.value):
                causes = evaluator + (["input"] if before.input != after.input else [])
                why = f"{' and '.join(causes)} changed" if causes else "same input and evaluator, another answer"
                found.append(Move(old, new, before, after, why))
    return found
