"""Where few lists changed, those by themselves. They are chosen by their items, and never by their scores."""

from dataclasses import replace

import numpy as np

from ...._model.text import count
from ...._scoring.columns import Mask
from ..check import Check
from ..scored import Scored
from ..sides import Part

#: The largest share of a set that is still a few.
_FEW = 0.25


def checks(scored: Scored) -> list[Check]:
    if scored.changed is None or scored.is_hit_or_miss:
        return []
    known = scored.means.known.new
    for how, lists in (("changed", scored.changed & known), ("replaced", _replaced(scored) & known)):
        if 0 < lists.sum() <= _FEW * known.sum():
            among = f"on the {count(int(lists.sum()), f'{how} list')}"
            measure = replace(scored.measure("changed_lists"), among=among, margin=scored.margin_for_a_few)
            return scored.check(measure, scored.means.only(Part(lists, lists)))
    return []


def _replaced(scored: Scored) -> Mask:
    """Lists of which most items are new."""
    if scored.spec.scope != "item":
        return np.zeros(len(scored.sides.new), dtype=bool)
    kept = scored.new.count(np.isin(scored.new.subject, scored.old.subject))
    return 2 * kept < np.minimum(scored.old.count(), scored.new.count())
