"""`manifest.json`: a version's format, its evaluators, and what each judge was really sent."""

import json
from dataclasses import dataclass, field
from typing import Any

from .._model.evaluator import Evaluator
from .._scoring.stored import evaluators_from_json
from .damage import VERSION_FORMAT, Faults

MANIFEST = "manifest.json"


@dataclass
class Manifest:
    format: int = VERSION_FORMAT
    evaluators: dict[str, Evaluator] = field(default_factory=dict)
    #: By the judge's fingerprint.
    parameters: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        ordered = sorted(self.evaluators.items(), key=lambda entry: (entry[1].dimension.name, entry[0]))
        data = {
            "evaluators": {fingerprint: evaluator.to_json() for fingerprint, evaluator in ordered},
            "parameters": dict(sorted(self.parameters.items())),
        }
        # As it would be read back, so that two manifests compare as their files do.
        return dict(json.loads(json.dumps(data)))


def read_manifest(content: bytes, place: str, faults: Faults) -> Manifest | None:
    """None where nothing of it could be salvaged."""
    manifest = None
    for data in faults.parse(content, place):
        with faults.reading(place):
            evaluators = evaluators_from_json(data["evaluators"])
            manifest = manifest or Manifest(data["format"])
            manifest.format = max(manifest.format, data["format"])
            manifest.evaluators.update(evaluators)
            manifest.parameters.update(data.get("parameters", {}))
    return manifest
