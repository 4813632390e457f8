"""The two sides of a comparison as requests' values, and the step from those to a check."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..._model.request import Request
from ..._scoring.means import MEAN
from ..._scoring.sets import SetStatistic, of_one_size
from ..._scoring.statistic import RequestValue, Statistic
from ..._stats.interval import TINY, Interval, independent_difference, with_least_spread
from ..._stats.means import unpaired_difference
from .verdicts import Check, Family

_CASES_KEPT = 5


@dataclass(frozen=True)
class Sides:
    """Where they are `paired`, both hold the same requests in the same order."""

    old: Sequence[RequestValue]
    new: Sequence[RequestValue]
    paired: bool
    statistic: Statistic = MEAN

    def __bool__(self) -> bool:
        return bool(self.old and self.new)

    def pairs(self) -> list[tuple[RequestValue, RequestValue]]:
        return list(zip(self.old, self.new, strict=True))

    def where(self, keep: Callable[[Request], bool]) -> "Sides":
        """Of a pair, today's request decides, so that today's tags slice both sides alike."""
        new = [one for one in self.new if keep(one.request)]
        if self.paired:
            old = [then for then, now in self.pairs() if keep(now.request)]
        else:
            old = [one for one in self.old if keep(one.request)]
        return Sides(old, new, self.paired, self.statistic)

    def valued(self, value: Callable[[RequestValue], float | None], statistic: Statistic = MEAN) -> "Sides":
        """With another value for each request. One that has none is left out, and so is its partner."""
        old: list[RequestValue] = []
        new: list[RequestValue] = []
        if self.paired:
            for then, now in self.pairs():
                before, after = value(then), value(now)
                if before is not None and after is not None:
                    old.append(then.with_value(before))
                    new.append(now.with_value(after))
        else:
            for side, kept in ((self.old, old), (self.new, new)):
                numbers = map(value, side)
                kept += [one.with_value(n) for one, n in zip(side, numbers, strict=True) if n is not None]
        return Sides(old, new, self.paired, statistic)

    def under(self, statistic: Statistic) -> "Sides":
        """The same judgments under another statistic."""
        return self.valued(lambda one: statistic.value(one.judgments), statistic)

    def evened(self) -> "Sides":
        """Arms cut to one size, where the figure is one that depends on the number of lists."""
        if self.paired or len(self.old) == len(self.new) or not isinstance(self.statistic, SetStatistic):
            return self
        old, new = of_one_size(self.old, self.new)
        return Sides(old, new, self.paired, self.statistic)

    def difference(self, confidence: float) -> Interval:
        if self.paired:
            return self.statistic.difference(self.old, self.new, confidence)
        if not self.statistic.per_request:
            before = self.statistic.interval(self.old, confidence)
            after = self.statistic.interval(self.new, confidence)
            return independent_difference(before, after, confidence)
        return unpaired_difference(
            [one.value for one in self.old],
            [one.cluster for one in self.old],
            [one.value for one in self.new],
            [one.cluster for one in self.new],
            confidence,
        )

    def check(
        self,
        dimension: str,
        measure: str,
        family: Family,
        *,
        margin: float,
        worse: int,
        confidence: float,
        step: float = math.inf,
        scale: float = math.inf,
    ) -> Check | None:
        """None where a figure is undefined. A value moves by at least `step`, and by at most `scale`."""
        sides = self.evened()
        before, after = self.statistic.figure(sides.old), self.statistic.figure(sides.new)
        if before is None or after is None:
            return None
        difference = sides.difference(confidence)
        if difference.value is None:
            return None
        difference = with_least_spread(difference, step, min(len(self.old), len(self.new)), confidence)
        check = Check(
            dimension=dimension,
            measure=measure,
            family=family,
            before=before,
            after=after,
            difference=difference.within(-scale, scale),
            margin=margin,
            worse=worse,
            required=family == "scores",
        )
        if self.statistic.per_request:
            self._point_at_requests(check)
        return check

    def _point_at_requests(self, check: Check) -> None:
        if self.paired:
            harms = {now.request.id: (now.value - then.value) * check.worse for then, now in self.pairs()}
            check.fell = sum(harm > TINY for harm in harms.values())
            check.rose = sum(harm < -TINY for harm in harms.values())
        else:
            harms = {now.request.id: (now.value - check.before) * check.worse for now in self.new}
        worst = heapq.nlargest(_CASES_KEPT, harms, key=harms.__getitem__)
        check.cases = [case for case in worst if harms[case] > TINY]
