"""AUC, a figure of a whole set. Each judgment holds one prediction and whether its sample is a positive."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from .judgment import Judgment

UNDEFINED = "needs at least two scored positives and two scored negatives"


def prediction_fields(positive: bool, probability: float) -> dict[str, Any]:
    """The score is the probability that was given to the truth, so that the worst samples come first."""
    detail = {"positive": positive, "probability": probability}
    return {
        "status": "scored",
        "source": "rule",
        "score": probability if positive else 1 - probability,
        "detail": detail,
    }


def _placements(judgments: Iterable[Judgment]) -> list[tuple[float, int]]:
    """For each scored sample: the share of the other class that it is in order with, and its own class's size."""
    samples = [(j.detail["positive"], j.detail["probability"]) for j in judgments if j.value is not None and j.detail]
    negatives, positives = (sorted(p for positive, p in samples if positive == side) for side in (False, True))
    if not (negatives and positives):
        return []

    def share_below(others: Sequence[float], p: float) -> float:
        # A tie counts half.
        return (bisect_left(others, p) + bisect_right(others, p)) / (2 * len(others))

    return [
        (share_below(negatives, p), len(positives)) if positive else (1 - share_below(positives, p), len(negatives))
        for positive, p in samples
    ]


def auc(judgments: Iterable[Judgment]) -> float | None:
    """None without both a positive and a negative."""
    placements = _placements(judgments)
    return fmean(share for share, _ in placements) if placements else None


def pseudo_values(judgments: Iterable[Judgment]) -> list[float]:
    """The jackknife's value for each scored sample, or none at all where a class has fewer than two.

    Their mean is the AUC and their spread gives DeLong's variance, so they stand in for scores in any test of means.
    """
    placements = _placements(judgments)
    if not placements or any(size < 2 for _, size in placements):
        return []
    whole = fmean(share for share, _ in placements)
    return [whole + (share - whole) * (len(placements) - 1) / (size - 1) for share, size in placements]
