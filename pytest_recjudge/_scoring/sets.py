"""Figures that only a whole set has: coverage, Gini, personalization, and a user's own function of the requests."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import compress
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment
from .._model.request import Request
from .._stats.interval import Interval
from .._stats.resampling import groups_of, resampled
from .statistic import RequestValue


class Counted(NamedTuple):
    """One list that counts toward a figure. `detail` is what its judgment noted for that purpose."""

    request: Request
    cluster: str
    detail: Mapping[str, Any]
    draw: int | None


#: The figure of some of the lists, given whether each is kept.
FigureOfPart = Callable[[Sequence[bool]], float | None]


class Replicates(NamedTuple):
    """A figure, and what it is without each group of users in turn. `without` is empty if any of those is undefined."""

    figure: float | None
    without: Sequence[float] = ()


class _Draw(NamedTuple):
    clusters: Sequence[str]
    figure_of: FigureOfPart


class SetStatistic(ABC):
    """The score of a judgment only marks its list as counted, and enters no figure."""

    per_request: ClassVar[bool] = False
    needs: ClassVar[str] = "is a figure of a whole set, and needs the lists of at least three users"

    @abstractmethod
    def prepare(self, lists: Sequence[Counted]) -> FigureOfPart:
        """`lists` holds one list for each request."""

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        return judgments[0].score if judgments else None

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return _mean_over_draws(self._draws_of(values))

    def interval(self, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
        figure, without = self.replicates(values)
        if figure is None:
            return Interval(None)
        return resampled(figure, without, [one.cluster for one in values], confidence)

    def replicates(self, values: Sequence[RequestValue]) -> Replicates:
        draws = self._draws_of(values)
        figure = _mean_over_draws(draws)
        if figure is None:
            return Replicates(None)
        clusters = [one.cluster for one in values]
        groups = defaultdict(set)
        for cluster, group in zip(clusters, groups_of(clusters), strict=True):
            groups[group].add(cluster)
        without = []
        for group in sorted(groups):
            other = _mean_over_draws(draws, left_out=groups[group])
            if other is None:
                return Replicates(figure)
            without.append(other)
        return Replicates(figure, without)

    def _draws_of(self, values: Sequence[RequestValue]) -> list[_Draw]:
        """Every request's first list, then every request's second, and so on."""
        draws = defaultdict(list)
        for one in values:
            for judgment in one.judgments:
                draws[judgment.draw].append(Counted(one.request, one.cluster, judgment.detail or {}, judgment.draw))
        return [_Draw([one.cluster for one in lists], self.prepare(lists)) for lists in draws.values()]


def _mean_over_draws(draws: Sequence[_Draw], left_out: Collection[str] = ()) -> float | None:
    """Pooled, four draws would cover as much of a catalogue as four times the users."""
    figures = []
    for clusters, figure_of in draws:
        kept = [cluster not in left_out for cluster in clusters]
        users = set(compress(clusters, kept))
        figure = figure_of(kept) if len(users) > 1 else None
        if figure is None:
            return None
        figures.append(figure)
    return fmean(figures) if figures else None


def _shown(lists: Sequence[Counted]) -> list[list[str]]:
    return [one.detail["shown"] for one in lists]


class Coverage(SetStatistic):
    def prepare(self, lists: Sequence[Counted]) -> FigureOfPart:
        from .._stats.exposure import Exposure

        return partial(Exposure(_shown(lists)).coverage, available=lists[0].detail["available"])


class Gini(SetStatistic):
    def prepare(self, lists: Sequence[Counted]) -> FigureOfPart:
        from .._stats.exposure import Exposure

        return partial(Exposure(_shown(lists)).gini, available=lists[0].detail.get("available"))


class Personalization(SetStatistic):
    def prepare(self, lists: Sequence[Counted]) -> FigureOfPart:
        from .._stats.exposure import Overlap

        return Overlap(_shown(lists), [one.cluster for one in lists]).personalization


class OwnFigure(SetStatistic):
    """A user's function of all the requests.

    One judgment of a run stores the replicates of the whole set. Where the function is not at hand, as in a report,
    they stand for exactly the lists that they were computed from, and any other part of the set has no figure.
    """

    needs: ClassVar[str] = (
        "needs its function to give a number for any part of the set with two users or more or, where no test "
        "passes that function, the very requests that were recorded"
    )

    def __init__(self, function: Callable[[list[Request]], float | None] | None = None) -> None:
        self.function = function
        self._computed: dict[str, Replicates] = {}

    def prepare(self, lists: Sequence[Counted]) -> FigureOfPart:
        function = self.function
        assert function is not None
        return lambda kept: function([_as_served(one) for one in compress(lists, kept)])

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return self.replicates(values).figure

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
