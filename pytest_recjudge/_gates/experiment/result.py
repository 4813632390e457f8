"""What `assert_experiment` found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..checks.check import Check
from ..checks.verdicts import counts, gravest
from ..diagnosis.result import Diagnosis
from .arms import Arms


class Caveat(NamedTuple):
    """Something that keeps a result from being taken as it stands, and what to do about it."""

    text: str
    remedy: str


class Finding(NamedTuple):
    """One sentence on what changed in the feeds, and the requests that show it best."""

    text: str
    dimension: str
    examples: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Treatment:
    arms: Arms
    goals: Sequence[Check]
    #: What must hold: the other signals, the other dimensions, and the lists.
    basics: Sequence[Check]
    #: The signals and dimensions that decide nothing.
    shown: Sequence[Check] = ()
    #: The arms are not of the planned sizes or, with no plan, are far from equal.
    mismatch: Caveat | None = None
    #: With any of these there is no verdict, and with any of the doubts no plain pass.
    problems: Sequence[Caveat] = ()
    doubts: Sequence[Caveat] = ()
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    findings: Sequence[Finding] = ()
    alpha: float

    @property
    def name(self) -> str:
        return self.arms.treatment.name

    @property
    def checks(self) -> list[Check]:
        return [*self.goals, *self.basics]

    @property
    def goal(self) -> str:
        return gravest((check.verdict for check in self.goals), "none")

    @property
    def basic(self) -> str:
        verdicts = [check.verdict for check in self.basics if counts(check, self.alpha)]
        return gravest(verdicts, "held" if self.basics else "none")

    @property
    def verdict(self) -> str:
        if self.mismatch in self.problems:
            return "incomplete"
        if self.basic == "regressed":
            return "regressed"
        if self.problems:
            return "incomplete"
        if self.goal in ("missed", "worsened"):
            return "missed"
        return "inconclusive" if self.doubts or self.basic == "inconclusive" else "passed"


_GRAVEST_FIRST = ("regressed", "incomplete", "missed", "inconclusive", "passed")


def gravest_first(treatments: Sequence[Treatment]) -> list[Treatment]:
    """A broken split leads, whatever else failed."""
    return sorted(treatments, key=lambda one: (one.mismatch is None, _GRAVEST_FIRST.index(one.verdict)))


def verdict_of(treatments: Sequence[Treatment]) -> str:
    return min((one.verdict for one in treatments), key=_GRAVEST_FIRST.index)
