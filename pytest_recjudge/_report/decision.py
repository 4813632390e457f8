"""One decision for a whole session: whether to merge, why, and what to do next. Every output opens with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._model.text import count
from .._scoring.pairing import tally
from .._scoring.report import Report
from .._scoring.run import BaseRun, overview_of
from .gate_groups import GateGroup, Statement, Tone, gate_groups


class RunCaveat(NamedTuple):
    text: str
    #: The run that it is about, and the filter of the requests' table that lists the cases.
    run: BaseRun | None = None
    show: str = ""


@dataclass(frozen=True)
class Decision:
    """`good` needs a gate, every gate passed and decided, no problem or skip, and no score lost to a fault."""

    tone: Tone
    headline: str
    reasons: Sequence[Statement]
    #: The gate whose statements those are, and the others.
    lead: GateGroup | None
    others: Sequence[GateGroup]
    caveats: Sequence[RunCaveat]

    @property
    def groups(self) -> list[GateGroup]:
        return [self.lead, *self.others] if self.lead else list(self.others)


def decide(report: Report) -> Decision:
    groups, missing = gate_groups(report), gaps(report)
    caveats = [*missing, *(RunCaveat(f"Skipped: {test}") for test in report.skipped)]
    if report.problems and not any(group.blocks for group in groups):
        reason = Statement(report.problems[0], "bad", "Put that right, and run again.")
        headline = f"Do not merge: the run had {count(len(report.problems), 'problem')}"
        return Decision("bad", headline, [reason], None, groups, caveats)
    if not groups:
        reason = Statement("", "warn", "For a verdict, run a test that calls a gate, such as assert_no_regression.")
        return Decision("warn", "No gate ran, so there is no verdict", [reason], None, [], caveats)

    lead, *others = groups
    tone = "warn" if caveats and lead.tone == "good" else lead.tone
    reasons = lead.statements
    if all(group.decides_for_itself for group in groups) and not report.problems:
        headline, reasons[0] = reasons[0].text, reasons[0]._replace(text="")
    else:
        headline = _headline(groups, bool(missing), len(report.skipped))
    if caveats and not any(reason.next_step for reason in reasons):
        reasons.append(Statement("", "warn", "Before you merge, see what is missing below."))
    return Decision(tone, headline, reasons, lead, others, caveats)


def _headline(groups: Sequence[GateGroup], lacks_scores: bool, skipped: int) -> str:
    gates, failed = count(len(groups), "gate"), sum(group.blocks for group in groups)
    if failed:
        return f"Do not merge: {failed:,} of {gates} failed" if len(groups) > 1 else "Do not merge"
    doubts = list(dict.fromkeys(group.doubt for group in groups if group.doubt))
    if lacks_scores:
        doubts.append("scores are missing")
    if skipped:
        doubts.append(f"{count(skipped, 'test was', 'tests were')} skipped")
    if doubts:
        return f"Nothing blocks the merge, but {' and '.join(doubts)}"
    return f"OK to merge: {gates} passed" if len(groups) > 1 else "OK to merge"


def gaps(report: Report) -> list[RunCaveat]:
    found = []
    for run in report.runs:
        overview = overview_of(run)
        faults: Counter[str] = Counter()
        for dimension in overview.dimensions.values():
            faults.update(dimension.faults)
        if faults:
            text = f"{run.set}, {run.label}: {count(faults.total(), 'judgment')} failed: {tally(faults)}."
            found.append(RunCaveat(text, run, "faults"))
        if overview.errors:
            text = f"{run.set}, {run.label}: the recommender gave no list for {count(overview.errors, 'request')}."
            found.append(RunCaveat(text, run, "errors"))
    return found
