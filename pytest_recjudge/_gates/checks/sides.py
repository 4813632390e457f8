"""The two sides of a comparison, and a value for each of their requests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._scoring.columns import Columns, Floats, Ints, Mask
from ..._scoring.pairs import Ids
from ..._scoring.parts import every_row, taken


@dataclass(frozen=True)
class Side:
    """Some rows of a run, such as one arm, or the requests that have a partner. A place is an index into `rows`."""

    columns: Columns
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def training_runs(self) -> Sequence[Columns]:
        return self.columns.training_runs or [self.columns]

    @cached_property
    def users(self) -> Ints:
        return taken(self.columns.clusters, self.rows)

    @cached_property
    def places(self) -> Ints:
        """For each row of the run: its place, or -1."""
        if self.rows is every_row(len(self.columns)):
            return self.rows
        places = np.full(len(self.columns), -1, dtype=np.int32)
        places[self.rows] = np.arange(len(self.rows))
        return places

    def ids(self, places: Mask | Ints) -> Ids:
        return Ids(self.columns, self.rows[places])

    def names(self, places: Ints) -> list[str]:
        return self.columns.names(self.rows[places])


class Part(NamedTuple):
    """Some places of each side."""

    old: Mask
    new: Mask


@dataclass(frozen=True)
class Sides:
    """Where they are `paired`, both hold the same requests in the same order. Otherwise both are rows of one run."""

    old: Side
    new: Side
    paired: bool

    def part(self, holds: Mask) -> Part:
        """From a mask over the rows of today's run. Of a pair today's request decides, so both sides are cut alike."""
        new = holds[self.new.rows]
        return Part(new if self.paired else holds[self.old.rows], new)

    def users_in(self, part: Part) -> int:
        """On the side that has fewer."""
        return min(count_users(self.old.users[part.old]), count_users(self.new.users[part.new]))

    def values(self, old: Floats, new: Floats) -> "Values":
        return Values(self, old, new, self.old.users, self.new.users)


@dataclass(frozen=True)
class Values:
    """On each side, a row for each training run and a column for each place. NaN where a request has no value."""

    sides: Sides
    old: Floats
    new: Floats
    #: The values of one user are not independent.
    old_users: Ints
    new_users: Ints
    #: False for the jackknife's values of a figure of the whole set. No one request can then be said to have fallen.
    per_request: bool = True

    def only(self, part: Part) -> "Values":
        return replace(self, old=np.where(part.old, self.old, np.nan), new=np.where(part.new, self.new, np.nan))

    @property
    def before(self) -> Floats:
        """Each request's mean over the training runs."""
        return _over_runs(self.old)

    @property
    def after(self) -> Floats:
        return _over_runs(self.new)

    @cached_property
    def known(self) -> Part:
        """The places with a value. A pair needs one on both sides."""
        old, new = ~np.isnan(self.before), ~np.isnan(self.after)
        if self.sides.paired:
            old = new = old & new
        return Part(old, new)


def _over_runs(values: Floats) -> Floats:
    means: Floats = values[0] if len(values) == 1 else values.mean(axis=0)
    return means


def count_users(users: Ints) -> int:
    return int(np.count_nonzero(np.bincount(users)))
