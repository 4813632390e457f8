"""What a test found, on its way to the process that reports."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from .._model.evaluator import Evaluator
from .._model.gate import GateResult
from .._report.gathering import GateWithRuns, RunName
from .._scoring.excerpt import excerpt_from_json, excerpt_to_json, is_large
from .._scoring.plain import AnyResult, as_result
from .._scoring.report import Report
from .._scoring.run import BaseRun, Result
from .._scoring.stored import SharedItems, evaluators_from_json, evaluators_to_json, result_from_json, result_to_json
from .._versions.recorder import Expected


@dataclass
class WorkerMessage:
    #: The test's place in the collection, which puts gates in the same order whatever the workers did.
    order: int = 0
    results: list[tuple[RunName, Result]] = field(default_factory=list)
    #: Runs that are large, or are compared with one that is.
    runs: list[tuple[RunName, BaseRun]] = field(default_factory=list)
    #: To be written into the current version.
    records: list[AnyResult] = field(default_factory=list)
    findings: list[GateWithRuns] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.results or self.runs or self.records or self.findings or self.expected)

    def encode(self, sent: set[str]) -> str:
        """One string, since xdist aborts on a type that it does not know. Evaluators in `sent` are left out."""
        records = [as_result(result) for result in self.records]
        everything = [*(result for _, result in self.results), *records]
        everything += [result for _, run in self.runs for result in run]
        evaluators = evaluators_to_json(result for result in everything if _has_unsent_evaluator(result, sent))
        sent.update(evaluators)
        return json.dumps(
            {
                "order": self.order,
                "evaluators": evaluators,
                "results": [(name, result_to_json(result)) for name, result in self.results],
                "runs": [(name, excerpt_to_json(run), [*map(result_to_json, run)]) for name, run in self.runs],
                "records": [result_to_json(result) for result in records],
                "findings": [(vars(finding.gate), finding.runs) for finding in self.findings],
                "expected": self.expected,
            }
        )

    @classmethod
    def decode(cls, text: str, evaluators: dict[str, Evaluator], shared: SharedItems) -> Self:
        """Adds to `evaluators`, which holds those of earlier messages."""
        data = json.loads(text)
        for fingerprint, evaluator in evaluators_from_json(data["evaluators"]).items():
            evaluators.setdefault(fingerprint, evaluator)
        results = [(RunName(*name), result_from_json(result, evaluators, shared)) for name, result in data["results"]]
        records: list[AnyResult] = [result_from_json(result, evaluators, shared) for result in data["records"]]
        findings = [
            GateWithRuns(GateResult(**gate), [RunName(*name) for name in runs]) for gate, runs in data["findings"]
        ]
        expected = [Expected(*entry) for entry in data["expected"]]
        runs = []
        for parts, excerpt, stored in data["runs"]:
            name = RunName(*parts)
            held = {result["case"]: result_from_json(result, evaluators, shared) for result in stored}
            runs.append((name, BaseRun(name.set, name.label, excerpt_from_json(excerpt, held), key=name.key)))
        return cls(data["order"], results, runs, records, findings, expected)


def _has_unsent_evaluator(result: Result, sent: set[str]) -> bool:
    return any(scores.evaluator.fingerprint not in sent for scores in result.dimensions.values())


def _named(runs: Sequence[BaseRun], baselines: Sequence[BaseRun]) -> list[tuple[RunName, BaseRun]]:
    return [(RunName.of(run), run) for run in runs] + [(RunName.of(run, is_baseline=True), run) for run in baselines]


class Outbox:
    """Fills the current test's message. A result that this process has handed over is not sent again."""

    def __init__(self, *, is_worker: bool) -> None:
        self._is_worker = is_worker
        self.message = WorkerMessage()
        self._sent: set[tuple[RunName, str]] = set()
        self._sent_evaluators: set[str] = set()

    def add(self, name: RunName, results: Iterable[Result]) -> None:
        for result in results:
            if (name, result.request.id) not in self._sent:
                self._sent.add((name, result.request.id))
                self.message.results.append((name, result))

    def add_runs(
        self, runs: Sequence[BaseRun], baselines: Sequence[BaseRun] = (), gate: GateResult | None = None
    ) -> None:
        """Of a large run, a worker sends only what a report holds."""
        if self._is_worker and any(map(is_large, [*runs, *baselines])):
            from .._report.excerpts import bounded

            cut = bounded(Report(runs, baselines, [gate] if gate else []))
            runs, baselines = cut.runs, cut.baselines
        for name, run in _named(runs, baselines):
            if is_large(run):
                self.message.runs.append((name, run))
            else:
                self.add(name, run)

    def add_gate(
        self, gate: GateResult, runs: Sequence[BaseRun], baselines: Sequence[BaseRun], marked: RunName | None
    ) -> None:
        """`marked` is the run of the test's marker, which a gate on one request is about."""
        names = []
        if runs or baselines:
            self.add_runs(runs, baselines, gate)
            names = [name for name, _ in _named(runs, baselines)]
        if marked:
            names.append(marked)
        self.message.findings.append(GateWithRuns(gate, names))

    def take(self) -> WorkerMessage:
        message, self.message = self.message, WorkerMessage()
        return message

    def take_encoded(self) -> str:
        return self.take().encode(self._sent_evaluators)
