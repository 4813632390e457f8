"""What `assert_experiment` found. `Gate.data` is its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..diagnosis.result import Diagnosis
from ..old_checks.changes import ListChanges
from ..old_checks.verdicts import Check
from .arms import ArmFigures
from .sample import Sizes
from .shifts import Shift


@dataclass(frozen=True)
class Finding:
    """One sentence of the summary, and the requests of each arm that show it."""

    topic: str
    text: str
    arm: str
    dimension: str | None
    cases: Sequence[str] = ()
    control_cases: Sequence[str] = ()


@dataclass(kw_only=True)
class Effect:
    """One treatment's effect on one dimension. The first check is the mean of the whole arm."""

    dimension: str
    kind: str
    scope: str
    verdict: str = "incomplete"
    checks: list[Check] = field(default_factory=list)
    #: Order, finer values and harm to a few. A goal has none.
    further_checks: list[Check] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    control_cases: list[str] = field(default_factory=list)
    spread: str | None = None
    reach: float | None = None
    by_position: list[Shift] = field(default_factory=list)
    #: The first `head` positions less the rest.
    head: int | None = None
    head_over_tail: Shift | None = None
    by_tag: list[Shift] = field(default_factory=list)
    features: list[Shift] = field(default_factory=list)
    #: The unscored or failed share, where it differs between the arms.
    uneven: Shift | None = None
    problem: str | None = None

    @property
    def all_checks(self) -> list[Check]:
        return self.checks + self.further_checks

    @property
    def moved(self) -> bool:
        return self.verdict in ("met", "worsened", "regressed")


@dataclass(kw_only=True)
class Treatment:
    arm: str
    verdict: str = "incomplete"
    goal: str = "none"
    basic: str = "none"
    dimensions: list[Effect]
    facts: list[Check] = field(default_factory=list)
    #: How the lists changed, where requests are paired.
    changes: ListChanges | None = None
    behavior: list[Shift] = field(default_factory=list)
    #: The signals that must hold. Each check's `dimension` is its signal.
    guardrails: list[Check] = field(default_factory=list)
    #: Its size beside the control's, where requests are not paired.
    sizes: list[Sizes] = field(default_factory=list)
    #: Why its sizes or its guardrails allow no verdict.
    problems: list[str] = field(default_factory=list)
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    findings: list[Finding] = field(default_factory=list)

    @property
    def basic_checks(self) -> list[Check]:
        basics = [effect for effect in self.dimensions if effect.kind == "basic"]
        return [check for effect in basics for check in effect.all_checks] + self.guardrails + self.facts


@dataclass(kw_only=True)
class Experiment:
    verdict: str
    alpha: float
    paired: bool
    control: str
    problems: list[str]
    arms: list[ArmFigures]
    treatments: list[Treatment]
