"""What `assert_scores` is asked, and what it found."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..._model.judgment import Judgment
from ..._scoring.run import Result

Entry = tuple[Result, Judgment]


@dataclass(frozen=True, kw_only=True)
class ScoreLimits:
    floors: Mapping[str, float]
    vetoed: Collection[str]
    zero_shares: Mapping[str, float]
    top_k: int | None
    weights: Mapping[str, float]
    composite: float | None
    min_coverage: float
    #: A judge saw only a sample of the users, and the others lack nothing.
    sampled: bool = False

    @cached_property
    def dimensions(self) -> list[str]:
        return list(dict.fromkeys([*self.floors, *self.vetoed, *self.zero_shares, *self.weights]))


@dataclass(kw_only=True)
class DimensionFigures:
    score: float | None
    floor: float | None
    coverage: float
    zero_share: float | None
    max_zero_share: float | None
    #: None for a dimension that only has a weight, and is scored well enough.
    verdict: str | None = None


@dataclass(kw_only=True)
class ScoresResult:
    limits: ScoreLimits
    dimensions: dict[str, DimensionFigures] = field(default_factory=dict)
    composite: float | None = None
    #: What could not be judged, and what was judged too low. They are different news.
    gaps: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    #: The evidence: requests with no list, judgments with no score, and those that caused a fault.
    errors: list[Result] = field(default_factory=list)
    unscored: list[Entry] = field(default_factory=list)
    culprits: list[Entry] = field(default_factory=list)
    #: Each dimension and fallback judge whose scores were used.
    fallbacks: set[tuple[str, str]] = field(default_factory=set)

    @property
    def verdict(self) -> str:
        if self.faults:
            return "failed"
        return "incomplete" if self.gaps else "passed"

    def to_data(self) -> dict[str, Any]:
        data: dict[str, Any] = {"dimensions": {name: dict(vars(figures)) for name, figures in self.dimensions.items()}}
        data["top_k"] = self.limits.top_k
        if self.limits.composite is not None and self.dimensions:
            data["composite"] = self.composite
            data["composite_floor"] = self.limits.composite
            data["weights"] = dict(self.limits.weights)
        return data
