"""How a session stands: its headline, and its gates with those about single requests gathered by test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .._analysis.pairing import is_fault, tally, why_unscored
from .._model.gate import Gate
from .._model.report import Report
from .._model.text import count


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
        if self.per_request:
            return "failed" if self.failed else "passed"
        return self.first.verdict

    @property
    def tone(self) -> Literal["good", "warn", "bad"]:
        return "bad" if self.failed else "warn" if self.verdict == "inconclusive" else "good"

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
    """`good` needs a gate, every gate passed and decided, no problem, and no score lost to a fault."""

    tone: Literal["good", "warn", "bad"]
    headline: str
    groups: Sequence[GateGroup]
    caveats: Sequence[str]


def standing(report: Report) -> Standing:
    groups, caveats = gate_groups(report), gaps(report)
    tones = Counter(group.tone for group in groups)
    gates = count(len(groups), "gate")
    if tones["bad"]:
        return Standing("bad", f"{tones['bad']:,} of {gates} failed", groups, caveats)
    if report.problems:
        return Standing("bad", f"The run had {count(len(report.problems), 'problem')}", groups, caveats)
    if not groups:
        return Standing("warn", "No gate ran, so there is no verdict", groups, caveats)
    if caveats:
        return Standing("warn", "No gate failed, but scores are missing", groups, caveats)
    if tones["warn"]:
        return Standing("warn", f"No gate failed, but {tones['warn']:,} of {gates} could not decide", groups, caveats)
    return Standing("good", f"{gates} passed", groups, caveats)


def gaps(report: Report) -> list[str]:
    found = []
    for run in report.runs:
        if faults := Counter(why_unscored(judgment) for judgment in run.judgments if is_fault(judgment)):
            found.append(f"{run.set} ({run.label}): {count(faults.total(), 'judgment')} failed: {tally(faults)}.")
        if errors := sum(result.error is not None for result in run):
            found.append(f"{run.set} ({run.label}): the recommender gave no list for {count(errors, 'request')}.")
    return found
