"""How two lists for one request differ, by title, beside the scores."""

from collections import Counter
from collections.abc import Sequence

from .._model.request import Item
from .._model.text import count, number, one_line
from .._scoring.changes import ItemChange, item_changes
from .._scoring.lines import cut_to_screen
from .._scoring.run import Result
from .._scoring.statistics import scores_requests


class ListChange:
    def __init__(self, old: Result, new: Result) -> None:
        self.old = old
        self.new = new
        self.items = item_changes(old.request, new.request)
        history = (new.request.user and new.request.user.history) or ()
        self._seen = {item.id for item in history} if self.items else set()
        shared = [name for name in new.dimensions if name in old]
        self._dimensions = [name for name in shared if scores_requests(new[name].evaluator.dimension)]

    def is_from_history(self, change: ItemChange) -> bool:
        return change.kind == "entered" and change.item.id in self._seen

    @property
    def fall(self) -> float:
        """Summed over the dimensions, for putting the worst first."""
        total = 0.0
        for name in self._dimensions:
            before, after = self.old[name].score, self.new[name].score
            if before is not None and after is not None:
                sign = -1 if self.new[name].evaluator.dimension.lower_is_better else 1
                total += sign * (before - after)
        return total

    def heading(self) -> str:
        scores = []
        for name in self._dimensions:
            scores.append(f"{name} {number(self.old[name].score)} → {number(self.new[name].score)}")
        before, after = len(self.old.request.items), len(self.new.request.items)
        shorter = f"  [{count(after, 'item')}, was {before:,}]" if after < before else ""
        return f"  {one_line(self.new.request.id, 60)}  {', '.join(scores)}{shorter}"

    def lines(self) -> list[str]:
        return [self._line(change) for change in self.items]

    def _line(self, change: ItemChange) -> str:
        place = f"#{change.after or change.before}"
        if change.kind == "moved":
            place = f"#{change.before} → {place}"
        parts = [f"  {change.kind:7} {place} “{_title(change.item)}”"]
        if change.after is not None:
            parts.append(_item_scores(self.new, change.after))
        elif change.before is not None:
            parts.append(_item_scores(self.old, change.before))
        if change.fields:
            parts.append(f"[another {', '.join(change.fields)}]")
        if change.after and any(item.id == change.item.id for item in self.new.request.items[: change.after - 1]):
            parts.append("[a repeat]")
        if self.is_from_history(change):
            parts.append("[in the user's history]")
        return "  ".join(filter(None, parts))


def _title(item: Item) -> str:
    return one_line(item.title or item.text or item.id, 60)


def _item_scores(result: Result, position: int) -> str:
    scores = []
    for judgment in result.judgments:
        if judgment.position == position and judgment.draw is None:
            outcome = judgment.status if judgment.score is None else f"{judgment.score:.3g}"
            scores.append(f"{judgment.dimension} {outcome}")
    return ", ".join(scores)


def lists_diff(pairs: Sequence[tuple[Result, Result]], most_lists: int, most_items: int) -> list[str]:
    """Totals, and then the lists that fell most. Empty where no list changed."""
    compared = (ListChange(old, new) for old, new in pairs)
    changed = [change for change in compared if change.items]
    if not changed:
        return []
    kinds = Counter(item.kind for change in changed for item in change.items)
    totals = f"{count(kinds['entered'], 'item')} entered, {kinds['left']:,} left, {kinds['moved']:,} moved"
    if kinds["edited"]:
        totals += f", {kinds['edited']:,} edited"
    if seen := sum(change.is_from_history(item) for change in changed for item in change.items):
        totals += f"; of those that entered, {seen:,} in the user's history"
    lines = [f"lists: {totals}"]
    changed.sort(key=lambda change: (-change.fall, -len(change.items)))
    for change in changed[:most_lists]:
        lines.append(change.heading())
        lines += [f"  {line}" for line in cut_to_screen(change.lines(), most_items)]
    if len(changed) > most_lists:
        lines.append(f"  … and {count(len(changed) - most_lists, 'other list')}; --all shows them")
    return lines
