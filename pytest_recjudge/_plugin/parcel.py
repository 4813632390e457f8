"""What a test found, on its way to the process that reports."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .._model.evaluator import Evaluator
from .._model.gate import Gate
from .._model.request import Request
from .._model.run import Result, Run
from .._model.stored import evaluators_from_json, evaluators_to_json, result_from_json, result_to_json


@dataclass
class Parcel:
    """Each result comes with its role ('run', 'baseline' or 'record') and its run's label."""

    #: The test's place in the collection, which puts gates in the same order whatever the workers did.
    order: int = 0
    results: list[tuple[str, str, Result]] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)

    def encode(self, sent: set[str]) -> str:
        """One string, since xdist aborts on a type that it does not know. Evaluators in `sent` are left out."""
        unsent = [
            r for _, _, r in self.results if any(s.evaluator.fingerprint not in sent for s in r.dimensions.values())
        ]
        evaluators = evaluators_to_json(unsent)
        sent.update(evaluators)
        results = [[role, label, result_to_json(result)] for role, label, result in self.results]
        return json.dumps([self.order, evaluators, results, [vars(gate) for gate in self.gates]])

    @classmethod
    def decode(cls, text: str, evaluators: dict[str, Evaluator]) -> Self:
        stored: Mapping[str, Any]
        order, stored, results, gates = json.loads(text)
        for fingerprint, evaluator in evaluators_from_json(stored).items():
            evaluators.setdefault(fingerprint, evaluator)
        decoded = [(role, label, result_from_json(result, evaluators)) for role, label, result in results]
        return cls(order, decoded, [Gate(**gate) for gate in gates])


class Outbox:
    """Fills the current test's parcel. A result that this process has handed over is not sent again."""

    def __init__(self) -> None:
        self.parcel = Parcel()
        self._sent: dict[tuple[str, ...], Request] = {}
        self._sent_evaluators: set[str] = set()

    def add(self, role: str, label: str, results: Iterable[Result]) -> None:
        for result in results:
            if (key := _key(role, label, result)) not in self._sent:
                self._sent[key] = result.request
                self.parcel.results.append((role, label, result))

    def record(self, result: Result) -> None:
        self.parcel.results.append(("record", "", result))

    def add_gate(self, gate: Gate, runs: Sequence[Run], baselines: Sequence[Run]) -> None:
        tested = next((run for run in runs if run.label == gate.run), None)
        label = gate.run if tested is None else self._free_label(tested)
        self.parcel.gates.append(replace(gate, run=label))
        for run in runs:
            self.add("run", label if run is tested else run.label, run)
        for run in baselines:
            self.add("baseline", run.label, run)

    def take(self) -> Parcel:
        parcel, self.parcel = self.parcel, Parcel()
        return parcel

    def take_encoded(self) -> str:
        return self.take().encode(self._sent_evaluators)

    def _free_label(self, run: Run) -> str:
        """Calls of evaluate() can give other lists under one label, and a gate must be shown with its own."""
        label, n = run.label, 1
        while any(self._sent.get(_key("run", label, result), result.request) != result.request for result in run):
            label = f"{run.label} #{(n := n + 1)}"
        return label


def _key(role: str, label: str, result: Result) -> tuple[str, ...]:
    return role, label, result.set, result.request.id, *result.dimensions
