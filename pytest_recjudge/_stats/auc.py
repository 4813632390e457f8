"""The area under the ROC curve, and the jackknife values that give its variance."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple


class Prediction(NamedTuple):
    positive: bool
    probability: float


def auc(predictions: Sequence[Prediction]) -> float | None:
    """The chance that a positive outranks a negative, a tie counting half. None without one of each."""
    placements = _placements(predictions)
    if not placements:
        return None
    return fmean(share for share, _ in placements)


def pseudo_values(predictions: Sequence[Prediction]) -> list[float]:
    """The jackknife's value for each prediction, or none at all where a class has fewer than two.

    Their mean is the AUC and their spread gives DeLong's variance, so they stand in for scores in any test of means.
    """
    placements = _placements(predictions)
    if not placements or any(size < 2 for _, size in placements):
        return []
    whole = fmean(share for share, _ in placements)
    return [whole + (share - whole) * (len(placements) - 1) / (size - 1) for share, size in placements]


def _placements(predictions: Sequence[Prediction]) -> list[tuple[float, int]]:
    """For each prediction: the share of the other class that it is in order with, and its own class's size."""
    positives = sorted(one.probability for one in predictions if one.positive)
    negatives = sorted(one.probability for one in predictions if not one.positive)
    if not (negatives and positives):
        return []
    placements = []
    for positive, probability in predictions:
        if positive:
            placements.append((_share_below(negatives, probability), len(positives)))
        else:
            placements.append((1 - _share_below(positives, probability), len(negatives)))
    return placements


def _share_below(ordered: Sequence[float], value: float) -> float:
    return (bisect_left(ordered, value) + bisect_right(ordered, value)) / (2 * len(ordered))
