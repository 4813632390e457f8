"""Recorded versions as a source of answers."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from .._judging.ports import Value
from .._model.evaluator import Evaluator
from . import versions


class RecordedAnswers:
    """`preferred` are the current version and the baseline, in that order."""

    def __init__(self, golden: Path, preferred: Sequence[str]) -> None:
        self._golden = golden
        self._preferred = preferred
        self._whole: dict[Path, dict[str, Value]] = {}

    @cached_property
    def _folders(self) -> tuple[list[Path], list[Path]]:
        """The preferred versions that exist, and the others, newest first."""
        recorded = versions.list_versions(self._golden)
        folders = {name: versions.version_folder(self._golden, name) for name in reversed(recorded)}
        first = [folders.pop(name) for name in self._preferred if name in folders]
        return first, list(folders.values())

    def of_case(self, set_name: str, case: str) -> Mapping[str, Value]:
        for folder in self._folders[0]:
            if (path := versions.case_path(folder, set_name, case)).is_file():
                return versions.case_answers(path)
        return {}

    def find(self, keys: Collection[str], *, everywhere: bool) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for folder in self._folders[everywhere]:
            if len(found) < len(keys):
                answers = self._answers(folder)
                found = {key: answers[key] for key in keys if key in answers} | found
        return found

    def evaluators(self, dimension: str) -> list[Evaluator]:
        """Of the preferred versions, or failing that of the others; the most relevant comes last."""
        folders = self._folders[0] or self._folders[1]
        recorded = [
            evaluator for folder in reversed(folders) for evaluator in versions.read_evaluators(folder).values()
        ]
        return [evaluator for evaluator in recorded if evaluator.dimension.name == dimension]

    def _answers(self, folder: Path) -> dict[str, Value]:
        if folder not in self._whole:
            answers = versions.other_answers(folder)
            for path in versions.case_paths(folder):
                answers.update(versions.case_answers(path))
            self._whole[folder] = answers
        return self._whole[folder]
