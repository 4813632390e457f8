"""The requests of both sides as rows, and what they may be grouped by: only what came before the treatment."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC

import numpy as np

from ..._importers.names import hidden_as
from ..._model.request import Request, cluster_of
from ..._scoring.traits import HISTORY, OF_ITEMS, OF_USER, Traits, Value, short_name, traits_of
from ..._stats.balance import balance_p
from ..._stats.contrast import Mask
from ..._stats.groups import Candidates
from .conditions import Condition, conditions_of
from .result import Imbalance, LeftOut

#: The chance that two arms of one population are said to differ, over all conditions together.
_IMBALANCE_ALPHA = 0.01


class Population:
    """A pair of requests is one row. Without pairs, the control's rows come first."""

    def __init__(self, old: Sequence[Request], new: Sequence[Request], *, paired: bool) -> None:
        self.paired = paired
        self.requests = list(new) if paired else [*old, *new]
        places = np.arange(len(self.requests))
        self.in_old: Mask = places < len(old)
        self.in_new: Mask = places >= len(self.requests) - len(new)
        self.users = np.unique([cluster_of(request) for request in self.requests], return_inverse=True)[1]
        self.left_out: list[LeftOut] = []
        self.imbalances: list[Imbalance] = []

        if paired:
            self.conditions = self._same_on_both_sides([*old, *new])
        else:
            traits = _as_first_seen(traits_of(self.requests), self.requests)
            self.conditions = self._balanced(self._conditions(traits))

    def candidates(self) -> Candidates | None:
        """Each attribute has the same share of alpha, however many values it has, and so have the tags together."""
        if not self.conditions:
            return None
        sizes = Counter(condition.path for condition in self.conditions)
        weights = np.array([1 / sizes[condition.path] for condition in self.conditions])
        traits = np.unique([condition.trait for condition in self.conditions], return_inverse=True)[1]
        return Candidates(_table(self.conditions), traits.tolist(), weights, self.users, [self.in_old, self.in_new])

    def _conditions(self, traits: Traits) -> list[Condition]:
        kept = []
        for path, values in traits.items():
            found = conditions_of(path, values)
            if found and _is_behaviour(path, values):
                self.left_out.append(LeftOut(short_name(path), "it is named like behaviour"))
            else:
                kept += found
        return kept

    def _same_on_both_sides(self, requests: Sequence[Request]) -> list[Condition]:
        pairs = len(self.requests)
        conditions = self._conditions(traits_of(requests))
        changed = [one.trait for one in conditions if (one.holds[:pairs] != one.holds[pairs:]).any()]
        self.left_out += [LeftOut(trait, "it differs between the two sides") for trait in dict.fromkeys(changed)]
        return [Condition(one.path, one.trait, one.text, one.holds[pairs:]) for one in _without(conditions, changed)]

    def _balanced(self, conditions: list[Condition]) -> list[Condition]:
        """What differs between the arms was either changed by the treatment, or shows that the split is unfair."""
        if not conditions:
            return []
        p_values = balance_p(_table(conditions), self.users, self.in_new) * len(conditions)
        uneven: list[str] = []
        for index in np.argsort(p_values, kind="stable"):
            condition = conditions[index]
            if p_values[index] > _IMBALANCE_ALPHA or condition.trait in uneven:
                continue
            uneven.append(condition.trait)
            self.left_out.append(LeftOut(condition.trait, "the arms differ in it"))
            before, after = (float(condition.holds[side].mean()) for side in (self.in_old, self.in_new))
            # Such as a model's version, which every item of one arm carries.
            names_the_arm = condition.path.startswith(OF_ITEMS) and {before, after} == {0, 1}
            if not names_the_arm:
                self.imbalances.append(Imbalance(condition.text, before, after, float(p_values[index])))
        return _without(conditions, uneven)


def _is_behaviour(path: str, values: Sequence[Value | None]) -> bool:
    """A count or a flag with a name such as clicks_today. A text, such as favourite_genre, is no action."""
    if hidden_as(short_name(path)) != "behaviour":
        return False
    return any(isinstance(value, float) or value in ("true", "false") for value in values)


def _table(conditions: Sequence[Condition]) -> Mask:
    return np.column_stack([condition.holds for condition in conditions])


def _without(conditions: Sequence[Condition], traits: Sequence[str]) -> list[Condition]:
    return [condition for condition in conditions if condition.trait not in traits]


def _as_first_seen(traits: Traits, requests: Sequence[Request]) -> Traits:
    """A history grows during an experiment, and so do counts. So a user's numbers are those of their first request."""
    first_row: dict[str, int] = {}
    source = list(range(len(requests)))
    for row in sorted(source, key=lambda row: _age(requests[row])):
        user = requests[row].user
        if user and user.id:
            source[row] = first_row.setdefault(user.id, row)

    fixed = dict(traits)
    for path, values in traits.items():
        is_users = path == HISTORY or path.startswith(OF_USER)
        if is_users and any(isinstance(value, float) for value in values):
            fixed[path] = [values[row] for row in source]
    return fixed


def _age(request: Request) -> tuple[float, int]:
    """Without times, the shorter history came first."""
    moment = 0.0
    if request.time:
        moment = request.time.replace(tzinfo=request.time.tzinfo or UTC).timestamp()
    history = request.user.history if request.user else None
    return moment, len(history or ())
