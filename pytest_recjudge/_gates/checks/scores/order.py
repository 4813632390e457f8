"""The order of a list, which a plain mean cannot see."""

from dataclasses import replace

import numpy as np

from ...._scoring.columns import Floats, Mask
from ..check import Check
from ..judgments import Judgments
from ..scored import Scored
from ..sides import Part, Side

_MEANING = "better items moved down"


def checks(scored: Scored) -> list[Check]:
    if scored.spec.scope != "item" or max(scored.old.position.max(), scored.new.position.max()) < 2:
        return []
    ordered = Part(_ordered(scored.sides.old), _ordered(scored.sides.new))
    values = scored.sides.values(_by_rank(scored.old), _by_rank(scored.new)).only(ordered)
    measure = replace(scored.measure("order", "rank-weighted mean"), meaning=_MEANING, holds_each=True)
    weighted = scored.check(measure, values)
    if not weighted:
        return []

    # Where all items are good, a reversed list costs less than the margin, and is a broken ranking all the same. So
    # of what the lists gain from their order, half may be lost, and never less than a quarter of the margin.
    gains = replace(values, old=values.old - scored.means.old, new=values.new - scored.means.new)
    gain = -scored.worse * float(gains.before[gains.known.old].mean())
    margin = max(gain / 2, scored.margin / 4)
    # The gain also shrinks when the end of a list gets better, and that is no harm.
    if not margin < min(weighted[0].harm, scored.margin):
        return weighted
    measure = replace(scored.measure("order", "gain from its order"), meaning=_MEANING, margin=margin)
    return weighted + scored.check(measure, gains)


def _ordered(side: Side) -> Mask:
    return np.concatenate([part.ordered for part in side.columns.parts])[side.rows]


def _by_rank(judgments: Judgments) -> Floats:
    """Position n weighs 1/n."""
    return judgments.mean(judgments.score, 1 / np.maximum(judgments.position, 1))
