"""Intervals for any figure of a whole set, by leaving out one group of users at a time.

A bootstrap repeats users, and a repeated list adds nothing to a count of distinct items, so it would be biased. The
jackknife's variance errs only upward, whatever the figure (Efron and Stein, 1981). Nothing is random.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from .._model.fingerprint import digest
from .interval import Interval

#: Each group costs one more computation of the figure. More would narrow an interval by under 3%.
MOST_GROUPS = 50


def groups_of(clusters: Sequence[str]) -> list[int]:
    """The group of each value, from 0. The same users fall into the same groups, in whatever order they come."""
    # By hash, since neighbouring ids are often alike.
    users = sorted(set(clusters), key=digest)
    group_of = {user: place % MOST_GROUPS for place, user in enumerate(users)}
    return [group_of[cluster] for cluster in clusters]


def resampled(figure: float, without: Sequence[float], clusters: Sequence[str], confidence: float) -> Interval:
    """`without` holds the figure without each group in turn. With none, there is no interval."""
    from .means import jackknife

    users = len(set(clusters))
    if not without:
        return Interval(figure, n=len(clusters), clusters=users)
    # Such figures depend on the size of the set. That shifts them all alike, and is no part of their spread.
    shift = figure - fmean(without)
    sizes = Counter(groups_of(clusters)).values()
    interval = jackknife(figure, [other + shift for other in without], sizes, confidence)
    return replace(interval, clusters=users)
