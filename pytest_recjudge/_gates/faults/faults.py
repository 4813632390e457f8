"""Ordinary faults of a recommender, made from a set's own lists.

Every choice follows from ids, so the same lists are spoiled alike on each run. Their judgments are recorded in
versions, so a change to what a fault does makes users record again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from ..._model.fingerprint import digest
from ..._model.request import Item, Request, cluster_of
from ..sanity.probes import strangers

#: A fault "for a few" strikes one user in this many.
_ONE_IN = 20
_STRANGERS_SEARCHED = 25

Items = Sequence[Item]


class Feeds:
    """A set's lists, and the pool of all items that they show."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self.requests = sorted(requests, key=lambda request: digest(request.id))
        self.pool = {item.id: item for request in self.requests for item in request.items}
        self.shown = Counter(item.id for request in self.requests for item in request.items)
        self.commonest_first = sorted(self.pool.values(), key=lambda item: (-self.shown[item.id], item.id))

    @cached_property
    def few(self) -> set[str]:
        users = sorted({cluster_of(request) for request in self.requests}, key=digest)
        return set(users[: max(1, round(len(users) / _ONE_IN))])

    @cached_property
    def strangers_lists(self) -> dict[str, Items]:
        return {own.id: other.items for own, other in strangers(self.requests, _STRANGERS_SEARCHED)}

    @cached_property
    def by_category(self) -> Mapping[str | None, Items]:
        found = defaultdict(list)
        for item in self.commonest_first:
            found[item.category].append(item)
        return found

    def any_item(self, seed: str) -> Item:
        return self.commonest_first[int(digest(seed), 16) % len(self.commonest_first)]


#: The items in place of a request's own, or None where the fault cannot strike it.
Spoiler = Callable[[Feeds, Request], Items | None]


@dataclass(frozen=True)
class ListFault:
    words: str
    spoil: Spoiler
    #: What a dimension must look at to see it. None where a fact of the lists shows it.
    seen_in: Literal["order", "fit", "variety"] | None
    for_few: bool = False

    def spoiled(self, feeds: Feeds) -> list[Request]:
        """The requests that it changes."""
        changed = []
        for request in feeds.requests:
            if self.for_few and cluster_of(request) not in feeds.few:
                continue
            items = self.spoil(feeds, request)
            if items and list(items) != request.items:
                changed.append(request.model_copy(update={"items": list(items), "draws": self._draws(feeds, request)}))
        return changed

    def _draws(self, feeds: Feeds, request: Request) -> list[list[Item]]:
        """With `samples=`, the fault strikes each of the further lists too."""
        drawn = [request.model_copy(update={"items": items}) for items in request.draws]
        return [list(self.spoil(feeds, one) or one.items) for one in drawn]


def _reversed(_: Feeds, request: Request) -> Items | None:
    return request.items[::-1] if request.ordered else None


def _shuffled(_: Feeds, request: Request) -> Items | None:
    if not request.ordered:
        return None
    return sorted(request.items, key=lambda item: digest(f"{request.id}:{item.id}"))


def _sorted_by_category(_: Feeds, request: Request) -> Items | None:
    if not request.ordered:
        return None
    return sorted(request.items, key=lambda item: item.category or "")


def _in_front(first: Items, request: Request) -> Items:
    """The list keeps its length, and repeats nothing."""
    ids = {item.id for item in first}
    rest = [item for item in request.items if item.id not in ids]
    return [*first, *rest][: len(request.items)]


def _unseen(items: Iterable[Item], request: Request) -> Items:
    """Enough to fill the list. A fault keeps the seen filter on, or the gate would catch it for that alone."""
    history = request.user.history if request.user else None
    seen = {entry.id for entry in history or ()}
    return list(islice((item for item in items if item.id not in seen), len(request.items)))


def _random_on_top(feeds: Feeds, request: Request) -> Items:
    return _in_front(_unseen([feeds.any_item(request.id)], request), request)


def _pinned_on_top(feeds: Feeds, request: Request) -> Items:
    return _in_front(_unseen([feeds.any_item("pinned")], request), request)


def _popular_list(feeds: Feeds, request: Request) -> Items:
    return _in_front(_unseen(feeds.commonest_first, request), request)


def _other_users_list(feeds: Feeds, request: Request) -> Items:
    return _in_front(_unseen(feeds.strangers_lists.get(request.id, []), request), request)


def _one_category(feeds: Feeds, request: Request) -> Items | None:
    category = request.items[0].category
    alike = _unseen(feeds.by_category[category], request)
    if category is None or 2 * len(alike) < len(request.items):
        return None
    return _in_front(alike, request)


def _seen_item(feeds: Feeds, request: Request) -> Items | None:
    if request.user is None or not request.user.history:
        return None
    last = request.user.history[-1]
    return _in_front([feeds.pool.get(last.id, last)], request)


def _repeated_item(_: Feeds, request: Request) -> Items:
    return [*request.items[:-1], request.items[0]]


def _cut_to_half(_: Feeds, request: Request) -> Items:
    return request.items[: len(request.items) // 2]


FAULTS: Mapping[str, ListFault] = {
    "reversed": ListFault("the ranking is reversed", _reversed, "order"),
    "shuffled": ListFault("the ranking is shuffled", _shuffled, "order"),
    "sorted_by_category": ListFault("lists are sorted by category", _sorted_by_category, "order"),
    "random_on_top": ListFault("a random item comes first", _random_on_top, "fit"),
    "pinned_on_top": ListFault("one item comes first for everybody", _pinned_on_top, "fit"),
    "popular_list": ListFault("everybody gets the commonest items", _popular_list, "fit"),
    "popular_list_for_few": ListFault("5% of users get the commonest items", _popular_list, "fit", for_few=True),
    "other_users_list": ListFault("everybody gets another user's list", _other_users_list, "fit"),
    "other_users_list_for_few": ListFault(
        "5% of users get another user's list", _other_users_list, "fit", for_few=True
    ),
    "one_category": ListFault("one category fills each list", _one_category, "variety"),
    "seen_item": ListFault("an item of the user's history comes first", _seen_item, None),
    "repeated_item_for_few": ListFault("5% of users get an item twice", _repeated_item, None, for_few=True),
    "cut_to_half": ListFault("lists are cut to half", _cut_to_half, None),
}
