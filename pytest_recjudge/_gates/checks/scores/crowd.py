"""A user id with many requests, which is often a placeholder such as `guest`.

It counts as one user, so however many of its requests fall, no test of the set can be sure of it. So it is tested
alone, with its requests as the sample.
"""

from dataclasses import replace

import numpy as np

from ...._model.text import count
from ..check import Check
from ..scored import Scored
from ..sides import Part

_FEWEST_REQUESTS = 10
_LEAST_SHARE = 0.1


def checks(scored: Scored) -> list[Check]:
    if not scored.sides.paired:
        return []
    users, known = scored.sides.new.users, scored.means.known.new
    sizes = np.bincount(users[known])
    found = []
    for user in np.flatnonzero(sizes >= max(_FEWEST_REQUESTS, _LEAST_SHARE * known.sum())):
        own = known & (users == user)
        values = replace(scored.means.only(Part(own, own)), new_users=np.arange(len(own)))
        # One real user's fall may be chance, so it must be large: a third of the scale, or most of a small figure.
        height = abs(float(values.before[own].mean()) - scored.spec.worst)
        margin = max(min(scored.scale / 3, 0.75 * height), scored.margin)
        among = f"on the {count(int(own.sum()), 'request')} of one user"
        # A real user's requests move together, so nearly any fall of theirs is significant against none.
        measure = replace(scored.measure("crowd"), among=among, margin=margin, expected_harm=0.75 * margin)
        found += scored.check(measure, values)
    return found
