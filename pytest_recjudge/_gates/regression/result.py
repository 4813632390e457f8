"""What `assert_no_regression` found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..._scoring.pairs import Pairing
from ..._stats.interval import Interval
from ..checks.check import Check
from ..checks.verdicts import counts, gravest
from ..diagnosis.result import Diagnosis
from .evaluator_change import EvaluatorChange


@dataclass(frozen=True, kw_only=True)
class Failure:
    """One reason not to merge."""

    #: Tells it from the others, and is the same in every run.
    key: str
    #: The dimension or the check of the lists that it is about.
    name: str | None = None
    verdict: str
    text: str
    #: The harm, on its own scale, or a number of requests. None where it cannot be accepted, as a lost score cannot.
    size: float | None = None
    examples: Sequence[str] = ()
    #: The reason for which it was accepted.
    accepted: str | None = None


@dataclass(frozen=True, kw_only=True)
class DimensionChange:
    """`before` is as recorded. The checks compare lists that are scored alike, and its own figure comes first."""

    dimension: str
    verdict: str = "incomplete"
    #: What differs in its evaluator.
    evaluator_changes: Sequence[str] = ()
    #: Its judge changed behind its name, and the run holds answers of both.
    mixed_judges: bool = False
    before: float | None = None
    judge_part: Interval | None = None
    checks: Sequence[Check] = ()
    evaluator: EvaluatorChange | None = None
    #: The share of the baseline's scores that are the best, where it is so high that levels hide most changes.
    saturated: float | None = None
    problems: Sequence[str] = ()
    caveats: Sequence[str] = ()

    @property
    def figure(self) -> Check | None:
        return next((check for check in self.checks if check.kind == "mean"), None)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    alpha: float
    pairing: Pairing
    dimensions: Sequence[DimensionChange]
    #: The checks of the lists.
    lists: Sequence[Check]
    failures: Sequence[Failure]
    #: The checks that are switched off.
    off: Collection[str] = ()
    #: So much of today's set is new that the verdict cannot be `held`.
    outgrown: bool = False
    #: About the baseline and its acceptances.
    remarks: Sequence[str] = ()
    #: Who was hit, where the lists got worse.
    diagnosis: Diagnosis | None = None

    @property
    def checks(self) -> list[Check]:
        """The primary measure's come first."""
        ordered = sorted(self.dimensions, key=lambda one: not (one.figure and one.figure.role == "primary"))
        return [check for dimension in ordered for check in dimension.checks] + list(self.lists)

    @property
    def tabled(self) -> list[Check]:
        """Without those that, under a new evaluator, compared the same lists with themselves."""
        if self.pairing.inputs_changed:
            return self.checks
        judged = {one.dimension for one in self.dimensions if one.evaluator}
        return [check for check in self.checks if check.name not in judged or check.kind == "labels"]

    @property
    def primary(self) -> Check | None:
        return next((check for check in self.checks if check.role == "primary"), None)

    @property
    def open_failures(self) -> list[Failure]:
        return [failure for failure in self.failures if failure.accepted is None]

    @property
    def doubts(self) -> list[Check]:
        return [check for check in self.checks if check.verdict == "inconclusive" and counts(check, self.alpha)]

    @property
    def verdict(self) -> str:
        if self.failures:
            return gravest((failure.verdict for failure in self.open_failures), "accepted")
        is_open = self.doubts or self.outgrown or any(one.verdict == "inconclusive" for one in self.dimensions)
        return "inconclusive" if is_open else "held"
