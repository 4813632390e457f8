"""A session's gates as a report lists them: those about single requests are gathered by test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .._model.gate import GateResult
from .._model.text import count
from .._scoring.report import Report

Tone = Literal["good", "warn", "bad"]
_GRAVEST_FIRST = ("bad", "warn", "good")

#: By verdict, for a gate that passed and is not green.
_DOUBTS = {"inconclusive": "the result is inconclusive", "accepted": "it has a cost that was accepted"}
_STEPS_AFTER_A_PASS = {
    "inconclusive": "Merge only if you can live with that doubt. With strict=True, it would block the merge.",
    "accepted": "Merge if you agree with that reason.",
}


class Statement(NamedTuple):
    """What was found, and what to do about it. Either may be empty."""

    text: str
    tone: Tone
    next_step: str = ""

    @property
    def step_and_command(self) -> tuple[str, str]:
        """A step may end in a command, after a colon."""
        words, *command = re.split(r"(?<=:) (?=(?:recjudge|pytest) )", self.next_step, maxsplit=1)
        return words, "".join(command)


@dataclass(frozen=True)
class GateGroup:
    """One gate on a whole set, or all that one test made on single requests. `index` is the first one's place."""

    index: int
    gates: Sequence[GateResult]
    #: A test that made one of these gates failed, whether on them or on something else.
    test_failed: bool = False

    @property
    def first(self) -> GateResult:
        return self.gates[0]

    @property
    def per_request(self) -> bool:
        return self.first.case is not None

    @property
    def failed(self) -> list[GateResult]:
        return [gate for gate in self.gates if not gate.passed]

    @property
    def blocks(self) -> bool:
        return any(not gate.expected for gate in self.failed)

    @property
    def title(self) -> str:
        return _test(self.first).partition("::")[2] or self.first.name

    @property
    def verdict(self) -> str:
        verdict = self.first.verdict.replace("_", " ")
        if self.per_request:
            verdict = "failed" if self.failed else "passed"
        if self.failed:
            return verdict if self.blocks else f"{verdict}, as expected"
        if self.test_failed:
            return f"{verdict}, but its test failed"
        return f"{verdict}, with a gain" if self._has_gain else verdict

    @property
    def _has_gain(self) -> bool:
        if (self.first.name, self.first.verdict) != ("no_regression", "held"):
            return False
        return any(dimension.get("gained") for dimension in self.first.data.get("dimensions", ()))

    @property
    def doubt(self) -> str | None:
        """Why it is not green, though it blocks nothing."""
        if self.failed:
            return "a gate failed as its test expects"
        return None if self.per_request else _DOUBTS.get(self.first.verdict)

    @property
    def tone(self) -> Tone:
        if self.blocks:
            return "bad"
        return "warn" if self.doubt or self.test_failed else "good"

    @property
    def decides_for_itself(self) -> bool:
        """As an experiment does, which asks whether to ship each arm, and not whether to merge."""
        return bool(self.first.data.get("decisions"))

    @property
    def statements(self) -> list[Statement]:
        if self.decides_for_itself:
            return [Statement(**decision) for decision in self.first.data["decisions"]]
        return [Statement(self._finding(), self.tone, self._next_step())]

    def _finding(self) -> str:
        gate = self.first
        if not self.per_request:
            # The regression gate's summary opens with a decision of its own, and a report has one for all gates.
            return str(gate.data.get("finding", gate.summary))
        requests = count(len({one.case for one in self.gates}), "request")
        if gate.name == "snapshot":
            # A request that matches makes no gate, so there is no total to give.
            outcome = "did not match" if gate.verdict == "differs" else "could not be compared with"
            return f"{gate.set}: {requests} {outcome} the recorded version."
        failed = len({one.case for one in self.failed})
        outcome = f"failed on {failed:,} of" if failed else "passed on"
        return f"{gate.set}: {gate.name} {outcome} {requests}."

    def _next_step(self) -> str:
        gate = self.first
        if not self.blocks:
            return "" if self.failed or self.per_request else _STEPS_AFTER_A_PASS.get(gate.verdict, "")
        if all((one.name, one.verdict) == ("snapshot", "differs") for one in self.failed):
            return "If that is intended, record it: pytest --snapshot-update"
        return gate.data.get("next_step") or "Read its evidence, mend the cause, and run again."


def _test(gate: GateResult) -> str:
    test = gate.test or ""
    return test if gate.case is None else test.partition("[")[0]


def _failed_tests(report: Report) -> set[str]:
    failed = {gate.test for gate in report.gates if gate.test and not (gate.passed or gate.expected)}
    for problem in report.problems:
        # A problem begins with its test's id and a colon, but the id may hold colons of its own.
        failed.update(problem[: colon.start()] for colon in re.finditer(": ", problem))
    return failed


def gate_groups(report: Report) -> list[GateGroup]:
    """Failed first. Among equals, the regression gate leads and those on single requests come last."""
    places: dict[object, list[int]] = {}
    for index, gate in enumerate(report.gates):
        key = index if gate.case is None else (_test(gate), gate.name, gate.set, gate.run)
        places.setdefault(key, []).append(index)
    failed_tests = _failed_tests(report)
    groups = []
    for indexes in places.values():
        gates = [report.gates[index] for index in indexes]
        groups.append(GateGroup(indexes[0], gates, any(gate.test in failed_tests for gate in gates)))
    return sorted(groups, key=_rank)


def _rank(group: GateGroup) -> tuple[int, bool, bool]:
    return _GRAVEST_FIRST.index(group.tone), group.per_request, group.first.name != "no_regression"
