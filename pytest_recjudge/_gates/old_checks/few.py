"""Harm to a few, which the mean of a set dilutes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from ..._scoring.statistic import RequestValue
from ..._stats.interval import TINY
from .changes import FewLists
from .further import Reading
from .scores import Compared
from .sides import Sides
from .verdicts import Check

#: Lists that are tested by themselves may fall by this many margins. A small edit that moves one list in ten is felt
#: more in those than in the set, and that alone is no fault.
_MARGINS = {"changed": 5, "replaced": 2}
#: A large fall, as a share of the scale and in margins. It is whichever is more.
_LARGE = 0.25
_LARGE_IN_MARGINS = 4
#: Of the margin's share of the scale, the part by which large falls may outnumber large rises: 1% by default.
_NET_FALLS = 0.4
_RUIN = 0.75
_FEWEST_RUINED = 3
#: Where a request has so few scores that chance can ruin it, a collapse takes this share of the set.
_FEWEST_SCORES = 3
_RUINED_BY_CHANCE = 0.2
#: One user id with this many requests, and this share of the set, is often a placeholder for a crowd.
_CROWD = 10
_CROWD_SHARE = 0.1
_CROWD_FALL = 1 / 3


def few_checks(compared: Compared, readings: Sequence[Reading], few: FewLists | None) -> list[Check]:
    if "few" in compared.tolerance.allowed or not compared.sides.statistic.per_request:
        return []
    checks = _crowds(compared) if compared.sides.paired else []
    # A hit that turns into a miss is the smallest fall that there is, so the mean has said all.
    if compared.fewest_scores == 1 and (compared.sparse or compared.all_or_nothing):
        return checks
    checks += _large_falls(compared)
    if few:
        checks += _by_themselves(readings, few)
    return checks


def _by_themselves(readings: Sequence[Reading], few: FewLists) -> list[Check]:
    """Under the plain mean and the keenest reading. More would only thin out alpha."""
    chosen = [readings[0], *readings[1:][-1:]]
    cases, checks = set(few.cases), []
    for reading in chosen:
        part = reading.sides.where(lambda request: request.id in cases)
        check = reading.check(part, "few", _MARGINS[few.how] * reading.margin)
        if check:
            check.among = few.how
            checks.append(check)
    return checks


def _large_fall(compared: Compared) -> float:
    large = max(_LARGE * compared.scale, _LARGE_IN_MARGINS * compared.margin)
    if compared.spec.levels:
        # One score that crosses into the next level may have moved by a hair.
        lengths = median(len(one.judgments) for one in compared.sides.old)
        large = max(large, min(1 / lengths + 2 * TINY, compared.scale))
    return max(large - TINY, TINY)


def _large_falls(compared: Compared) -> list[Check]:
    """`after` is the share of requests that fell far, and `before` the share that rose as far.

    Without pairs, each is the share of a side that lies far below the median of both.
    """
    sides, large, worse = compared.sides, _large_fall(compared), compared.worse
    if sides.paired:
        rose, fell = [], []
        for then, now in sides.pairs():
            harm = (now.value - then.value) * worse
            rose.append(then.with_value(float(harm <= -large)))
            fell.append(now.with_value(float(harm >= large)))
        tails = Sides(rose, fell, paired=True)
    else:
        middle = median(one.value for one in [*sides.old, *sides.new])
        tails = sides.valued(lambda one: float((one.value - middle) * worse >= large))
    check = tails.check(
        compared.spec.name,
        "large_falls" if sides.paired else "far_below",
        "few",
        margin=_NET_FALLS * compared.margin_share,
        worse=1,
        confidence=compared.tolerance.confidence,
        step=1,
        scale=1,
    )
    if check is None:
        return []
    # Scores near the top of a scale can fall further than they can rise, so some excess is no sign of harm.
    check.slack = check.before / 4
    check.margin = max(check.margin, check.before / 2)
    if sides.paired and check.beyond_margin:
        check.collapsed = _some_are_ruined(compared, large, check.rose or 0)
    return [check]


def _some_are_ruined(compared: Compared, large: float, large_rises: int) -> bool:
    """Several requests lost nearly all, and next to none gained. Among few users, no test could confirm that."""
    ruined = sum(_is_ruined(compared, large, then, now) for then, now in compared.sides.pairs())
    if ruined < max(_FEWEST_RUINED, 4 * large_rises):
        return False
    return compared.fewest_scores >= _FEWEST_SCORES or ruined >= _RUINED_BY_CHANCE * len(compared.sides.new)


def _is_ruined(compared: Compared, large: float, then: RequestValue, now: RequestValue) -> bool:
    harm = (now.value - then.value) * compared.worse
    if not compared.spec.bounded or harm < large:
        return False
    if harm >= _RUIN * compared.scale - TINY:
        return True
    return len(now.judgments) >= _FEWEST_SCORES and now.value == compared.spec.worst


def _crowds(compared: Compared) -> list[Check]:
    """One id counts as one user, so however many of its requests fall, the set's test cannot be sure of it.

    Such an id is tested alone, with its requests as the sample. Only a large fall counts, as one user's may be chance.
    """
    sizes = Counter(one.cluster for one in compared.sides.new)
    fewest = max(_CROWD, _CROWD_SHARE * len(compared.sides.new))
    checks = []
    for cluster in sorted(cluster for cluster, size in sizes.items() if size >= fewest):
        pairs = [(then, now) for then, now in compared.sides.pairs() if now.cluster == cluster]
        own = [now._replace(cluster=now.request.id) for _, now in pairs]
        sides = replace(compared.sides, old=[then for then, _ in pairs], new=own)
        # Small measures such as recall cannot fall by a third of their scale, so losing most of their size will do.
        height = abs((sides.statistic.figure(sides.old) or 0.0) - compared.spec.worst)
        margin = max(min(_CROWD_FALL * compared.scale, _RUIN * height), compared.margin)
        check = compared.check(sides, "mean", "few", margin)
        if check:
            check.among = cluster
            check.slack = 0.75 * margin
            checks.append(check)
    return checks
