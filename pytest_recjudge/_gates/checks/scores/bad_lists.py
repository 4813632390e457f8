"""The share of very bad lists. A fault that ruins one in twenty hardly moves a mean."""

from dataclasses import replace

import numpy as np

from ...._scoring.columns import Floats, Mask
from ...._stats.interval import TINY
from ..check import RISE, Check, Measure
from ..scored import Scored
from ..sides import Values

_MARGIN = 0.01


def checks(scored: Scored) -> list[Check]:
    return _ruined(scored) + _far_worse(scored)


def _ruined(scored: Scored) -> list[Check]:
    """Only as a new flaw. Where the baseline has such lists too, the other checks say enough."""
    means = scored.means
    if (means.old == scored.spec.worst).any() or not (means.new == scored.spec.worst).any():
        return []
    values = _shares(means, means.old == scored.spec.worst, means.new == scored.spec.worst)
    measure = _measure(
        scored,
        "share of lists with only the lowest score",
        max(_MARGIN, scored.margin_share, scored.tolerance.zero_margin or 0),
    )
    return scored.check(replace(measure, is_flaw=True), values)


def _far_worse(scored: Scored) -> list[Check]:
    """Each list against its partner or, where it has none, against the median."""
    if scored.is_hit_or_miss:
        return []
    means = scored.means
    if scored.sides.paired:
        words = "share of lists far worse than the other side's"
        old, new = means.old - means.after, means.new - means.before
    else:
        words = "share of lists far worse than the median"
        middle = np.median(np.concatenate([means.before[means.known.old], means.after[means.known.new]]))
        old, new = means.old - middle, means.new - middle
    far = max(scored.scale / 4 - TINY, scored.margin_for_a_few + TINY)
    values = _shares(means, old * scored.worse > far, new * scored.worse > far)
    # Scores near the top of a scale can fall further than they can rise, so some excess is no sign of harm.
    margin = max(_MARGIN, float(values.before[values.known.old].mean()) / 2)
    return scored.check(_measure(scored, words, margin), values)


def _shares(means: Values, old: Mask, new: Mask) -> Values:
    def flags(holds: Mask, known: Floats) -> Floats:
        return np.where(np.isnan(known), np.nan, holds)

    return replace(means, old=flags(old, means.old), new=flags(new, means.new))


def _measure(scored: Scored, words: str, margin: float) -> Measure:
    return Measure(name=scored.spec.name, kind="bad_lists", words=words, worse=RISE, margin=margin, is_share=True)
