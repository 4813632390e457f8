"""What a diagnosis found. It is `diagnosis` in the `data` of a gate."""

from dataclasses import dataclass, field
from typing import Literal

from ..._stats.interval import Interval

#: What is 'further' is an order, a finer value or a fact of the lists. It is looked at only where it regressed.
Kind = Literal["dimension", "signal", "further"]


@dataclass(frozen=True, kw_only=True)
class GroupEffect:
    """One dimension, signal or fact, in a group and among everyone else."""

    name: str
    kind: Kind
    before: float
    after: float
    others_before: float
    others_after: float
    #: The group's change less the others', with an interval that allows for the search.
    gap: Interval
    #: The group got worse, and by more than the others.
    hit: bool


@dataclass(frozen=True)
class Feed:
    """A request and its figure. Only a paired request has one from `before`."""

    case: str
    before: float | None
    after: float


@dataclass(frozen=True, kw_only=True)
class Group:
    """It holds no request of an earlier group. Its size is that on the new side, and `share` is of that side."""

    name: str
    #: The attribute paths that it is made of, and 'tags'.
    paths: list[str]
    #: The earlier groups that share requests with its conditions. Those requests are left to them.
    outside: list[str]
    requests: int
    users: int
    share: float
    #: The one in which it stands out most comes first, and the feeds are the worst in that.
    effects: list[GroupEffect]
    feeds: list[Feed]
    #: Typical feeds of the same group in the control, where requests are not paired.
    control_feeds: list[Feed]


@dataclass(frozen=True)
class LeftOut:
    """Something that was not grouped by, since the treatment may have changed it."""

    name: str
    reason: str


@dataclass(frozen=True)
class Imbalance:
    """The share of each arm's requests of which a condition holds. `p` allows for the number of conditions."""

    condition: str
    before: float
    after: float
    p: float


@dataclass(frozen=True)
class Spread:
    """`reach` is the least share of requests that carries half of the change."""

    kind: Literal["broad", "concentrated"]
    reach: float


@dataclass(frozen=True)
class Exposure:
    """The share of all places in the lists that one category or author has."""

    name: str
    before: float
    after: float


@dataclass(frozen=True)
class ExposureChange:
    field: Literal["category", "author"]
    gained: list[Exposure]
    lost: list[Exposure]


@dataclass(kw_only=True)
class Diagnosis:
    #: The clearest first.
    groups: list[Group] = field(default_factory=list)
    #: The paths that were grouped by, and the number of groups that were tried.
    searched: list[str] = field(default_factory=list)
    candidates: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    imbalances: list[Imbalance] = field(default_factory=list)
    #: The slices that were asked for by name. Their intervals allow for their number.
    slices: list[Group] = field(default_factory=list)
    #: By dimension, for those that changed by more than their margin.
    spread: dict[str, Spread] = field(default_factory=dict)
    #: Only where requests are paired.
    exposure: list[ExposureChange] = field(default_factory=list)
