"""How a session stands: its headline, and its gates with those about single requests gathered by test."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .._model.gate import GateResult
from .._model.text import count
from .._scoring.pairing import is_fault, tally, why_unscored
from .._scoring.report import Report
from .._scoring.run import BaseRun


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
    def title(self) -> str:
        return _test(self.first).partition("::")[2] or self.first.name

    @property
    def verdict(self) -> str:
        verdict = self.first.verdict
        if self.per_request:
            verdict = "failed" if self.failed else "passed"
        if self.failed and all(gate.expected for gate in self.failed):
            return f"{verdict}, as expected"
        if self.test_failed and not self.failed:
            return f"{verdict}, but its test failed"
        if self._has_gain and not self.failed:
            return f"{verdict}, with a gain"
        return verdict

    @property
    def _undecided(self) -> bool:
        return not self.per_request and self.first.verdict == "inconclusive"

    @property
    def _has_gain(self) -> bool:
        if self.first.name != "no_regression":
            return False
        return any(dimension.get("gained") for dimension in self.first.data.get("dimensions", ()))

    @property
    def tone(self) -> Literal["good", "warn", "bad"]:
        if any(not gate.expected for gate in self.failed):
            return "bad"
        if self.failed or self.test_failed or self._undecided:
            return "warn"
        return "good"

    @property
    def summary(self) -> str:
        if not self.per_request:
            return self.first.summary
        requests = count(len({gate.case for gate in self.gates}), "request")
        if self.first.name == "snapshot":
            # A request that matches makes no gate, so there is no total to give.
            return f"{requests} did not match the recorded version."
        failed = len({gate.case for gate in self.failed})
        return f"{failed:,} of {requests} failed." if failed else f"{requests} passed."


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
    """Failed first, and gates on a whole set before those on single requests."""
    places: dict[object, list[int]] = {}
    for index, gate in enumerate(report.gates):
        key = index if gate.case is None else (_test(gate), gate.name, gate.set, gate.run)
        places.setdefault(key, []).append(index)
    failed_tests = _failed_tests(report)
    groups = []
    for indexes in places.values():
        gates = [report.gates[index] for index in indexes]
        groups.append(GateGroup(indexes[0], gates, any(gate.test in failed_tests for gate in gates)))
    return sorted(groups, key=lambda group: (("bad", "warn", "good").index(group.tone), group.per_request))


class Caveat(NamedTuple):
    text: str
    #: The run that it is about, and the filter of the requests' table that lists the cases.
    run: BaseRun | None = None
    show: str = ""


@dataclass(frozen=True)
class Standing:
    """`good` needs a gate, every gate passed and decided, no problem or skip, and no score lost to a fault."""

    tone: Literal["good", "warn", "bad"]
    headline: str
    groups: Sequence[GateGroup]
    caveats: Sequence[Caveat]


def standing(report: Report) -> Standing:
    groups, missing = gate_groups(report), gaps(report)
    caveats = [*missing, *(Caveat(f"Skipped: {test}") for test in report.skipped)]
    tones = Counter(group.tone for group in groups)
    gates = count(len(groups), "gate")
    if tones["bad"]:
        return Standing("bad", f"{tones['bad']:,} of {gates} failed", groups, caveats)
    if report.problems:
        return Standing("bad", f"The run had {count(len(report.problems), 'problem')}", groups, caveats)
    if not groups:
        return Standing("warn", "No gate ran, so there is no verdict", groups, caveats)
    expected = sum(bool(group.failed) for group in groups)
    counts = {"passed": tones["good"], "could not decide": tones["warn"] - expected, "failed as expected": expected}
    found = [(n, outcome) for outcome, n in counts.items() if n]
    parts = [f"{n if index else count(n, 'gate')} {outcome}" for index, (n, outcome) in enumerate(found)]
    parts += [f"{count(len(report.skipped), 'test')} skipped"] if report.skipped else []
    headline = ", ".join([*parts, "but scores are missing"] if missing else parts)
    return Standing("warn" if caveats or tones["warn"] else "good", headline, groups, caveats)


def gaps(report: Report) -> list[Caveat]:
    found = []
    for run in report.runs:
        faults = Counter(why_unscored(judgment) for judgment in run.judgments if is_fault(judgment))
        if faults:
            text = f"{run.set}, {run.label}: {count(faults.total(), 'judgment')} failed: {tally(faults)}."
            found.append(Caveat(text, run, "faults"))
        errors = sum(result.error is not None for result in run)
        if errors:
            text = f"{run.set}, {run.label}: the recommender gave no list for {count(errors, 'request')}."
            found.append(Caveat(text, run, "errors"))
    return found
