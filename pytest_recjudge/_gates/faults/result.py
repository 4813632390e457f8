"""What `assert_faults_caught` found. `Gate.data` is its JSON."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["caught", "missed", "not applicable", "not judged"]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One fault, and what the regression gate made of it."""

    fault: str
    words: str
    outcome: Outcome
    #: How many lists it changed.
    lists: int
    #: The regression gate's, where it ran.
    verdict: str | None = None
    #: What caught it, what would help to catch it, or why it was not tried.
    why: str


@dataclass(frozen=True)
class FaultsResult:
    at_least: float
    trials: list[Trial]
    #: Why the gate cannot be put to the test.
    problems: list[str]

    def with_outcome(self, outcome: Outcome) -> list[Trial]:
        return [trial for trial in self.trials if trial.outcome == outcome]

    @property
    def verdict(self) -> str:
        caught, missed = len(self.with_outcome("caught")), len(self.with_outcome("missed"))
        if self.problems or self.with_outcome("not judged") or not (caught or missed):
            return "incomplete"
        return "passed" if caught / (caught + missed) >= self.at_least else "failed"
