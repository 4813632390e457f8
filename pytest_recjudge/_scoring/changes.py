"""What moved between two results of one request, and why."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from .._model.judgment import Judgment
from .._model.request import Item, Request, same_context, same_list
from .catalog_edits import catalog_edits, with_edits
from .run import Result
from .statistics import scores_requests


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


@dataclass(frozen=True, slots=True)
class ItemChange:
    """`before` and `after` are positions, from 1. `fields` are those that differ under the same id."""

    kind: Literal["entered", "left", "moved", "edited"]
    item: Item
    before: int | None = None
    after: int | None = None
    fields: Sequence[str] = ()


def item_changes(old: Request, new: Request) -> list[ItemChange]:
    """An item has moved if it changed places with others, and not if they only entered or left around it."""
    if old.items == new.items:
        return []
    before, after = _positions(old.items), _positions(new.items)
    stayed = [key for key in before if key in after]
    matcher = SequenceMatcher(a=stayed, b=[key for key in after if key in before], autojunk=False)
    in_order = {key for start, _, size in matcher.get_matching_blocks() for key in stayed[start : start + size]}
    changes = []
    for key, position in after.items():
        item = new.items[position - 1]
        if key not in before:
            changes.append(ItemChange("entered", item, after=position))
            continue
        earlier = old.items[before[key] - 1]
        fields = [name for name, value in item if value != getattr(earlier, name)]
        if key not in in_order and before[key] != position:
            changes.append(ItemChange("moved", item, before[key], position, fields))
        elif fields:
            changes.append(ItemChange("edited", earlier, before[key], position, fields))
    for key, position in before.items():
        if key not in after:
            changes.append(ItemChange("left", old.items[position - 1], before=position))
    return changes


def _positions(items: Sequence[Item]) -> dict[tuple[str, int], int]:
    """An item that is shown twice is two entries."""
    seen: Counter[str] = Counter()
    positions = {}
    for position, item in enumerate(items, start=1):
        seen[item.id] += 1
        positions[item.id, seen[item.id]] = position
    return positions


def input_changes(old: Result, new: Result) -> list[str]:
    edits = catalog_edits(old.request, new.request)
    then = with_edits(old.request, edits)
    changes = ["catalogue"] if edits else []
    if not same_context(then, new.request):
        changes.append("user state or time")
    if not same_list(then, new.request):
        changes.append("list")
    return changes


def _by_item(judgments: Iterable[Judgment]) -> dict[tuple[int | None, str | None, int], Judgment]:
    """An item that is shown twice is two entries."""
    seen: Counter[tuple[int | None, str | None]] = Counter()
    entries = {}
    for judgment in judgments:
        subject = judgment.draw, judgment.item
        seen[subject] += 1
        entries[*subject, seen[subject]] = judgment
    return entries


def paired(old: Sequence[Judgment], new: Sequence[Judgment]) -> list[tuple[Judgment | None, Judgment | None]]:
    """One dimension's judgments, matched by item whatever the position."""
    before, after = _by_item(old), _by_item(new)
    return [(before.get(key), after.get(key)) for key in after | before]


def moves(old: Result, new: Result) -> list[Move]:
    """In the dimensions that both have."""
    found = []
    for name, scores in new.dimensions.items():
        if name not in old.dimensions or not scores_requests(scores.evaluator.dimension):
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
