"""One recorded version, whatever its format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .._model.fingerprint import digest
from .._model.ports import Value
from .._model.request import Request
from .._scoring.plain import PlainResult
from .._scoring.run import Result
from .._scoring.stored import judgment_from_json
from .damage import Faults
from .lines import Line
from .manifest import Manifest
from .trees import Tree

_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]{0,63}")
_DEVICE_NAME = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")


def file_name(name: str) -> str:
    """Distinct for distinct names, also where file names ignore case and some are reserved."""
    if _PLAIN_NAME.fullmatch(name) and not _DEVICE_NAME.fullmatch(name):
        return name
    return f"{re.sub('[^A-Za-z0-9_-]+', '_', name).lstrip('-')[:40]}~{digest(name)}"


def answers_in(rows: Iterable[Mapping[str, Any]]) -> dict[str, Value]:
    """Of stored judgments."""
    answers: dict[str, Value] = {}
    for row in rows:
        answers.update(judgment_from_json(row, set="", case="", dimension="").answers())
    return answers


class Version(ABC):
    """Files are read when they are first needed. `faults` decides whether damage is raised or passed over."""

    def __init__(self, tree: Tree, folder: str, manifest: Manifest, faults: Faults) -> None:
        self.tree = tree
        self.folder = folder
        self.manifest = manifest
        self.faults = faults

    @abstractmethod
    def sets(self) -> list[str]: ...

    @abstractmethod
    def results(self, set_name: str, beside: Sequence[Request] = ()) -> list[Result]:
        """In the order of their ids, and empty where it has no such set. They may share objects with `beside`."""

    @abstractmethod
    def result(self, set_name: str, case: str) -> Result | None:
        """None where the request is not recorded, or is damaged and passed over."""

    @abstractmethod
    def unrecorded(self, set_name: str) -> dict[str, Sequence[str]]:
        """Each request that the recording should hold and does not, with the dimensions that it lacks."""

    @abstractmethod
    def case_answers(self, set_name: str, case: str) -> dict[str, Value]: ...

    @abstractmethod
    def recorded_answers(self) -> dict[str, Value]:
        """Those of all its requests."""

    @abstractmethod
    def other_answers(self) -> dict[str, Value]:
        """Those that gates needed and that belong to no recorded request, such as a baseline judged again."""

    @abstractmethod
    def lines(self, set_name: str) -> Mapping[str, Line]:
        """By request."""

    def is_private(self, set_name: str) -> bool:
        return False

    def holds(self, result: PlainResult) -> bool:
        """A quick way to know that it has exactly this result. False says nothing."""
        return False

    def own_files(self) -> list[str]:
        """Those that the newest format does not have. A version with any is converted as a whole."""
        return []

    def check_convertible(self, covered: Mapping[str, Collection[str]]) -> None:  # noqa: B027
        """Refuses to lose what cannot be read, but for these requests of each set."""
