"""`diagnose`: from two sides and their checks to the groups that were hit hardest."""

import math
from collections.abc import Sequence

import numpy as np

from ..._scoring.columns import Columns, Mask
from ..._stats.contrast import Change, gap, hit_p
from ..._stats.groups import Hit, search
from ..._stats.reach import reach
from ..checks.check import Check
from ..checks.conditions import AND
from ..checks.sides import Sides
from .exposure import exposure_changes
from .population import Population
from .result import Diagnosis, Feed, Group, GroupEffect

_FAILED = ("regressed", "probably_worse", "worsened")
#: These kinds of check compare two ways of scoring one side.
_OF_EVALUATORS = ("labels", "catalog")
_MOST_FEEDS = 1000
_CONTROL_FEEDS = 3
#: Groups that carry this much of a change say how far it spreads.
_MOST_OF_IT = 0.75


def diagnose(sides: Sides, checks: Sequence[Check], alpha: float) -> Diagnosis:
    """`checks` have their verdicts. `alpha` is the chance of naming any group where all changed alike."""
    if not (sides.old and sides.new):
        return Diagnosis()
    population, searched = Population(sides), _searched(checks)
    changes = [population.change(check) for check in searched]
    candidates = population.candidates() if population.conditions else None
    groups: list[Group] = []
    hits = search(candidates, changes, alpha) if candidates else []
    for hit in hits:
        conditions = [list(population.conditions)[index] for index in hit.conditions]
        whole = np.all([population.conditions[condition] for condition in conditions], axis=0)
        now = hit.rows & population.in_new
        effects = [_effect(*one, hit) for one in zip(searched, changes, hit.levels, strict=True)]
        effects.insert(0, effects.pop(hit.change))
        group = Group(
            name=AND.join(condition.text(population.paths) for condition in conditions),
            outside=[group.name for group, earlier in zip(groups, hits, strict=False) if (whole & earlier.rows).any()],
            requests=int(now.sum()),
            users=len(np.unique(population.users[now])),
            share=float(now.sum() / population.in_new.sum()),
            p=alpha * hit.p / hit.levels[hit.change],
            effects=list(filter(None, effects)),
            feeds=_worst_feeds(population, changes[hit.change], hit.rows),
            control_feeds=[] if sides.paired else _typical_feeds(population, changes[hit.change], hit.rows),
        )
        groups.append(group)

    reaches = {
        check.name: _reach(check, change, groups, sides.new.columns)
        for check, change in zip(searched, changes, strict=True)
        if check.kind == "mean" and check.verdict in _FAILED
    }
    return Diagnosis(
        groups=groups,
        searched=list(dict.fromkeys(condition.path for condition in population.conditions)),
        candidates=len(candidates or ()),
        sample=len(population.rows) if population.is_sample else None,
        left_out=population.left_out,
        imbalances=population.imbalances,
        reach={name: share for name, share in reaches.items() if share is not None},
        exposure=exposure_changes(sides) if sides.paired else {},
    )


def _searched(checks: Sequence[Check]) -> list[Check]:
    """Each dimension's mean and each signal, and whatever else failed where those do not show it."""
    of_lists = [one for one in checks if one.values and one.values.per_request and one.kind not in _OF_EVALUATORS]
    of_all = [check for check in of_lists if check.slice is None and not check.among]
    searched = [check for check in of_all if check.kind in ("mean", "signal")]
    for check in of_all:
        if check.verdict in _FAILED and not any(one.name == check.name and one.verdict in _FAILED for one in searched):
            searched.append(check)
    return searched


def _effect(check: Check, change: Change, level: float, hit: Hit) -> GroupEffect | None:
    before, after = change.before.of(hit.rows), change.after.of(hit.rows)
    others_before, others_after = change.before.of(hit.others), change.after.of(hit.others)
    if before is None or after is None or others_before is None or others_after is None:
        return None
    return GroupEffect(
        check=check,
        before=before,
        after=after,
        others_change=others_after - others_before,
        gap=gap(change, hit.rows, hit.others, level),
        hit=hit_p(change, hit.rows, hit.others) <= level,
    )


def _worst_feeds(population: Population, change: Change, group: Mask) -> list[Feed]:
    rows = np.flatnonzero(group & (change.after.weights > 0))
    before, after = change.before.totals, change.after.totals
    rows = rows[np.argsort((before - after)[rows] * change.worse, kind="stable")[:_MOST_FEEDS]]
    names = population.sides.new.columns.names(population.rows[rows])
    return [
        Feed(name, float(before[row]) if change.paired else None, float(after[row]))
        for name, row in zip(names, rows, strict=True)
    ]


def _typical_feeds(population: Population, change: Change, group: Mask) -> list[Feed]:
    rows, values = np.flatnonzero(group & (change.before.weights > 0)), change.before.totals
    rows = rows[np.argsort(np.abs(values[rows] - values[rows].mean()), kind="stable")[:_CONTROL_FEEDS]]
    names = population.sides.new.columns.names(population.rows[rows])
    return [Feed(name, None, float(values[row])) for name, row in zip(names, rows, strict=True)]


def _reach(check: Check, change: Change, groups: Sequence[Group], columns: Columns) -> float | None:
    before, after = (side.totals[side.weights > 0] for side in (change.before, change.after))
    scores = columns.scores.get(check.name)
    if scores and scores.spec.levels:
        step = len(columns) / len(scores.request)
    else:
        step = min(np.diff(np.unique(np.concatenate([before, after]).round(9))).tolist(), default=0.0)
    share = reach(before, after, step, paired=change.paired) if len(before) and len(after) else None
    # Noise can blur a fall in a few into what looks like a slight fall in all. A group that was found shows it.
    return None if share is None else min(share, _reach_by_groups(check, groups))


def _reach_by_groups(check: Check, groups: Sequence[Group]) -> float:
    hit = [(group.share, one) for group in groups for one in group.effects if one.check is check and one.hit]
    carried = sum(share * (one.after - one.before) for share, one in hit) / (check.after - check.before)
    if carried < _MOST_OF_IT:
        return math.inf
    return sum(share for share, _ in hit) / 2 / min(carried, 1.0)
