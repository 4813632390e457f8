"""What a test found, on its way to the process that reports."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from .._model.evaluator import Evaluator
from .._model.gate import GateResult
from .._report.gathering import Finding, RunName
from .._scoring.run import BaseRun, Result
from .._scoring.stored import SharedItems, evaluators_from_json, evaluators_to_json, result_from_json, result_to_json
from .._versions.recorder import Expected


@dataclass
class Parcel:
    #: The test's place in the collection, which puts gates in the same order whatever the workers did.
    order: int = 0
    results: list[tuple[RunName, Result]] = field(default_factory=list)
    #: To be written into the current version.
    records: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.results or self.records or self.findings or self.expected)

    def encode(self, sent: set[str]) -> str:
        """One string, since xdist aborts on a type that it does not know. Evaluators in `sent` are left out."""
        everything = [*(result for _, result in self.results), *self.records]
        evaluators = evaluators_to_json(result for result in everything if _has_unsent_evaluator(result, sent))
        sent.update(evaluators)
        return json.dumps(
            {
                "order": self.order,
                "evaluators": evaluators,
                "results": [(name, result_to_json(result)) for name, result in self.results],
                "records": [result_to_json(result) for result in self.records],
                "findings": [(vars(finding.gate), finding.runs) for finding in self.findings],
                "expected": self.expected,
            }
        )

    @classmethod
    def decode(cls, text: str, evaluators: dict[str, Evaluator], shared: SharedItems) -> Self:
        """Adds to `evaluators`, which holds those of earlier parcels."""
        data = json.loads(text)
        for fingerprint, evaluator in evaluators_from_json(data["evaluators"]).items():
            evaluators.setdefault(fingerprint, evaluator)
        results = [(RunName(*name), result_from_json(result, evaluators, shared)) for name, result in data["results"]]
        records = [result_from_json(result, evaluators, shared) for result in data["records"]]
        findings = [Finding(GateResult(**gate), [RunName(*name) for name in runs]) for gate, runs in data["findings"]]
        expected = [Expected(*entry) for entry in data["expected"]]
        return cls(data["order"], results, records, findings, expected)


def _has_unsent_evaluator(result: Result, sent: set[str]) -> bool:
    return any(scores.evaluator.fingerprint not in sent for scores in result.dimensions.values())


class Outbox:
    """Fills the current test's parcel. A result that this process has handed over is not sent again."""

    def __init__(self) -> None:
        self.parcel = Parcel()
        self._sent: set[tuple[RunName, str]] = set()
        self._sent_evaluators: set[str] = set()

    def add(self, name: RunName, results: Iterable[Result]) -> None:
        for result in results:
            if (name, result.request.id) not in self._sent:
                self._sent.add((name, result.request.id))
                self.parcel.results.append((name, result))

    def add_gate(
        self, gate: GateResult, runs: Sequence[BaseRun], baselines: Sequence[BaseRun], marked: RunName | None
    ) -> None:
        """`marked` is the run of the test's marker, which a gate on one request is about."""
        named = [(RunName.of(run), run) for run in runs]
        named += [(RunName.of(run, is_baseline=True), run) for run in baselines]
        for name, run in named:
            self.add(name, run)
        names = [name for name, _ in named]
        if marked:
            names.append(marked)
        self.parcel.findings.append(Finding(gate, names))

    def take(self) -> Parcel:
        parcel, self.parcel = self.parcel, Parcel()
        return parcel

    def take_encoded(self) -> str:
        return self.take().encode(self._sent_evaluators)
