"""Gathers results into runs. Here alone are labels made unique, since the rows of a report are joined by them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from .._model.gate import GateResult
from .._scoring.excerpt import Excerpt, is_large, joined
from .._scoring.run import BaseRun, Result
from .._scoring.stored import natural_order


class RunName(NamedTuple):
    set: str
    label: str
    key: str
    is_baseline: bool = False

    @classmethod
    def of(cls, run: BaseRun, *, is_baseline: bool = False) -> Self:
        return cls(run.set, run.label, run.key, is_baseline)


class GateWithRuns(NamedTuple):
    """A gate, and the runs that its labels mean."""

    gate: GateResult
    runs: Sequence[RunName]


class Gathering:
    """The outcome does not depend on which worker came first."""

    def __init__(self) -> None:
        self._results: dict[RunName, dict[str, Result]] = defaultdict(dict)
        #: Large runs are kept as they are, and never shown as one with another.
        self._large: dict[RunName, BaseRun] = {}
        self._first_test: dict[RunName, int] = {}

    def add(self, name: RunName, result: Result, order: int) -> None:
        """`order` is the place, in the collection, of the test that gave the result."""
        self._results[name][result.request.id] = result
        self._first_test[name] = min(order, self._first_test.get(name, order))

    def add_run(self, name: RunName, run: BaseRun, order: int) -> None:
        if not is_large(run):
            for result in run:
                self.add(name, result, order)
            return
        self._large[name] = joined(self._large[name], run) if name in self._large else run
        self._first_test[name] = min(order, self._first_test.get(name, order))

    def finish(self, findings: Sequence[GateWithRuns]) -> tuple[list[BaseRun], list[BaseRun], list[GateResult]]:
        """The runs, the baselines and the gates.

        Runs of one label that contradict each other nowhere are shown as one. Any other is numbered: 'v1 #2'.
        """
        merged: dict[tuple[bool, str, str], dict[str, Result]] = defaultdict(dict)
        labels: dict[RunName, str] = {}
        large: dict[tuple[bool, str, str], BaseRun] = {}
        for name in sorted(self._first_test, key=self._first_test.__getitem__):
            place, number = (name.is_baseline, name.set, name.label), 1
            while place in large or (place in merged and self._differs_from(merged[place], name)):
                number += 1
                place = name.is_baseline, name.set, f"{name.label} #{number}"
            labels[name] = place[-1]
            if name in self._large:
                large[place] = self._large[name]
            else:
                _merge(merged[place], self._results[name])

        runs: list[BaseRun] = []
        baselines: list[BaseRun] = []
        of_baselines = {name.key: label for name, label in labels.items() if name.is_baseline}
        for place in sorted([*merged, *large]):
            is_baseline, set_name, label = place
            role = baselines if is_baseline else runs
            if place in large:
                role.append(_as_labelled(large[place], label, of_baselines))
            else:
                ordered = {case: _in_order(merged[place][case]) for case in sorted(merged[place], key=natural_order)}
                role.append(BaseRun(set_name, label, ordered))
        return runs, baselines, [_relabelled(finding, labels) for finding in findings]

    def _differs_from(self, known: Mapping[str, Result], name: RunName) -> bool:
        return name in self._large or _contradict(known, self._results[name])


def _as_labelled(run: BaseRun, label: str, of_baselines: Mapping[str, str]) -> BaseRun:
    if isinstance(run.results, Excerpt):
        return BaseRun(run.set, label, run.results.relabelled(of_baselines), key=run.key)
    return run if run.label == label else BaseRun(run.set, label, run.results, key=run.key)


def _contradict(known: Mapping[str, Result], results: Mapping[str, Result]) -> bool:
    return any(_differ(known[case], result) for case, result in results.items() if case in known)


def _differ(first: Result, second: Result) -> bool:
    if first.request != second.request or first.error != second.error:
        return True
    return any(first[name] != scores for name, scores in second.dimensions.items() if name in first)


def _merge(known: dict[str, Result], results: Mapping[str, Result]) -> None:
    for case, result in results.items():
        if case in known:
            result = replace(result, dimensions={**result.dimensions, **known[case].dimensions})
        known[case] = result


def _in_order(result: Result) -> Result:
    return Result(result.set, result.request, dict(sorted(result.dimensions.items())), result.error)


def _relabelled(finding: GateWithRuns, labels: Mapping[RunName, str]) -> GateResult:
    def shown(label: str, *, is_baseline: bool) -> str:
        for name in finding.runs:
            if (name.label, name.is_baseline) == (label, is_baseline):
                return labels.get(name, label)
        return label

    gate = finding.gate
    if (label := shown(gate.run, is_baseline=False)) != gate.run:
        gate = replace(gate, run=label)
    if gate.baseline is not None:
        gate = replace(gate, baseline=shown(gate.baseline, is_baseline=True))
    if gate.data.get("rejudged"):
        gate = replace(gate, data={**gate.data, "rejudged": shown(gate.data["rejudged"], is_baseline=True)})
    return gate
