"""What `assert_judge_sane` found."""

from dataclasses import dataclass
from typing import Any

from ..._model.evaluator import JudgeSpec
from ..._stats.interval import TINY
from .probes import PROBES
from .tally import Tally

#: Fewer trials than this can fail a probe, and cannot pass it.
_MIN_TRIED = 3


@dataclass(frozen=True)
class ProbeResult:
    dimension: str
    probe: str
    tally: Tally
    floor: float

    @property
    def rate(self) -> float | None:
        return self.tally.followed / self.tally.tried if self.tally.tried else None

    @property
    def scored_trials(self) -> int:
        return self.tally.tried - self.tally.unscored

    @property
    def passed(self) -> bool | None:
        if self.rate is not None and self.rate < self.floor - TINY:
            return False
        return True if self.scored_trials >= _MIN_TRIED else None

    @property
    def skipped(self) -> str | None:
        """Why it neither passed nor failed."""
        if self.passed is not None:
            return None
        why = max(self.tally.moot, key=self.tally.moot.__getitem__, default="too few requests allow the change")
        return f"{why}, which leaves {self.scored_trials} of the {_MIN_TRIED} trials needed"

    def to_data(self) -> dict[str, Any]:
        return {
            "dimension": self.dimension,
            "probe": self.probe,
            "expect": PROBES[self.probe],
            "tried": self.tally.tried,
            "followed": self.tally.followed,
            "unscored": self.tally.unscored,
            "fell": self.tally.fell,
            "rate": self.rate,
            "floor": self.floor,
            "passed": self.passed,
            "skipped": self.skipped,
        }


@dataclass(frozen=True)
class SanityResult:
    judge: JudgeSpec | None
    dimensions: list[str]
    #: Those that failed come first.
    probes: list[ProbeResult]
    #: Why the probes that passed are not enough.
    gaps: list[str]

    @property
    def failed(self) -> list[ProbeResult]:
        return [one for one in self.probes if one.passed is False]

    @property
    def tested(self) -> list[ProbeResult]:
        return [one for one in self.probes if not one.skipped]

    @property
    def verdict(self) -> str:
        if self.failed:
            return "failed"
        return "incomplete" if self.gaps else "passed"

    def to_data(self) -> dict[str, Any]:
        return {"judge": self.judge and self.judge.model, "probes": [one.to_data() for one in self.probes]}
