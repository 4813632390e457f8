"""A session's recording, which is written once, at the end, and only if every test that records has run."""

from collections.abc import Mapping

import pytest

from .._files.config import Config
from .._model.evaluator import Evaluator
from .._model.ports import Value
from .._model.text import count, printable
from .._scoring.report import Report
from .._versions.recorder import Recorder
from .._versions.versions import unfinished
from .parcel import Parcel


class Recording:
    def __init__(self, config: Config) -> None:
        self._version = config.settings.version
        self._recorder = Recorder(config.golden, self._version)
        self._tests_due = 0
        self._tests_done: set[str] = set()

    def receive(self, report: pytest.TestReport, parcel: Parcel) -> None:
        self._recorder.results += parcel.records
        self._recorder.expected += parcel.expected
        if tests_due := report.__dict__.pop("recjudge_recording", 0):
            self._tests_due = tests_due
            if report.when == "teardown":
                self._tests_done.add(report.nodeid)

    def finish(self, report: Report, answers: Mapping[str, Value]) -> list[tuple[str, str]]:
        """Gives lines for the terminal, each with its colour."""
        recorder = self._recorder
        if undone := self._tests_due - len(self._tests_done):
            line = (
                f"Nothing was written to {recorder.place}, since {count(undone, 'test')} with rec_snapshot did not "
                "finish. The answers so far are in the cache: run it again."
            )
            return [(printable(line), "red")]
        parameters = {usage.judge.fingerprint: usage.parameters for usage in report.usage if usage.parameters}
        lacking = recorder.save(answers, _evaluators_of(report), parameters)
        lines = []
        if recorded := {(result.set, result.request.id) for result in recorder.results}:
            lines.append((f"recorded {count(len(recorded), 'request')} in {recorder.place}", ""))
        for set_name, unrecorded in lacking.items():
            lines.append((printable(unfinished(self._version, set_name, unrecorded)), "yellow"))
        return lines


def _evaluators_of(report: Report) -> dict[str, Evaluator]:
    evaluators = (scores.evaluator for run in report.runs for result in run for scores in result.dimensions.values())
    return {evaluator.fingerprint: evaluator for evaluator in evaluators}
