"""How a set of lists spreads its places over keys, which are item ids or authors."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


def coverage(counts: NDArray[np.float64], available: int) -> float:
    """The share of the `available` keys that any list shows, given how often each is shown."""
    shown = int(np.count_nonzero(counts))
    return shown / max(available, shown)


def gini(counts: NDArray[np.float64], available: int | None) -> float:
    """0 where every key is shown as often as any other, and near 1 where one key has every place.

    Keys that are never shown count, or one list for everybody would be perfectly even. Where their number is
    unknown, there are taken to be as many keys as places.
    """
    counts = np.sort(counts[counts > 0])
    places = int(counts.sum())
    keys = max(available or places, len(counts))
    ranks = np.arange(keys - len(counts) + 1, keys + 1)
    return float((2 * ranks - keys - 1) @ counts) / (keys * places)


def personalization(total: NDArray[np.float64], own_cosines: float, pairs: float) -> float:
    """One less the mean cosine of the ordered `pairs` of lists of different users, given the sum of their vectors."""
    # The squared length of the sum is the sum of the cosines of all ordered pairs, also of one user's lists.
    return float(np.clip(1 - (total @ total - own_cosines) / pairs, 0, 1))


class Exposure:
    """Each figure is of the lists that are `kept`, since an interval asks for many parts of one set."""

    def __init__(self, lists: Sequence[Sequence[str]]) -> None:
        numbers: dict[str, int] = {}
        self._key_at = np.array([numbers.setdefault(key, len(numbers)) for keys in lists for key in keys])
        self._list_at = np.repeat(np.arange(len(lists)), [len(keys) for keys in lists])

    def totals(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each key, the sum over its places of their lists' weights."""
        return np.bincount(self._key_at, weights[self._list_at]).astype(float)

    def coverage(self, kept: Sequence[bool], available: int) -> float:
        return coverage(self.totals(np.array(kept, float)), available)

    def gini(self, kept: Sequence[bool], available: int | None) -> float:
        return gini(self.totals(np.array(kept, float)), available)


class Overlap:
    """How alike the lists of different users are. A list is a unit vector over its distinct keys."""

    def __init__(self, lists: Sequence[Sequence[str]], users: Sequence[Hashable]) -> None:
        self._lists = [list(dict.fromkeys(keys)) for keys in lists]
        self._users = users
        self._exposure = Exposure(self._lists)
        self._weights = 1 / np.sqrt([len(keys) for keys in self._lists])
        lists_of = Counter(users)
        self._lists_of_own_user = np.array([lists_of[user] for user in users])

    @cached_property
    def _cosines_with_own_user(self) -> NDArray[np.float64]:
        """For each list, the sum of its cosines with its user's lists, itself included."""
        of_lists = list(zip(self._users, self._lists, self._weights.tolist(), strict=True))
        totals: defaultdict[tuple[Hashable, str], float] = defaultdict(float)
        for user, keys, weight in of_lists:
            for key in keys:
                totals[user, key] += weight
        return np.array([weight * sum(totals[user, key] for key in keys) for user, keys, weight in of_lists])

    def personalization(self, kept: Sequence[bool]) -> float:
        """Two users or more are kept, each whole."""
        is_kept = np.array(kept, float)
        total = self._exposure.totals(is_kept * self._weights)
        pairs = is_kept.sum() ** 2 - is_kept @ self._lists_of_own_user
        return personalization(total, is_kept @ self._cosines_with_own_user, pairs)
