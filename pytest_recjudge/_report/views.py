"""Each run beside the baseline that it is compared with."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from .._model.evaluator import Evaluator
from .._scoring.pairing import line_up
from .._scoring.pairs import Pairing, pair
from .._scoring.report import Report
from .._scoring.run import BaseRun, Result
from .._scoring.statistics import statistic_of
from .._stats.interval import Interval

NO_ARM = "(no arm)"


@dataclass(frozen=True)
class Difference:
    """One dimension on the requests that both sides scored, paired as the regression gate pairs them."""

    before: float
    after: float
    estimate: Interval
    #: Each request's old and new value, without what a fault took on either side. Empty for a figure of the whole set.
    by_case: dict[str, tuple[float, float]]


def evaluators_of(run: BaseRun, dimension: str) -> list[Evaluator]:
    """More than one where a version was recorded again only in part."""
    found = (scores.evaluator for result in run if (scores := result.dimensions.get(dimension)))
    return list({evaluator.fingerprint: evaluator for evaluator in found}.values())


def arms_of(run: BaseRun) -> dict[str, BaseRun]:
    """Each arm's part of the run. Empty unless it has several."""
    parts: defaultdict[str, dict[str, Result]] = defaultdict(dict)
    for case, result in run.results.items():
        parts[result.request.arm or NO_ARM][case] = result
    if len(parts) < 2:
        return {}
    return {arm: BaseRun(run.set, run.label, parts[arm]) for arm in sorted(parts)}


@dataclass
class View:
    run: BaseRun
    baseline: BaseRun | None = None

    @cached_property
    def arms(self) -> dict[str, BaseRun]:
        return arms_of(self.run)

    @cached_property
    def pairing(self) -> Pairing:
        return pair(
            self.baseline or BaseRun(self.run.set, ""), self.run if self.baseline else BaseRun(self.run.set, "")
        )

    @cached_property
    def paired(self) -> set[str]:
        return set(self.pairing.cases)

    @cached_property
    def states(self) -> dict[str, str]:
        """What became of each request that is not as it was in the baseline."""
        found = self.pairing
        kinds = {
            "catalog": found.catalog_changed,
            "changed": found.lists_changed,
            "added": found.added,
            "dropped": found.dropped,
            "resampled": found.resampled,
        }
        return {case: state for state, cases in kinds.items() for case in cases}

    @cached_property
    def differences(self) -> dict[str, Difference]:
        found = {name: self._difference(name) for name in self.run.dimensions if not self.caveat(name)}
        return {name: difference for name, difference in found.items() if difference}

    def caveat(self, dimension: str) -> str | None:
        """Why a dimension's scores cannot be averaged, or cannot be compared with the baseline's."""
        now = evaluators_of(self.run, dimension)
        if len(now) > 1:
            return f"scored by {len(now)} evaluators, which are not one scale. Record {self.run.label} again."
        if self.baseline is None:
            return None
        before = evaluators_of(self.baseline, dimension)
        if not before:
            return f"not judged in {self.baseline.label}."
        if changes := sorted({change for old in before for change in now[0].changes_from(old)}):
            return f"the {' and '.join(changes)} changed since {self.baseline.label}, so the scores are not one scale."
        return None

    def _difference(self, dimension: str) -> Difference | None:
        if self.baseline is None:
            return None
        pairs = [(self.baseline.results[case], self.run.results[case]) for case in self.pairing.cases]
        spec = self.run.evaluator(dimension).dimension
        paired = line_up(spec, pairs)
        statistic = statistic_of(spec)
        change = statistic.difference(paired.old, paired.new)
        before, after = statistic.figure(paired.old), statistic.figure(paired.new)
        if change.value is None or before is None or after is None:
            return None
        by_case = {}
        if statistic.per_request:
            for old, new in zip(paired.old, paired.new, strict=True):
                by_case[new.request.id] = old.value, new.value
        return Difference(before, after, change, by_case)


def views_of(report: Report) -> list[View]:
    """Gates say what is compared with what. Without any, each run is compared with the baselines of its set."""
    # A run may have the label of its baseline, and must not be compared with itself. So the baselines come last.
    known = {(run.set, run.label): run for run in [*report.runs, *report.baselines]}
    views = []
    for run in report.runs:
        gates = [gate for gate in report.gates if (gate.set, gate.run) == (run.set, run.label)]
        # Where the evaluator changed, the regression gate names the baseline's inputs as judged today.
        labels = [label for gate in gates for label in (gate.baseline, gate.data.get("rejudged")) if label]
        if not report.gates:
            labels = [baseline.label for baseline in report.baselines]
        found = [known[run.set, label] for label in dict.fromkeys(labels) if (run.set, label) in known]
        views += [View(run, baseline) for baseline in found] or [View(run)]
    failed = {(gate.set, gate.run) for gate in report.gates if not (gate.passed or gate.expected)}
    return sorted(views, key=lambda view: ((view.run.set, view.run.label) not in failed, view.baseline is None))
