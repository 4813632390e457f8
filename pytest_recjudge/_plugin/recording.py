"""A session's recording, which is written once, at the end, and only if every test that records has run."""

from collections.abc import Mapping

import pytest

from .._files.config import Config
from .._model.evaluator import Evaluator
from .._model.ports import Value
from .._model.text import count, printable
from .._scoring.pairing import some
from .._scoring.plain import case_of
from .._scoring.report import Report
from .._versions.recorder import Recorder
from .._versions.versions import is_sound, unfinished
from .outbox import WorkerMessage


class Recording:
    def __init__(self, config: Config) -> None:
        self._golden = config.golden
        self._version = config.settings.version
        self._baseline = config.settings.baseline
        self._recorder = Recorder(config.golden, self._version)
        self._tests_due = 0
        self._tests_done: set[str] = set()

    def receive(self, report: pytest.TestReport, message: WorkerMessage) -> None:
        self._recorder.results += message.records
        self._recorder.expected += message.expected
        if tests_due := report.__dict__.pop("recjudge_recording", 0):
            self._tests_due = tests_due
            if report.when == "teardown":
                self._tests_done.add(report.nodeid)

    def finish(self, report: Report, answers: Mapping[str, Value], *, private: bool) -> list[tuple[str, str]]:
        """Gives lines for the terminal, each with its colour. `private`: the run read a set that git does not hold."""
        recorder = self._recorder
        if undone := self._tests_due - len(self._tests_done):
            line = (
                f"Nothing was written to {recorder.place}, since {count(undone, 'test')} with rec_snapshot did not "
                "finish. The answers so far are in the cache: run it again."
            )
            return [(printable(line), "red")]
        lines = []
        if baselines := self._baselines_to_keep(report):
            recorder.leave_out(baselines)
            answers = {}
            line = (
                f"{some(baselines)} stays as it was in {recorder.place}, since that is the baseline and this run "
                "failed. Mend or accept what failed, and record again."
            )
            lines.append((printable(line), "red"))
        parameters = {usage.judge.fingerprint: usage.parameters for usage in report.usage if usage.parameters}
        lacking = recorder.save(answers, _evaluators_of(report), parameters, private=private)
        if recorded := {(result.set, case_of(result)) for result in recorder.results}:
            lines.append((f"recorded {count(len(recorded), 'request')} in {recorder.place}", ""))
        for set_name, cases in recorder.dropped.items():
            lines.append((printable(f"removed {count(len(cases), 'request')} that left {set_name}: {some(cases)}"), ""))
        for set_name in sorted({expected.set for expected in recorder.expected if expected.private}):
            lines.append((printable(f"git does not hold {set_name}, so nothing about its users is recorded"), ""))
        for set_name, unrecorded in lacking.items():
            lines.append((printable(unfinished(self._version, set_name, unrecorded)), "yellow"))
        return lines

    def _baselines_to_keep(self, report: Report) -> list[str]:
        """A failed run does not replace its own baseline, or the next would pass. What is no baseline yet, it does."""
        is_baseline = self._version in (self._baseline, *(gate.baseline for gate in report.gates))
        has_failed = report.problems or any(not gate.passed and not gate.expected for gate in report.gates)
        if not (is_baseline and has_failed):
            return []
        sets = {result.set for result in self._recorder.results} | {one.set for one in self._recorder.expected}
        return sorted(name for name in sets if is_sound(self._golden, self._version, name))


def _evaluators_of(report: Report) -> dict[str, Evaluator]:
    evaluators = (one for run in report.runs for name in run.dimensions for one in run[name].evaluators)
    return {evaluator.fingerprint: evaluator for evaluator in evaluators}
