"""AUC, a figure of a whole set. Each request has one judgment, which holds a prediction and its truth."""

from collections.abc import Sequence
from typing import Any, ClassVar

from .._model.judgment import Judgment
from .._stats.auc import Prediction, auc, pseudo_values
from .._stats.interval import Interval
from .means import MEAN
from .statistic import RequestValue


def prediction_fields(positive: bool, probability: float) -> dict[str, Any]:
    """The score is the probability that was given to the truth, so that the worst samples come first."""
    return {
        "status": "scored",
        "source": "rule",
        "score": probability if positive else 1 - probability,
        "detail": {"positive": positive, "probability": probability},
    }


class Auc:
    per_request: ClassVar[bool] = False
    needs: ClassVar[str] = "needs at least two scored positives and two scored negatives"

    def value(self, judgments: Sequence[Judgment]) -> float | None:
        return MEAN.value(judgments)

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return auc(predictions(values))

    def interval(self, values: Sequence[RequestValue], confidence: float = 0.95) -> Interval:
        stand_ins = pseudo_values(predictions(values))
        if not stand_ins:
            return Interval(self.figure(values))
        from .._stats.means import mean

        return mean(stand_ins, [one.cluster for one in values], confidence)


def predictions(values: Sequence[RequestValue]) -> list[Prediction]:
    details = [one.judgments[0].detail or {} for one in values]
    return [Prediction(detail["positive"], detail["probability"]) for detail in details]
