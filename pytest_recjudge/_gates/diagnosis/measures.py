"""What a diagnosis looks at: each dimension, signal or fact on both sides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from ..._model.request import Request
from ..._scoring.statistic import RequestValue
from ..._stats.contrast import Change, Ratio
from ..._stats.interval import TINY
from ..._stats.reach import reach
from ..old_checks.facts import Lists
from ..old_checks.further import readings
from ..old_checks.scores import Compared
from ..old_checks.sides import Sides
from ..old_checks.text import subject
from ..old_checks.tolerance import Tolerance
from ..old_checks.verdicts import Check
from .population import Population
from .result import Group, Kind, Spread

#: A change is concentrated if this share of the requests carries half of it, as when half of them moved alike.
_FEW = 0.25
#: Or if groups that hold no more than half of the requests carry this much of it.
_MOST_OF_IT = 0.75


@dataclass(frozen=True)
class Measure:
    """A request may have several values, as it has one of a signal for each item. `worse` is 1 where a rise is harm."""

    name: str
    kind: Kind
    sides: Sides
    worse: int
    margin: float
    has_levels: bool = False

    def change(self, population: Population) -> Change:
        before = _by_row(self.sides.old, population, np.flatnonzero(population.in_old).tolist())
        after = _by_row(self.sides.new, population, np.flatnonzero(population.in_new).tolist())
        is_pairwise = population.paired and np.array_equal(before.weights, after.weights)
        return Change(before, after, population.users, is_pairwise, self.worse, self.margin)


def dimension_measures(compared: Sequence[Compared]) -> list[Measure]:
    """A figure of the whole set, such as coverage, is no request's, and so has no groups."""
    return [
        Measure(one.spec.name, "dimension", one.sides, one.worse, one.margin, bool(one.spec.levels))
        for one in compared
        if one.sides and one.sides.statistic.per_request
    ]


def further_measures(
    compared: Sequence[Compared],
    checks: Sequence[Check],
    old: Sequence[Request],
    new: Sequence[Request],
    *,
    paired: bool,
) -> list[Measure]:
    """What regressed and is in no dimension's mean: an order, a finer value, or a flaw of single lists."""
    regressed = [check for check in checks if check.verdict == "regressed"]
    told = {check.dimension for check in regressed if check.family in ("scores", "slices")}
    by_name = {one.spec.name: one for one in compared}
    measures = []
    for check in regressed:
        read, sides = replace(check, measure=check.measure.removesuffix("_gain")), None
        if check.family == "facts":
            sides = Lists(old, new, Tolerance(margins={}), paired=paired).sides_of(check.measure)
        elif check.family == "further" and check.dimension not in told:
            told.add(check.dimension)
            by_measure = {reading.measure: reading.sides for reading in readings(by_name[check.dimension])}
            sides = by_measure[read.measure]
        if sides:
            measures.append(Measure(subject(read), "further", sides, check.worse, check.margin))
    return measures


def _by_row(values: Sequence[RequestValue], population: Population, rows: Sequence[int]) -> Ratio:
    row_of = {population.requests[row].id: row for row in rows}
    known = [one for one in values if one.request.id in row_of]
    places = np.array([row_of[one.request.id] for one in known], dtype=np.intp)
    size = len(population.requests)
    totals = np.bincount(places, [one.value for one in known], size)
    return Ratio(totals.astype(np.float64), np.bincount(places, minlength=size).astype(np.float64))


def spread_of(measure: Measure, groups: Sequence[Group]) -> Spread | None:
    """None where the mean moved by no more than the margin."""
    before = [one.value for one in measure.sides.old]
    after = [one.value for one in measure.sides.new]
    change = fmean(after) - fmean(before)
    share = reach(before, after, _step(measure), paired=measure.sides.paired)
    if share is None or abs(change) <= measure.margin + TINY:
        return None
    # Noise can blur a fall in a few into what looks like a slight fall in all. A group that was found shows it.
    share = min(share, _reach_by_groups(measure.name, change, groups))
    return Spread("concentrated" if share <= _FEW + TINY else "broad", share)


def _step(measure: Measure) -> float:
    values = [*measure.sides.old, *measure.sides.new]
    if measure.has_levels:
        return 1 / median(len(one.judgments) for one in values)
    distinct = sorted({round(one.value, 9) for one in values})
    return min((higher - lower for lower, higher in pairwise(distinct)), default=0.0)


def _reach_by_groups(dimension: str, change: float, groups: Sequence[Group]) -> float:
    share, carried = 0.0, 0.0
    for group in groups:
        for effect in group.effects:
            if (effect.name, effect.kind) == (dimension, "dimension") and effect.hit:
                share += group.share
                carried += group.share * (effect.after - effect.before) / change
    if carried < _MOST_OF_IT:
        return math.inf
    return share / 2 / min(carried, 1.0)
