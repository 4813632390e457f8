"""A run's figures as plain data, which is all that a summary needs of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._model.judgment import STATUSES


@dataclass(frozen=True)
class DimensionOverview:
    score: float | None
    #: The share that was scored.
    coverage: float | None
    #: How many were put to it, which with `sample=` is fewer than the run has.
    requests: int
    #: How many judgments have no score that may be used, by `absence`.
    unscored: Mapping[str, int]
    #: Those of them that should have had one, by cause.
    faults: Mapping[str, int]


@dataclass(frozen=True)
class Overview:
    requests: int
    #: The requests that got no list.
    errors: int
    arms: int
    notes: Sequence[str]
    dimensions: Mapping[str, DimensionOverview]


def absence(outcome: str) -> str:
    """A status, or the cause of a judge's failure, as a summary words it."""
    return outcome if outcome in STATUSES else f"judge_failed ({outcome})"
