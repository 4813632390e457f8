"""Each run beside the baseline that it is compared with."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._gates.checks.check import Check
from .._gates.checks.scored import Scored, scored_on
from .._gates.checks.scores import mean
from .._gates.checks.sides import Side, Sides, Values
from .._gates.checks.tolerance import Tolerance
from .._model.evaluator import Evaluator
from .._model.gate import GateResult
from .._scoring.pairs import Ids, Pairing, pair
from .._scoring.report import Report
from .._scoring.run import BaseRun, Result, TabularResults
from .._scoring.to_columns import columns_of

NO_ARM = "(no arm)"


def evaluators_of(run: BaseRun, dimension: str) -> list[Evaluator]:
    """More than one where a version was recorded again only in part."""
    return run[dimension].evaluators if dimension in run else []


def arms_of(run: BaseRun) -> dict[str, BaseRun]:
    """Each arm's part of the run. Empty unless it has several."""
    if isinstance(run.results, TabularResults):
        return {}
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
    #: A gate compared the two, and its figures are the only ones that are shown for their difference.
    is_gated: bool = False

    @cached_property
    def arms(self) -> dict[str, BaseRun]:
        return arms_of(self.run)

    @cached_property
    def pairing(self) -> Pairing:
        nothing = BaseRun(self.run.set, "")
        return pair(nothing, nothing) if self.baseline is None else pair(self.baseline, self.run)

    @cached_property
    def paired(self) -> set[str]:
        return set(self.pairing.cases)

    @property
    def changes(self) -> dict[str, Ids]:
        """The requests that are not as they were in the baseline, by what became of them."""
        found = self.pairing
        return {
            "catalog": found.cases.where(found.catalog_differs & ~found.list_differs),
            "changed": found.lists_changed,
            "added": found.added,
            "dropped": found.dropped,
            "resampled": found.resampled,
        }

    @cached_property
    def states(self) -> dict[str, str]:
        return {case: state for state, cases in self.changes.items() for case in cases}

    @cached_property
    def _scored(self) -> dict[str, Scored]:
        """Each dimension that is on one scale, paired by the regression gate's own code."""
        if self.baseline is None or not self.pairing.cases:
            return {}
        old = Side(columns_of(self.baseline), self.pairing.baseline_cases.rows)
        sides = Sides(old, Side(columns_of(self.run), self.pairing.cases.rows), paired=True)
        return {name: scored_on(sides, name, Tolerance()) for name in self.run.dimensions if not self.caveat(name)}

    @cached_property
    def differences(self) -> dict[str, Check]:
        """Empty where a gate has its own."""
        compared = {} if self.is_gated else self._scored
        return {name: check for name, scored in compared.items() for check in mean.checks(scored)}

    @property
    def values(self) -> dict[str, Values]:
        """By dimension, each pair's old and new value, without what a fault took on either side."""
        return {name: scored.means for name, scored in self._scored.items() if scored.per_request}

    @cached_property
    def pairs(self) -> dict[str, dict[str, tuple[float, float]]]:
        """The same, by request."""
        found = {}
        for name, values in self.values.items():
            places = np.flatnonzero(values.known.new)
            both = zip(values.before[places].tolist(), values.after[places].tolist(), strict=True)
            found[name] = dict(zip(values.sides.new.names(places), both, strict=True))
        return found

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


def compared_with(gate: GateResult) -> str | None:
    """The label of the baseline that a gate's figures rest on: as it scores today, where that is not as recorded."""
    return gate.data.get("rejudged") or gate.baseline


def _baselines_of(gate: GateResult, known: dict[tuple[str, str], BaseRun]) -> list[BaseRun]:
    recorded, rescored = (known.get((gate.set, label or "")) for label in (gate.baseline, compared_with(gate)))
    if recorded is None or rescored is None or rescored is recorded:
        return [] if recorded is None else [recorded]
    # Only pairs are scored again. The other requests keep their lists, and their scores are of another scale.
    unpaired = [case for case in recorded.results if case not in rescored.results]
    if unpaired:
        lists = {case: replace(recorded.results[case], dimensions={}) for case in unpaired}
        rescored = replace(rescored, results={**rescored.results, **lists})
    return [rescored, recorded]


def views_of(report: Report) -> list[View]:
    """Gates say what is compared with what. Without any, each run is compared with the baselines of its set."""
    # A run may have the label of its baseline, and must not be compared with itself. So the baselines come last.
    known = {(run.set, run.label): run for run in [*report.runs, *report.baselines]}
    views = []
    for run in report.runs:
        gates = [gate for gate in report.gates if (gate.set, gate.run) == (run.set, run.label)]
        baselines = {baseline.label: baseline for gate in gates for baseline in _baselines_of(gate, known)}
        if not report.gates:
            baselines = {baseline.label: baseline for baseline in report.baselines if baseline.set == run.set}
        views += [View(run, baseline, is_gated=bool(gates)) for baseline in baselines.values()] or [View(run)]
    failed = {(gate.set, gate.run) for gate in report.gates if not (gate.passed or gate.expected)}
    return sorted(views, key=lambda view: ((view.run.set, view.run.label) not in failed, view.baseline is None))
