"""The dimension's own figure: for most, the mean of the requests' scores."""

from dataclasses import replace

from ..check import Check
from ..scored import Scored
from ..sides import Part
from ..thresholds import COLLAPSE


def checks(scored: Scored, part: Part | None = None) -> list[Check]:
    measure = replace(scored.measure("mean"), role="required")
    if part is not None:
        return scored.check(measure, scored.values(part))
    collapse = COLLAPSE * (scored.spec.high - scored.spec.low)
    return scored.check(replace(measure, holds_each=scored.per_request, collapse=collapse), scored.figure)
