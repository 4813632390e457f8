"""What the search for who was hit found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._stats.interval import Interval
from ..checks.check import Check

#: Where all changed alike, the search still names a group now and then. Above this p-value, one may be chance.
_CLEAR = 0.01


@dataclass(frozen=True, kw_only=True)
class GroupEffect:
    """One check of the whole, in a group and among everyone else."""

    check: Check
    before: float
    after: float
    others_change: float
    #: The group's change less the others', with an interval that allows for the search.
    gap: Interval
    #: The group got worse, and by more than the others.
    hit: bool


class Feed(NamedTuple):
    """A request and its figure. Only a paired request has one from `before`."""

    case: str
    before: float | None
    after: float


@dataclass(frozen=True, kw_only=True)
class Group:
    """It holds no request of an earlier group. Its size is that on the new side, and `share` is of that side."""

    #: Its conditions, as `slices` takes them.
    name: str
    #: The earlier groups that share requests with its conditions. Those requests are left to them.
    outside: Sequence[str]
    requests: int
    users: int
    share: float
    #: Of its leading effect, allowing for the search.
    p: float
    #: The one in which it stands out most leads, and the feeds come worst first in that.
    effects: Sequence[GroupEffect]
    feeds: Sequence[Feed]
    #: Typical feeds of the same group in the control, where requests are not paired.
    control_feeds: Sequence[Feed]

    @property
    def is_clear(self) -> bool:
        return self.p <= _CLEAR


class Imbalance(NamedTuple):
    """The share of each arm's requests of which a condition holds."""

    condition: str
    before: float
    after: float


class ExposureShare(NamedTuple):
    """The share of all places in the lists that one category or author has."""

    name: str
    before: float
    after: float


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    #: The clearest first.
    groups: Sequence[Group] = ()
    #: The paths that were grouped by, and the number of groups that were tried.
    searched: Sequence[str] = ()
    candidates: int = 0
    #: The number of requests in the sample, where only a sample was searched.
    sample: int | None = None
    #: Why each trait was not grouped by.
    left_out: Mapping[str, str] = field(default_factory=dict)
    imbalances: Sequence[Imbalance] = ()
    #: For each dimension that failed, the least share of requests that carries half of its change.
    reach: Mapping[str, float] = field(default_factory=dict)
    #: By 'category' and 'author', from the largest gain to the largest loss. Only where requests are paired.
    exposure: Mapping[str, Sequence[ExposureShare]] = field(default_factory=dict)
