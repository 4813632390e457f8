"""Is the sample sound? Arms of other sizes than planned have lost requests, and what is lost is seldom typical."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..._model.errors import InputError
from ..._model.request import cluster_of
from ..._model.text import count
from ..._stats.balance import split_p
from ..arguments import known, within
from ..diagnosis.result import Imbalance
from .arms import Arm

#: The usual level for a sample ratio mismatch. It is low because it fails the gate.
_MISMATCH = 0.001
#: With no planned split, arms are far from equal where chance is this unlikely and one is under `_FAR` of the other.
_UNEQUAL = 0.01
_FAR = 0.9
#: Where more than this share of the smaller arm's users is in both, requests were split and not users.
_SHARED = 0.1

Split = float | Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """A treatment's size beside the control's. `expected` is the treatment's share of the two."""

    unit: Literal["user", "request"]
    #: The arms were drawn by this unit. Users who were drawn fairly may still come back less often in one arm.
    drawn: bool
    control: int
    treatment: int
    expected: float
    planned: bool
    p: float

    @property
    def mismatched(self) -> bool:
        if self.planned:
            return self.p <= _MISMATCH
        smaller, larger = sorted([self.control, self.treatment])
        return self.p <= _UNEQUAL and smaller < _FAR * larger

    @property
    def refutes_split(self) -> bool:
        return self.planned and self.drawn and self.mismatched


def checked_split(split: Split | None, compared: Sequence[str], every_arm: Collection[str]) -> dict[str, float]:
    """The planned weight of each of the `compared` arms, of which the control is the first."""
    if split is None:
        return {}
    if not isinstance(split, Mapping):
        if len(compared) > 2:
            raise InputError(f"split is one number for {len(compared)} arms. Give each arm's share, by its name.")
        share = within("split, the treatment's share,", split, 0, 1, ends="()")
        return {compared[0]: 1 - share, compared[1]: share}
    # An arm that was planned and is not in the log at all is the worst mismatch.
    known("split", split, every_arm, "an arm that has requests")
    shares = {str(arm): share for arm, share in split.items()}
    for arm in compared:
        if arm not in shares:
            raise InputError(f"split has no share for the arm {arm!r}. Give one for each arm that is compared.")
    return {arm: within(f"The split of {arm}", shares[arm], 0, math.inf, ends="()") for arm in compared}


def sizes_of(control: Arm, arm: Arm, split: Mapping[str, float]) -> list[Sizes]:
    """By the unit that was drawn; and by requests too, where users were drawn and some came back."""
    expected = split[arm.name] / (split[arm.name] + split[control.name]) if split else 0.5
    old = Counter(cluster_of(result.request) for result in control.results)
    new = Counter(cluster_of(result.request) for result in arm.results)

    def sizes(unit: Literal["user", "request"], first: list[int], second: list[int], *, drawn: bool) -> Sizes:
        p = split_p(first, second, expected)
        return Sizes(
            unit=unit,
            drawn=drawn,
            control=sum(first),
            treatment=sum(second),
            expected=expected,
            planned=bool(split),
            p=p,
        )

    some_returned = len(old) + len(new) < old.total() + new.total()
    in_both = len(old.keys() & new.keys()) > _SHARED * min(len(old), len(new))
    if in_both or not some_returned:
        return [sizes("request", [1] * old.total(), [1] * new.total(), drawn=True)]
    return [
        sizes("user", [1] * len(old), [1] * len(new), drawn=True),
        sizes("request", list(old.values()), list(new.values()), drawn=False),
    ]


def mismatch_sentence(sizes: Sizes, control: str, arm: str) -> str:
    found = f"{arm} has {count(sizes.treatment, sizes.unit)} and {control} has {sizes.control:,}"
    chance = "p < 0.001" if sizes.p < 0.001 else f"p = {sizes.p:.3f}"
    if not sizes.planned:
        return (
            f"The arms are far from equal in size: {found}. If requests were lost, the rest are no fair sample. "
            "If that is the planned split, give it as split=, and the sizes are tested against it."
        )
    share = sizes.treatment / (sizes.treatment + sizes.control)
    found += f", which is {share:.0%} of the two where {sizes.expected:.0%} was planned ({chance})"
    if sizes.drawn:
        return (
            f"The arms' sizes do not fit the split: {found}. What is missing may be what got worse. Find where it was "
            "lost, in assignment or in logging."
        )
    return (
        f"The users fit the split, but their requests do not: {found}. Either requests were lost, or the treatment "
        "changed how often users come back."
    )


def imbalance_sentence(imbalance: Imbalance, control: str, arm: str) -> str:
    return (
        f"The arms' users differ: {imbalance.condition} in {imbalance.after:.0%} of {arm}'s requests and "
        f"{imbalance.before:.0%} of {control}'s. If that was so before the treatment, the split is unfair and the "
        "scores may differ for that reason alone."
    )
