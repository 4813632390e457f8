"""What a test found, on its way to the process that reports."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from .._model.evaluator import Evaluator
from .._model.gate import Gate
from .._model.run import Result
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
