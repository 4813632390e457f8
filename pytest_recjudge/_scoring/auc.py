"""AUC, a figure of a whole set. Each request has one judgment, which holds a prediction and its truth."""

from collections.abc import Sequence
from typing import Any

from .._stats.auc import Prediction, auc
from .statistic import RequestValue, Statistic


def prediction_fields(positive: bool, probability: float) -> dict[str, Any]:
    """The score is the probability that was given to the truth, so that the worst samples come first."""
    return {
        "status": "scored",
        "source": "rule",
        "score": probability if positive else 1 - probability,
        "detail": {"positive": positive, "probability": probability},
    }


class Auc(Statistic):
    per_request = False
    needs = "needs at least two scored positives and two scored negatives"

    def figure(self, values: Sequence[RequestValue]) -> float | None:
        return auc(predictions(values))


def predictions(values: Sequence[RequestValue]) -> list[Prediction]:
    details = [one.judgments[0].detail or {} for one in values]
    return [Prediction(detail["positive"], detail["probability"]) for detail in details]
