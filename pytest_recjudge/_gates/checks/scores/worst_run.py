"""A training run that failed. It widens the interval as far as it lowers the mean, so the mean never shows it."""

from dataclasses import replace

from ..check import Check
from ..scored import Scored
from ..thresholds import COLLAPSE


def checks(scored: Scored) -> list[Check]:
    """Today's worst against the baseline's worst. To lose half of the figure is no seed's luck."""
    figure = scored.figure
    if len(figure.new) < 2:
        return []
    old = (figure.old[:, figure.known.old].mean(axis=1) * scored.worse).argmax()
    new = (figure.new[:, figure.known.new].mean(axis=1) * scored.worse).argmax()
    values = replace(figure, old=figure.old[[old]], new=figure.new[[new]])
    height = min(abs(scored.baseline - scored.spec.worst), scored.scale)
    margin = max(COLLAPSE * height, scored.margin)
    measure = replace(scored.measure("worst_run"), among="in the worst training run", margin=margin)
    return [check for check in scored.check(measure, values) if check.beyond_margin]
