"""Precision and recall by threshold, and the choice of a threshold. Pure functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from .._stats.cuts import deal_folds
from .._stats.interval import TINY, Interval
from .._stats.means import mean


class WeightedLabel(NamedTuple):
    """One label, and the weight that the judge gave its passage."""

    weight: float
    relevant: bool
    query: str


@dataclass(frozen=True)
class OperatingPoint:
    """What keeping every passage of at least this weight gives. What is undefined is None."""

    threshold: float
    precision: float | None
    recall: float | None
    f1: float | None
    kept: int


def _point(threshold: float, hits: int, kept: int, relevant: int) -> OperatingPoint:
    precision, recall = hits / kept if kept else None, hits / relevant if relevant else None
    return OperatingPoint(threshold, precision, recall, 2 * hits / (kept + relevant) if relevant else None, kept)


def curve(samples: Sequence[WeightedLabel]) -> list[OperatingPoint]:
    """From the highest threshold down. Each lies midway between two weights, so that none is on its edge."""
    ranked = sorted(samples, reverse=True)
    groups = [(weight, [s.relevant for s in tied]) for weight, tied in groupby(ranked, lambda s: s.weight)]
    relevant, hits, kept, points = sum(sample.relevant for sample in samples), 0, 0, []
    for at, (weight, labels) in enumerate(groups):
        hits, kept = hits + sum(labels), kept + len(labels)
        below = groups[at + 1][0] if at + 1 < len(groups) else 0.0
        middle = round((weight + below) / 2, 5)
        points.append(_point(middle if below < middle <= weight else weight, hits, kept, relevant))
    return points


def choose(points: Sequence[OperatingPoint], precision: float | None, recall: float | None) -> OperatingPoint | None:
    """Of the points that meet the targets, the best in whatever has no target; with none or both, the best F1."""
    meeting = [p for p in points if _meets(p.precision, precision) and _meets(p.recall, recall)]
    if (precision is None) == (recall is None):
        return max(meeting, key=lambda p: p.f1 or 0, default=None)
    if recall is None:
        return max(meeting, key=lambda p: (p.recall or 0, p.precision or 0), default=None)
    return max(meeting, key=lambda p: (p.precision or 0, p.recall or 0), default=None)


def _meets(value: float | None, target: float | None) -> bool:
    return target is None or (value is not None and value >= target - TINY)


def kept_when_held_out(samples: Sequence[WeightedLabel], precision: float | None, recall: float | None) -> list[bool]:
    """Whether each is kept by a threshold chosen without its query. Where none meets the targets, it is not."""
    fold_of = deal_folds(sample.query for sample in samples)
    chosen = {
        fold: choose(curve([sample for sample in samples if fold_of[sample.query] != fold]), precision, recall)
        for fold in set(fold_of.values())
    }
    kept = []
    for sample in samples:
        point = chosen[fold_of[sample.query]]
        kept.append(point is not None and sample.weight >= point.threshold)
    return kept


def precision_and_recall(samples: Sequence[WeightedLabel], kept: Sequence[bool]) -> tuple[Interval, Interval]:
    """With intervals that treat the passages of one query as one cluster."""
    taken = [sample for sample, keep in zip(samples, kept, strict=True) if keep]
    wanted = [(sample, keep) for sample, keep in zip(samples, kept, strict=True) if sample.relevant]
    return (
        mean([float(sample.relevant) for sample in taken], [sample.query for sample in taken]),
        mean([float(keep) for _, keep in wanted], [sample.query for sample, _ in wanted]),
    )
