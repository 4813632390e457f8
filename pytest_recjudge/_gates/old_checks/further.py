"""What a mean of levels cannot see: the order of a list, and the finer value behind a level."""

from collections.abc import Callable
from dataclasses import dataclass

from ..._scoring.means import Mean, finer_value
from .scores import Compared
from .sides import Sides
from .tolerance import span_of
from .verdicts import Check, Family

_UNWEIGHTED = {"order": "mean", "finer_order": "finer"}
#: A share of the dimension's margin.
_LEAST_ORDER_MARGIN = 0.25


@dataclass(frozen=True)
class Reading:
    """One way to read a dimension's judgments, and the margin on its scale."""

    measure: str
    sides: Sides
    margin: float
    #: From some of `sides`, a family and a margin to a check.
    check: Callable[[Sides, Family, float], Check | None]


def readings(compared: Compared) -> list[Reading]:
    """From the plain mean to the keenest that the lists and the judge allow."""
    sides, allowed = compared.sides, compared.tolerance.allowed
    found = [_levels(compared, "mean", sides)]
    if not sides.statistic.per_request:
        return found
    ordered = _ordered(compared) if "order" not in allowed else None
    if ordered:
        found.append(_levels(compared, "order", ordered.under(Mean(by_rank=True))))
    if "finer_value" in allowed:
        return found
    finer = sides.under(Mean(finer=True))
    # Where rules settle most requests, the rest are no fair sample.
    if 2 * len(finer.old) < len(sides.old) or 2 * len(finer.new) < len(sides.new):
        return found
    numbers = [finer_value(judgment) or 0.0 for one in finer.old for judgment in one.judgments]
    margin = compared.margin_share * span_of(numbers)
    found.append(_finer(compared, "finer", finer, margin))
    if ordered:
        found.append(_finer(compared, "finer_order", ordered.under(Mean(by_rank=True, finer=True)), margin))
    return found


def further_checks(found: list[Reading]) -> list[Check]:
    by_measure = {reading.measure: reading for reading in found}
    checks = []
    for reading in found[1:]:
        check = reading.check(reading.sides, "further", reading.margin)
        if check is None:
            continue
        checks.append(check)
        if reading.measure in _UNWEIGHTED:
            checks += _gain_from_order(check, reading, by_measure[_UNWEIGHTED[reading.measure]])
    return checks


def _gain_from_order(weighted: Check, ranked: Reading, plain: Reading) -> list[Check]:
    """How much better the lists score in their order than in a random one, of which half may not be lost.

    Where all items are good, a reversed ranking costs less than the margin, and is a broken ranking all the same.
    """
    least = _LEAST_ORDER_MARGIN * ranked.margin
    if weighted.harm <= least:
        return []
    statistic = plain.sides.statistic
    gains = ranked.sides.valued(lambda one: one.value - (statistic.value(one.judgments) or 0.0))
    check = ranked.check(gains, "further", ranked.margin)
    if check is None:
        return []
    check.measure = f"{ranked.measure}_gain"
    half_of_the_gain = -check.worse * check.before / 2
    check.margin = min(max(half_of_the_gain, least), ranked.margin)
    # The gain also shrinks when the end of a list gets better, and that is no harm.
    if weighted.harm <= check.margin:
        return []
    return [check]


def _ordered(compared: Compared) -> Sides | None:
    """The requests whose positions mean something."""
    if compared.spec.scope != "item":
        return None
    sides = compared.sides
    if not all(one.request.ordered for one in [*sides.old, *sides.new]):
        sides = sides.valued(lambda one: one.value if one.request.ordered else None)
    if not any(len(one.judgments) > 1 for one in [*sides.old, *sides.new]):
        return None
    return sides


def _levels(compared: Compared, measure: str, sides: Sides) -> Reading:
    def check(part: Sides, family: Family, margin: float) -> Check | None:
        return compared.check(part, measure, family, margin)

    return Reading(measure, sides, compared.margin, check)


def _finer(compared: Compared, measure: str, sides: Sides, margin: float) -> Reading:
    def check(part: Sides, family: Family, margin: float) -> Check | None:
        confidence = compared.tolerance.confidence
        return part.check(compared.spec.name, measure, family, margin=margin, worse=-1, confidence=confidence)

    return Reading(measure, sides, margin, check)
