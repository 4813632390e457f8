"""The requests of both sides as rows, and what they may be grouped by: only what came before the treatment."""

from collections import Counter

import numpy as np

from ..._importers.names import hidden_as
from ..._scoring.columns import Floats, Ints, Mask, TraitColumn
from ..._scoring.traits import OF_ITEMS, TAGS, short_name
from ..._stats.balance import balance_p
from ..._stats.contrast import Change, Ratio
from ..._stats.groups import CandidateGroups
from ..checks.check import Check
from ..checks.conditions import Condition
from ..checks.sides import Side, Sides
from .candidates import conditions_on
from .result import Imbalance

#: Past so many requests, a sample of the users is searched. It still shows a group of one user in a hundred.
_MOST_ROWS = 50_000
#: The chance that two arms of one population are said to differ, over all conditions together.
_IMBALANCE_ALPHA = 0.01


class Population:
    """A pair of requests is one row. Without pairs, the control's rows come first."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self._old, self._new = _sampled(sides)
        self.is_sample = len(self._old) + len(self._new) < len(sides.old) + len(sides.new)
        #: Of each row, in the columns of today's run.
        self.rows = sides.new.rows[self._new]
        if not sides.paired:
            self.rows = np.concatenate([sides.old.rows[self._old], self.rows])
        self.in_old: Mask = np.arange(len(self.rows)) < len(self._old)
        self.in_new: Mask = np.arange(len(self.rows)) >= len(self.rows) - len(self._new)
        self.users = np.unique(sides.new.columns.clusters[self.rows], return_inverse=True)[1]
        self.paths = list(sides.new.columns.traits)

        #: Why each trait is not grouped by.
        self.left_out: dict[str, str] = {}
        self.imbalances: list[Imbalance] = []
        self.conditions: dict[Condition, Mask] = {}
        for path in self.paths:
            self._add(path)
        if self.conditions and not sides.paired:
            self._leave_out_uneven()

    def change(self, check: Check) -> Change:
        assert check.values is not None
        values = check.values
        before, after = np.full((2, len(self.rows)), np.nan)
        before[self.in_old] = np.where(values.known.old, values.before, np.nan)[self._old]
        after[self.in_new] = np.where(values.known.new, values.after, np.nan)[self._new]
        return Change(_ratio(before), _ratio(after), self.users, self.sides.paired, check.worse, check.margin)

    def candidates(self) -> CandidateGroups:
        """Each attribute has the same share of alpha, however many values it has, and so have the tags together."""
        sizes = Counter(condition.path for condition in self.conditions)
        weights = np.array([1 / sizes[condition.path] for condition in self.conditions])
        traits = np.unique([_trait(condition) for condition in self.conditions], return_inverse=True)[1]
        sides = [self.in_new] if self.sides.paired else [self.in_old, self.in_new]
        return CandidateGroups(
            np.column_stack([*self.conditions.values()]), traits.tolist(), weights, self.users, sides
        )

    def _add(self, path: str) -> None:
        column = _only(self.sides.new.columns.traits[path], self.rows)
        found = conditions_on(path, column)
        if found and _is_behaviour(path, column):
            self.left_out[short_name(path)] = "it is named like behaviour"
        elif found and self.sides.paired and path.startswith(OF_ITEMS) and self._differs(path, found):
            self.left_out[short_name(path)] = "it differs between the two sides"
        else:
            self.conditions |= found

    def _differs(self, path: str, conditions: dict[Condition, Mask]) -> bool:
        """A pair has one user, but what its items say may be new."""
        old = self.sides.old
        if path not in old.columns.traits:
            return True
        column = _only(old.columns.traits[path], old.rows[self._old])
        return any((condition.holds(column) != holds).any() for condition, holds in conditions.items())

    def _leave_out_uneven(self) -> None:
        """What differs between the arms was either changed by the treatment, or shows that the split is unfair."""
        tried = list(self.conditions.items())
        p_values = balance_p(np.column_stack([holds for _, holds in tried]), self.users, self.in_new) * len(tried)
        for index in np.argsort(p_values, kind="stable"):
            condition, holds = tried[index]
            if p_values[index] > _IMBALANCE_ALPHA or _trait(condition) in self.left_out:
                continue
            self.left_out[_trait(condition)] = "the arms differ in it"
            before, after = float(holds[self.in_old].mean()), float(holds[self.in_new].mean())
            # Such as a model's version, which every item of one arm carries.
            names_the_arm = condition.path.startswith(OF_ITEMS) and {before, after} == {0, 1}
            if not names_the_arm:
                self.imbalances.append(Imbalance(condition.text(self.paths), before, after))
        self.conditions = {condition: holds for condition, holds in tried if _trait(condition) not in self.left_out}


def _sampled(sides: Sides) -> tuple[Ints, Ints]:
    """The places of each side that are searched. Users are kept whole."""
    from_each = _MOST_ROWS if sides.paired else _MOST_ROWS / 2
    chances = np.random.default_rng(0).random(len(sides.new.columns))

    def places(side: Side) -> Ints:
        return np.flatnonzero(chances[side.users] * len(side) < from_each)

    return places(sides.new if sides.paired else sides.old), places(sides.new)


def _only(column: TraitColumn, rows: Ints) -> TraitColumn:
    """With only the values that these rows have."""
    used, codes = np.unique(np.append(column.codes[rows], -1), return_inverse=True)
    return TraitColumn(codes[:-1] - 1, [column.values[code] for code in used[1:].tolist()])


def _ratio(values: Floats) -> Ratio:
    return Ratio(np.nan_to_num(values), np.isfinite(values).astype(float))


def _trait(condition: Condition) -> str:
    """What is kept or left out as a whole: an attribute, or one member of a list."""
    if condition.relation not in ("has", "lacks"):
        return short_name(condition.path)
    if condition.path == TAGS:
        return f"the tag {condition.value!r}"
    return f"{condition.value!r} in {short_name(condition.path)}"


def _is_behaviour(path: str, column: TraitColumn) -> bool:
    """A count or a flag with a name such as clicks_today. A text, such as favourite_genre, is no action."""
    if hidden_as(short_name(path)) != "behaviour":
        return False
    return any(isinstance(value, float) or value in ("true", "false") for value in column.values)
