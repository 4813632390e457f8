"""What a check of the lists declares, and what it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._scoring.columns import Floats, Ints, ListColumns, Mask


@dataclass(frozen=True, kw_only=True)
class CheckedLists(ListColumns):
    #: For each list: whether it is the first of its user.
    is_users_first: Mask
    #: The usual length of a list, on the side that has the shorter ones.
    shared_length: int

    @cached_property
    def lengths(self) -> Ints:
        return np.bincount(self.request, minlength=len(self))

    @cached_property
    def position(self) -> Ints:
        """For each entry, from 0."""
        starts = np.cumsum(self.lengths) - self.lengths
        positions: Ints = np.arange(len(self.request)) - starts[self.request]
        return positions

    def count(self, entries: Mask) -> Floats:
        """For each list, how many of its entries these are."""
        return np.bincount(self.request[entries], minlength=len(self)).astype(float)

    def share(self, entries: Mask, of: Mask | None = None) -> Floats:
        """For each list, these entries as a share of those, or of all. NaN where there are none."""
        total = self.lengths if of is None else self.count(of)
        return self.count(entries) / np.where(total > 0, total, np.nan)


@dataclass(frozen=True, kw_only=True)
class ListCheck:
    """A file of `lists` holds one as `CHECK`, and the file's name is the check's."""

    #: What harm means: 'the lists repeat items'.
    meaning: str
    worse: int
    #: The accepted harm, from the baseline's figure. None where such a baseline leaves nothing to check.
    margin: Callable[[float], float | None]
    #: By what is measured, in words: a value for each list. What only one side gives is 0 on the other.
    values: Callable[[CheckedLists], Mapping[str, Floats]]
    #: The entries that are at fault, by the words that stand beside them in a list.
    marks: Callable[[CheckedLists], Mapping[str, Mask]] = lambda lists: {}
    is_share: bool = False
    #: A style may be the price of a better model. Anything else is a bug.
    is_style: bool = False
