"""Facts of the lists, which need no judge. Each is a check whose `dimension` is the name that `allow` takes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import attrgetter
from statistics import median_low

from ..._model.fingerprint import digest
from ..._model.request import Item, Request, cluster_of, is_empty
from ..._scoring.statistic import RequestValue
from ..._stats.interval import TINY
from .sides import Sides
from .tolerance import Tolerance
from .verdicts import Check

FACTS = ("length", "repeats", "seen", "fields", "category_runs", "sameness")
#: A field counts as expected where this share of the baseline's items has it.
_EXPECTED = 0.9
#: A flaw that the baseline never had needs no test once this many users meet it.
_FEWEST_FLAWED = 3
#: A fact that is worse by this many margins must be shown to hold.
_FAR_WORSE = 10
#: In fewer lists than this, one item is a large share by chance.
_FEWEST_FOR_SAMENESS = 5


@dataclass(frozen=True)
class _Fact:
    """The accepted harm is `margin`, or the share `of_baseline` of the baseline's figure if that is more."""

    name: str
    measure: str
    sides: Sides
    worse: int
    margin: float = 0.0
    of_baseline: float = 0.0

    def check(self, confidence: float) -> Check | None:
        check = self.sides.check(self.name, self.measure, "facts", margin=0, worse=self.worse, confidence=confidence)
        if check:
            check.margin = max(self.margin, self.of_baseline * check.before)
            largest = max(one.value for one in [*self.sides.old, *self.sides.new])
            check.difference = check.difference.within(-largest, largest)
        return check


@dataclass(frozen=True)
class BrokenList:
    """A fact that got worse in one request."""

    case: str
    fact: str
    measure: str
    before: float
    after: float


class Lists:
    """The lists of both sides. Where they are `paired`, both hold the same requests in the same order."""

    def __init__(self, old: Sequence[Request], new: Sequence[Request], tolerance: Tolerance, *, paired: bool) -> None:
        self._tolerance = tolerance
        everything = Sides([_bare(request) for request in old], [_bare(request) for request in new], paired)
        self._sides = everything.valued(lambda one: len(one.request.items) or None)
        self._flaws = [fact for fact in self._flaws_of_one_list() if fact.name not in tolerance.allowed]

    def checks(self) -> list[Check]:
        patterns = [fact for fact in self._patterns() if fact.name not in self._tolerance.allowed]
        checks = []
        for fact in [*self._flaws, *patterns]:
            check = fact.check(self._tolerance.confidence)
            if check is None:
                continue
            if check.beyond_margin:
                _weigh(check, fact, is_flaw=fact in self._flaws)
            checks.append(check)
        return checks

    def sides_of(self, measure: str) -> Sides | None:
        """Each list's own count of a flaw. None for a fact of the whole set."""
        return next((fact.sides for fact in self._flaws if fact.measure == measure), None)

    def broken(self, cases: Collection[str]) -> list[BrokenList]:
        """Of paired lists that must pass alone."""
        found = []
        for fact in self._flaws:
            for then, now in fact.sides.where(lambda request: request.id in cases).pairs():
                if (now.value - then.value) * fact.worse > fact.margin + TINY:
                    found.append(BrokenList(now.request.id, fact.name, fact.measure, then.value, now.value))
        return found

    def _counted(self, count: Callable[[Request], float | None]) -> Sides:
        return self._sides.valued(lambda one: count(one.request))

    def _flaws_of_one_list(self) -> Iterator[_Fact]:
        yield _Fact("length", "length", self._sides, -1, of_baseline=0.01)
        yield _Fact("repeats", "repeats", self._counted(_repeats), 1, margin=0.01, of_baseline=0.1)
        yield _Fact("seen", "seen", self._counted(_seen), 1, margin=0.01, of_baseline=0.1)
        old_items = [item for one in self._sides.old for item in one.request.items]
        for path in _expected_fields(old_items):
            yield _Fact("fields", f"field:{path}", self._counted(partial(_share_with, path)), -1, margin=0.01)

    def _patterns(self) -> Iterator[_Fact]:
        yield _Fact("category_runs", "category_runs", self._counted(_like_neighbours), 1, margin=0.1)
        sides = _evenly(self._sides)
        if min(len(sides.old), len(sides.new)) < _FEWEST_FOR_SAMENESS:
            return
        # Longer lists overlap more by nature, so both sides are cut to one length.
        length = min(median_low(len(one.request.items) for one in side) for side in (sides.old, sides.new))
        yield _Fact("sameness", "distinct_items", _across(sides, _distinct_items, length), -1, of_baseline=0.25)
        # Among hardly more items than one list holds, some item is in most lists whatever the ranking.
        if len({item.id for one in sides.old for item in one.request.items}) <= 2 * length:
            return
        yield _Fact("sameness", "commonest_item", _across(sides, _holds_commonest, length), 1, margin=0.2)
        if length > 1 and all(one.request.ordered for one in [*sides.old, *sides.new]):
            yield _Fact("sameness", "commonest_first", _across(sides, _holds_commonest, 1), 1, margin=0.25)


