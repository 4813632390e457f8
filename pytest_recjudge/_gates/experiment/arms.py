"""One arm of an experiment on its own: counts, distributions and behaviour."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..._model.evaluator import DimensionSpec
from ..._model.request import cluster_of
from ..._scoring.pairing import judgments_of
from ..._scoring.run import Result, values_of
from ..._scoring.statistic import RequestValue
from ..._scoring.statistics import statistic_of
from ..._stats.interval import Interval
from ..._stats.means import mean
from .signals import is_opinion, signal_values, signals_of

_LOWEST = 5
_BINS = 10


@dataclass(frozen=True)
class Arm:
    name: str
    results: Sequence[Result]

    @cached_property
    def signals(self) -> list[str]:
        return signals_of(result.request for result in self.results)

    def behaviour(self, signal: str) -> list[RequestValue]:
        """An arm with no behaviour at all was not logged, which is not the same as no clicks."""
        if not self.signals:
            return []
        return signal_values((result.request for result in self.results if not result.error), signal)


@dataclass(frozen=True)
class Low:
    case: str
    score: float


@dataclass(frozen=True, kw_only=True)
class ArmScores:
    """`distribution` counts judgments by level, or for a continuous measure by the start of each tenth."""

    mean: Interval
    scored_requests: int
    statuses: dict[str, int]
    distribution: dict[str, int]
    lowest: list[Low]


@dataclass(frozen=True)
class Signal:
    """`rate` is the total over the `items`: those that were shown or, for an `opinion`, those that have one."""

    total: float
    items: int
    rate: Interval
    opinion: bool


@dataclass(frozen=True, kw_only=True)
class ArmFigures:
    name: str
    requests: int
    users: int
    errors: int
    dimensions: dict[str, ArmScores]
    behavior: dict[str, Signal]


def describe(arm: Arm, specs: Mapping[str, DimensionSpec], signals: Sequence[str], confidence: float) -> ArmFigures:
    behavior = {}
    for signal in signals:
        logged = arm.behaviour(signal)
        if logged:
            values = [one.value for one in logged]
            rate = mean(values, [one.cluster for one in logged], confidence)
            behavior[signal] = Signal(sum(values), len(values), rate, is_opinion(signal))
    return ArmFigures(
        name=arm.name,
        requests=len(arm.results),
        users=len({cluster_of(result.request) for result in arm.results}),
        errors=sum(bool(result.error) for result in arm.results),
        dimensions={name: _scores(arm, spec, confidence) for name, spec in specs.items()},
        behavior=behavior,
    )


def _scores(arm: Arm, spec: DimensionSpec, confidence: float) -> ArmScores:
    points = values_of(arm.results, spec)
    judgments = [judgment for result in arm.results for judgment in judgments_of(result, spec.name)]
    values = [value for judgment in judgments if (value := judgment.value) is not None]
    worst_first = sorted(points, key=lambda one: one.value, reverse=spec.lower_is_better)
    return ArmScores(
        mean=statistic_of(spec).interval(points, confidence),
        scored_requests=len(points),
        statuses=dict(sorted(Counter("fallback" if one.fallback else one.status for one in judgments).items())),
        distribution=_distribution(values, spec),
        lowest=[Low(one.request.id, one.value) for one in worst_first[:_LOWEST]],
    )


def _distribution(values: Sequence[float], spec: DimensionSpec) -> dict[str, int]:
    if spec.levels:
        counts = Counter(values)
        return {f"{level:g}": counts[level] for level in sorted({*spec.levels, *counts})}
    low, high = spec.low, spec.high
    if not spec.bounded:
        low, high = min(values, default=0), max(values, default=0)
    scale = (high - low) or 1
    bins = Counter(min(_BINS - 1, int(round((value - low) / scale * _BINS, 9))) for value in values)
    return {f"{low + scale * index / _BINS:g}": bins[index] for index in range(_BINS)}
