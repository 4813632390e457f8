"""Figures that only a whole set has: coverage, Gini, personalization, and a user's own function of the requests.

Their spread comes from leaving out one group of users at a time. A bootstrap repeats users, and a repeated list adds
nothing to a count of distinct items, so it would be biased. The jackknife's variance errs only upward, whatever the
figure (Efron and Stein, 1981). Nothing is random.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from .._model.fingerprint import digest, fingerprint
from .._model.request import Request, cluster_of
from .statistic import RequestValue, Statistic

#: Each group costs one more computation of the figure. More would narrow an interval by under 3%.
MOST_GROUPS = 50


def groups_of(values: Sequence[RequestValue]) -> list[int]:
    """From 0. The same users fall into the same groups, in whatever order they come."""
    clusters = [one.cluster for one in values]
    # By hash, since neighbouring ids are often alike.
    group_of = {user: place % MOST_GROUPS for place, user in enumerate(sorted(set(clusters), key=digest))}
    return [group_of[cluster] for cluster in clusters]


class Counted(NamedTuple):
    """One list that counts toward a figure. `detail` is what its judgment noted for that purpose."""

    request: Request
    group: int
    detail: Mapping[str, Any]
    draw: int | None


class Replicates(NamedTuple):
    """A figure, and what it is without each group of users in turn. `without` is empty if any of those is undefined."""

    figure: float | None
    without: Sequence[float] = ()


def over_draws(draws: Sequence[Sequence[float | None]]) -> Replicates:
    """The mean of the draws' figures. Pooled, four draws would cover as much of a catalogue as four times the users."""
    means = [None if None in alike else fmean(alike) for alike in zip(*draws, strict=True)]
    known = [mean for mean in means[1:] if mean is not None]
    return Replicates(means[0] if means else None, known if None not in means else ())


class SetStatistic(Statistic, ABC):
    """The score of a judgment only marks its list as counted, and enters no figure."""

    per_request = False
    needs = "is a figure of a whole set, and needs the lists of at least three users"

    @abstractmethod
    def figures(self, lists: Sequence[Counted], groups: int) -> list[float | None]:
        """Of one list for each request: with all groups, and then without each in turn."""

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return self.replicates(values).figure

    def replicates(self, values: Sequence[RequestValue]) -> Replicates:
        groups = groups_of(values)
        draws = defaultdict(list)
        for one, group in zip(values, groups, strict=True):
            for judgment in one.judgments:
                draws[judgment.draw].append(Counted(one.request, group, judgment.detail or {}, judgment.draw))
        return over_draws([self.figures(lists, max(groups) + 1) for lists in draws.values()])


class Shown(SetStatistic):
    """A built-in figure of what the lists show."""

    def __init__(self, name: str) -> None:
        self._name = name

    def figures(self, lists: Sequence[Counted], groups: int) -> list[float | None]:
        import numpy as np

        from .._stats.exposure import Exposure
        from .item_fields import codes_of

        shown = [one.detail["shown"] for one in lists]
        keys = codes_of(key for of_list in shown for key in of_list)
        rows = np.repeat(np.arange(len(lists)), [len(of_list) for of_list in shown])
        users = codes_of(cluster_of(one.request) for one in lists)
        exposure = Exposure(self._name, lists[0].detail.get("available"), groups=groups, keys=keys.max() + 1)
        exposure.add(rows, keys, users[rows], np.array([one.group for one in lists])[rows])
        return exposure.figures()


class OwnFigure(SetStatistic):
    """A user's function of all the requests.

    One judgment of a run stores the replicates of the whole set. Where the function is not at hand, as in a report,
    they stand for exactly the lists that they were computed from, and any other part of the set has no figure.
    """

    needs = (
        "needs its function to give a number for any part of the set with two users or more or, where no test "
        "passes that function, the very requests that were recorded"
    )

    def __init__(self, function: Callable[[list[Request]], float | None] | None = None) -> None:
        self.function = function
        self._computed: dict[str, Replicates] = {}

    def figures(self, lists: Sequence[Counted], groups: int) -> list[float | None]:
        assert self.function is not None
        found: list[float | None] = []
        for left_out in range(-1, groups):
            kept = [_as_served(one) for one in lists if one.group != left_out]
            # After one that is undefined, no other is of use.
            is_defined = None not in found and len(set(map(cluster_of, kept))) > 1
            found.append(self.function(kept) if is_defined else None)
        return found

    def replicates(self, values: Sequence[RequestValue]) -> Replicates:
        inputs = _inputs_of(values)
        if self.function is None:
            return _stored(values, inputs)
        if inputs not in self._computed:
            in_order = sorted(values, key=lambda one: one.request.id)
            self._computed[inputs] = super().replicates(in_order)
        return self._computed[inputs]

    def to_store(self, values: Sequence[RequestValue]) -> dict[str, Any]:
        """What to add to the detail of one judgment."""
        figure, without = self.replicates(values)
        return {"set": {"inputs": _inputs_of(values), "figure": figure, "without": list(without)}}


def _as_served(one: Counted) -> Request:
    request = one.request
    items = request.draws[one.draw - 2] if one.draw else request.items
    # A list of its own, which the function may sort.
    changes = {"items": list(items), "draws": [], "behavior": one.detail.get("behavior", request.behavior)}
    return request.model_copy(update=changes)


def _inputs_of(values: Sequence[RequestValue]) -> str:
    return fingerprint(sorted((one.request.id, [judgment.input for judgment in one.judgments]) for one in values))


def _stored(values: Sequence[RequestValue], inputs: str) -> Replicates:
    for one in values:
        stored = (one.judgments[0].detail or {}).get("set")
        if stored and stored["inputs"] == inputs:
            return Replicates(stored["figure"], stored["without"])
    return Replicates(None)