def _weigh(check: Check, fact: _Fact, *, is_flaw: bool) -> None:
    """Of a fact that is worse by more than its margin. Counting has no noise, so few cases can say enough."""
    one_sided = is_flaw and check.rose == 0
    check.required = check.difference.se is not None and (one_sided or check.harm > _FAR_WORSE * check.margin)
    if one_sided and _never_had_it(fact):
        flawed = {now.cluster for then, now in fact.sides.pairs() if now.value != then.value}
        check.collapsed = len(flawed) >= _FEWEST_FLAWED or check.fell == len(fact.sides.new)


def _never_had_it(fact: _Fact) -> bool:
    """Every list of the baseline was alike in this, such as ten items long, or with no repeat."""
    return len({one.value for one in fact.sides.old}) == 1


def _bare(request: Request) -> RequestValue:
    return RequestValue(request, cluster_of(request), 0.0, ())


def _repeats(request: Request) -> float:
    return len(request.items) - len({item.id for item in request.items})


def _seen(request: Request) -> float | None:
    if request.user is None or not request.user.history:
        return None
    shown = {item.id for item in request.items}
    return len(shown.intersection(map(attrgetter("id"), request.user.history)))


def _field(item: Item, path: str) -> object:
    name, _, key = path.partition(".")
    return item.attributes.get(key) if key else getattr(item, name)


def _expected_fields(items: Sequence[Item]) -> list[str]:
    """An attribute that only some items have, such as `sponsored`, may vanish for good reasons."""
    distinct = list({id(item): item for item in items}.values())
    paths = [name for name in Item.model_fields if name not in ("id", "attributes")]
    keys = Counter(key for item in distinct for key in item.attributes)
    paths += sorted(f"attributes.{key}" for key, n in keys.items() if n >= _EXPECTED * len(distinct))
    expected = []
    for path in paths:
        having = sum(not is_empty(_field(item, path)) for item in distinct)
        if having and having >= _EXPECTED * len(distinct):
            expected.append(path)
    return expected


def _share_with(path: str, request: Request) -> float:
    return sum(not is_empty(_field(item, path)) for item in request.items) / len(request.items)


def _like_neighbours(request: Request) -> float | None:
    """The share of neighbouring items that have one category."""
    categories = [item.category for item in request.items]
    neighbours = [first == second for first, second in pairwise(categories) if first and second]
    if not (neighbours and request.ordered):
        return None
    return sum(neighbours) / len(neighbours)


def _evenly(sides: Sides) -> Sides:
    """One list for each user, and as many users on each side, since more lists hold more distinct items."""
    if sides.paired:
        firsts = {now.cluster: now.request.id for now in reversed(sides.new)}
        chosen = set(firsts.values())
        # A set with hardly any user ids still shows sameness across its requests.
        if len(chosen) < _FEWEST_FOR_SAMENESS:
            return sides
        return sides.where(lambda request: request.id in chosen)
    old, new = ({one.cluster: one for one in side} for side in (sides.old, sides.new))
    size = min(len(old), len(new))
    kept = [[side[cluster] for cluster in sorted(side, key=digest)[:size]] for side in (old, new)]
    return replace(sides, old=kept[0], new=kept[1])


def _across(sides: Sides, values: Callable[[Sequence[set[str]]], list[float]], length: int) -> Sides:
    """For a figure of all of a side's lists. `values` gives each list a part, so that their mean is that figure."""
    revalued = []
    for side in (sides.old, sides.new):
        lists = [{item.id for item in one.request.items[:length]} for one in side]
        revalued.append([one.with_value(value) for one, value in zip(side, values(lists), strict=True)])
    return replace(sides, old=revalued[0], new=revalued[1])


def _holds_commonest(lists: Sequence[set[str]]) -> list[float]:
    counts = Counter(item for shown in lists for item in shown)
    commonest = max(counts, key=lambda item: (counts[item], item))
    return [float(commonest in shown) for shown in lists]


def _distinct_items(lists: Sequence[set[str]]) -> list[float]:
    """The jackknife's values, centred on the count: without a list, just the items that it alone holds are lost."""
    counts = Counter(item for shown in lists for item in shown)
    alone = [sum(counts[item] == 1 for item in shown) for shown in lists]
    total_alone = sum(alone)
    return [len(counts) + len(lists) * own - total_alone for own in alone]
