"""`diagnose`: from two sides and their figures to the groups that were hit hardest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..._model.request import Request
from ..._stats.contrast import Change, Mask, gap, harm_score, was_hit
from ..._stats.groups import Hit, search
from .exposure import exposure_changes
from .measures import Measure, spread_of
from .population import Population
from .result import Diagnosis, Feed, Group, GroupEffect
from .slices import in_slice

_FEEDS = 5
_CONTROL_FEEDS = 3


def diagnose(
    old: Sequence[Request],
    new: Sequence[Request],
    measures: Sequence[Measure],
    alpha: float,
    *,
    paired: bool,
    slices: Mapping[str, bool],
) -> Diagnosis:
    """`alpha` is the chance of naming any group where all changed alike. Slices that are required are described too.

    Where they are `paired`, `old` and `new` hold the same requests in the same order.
    """
    if not (old and new):
        return Diagnosis()
    population = Population(old, new, paired=paired)
    found = Diagnosis(left_out=population.left_out, imbalances=population.imbalances)
    table = _Table(population, measures, [measure.change(population) for measure in measures])

    candidates = population.candidates()
    if candidates is not None:
        found.searched = list(dict.fromkeys(condition.path for condition in population.conditions))
        found.candidates = len(candidates)
        found.groups = table.groups(search(candidates, table.changes, alpha))
    found.slices = table.slices([name for name, required in slices.items() if required], alpha)

    for measure in measures:
        spread = spread_of(measure, found.groups) if measure.kind == "dimension" else None
        if spread:
            found.spread[measure.name] = spread
    if paired:
        found.exposure = exposure_changes(old, new)
    return found


@dataclass(frozen=True)
class _Table:
    """The rows with each measure's figures, from which any part of them is described."""

    population: Population
    measures: Sequence[Measure]
    changes: Sequence[Change]

    def groups(self, hits: Sequence[Hit]) -> list[Group]:
        groups: list[Group] = []
        for hit in hits:
            conditions = [self.population.conditions[index] for index in hit.conditions]
            name = " and ".join(condition.text for condition in conditions)
            paths = list(dict.fromkeys(condition.path for condition in conditions))
            whole = np.all([condition.holds for condition in conditions], axis=0)
            outside = [group.name for group, earlier in zip(groups, hits, strict=False) if (whole & earlier.rows).any()]
            groups.append(self._described(name, paths, outside, hit))
        return groups

    def slices(self, names: Sequence[str], alpha: float) -> list[Group]:
        groups = []
        for name in names if self.changes else ():
            rows = np.array([in_slice(name, request) for request in self.population.requests])
            levels = [alpha / len(names) / len(self.changes)] * len(self.changes)
            most_harmed = int(np.argmax([harm_score(change, rows) for change in self.changes]))
            group = self._described(name, [], [], Hit((), most_harmed, rows, ~rows, levels))
            if group.effects:
                groups.append(group)
        return groups

    def _described(self, name: str, paths: list[str], outside: list[str], hit: Hit) -> Group:
        leading_first = sorted(range(len(self.changes)), key=lambda index: index != hit.change)
        effects = {index: self._effect(index, hit) for index in leading_first}
        known = {index: effect for index, effect in effects.items() if effect}
        leading = self.changes[next(iter(known), hit.change)]
        now = hit.rows & self.population.in_new
        return Group(
            name=name,
            paths=paths,
            outside=outside,
            requests=int(now.sum()),
            users=len(np.unique(self.population.users[now])),
            share=float(now.sum() / self.population.in_new.sum()),
            effects=list(known.values()),
            feeds=self._worst_feeds(leading, hit.rows),
            control_feeds=[] if self.population.paired else self._typical_feeds(leading, hit.rows),
        )

    def _effect(self, index: int, hit: Hit) -> GroupEffect | None:
        measure, change, level = self.measures[index], self.changes[index], hit.levels[index]
        before, after = change.before.of(hit.rows), change.after.of(hit.rows)
        others_before, others_after = change.before.of(hit.others), change.after.of(hit.others)
        if before is None or after is None or others_before is None or others_after is None:
            return None
        return GroupEffect(
            name=measure.name,
            kind=measure.kind,
            before=before,
            after=after,
            others_before=others_before,
            others_after=others_after,
            gap=gap(change, hit.rows, hit.others, level),
            hit=was_hit(change, hit.rows, hit.others, level),
        )

    def _worst_feeds(self, change: Change, group: Mask) -> list[Feed]:
        rows = np.flatnonzero(group & (change.after.weights > 0))
        after = change.after.totals[rows] / change.after.weights[rows]
        before = change.before.totals[rows] / change.after.weights[rows] if change.paired else np.zeros(len(rows))
        feeds = []
        for place in np.argsort((before - after) * change.worse, kind="stable")[:_FEEDS]:
            then = float(before[place]) if change.paired else None
            feeds.append(Feed(self.population.requests[rows[place]].id, then, float(after[place])))
        return feeds

    def _typical_feeds(self, change: Change, group: Mask) -> list[Feed]:
        rows = np.flatnonzero(group & (change.before.weights > 0))
        values = change.before.totals[rows] / change.before.weights[rows]
        closest = np.argsort(np.abs(values - (change.before.of(group) or 0.0)), kind="stable")[:_CONTROL_FEEDS]
        return [Feed(self.population.requests[rows[place]].id, None, float(values[place])) for place in closest]
