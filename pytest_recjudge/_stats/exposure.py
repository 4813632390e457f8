"""How a set of lists spreads its places over items. Each list is the keys of its places: item ids, or authors."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain

Keys = Sequence[str]


def coverage(lists: Sequence[Keys], available: int) -> float:
    """The share of the `available` keys that any list shows."""
    shown = len(set(chain.from_iterable(lists)))
    return shown / max(available, shown)


def gini(lists: Sequence[Keys], available: int | None) -> float:
    """0 where every key is shown as often as any other, and near 1 where one key has every place.

    Keys that are never shown count, or one list for everybody would be perfectly even. Where their number is
    unknown, there are taken to be as many keys as places.
    """
    counts = sorted(Counter(chain.from_iterable(lists)).values())
    places = sum(counts)
    keys = max(available or places, len(counts))
    ranked = enumerate(counts, start=keys - len(counts) + 1)
    return sum((2 * rank - keys - 1) * shown for rank, shown in ranked) / (keys * places)


def personalization(lists: Sequence[Keys], users: Sequence[Hashable]) -> float | None:
    """One less the mean cosine of two lists of different users. None without two users."""
    by_user = defaultdict(list)
    for keys, user in zip(lists, users, strict=True):
        by_user[user].append(keys)
    pairs = len(lists) ** 2 - sum(len(own) ** 2 for own in by_user.values())
    if not pairs:
        return None
    within_users = math.fsum(_sum_of_cosines(own) for own in by_user.values())
    similarity = (_sum_of_cosines(lists) - within_users) / pairs
    return min(1.0, max(0.0, 1 - similarity))


def _sum_of_cosines(lists: Sequence[Keys]) -> float:
    """Over every ordered pair, a list with itself included. That is the squared length of their unit vectors' sum."""
    if len(lists) == 1:
        return 1.0
    by_length = defaultdict(list)
    for distinct in map(set, lists):
        by_length[len(distinct)].append(distinct)
    total: defaultdict[str, float] = defaultdict(float)
    for length, alike in by_length.items():
        for key, shown in Counter(chain.from_iterable(alike)).items():
            total[key] += shown / math.sqrt(length)
    return math.fsum(weight * weight for weight in total.values())
