"""How much more one group changed than everyone else, with users as the sample.

Each row is a request. In an experiment it is on one side and weighs nothing on the other; a paired row is on both.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .interval import TINY, Interval, student

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

#: A group, and the rest, need this many users on each side.
FEWEST_USERS = 5


@dataclass(frozen=True)
class Ratio:
    """A figure that is the sum of its rows' totals over the sum of their weights. A row with no value weighs 0."""

    totals: Floats
    weights: Floats

    def of(self, rows: Mask) -> float | None:
        weight = self.weights[rows].sum()
        if weight == 0:
            return None
        return float(self.totals[rows].sum() / weight)


@dataclass(frozen=True)
class Change:
    """One figure on both sides. `users` numbers each row's user from 0, and `worse` is 1 where a rise is harm."""

    before: Ratio
    after: Ratio
    users: NDArray[np.intp]
    paired: bool
    worse: int
    margin: float

    def terms(self, factor: float = 1.0) -> list[Ratio]:
        """The figures whose sum is `after` less `factor` times `before`."""
        taken = -factor * self.before.totals
        if self.paired:
            return [Ratio(self.after.totals + taken, self.after.weights)]
        return [self.after, Ratio(taken, self.before.weights)]

    @cached_property
    def has_sign(self) -> bool:
        return bool(self.before.totals.min() < 0 or self.after.totals.min() < 0)


@dataclass(frozen=True)
class Cell:
    """A figure of some rows. The squares of the users' `pulls` sum to its variance."""

    value: float
    pulls: Floats
    #: A few busy users count for fewer than their number (Kish's effective size).
    users: float

    @property
    def variance(self) -> float:
        return float(self.pulls @ self.pulls)


def cells(change: Change, rows: Mask, factor: float = 1.0) -> list[Cell] | None:
    """One for each term of the change. None where a side has too few users."""
    users, size = change.users[rows], change.users.max() + 1
    found = []
    for term in change.terms(factor):
        totals = np.bincount(users, term.totals[rows], size)
        weights = np.bincount(users, term.weights[rows], size)
        present = np.count_nonzero(weights)
        if present < FEWEST_USERS:
            return None
        weight = weights.sum()
        value = totals.sum() / weight
        # As in `interval`, a user's pull is how far the figure moves when they are left out.
        pulls = math.sqrt(1 - 1 / present) * (totals - value * weights) / (weight - weights)
        found.append(Cell(float(value), pulls, float(weight**2 / (weights @ weights))))
    return found


def gap(change: Change, group: Mask, others: Mask, level: float, factor: float = 1.0) -> Interval:
    """The group's change less the others'. Each end of the interval is wrong with a chance of `level`."""
    inside, outside = cells(change, group, factor), cells(change, others, factor)
    if inside is None or outside is None:
        return Interval(None)
    value = sum(cell.value for cell in inside) - sum(cell.value for cell in outside)
    pulls = np.sum([cell.pulls for cell in inside], axis=0) - np.sum([cell.pulls for cell in outside], axis=0)
    variance = float(pulls @ pulls)

    # A small group that happens to hold no rare score looks steadier than it is. So the variance is never less than
    # it would be if all cells had their common spread.
    every = inside + outside
    own = [cell.variance for cell in every]
    freedoms = [max(1.0, cell.users - 1) for cell in every]
    shares = [1 / cell.users for cell in every]
    df = _welch_freedom(shares, freedoms)
    if sum(own) > TINY**2:
        spread = np.average([cell.variance * cell.users for cell in every], weights=freedoms)
        variance *= max(1.0, spread * sum(shares) / sum(own))
        df = min(df, _welch_freedom(own, freedoms))

    # Where all moved alike, the spread is taken to be what it would be if one user had not.
    se = max(math.sqrt(variance), abs(value) * max(shares))
    rows, users = int(group.sum()), int(np.count_nonzero(np.bincount(change.users[group])))
    if se < TINY:
        return Interval(0.0, n=rows, clusters=users, se=0.0, df=df, tail=0.5)
    return student(value, se, df, rows, users, 1 - 2 * level)


def _welch_freedom(variances: list[float], freedoms: list[float]) -> float:
    parts = [variance**2 / freedom for variance, freedom in zip(variances, freedoms, strict=True)]
    return sum(variances) ** 2 / sum(parts)


def harm_score(change: Change, rows: Mask) -> float:
    """The harm to these rows in standard errors, and 0 where that cannot be told."""
    found = cells(change, rows)
    if found is None:
        return 0.0
    harm = change.worse * sum(cell.value for cell in found)
    se = float(np.linalg.norm(np.sum([cell.pulls for cell in found], axis=0)))
    return harm / max(se, TINY)


def hit_p(change: Change, group: Mask, others: Mask) -> float:
    """The p-value of the group's having lost more than the others did: in points, and as a share of what it had."""
    before, after = change.before.of(group), change.after.of(group)
    if before is None or after is None or (after - before) * change.worse <= change.margin + TINY:
        return 1.0
    # One-sided, at 5%. It only keeps a group that stood still, while the others gained, from being called hit.
    if harm_score(change, group) < 1.645:
        return 1.0
    gaps = [gap(change, group, others, 0.05, factor) for factor in {1.0, _common_factor(change, others)}]
    return max(1.0 if (p := one.p(change.worse)) is None else p for one in gaps)


def _common_factor(change: Change, rows: Mask) -> float:
    """If everybody loses half, those who had most lose most, and that says nothing about them."""
    before, after = change.before.of(rows), change.after.of(rows)
    if change.has_sign or not before or after is None:
        return 1.0
    return min(1.0, after / before)
