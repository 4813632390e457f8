"""How a session stands: its headline, and its gates with those about single requests gathered by test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .._model.gate import Gate
from .._model.report import Report
from .._model.text import count
from .._scoring.pairing import is_fault, tally, why_unscored


@dataclass(frozen=True)
class GateGroup:
    """One gate on a whole set, or all that one test made on single requests. `index` is the first one's place."""

    index: int
    gates: Sequence[Gate]

    @property
    def first(self) -> Gate:
        return self.gates[0]

    @property
    def per_request(self) -> bool:
        return self.first.case is not None

    @property
    def failed(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]

    @property
    def title(self) -> str:
        return _test(self.first).partition("::")[2] or self.first.name

    @property
    def verdict(self) -> str:
        verdict = ("failed" if self.failed else "passed") if self.per_request else self.first.verdict
        return f"{verdict}, as expected" if self.failed and all(gate.expected for gate in self.failed) else verdict

    @property
    def tone(self) -> Literal["good", "warn", "bad"]:
        if self.failed:
            return "warn" if all(gate.expected for gate in self.failed) else "bad"
        return "warn" if self.verdict == "inconclusive" else "good"

    @property
    def summary(self) -> str:
        if not self.per_request:
            return self.first.summary
        requests = count(len({gate.case for gate in self.gates}), "request")
        failed = len({gate.case for gate in self.failed})
        return f"{failed:,} of {requests} failed." if failed else f"{requests} passed."


def _test(gate: Gate) -> str:
    test = gate.test or ""
    return test if gate.case is None else test.partition("[")[0]


def gate_groups(report: Report) -> list[GateGroup]:
    """Failed first, and gates on a whole set before those on single requests."""
    places: dict[object, list[int]] = {}
    for index, gate in enumerate(report.gates):
        key = index if gate.case is None else (_test(gate), gate.name, gate.set, gate.run)
        places.setdefault(key, []).append(index)
    groups = [GateGroup(indexes[0], [report.gates[index] for index in indexes]) for indexes in places.values()]
    return sorted(groups, key=lambda group: (("bad", "warn", "good").index(group.tone), group.per_request))


@dataclass(frozen=True)
class Standing:
    """`good` needs a gate, every gate passed and decided, no problem or skip, and no score lost to a fault."""

    tone: Literal["good", "warn", "bad"]
    headline: str
    groups: Sequence[GateGroup]
    caveats: Sequence[str]


def standing(report: Report) -> Standing:
    groups, missing = gate_groups(report), gaps(report)
    caveats = [*missing, *(f"Skipped: {test}" for test in report.skipped)]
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


def gaps(report: Report) -> list[str]:
    found = []
    for run in report.runs:
        if faults := Counter(why_unscored(judgment) for judgment in run.judgments if is_fault(judgment)):
            found.append(f"{run.set}, {run.label}: {count(faults.total(), 'judgment')} failed: {tally(faults)}.")
        if errors := sum(result.error is not None for result in run):
            found.append(f"{run.set}, {run.label}: the recommender gave no list for {count(errors, 'request')}.")
    return found
