"""Recorded versions as a source of answers."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from .._model.errors import InputError
from .._model.evaluator import Evaluator, JudgeSpec
from .._model.ports import Value
from .._model.request import Request
from .listed import stored_answers
from .store import PartStore
from .trees import DiskTree
from .version import Version
from .versions import find_current, list_versions, open_version


class RecordedAnswers:
    """Damage stops a run only in the current version, and not while that is being recorded.

    A gate reads its baseline for itself, and says what is wrong with it.
    """

    def __init__(self, golden: Path, current: str, baseline: str | None, *, recording: bool) -> None:
        self._golden = golden
        self._current_name = current
        self._baseline_name = baseline
        self._recording = recording

    def of_case(self, set_name: str, case: str) -> Mapping[str, Value]:
        if self._current and (answers := self._current.case_answers(set_name, case)):
            return answers
        with suppress(InputError):
            if self._baseline:
                return self._baseline.case_answers(set_name, case)
        return {}

    def request(self, set_name: str, case: str) -> Request | None:
        for version in (self._current, self._baseline):
            with suppress(InputError):
                result = version and version.result(set_name, case)
                if result:
                    return result.request
        return None

    def find(self, keys: Collection[str], *, everywhere: bool) -> dict[str, Value]:
        if not keys:
            return {}
        answers = self._other_answers if everywhere else self._preferred_answers
        return {key: answers[key] for key in keys if key in answers}

    def evaluators(self, dimension: str) -> list[Evaluator]:
        """Of the current version and the baseline, or failing that of the others; the most relevant comes last."""
        versions = [version for version in (self._baseline, self._current) if version] or self._others()
        recorded = [evaluator for version in versions for evaluator in version.manifest.evaluators.values()]
        return [evaluator for evaluator in recorded if evaluator.dimension.name == dimension]

    def judges(self) -> list[JudgeSpec]:
        """Of the current version, and then of the baseline."""
        versions = [version for version in (self._current, self._baseline) if version]
        evaluators = [evaluator for version in versions for evaluator in version.manifest.evaluators.values()]
        return [evaluator.judge for evaluator in evaluators if evaluator.judge]

    @cached_property
    def _current(self) -> Version | None:
        return find_current(self._golden, self._current_name, salvage=self._recording)

    @cached_property
    def _baseline(self) -> Version | None:
        if self._baseline_name is None or self._baseline_name == self._current_name:
            return None
        return self._if_readable(self._baseline_name)

    def _others(self) -> list[Version]:
        """Oldest first."""
        preferred = (self._current_name, self._baseline_name)
        versions = [self._if_readable(name) for name in list_versions(self._golden) if name not in preferred]
        return [version for version in versions if version]

    def _if_readable(self, name: str) -> Version | None:
        with suppress(InputError):
            return open_version(self._golden, name, self._current_name, salvage=True)
        return None

    @cached_property
    def _preferred_answers(self) -> dict[str, Value]:
        answers = {}
        with suppress(InputError):
            if self._baseline:
                answers.update(_all_answers(self._baseline))
        if self._current:
            answers.update(_all_answers(self._current))
        return answers

    @cached_property
    def _other_answers(self) -> dict[str, Value]:
        # What either side of a merge judged, however their conflict was resolved. No replay may lean on it.
        answers = stored_answers(PartStore(DiskTree(self._golden))) if self._recording else {}
        for version in self._others():
            with suppress(InputError):
                answers.update(_all_answers(version))
        return answers


def _all_answers(version: Version) -> dict[str, Value]:
    return version.other_answers() | version.recorded_answers()
