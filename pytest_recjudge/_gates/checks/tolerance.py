"""How much harm a comparison accepts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..._model.evaluator import DimensionSpec
from .thresholds import MARGIN_OF_BASELINE, MARGIN_OF_SCALE


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    #: The accepted chance of a false alarm.
    alpha: float = 0.05
    margins: Mapping[str, float] = field(default_factory=dict)
    zero_margin: float | None = None
    #: The checks that are switched off.
    allowed: Collection[str] = ()

    @property
    def confidence(self) -> float:
        return 1 - self.alpha

    def margin(self, spec: DimensionSpec, baseline: float, scale: float) -> float:
        if spec.name in self.margins:
            return self.margins[spec.name]
        room = min(baseline - spec.low, abs(spec.worst - baseline))
        return min(MARGIN_OF_SCALE * scale, MARGIN_OF_BASELINE * room)
