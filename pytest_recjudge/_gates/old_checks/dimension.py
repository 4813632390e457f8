"""Every check of one dimension."""

from collections.abc import Mapping
from typing import NamedTuple

from .changes import FewLists
from .facts import FACTS
from .few import few_checks
from .further import further_checks, readings
from .scores import Compared, score_checks
from .verdicts import Check

#: What `allow` takes.
ALLOWABLE = (*FACTS, "order", "finer_value", "few")


class DimensionChecks(NamedTuple):
    #: The figure of the whole set comes first. Empty where that is undefined.
    scores: list[Check]
    #: Order, finer values and harm to a few.
    further: list[Check]


def dimension_checks(compared: Compared, slices: Mapping[str, bool], few: FewLists | None) -> DimensionChecks:
    scores = score_checks(compared, slices)
    if not scores:
        return DimensionChecks([], [])
    found = readings(compared)
    return DimensionChecks(scores, further_checks(found) + few_checks(compared, found, few))
