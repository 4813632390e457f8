"""The share of very bad lists. A fault that ruins one in twenty hardly moves a mean."""

from dataclasses import replace

import numpy as np

from ...._scoring.columns import Floats, Mask
from ...._stats.interval import TINY
from ..check import RISE, Check, Measure
from ..scored import Scored
from ..sides import Values
from ..thresholds import MARGINS_FOR_A_FEW

_MARGIN = 0.01


def checks(scored: Scored) -> list[Check]:
    return _ruined(scored) + _far_below(scored)


def _ruined(scored: Scored) -> list[Check]:
    """Only as a new flaw. Where the baseline has such lists too, the other checks say enough."""
    means = scored.means
    if (means.old == scored.spec.worst).any() or not (means.new == scored.spec.worst).any():
        return []
    values = _shares(means, means.old == scored.spec.worst, means.new == scored.spec.worst)
    measure = _measure(scored, "share of lists with only the lowest score", max(_MARGIN, scored.margin_share))
    return scored.check(replace(measure, is_flaw=True), values)


def _far_below(scored: Scored) -> list[Check]:
    if scored.is_hit_or_miss:
        return []
    means = scored.means
    far = max(scored.scale / 4, MARGINS_FOR_A_FEW * scored.margin) - TINY
    if scored.spec.levels:
        # One score that crosses into the next level may have moved by a hair.
        far = max(far, scored.step + TINY)
    middle = np.median(np.concatenate([means.before[means.known.old], means.after[means.known.new]]))
    values = _shares(means, *((side - middle) * scored.worse > far for side in (means.old, means.new)))
    baseline = float(values.before[values.known.old].mean())
    measure = _measure(scored, "share of lists far worse than the median", max(_MARGIN, baseline / 2))
    return scored.check(measure, values)


def _shares(means: Values, old: Mask, new: Mask) -> Values:
    def flags(holds: Mask, known: Floats) -> Floats:
        return np.where(np.isnan(known), np.nan, holds)

    return replace(means, old=flags(old, means.old), new=flags(new, means.new))


def _measure(scored: Scored, words: str, margin: float) -> Measure:
    return Measure(name=scored.spec.name, kind="bad_lists", words=words, worse=RISE, margin=margin, is_share=True)
