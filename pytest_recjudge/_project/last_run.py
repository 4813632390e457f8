"""What the regression gates of the last run failed on, kept for `recjudge accept`. Git never sees it."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .._files.reading import read_text
from .._files.writing import remove, write_text
from .._model.errors import InputError
from .._model.growth import known_fields

_FOLDER = Path(".recjudge", "last-run")


@dataclass(frozen=True, kw_only=True)
class FailedGate:
    summary: str
    #: An `Acceptance` of its open failures, without the reason.
    acceptance: dict[str, Any]
    #: Failures that nobody can accept.
    obstacles: Sequence[str]
    #: Acceptances that hold for it, and those that were written for other lists, as paths from `golden`.
    uses: Sequence[str]
    outdated: Sequence[str]


def remember(root: Path, run_id: str, gate_id: str, gate: FailedGate | None) -> None:
    """None for a gate with no failure. Each gate has a file, since workers may write at once."""
    folder = root / _FOLDER
    own = folder / f"{run_id}-{gate_id}.json"
    # A gate's verdict must not depend on a folder that may be read-only.
    with suppress(InputError):
        for path in folder.glob("*.json"):
            if path == own or not path.name.startswith(f"{run_id}-"):
                remove(path)
        if gate:
            if not folder.parent.exists():
                write_text(folder.parent / ".gitignore", "*\n")
            write_text(own, json.dumps(asdict(gate)))


def failed_gates(root: Path) -> dict[Path, FailedGate]:
    found = {}
    for path in sorted((root / _FOLDER).glob("*.json")):
        try:
            found[path] = FailedGate(**known_fields(FailedGate, json.loads(read_text(path))))
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{path}: the file is damaged. Run the tests again.") from None
    return found


def forget(root: Path, summaries: Collection[str]) -> None:
    """The gates with these summaries."""
    with suppress(InputError):
        for path, gate in failed_gates(root).items():
            if gate.summary in summaries:
                remove(path)
