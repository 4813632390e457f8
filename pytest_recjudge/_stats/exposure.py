"""How a set of lists spreads its places over keys, which are item ids or authors."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


class Exposure:
    """Totals for each group of users, from which a figure follows with all groups, or without any one."""

    def __init__(self, statistic: str, available: int | None, *, groups: int, keys: int) -> None:
        """`available` is how many keys the catalogue holds."""
        self._statistic, self._available = statistic, available
        self._shown = np.zeros((groups, keys))
        #: Users; lists; ordered pairs of one user's lists; and the sum of those pairs' cosines.
        self._counts = np.zeros((groups, 4))

    def add(self, lists: Ints, keys: Ints, users: Ints, groups: Ints) -> None:
        """For each place: its list, its key, and its user and their group. A user's lists come in one call."""
        weights = np.ones(len(keys))
        _, firsts = np.unique(lists, return_index=True)
        lists_of_user = np.bincount(users[firsts])[users[firsts]]
        for column, amounts in enumerate((1 / lists_of_user, None, lists_of_user)):
            self._counts[:, column] += np.bincount(groups[firsts], amounts, len(self._counts))
        if self._statistic == "personalization":
            # A list is a unit vector over its distinct keys.
            _, distinct = np.unique(lists.astype(np.int64) << 32 | keys, return_index=True)
            lists, keys, users, groups = lists[distinct], keys[distinct], users[distinct], groups[distinct]
            weights = 1 / np.sqrt(np.bincount(lists)[lists])
            _, alike = np.unique(users.astype(np.int64) << 32 | keys, return_inverse=True)
            self._counts[:, 3] += np.bincount(groups, weights * np.bincount(alike, weights)[alike], len(self._counts))
        np.add.at(self._shown, (groups, keys), weights)

    def figures(self) -> list[float | None]:
        """With all groups, and then without each in turn. One user has no figure."""
        shown, counts = self._shown.sum(axis=0), self._counts.sum(axis=0)
        parts = zip(self._shown, self._counts, strict=True)
        return [self._figure(shown, counts), *(self._figure(shown - own, counts - its) for own, its in parts)]

    def _figure(self, shown: Floats, counts: Floats) -> float | None:
        users, lists, own_pairs, own_cosines = counts
        if round(users) < 2:
            return None
        if self._statistic == "personalization":
            # The squared length of the vectors' sum is the sum of the cosines of all ordered pairs.
            return float(np.clip(1 - (shown @ shown - own_cosines) / (lists**2 - own_pairs), 0, 1))
        shown = np.sort(shown[shown > 0])
        if self._statistic == "coverage":
            return len(shown) / max(self._available or 0, len(shown))
        return _gini(shown, self._available)


def _gini(counts: Floats, available: int | None) -> float:
    """Of ascending counts: 0 where all keys are shown alike, and near 1 where one has every place.

    Keys that are never shown count, or one list for everybody would be perfectly even. Where their number is
    unknown, there are taken to be as many keys as places.
    """
    places = int(counts.sum())
    keys = max(available or places, len(counts))
    ranks = np.arange(keys - len(counts) + 1, keys + 1)
    return float((2 * ranks - keys - 1) @ counts) / (keys * places)
