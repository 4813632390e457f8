"""Gathers what a run records, and writes it at the end. It adds and replaces, and never deletes a request."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._model.errors import InputError
from .._model.evaluator import Evaluator
from .._model.ports import Value
from .._scoring.run import Result
from .._scoring.stored import natural_order
from .format1 import Format1
from .trees import DiskTree
from .versions import find_version


class Expected(NamedTuple):
    """What a finished recording holds."""

    set: str
    cases: Sequence[str]
    dimensions: Sequence[str]


class Recorder:
    def __init__(self, golden: Path, version: str) -> None:
        self._tree = DiskTree(golden)
        self._version = version
        self.place = self._tree.place(version)
        self.results: list[Result] = []
        self.expected: list[Expected] = []

    def save(
        self, answers: Mapping[str, Value], evaluators: Mapping[str, Evaluator], parameters: Mapping[str, Any]
    ) -> dict[str, dict[str, Sequence[str]]]:
        """Gives what each set still lacks: dimensions by request.

        `answers` are all that the run used. `parameters` are what each judge was really sent, by its fingerprint.
        """
        from .draft import Draft, converted, writing_lock

        with writing_lock(self._tree.golden):
            old = find_version(self._tree, self._version, salvage=True)
            if old is None and not self.results:
                return {}
            if isinstance(old, Format1):
                if not self._changes(old, answers):
                    return {}
                self._check_nothing_is_lost(old)
                draft = converted(self._tree, old)
                answers = {**old.other_answers(), **answers}
            else:
                draft = Draft(self._tree, self._version, old)
            # In one order, whichever worker came first.
            for result in sorted(self.results, key=lambda result: (result.set, natural_order(result.request.id))):
                draft.add(result)
            for expected in self.expected:
                draft.expect(*expected)
            draft.describe(evaluators, parameters)
            draft.keep_answers(answers)
            draft.save()
        lacking = {expected.set: draft.version.unrecorded(expected.set) for expected in self.expected}
        return {set_name: unrecorded for set_name, unrecorded in lacking.items() if unrecorded}

    def _changes(self, old: Format1, answers: Mapping[str, Value]) -> bool:
        """A version of format 1 is converted only by a recording that has something to write."""
        if self.results:
            return True
        if not self._expected_paths(old) <= set(old.case_paths()):
            return True
        recorded, others = old.recorded_answers(), old.other_answers()
        return any(key not in recorded and others.get(key) != answer for key, answer in answers.items())

    def _expected_paths(self, old: Format1) -> set[str]:
        return {old.case_path(expected.set, case) for expected in self.expected for case in expected.cases}

    def _check_nothing_is_lost(self, old: Format1) -> None:
        """A damaged file can be converted only where this run records its request, or marks it as lacking."""
        covered = self._expected_paths(old)
        covered.update(old.case_path(result.set, result.request.id) for result in self.results)
        for path in old.case_paths():
            if path not in covered and old.result_at(path) is None:
                raise InputError(
                    f"{self._tree.place(path)}: the file is damaged, and this run did not record its request, so "
                    f"nothing was written to {self._version}. Record that request too, or restore or delete the file."
                )
