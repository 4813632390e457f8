"""How the lists changed, whatever their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..._model.request import Request

#: The largest share of a set that is still a few.
_FEW = 0.25
_FEWEST_REPLACED = 3
_FEWEST_IN_AN_ORDER = 3
#: A shuffle moves the average item by a third of the list.
_REORDERED = 0.25


@dataclass(frozen=True)
class FewLists:
    """Request ids that are set apart by how their lists changed, and never by their scores."""

    how: str
    cases: Sequence[str]


@dataclass(frozen=True)
class ListChanges:
    """Request ids, of a comparison of so many `pairs`."""

    pairs: int
    changed: list[str]
    #: Most of their items are new.
    replaced: list[str]
    #: The items that they kept stand in a very different order.
    reordered: list[str]

    @property
    def few(self) -> FewLists | None:
        if _FEWEST_REPLACED <= len(self.replaced) <= _FEW * self.pairs:
            return FewLists("replaced", self.replaced)
        if 0 < len(self.changed) <= _FEW * self.pairs:
            return FewLists("changed", self.changed)
        return None


def list_changes(changed: Sequence[tuple[Request, Request]], pairs: int) -> ListChanges:
    found = ListChanges(pairs, [new.id for _, new in changed], [], [])
    for old, new in changed:
        before = dict.fromkeys(item.id for item in old.items)
        after = dict.fromkeys(item.id for item in new.items)
        kept_before = [item for item in before if item in after]
        kept_after = [item for item in after if item in before]
        if 2 * len(kept_after) < min(len(before), len(after)):
            found.replaced.append(new.id)
        elif old.ordered and new.ordered and _is_reordered(kept_before, kept_after):
            found.reordered.append(new.id)
    return found


def _is_reordered(before: Sequence[str], after: Sequence[str]) -> bool:
    if len(before) < _FEWEST_IN_AN_ORDER:
        return False
    places = {item: place for place, item in enumerate(before)}
    mean_move = sum(abs(place - places[item]) for place, item in enumerate(after)) / len(after)
    return mean_move >= _REORDERED * len(after)
