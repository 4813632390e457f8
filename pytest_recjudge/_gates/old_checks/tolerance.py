"""How much harm a comparison accepts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..._model.evaluator import DimensionSpec

_MARGIN_OF_SCALE = 0.025
_MARGIN_OF_BASELINE = 0.05


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    #: The accepted chance of a false alarm.
    alpha: float = 0.05
    margins: Mapping[str, float]
    zero_margin: float | None = None
    #: The facts and further checks whose change is intended.
    allowed: Collection[str] = ()

    @property
    def confidence(self) -> float:
        return 1 - self.alpha

    def margin(self, spec: DimensionSpec, baseline: float, scale: float) -> float:
        """By default 2.5% of the scale; less where a figure is small, as recall is, or already near its worst."""
        if spec.name in self.margins:
            return self.margins[spec.name]
        room = min(baseline - spec.low, abs(spec.worst - baseline))
        return min(_MARGIN_OF_SCALE * scale, _MARGIN_OF_BASELINE * room)


def span_of(values: Sequence[float]) -> float:
    """What stands for the scale of values that have none: their size or, if that is more, four standard deviations."""
    centre = fmean(values)
    deviation = fmean((value - centre) ** 2 for value in values) ** 0.5
    return float(max(abs(centre), 4 * deviation))
