"""The plugin in the process that reports: it gathers results, and alone writes versions and reports."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from .._model.errors import RecjudgeError
from .._model.evaluator import Evaluator
from .._model.text import count, one_line, shown
from .._project.last_run import forget
from .._report import terminal
from .._report.gathering import GateWithRuns, Gathering
from .._report.json_report import usage_from_json, write_json
from .._scoring.report import Report, Usage
from .._scoring.stored import SharedItems
from .._versions.versions import read_history
from .outbox import WorkerMessage
from .recording import Recording
from .runner import Runner


class Summary:
    def __init__(self, config: pytest.Config, runner: Runner) -> None:
        self._config = config
        self._runner = runner
        self._project = runner.project
        self._gathering = Gathering()
        #: By test, each with the test's place in the collection.
        self._findings: dict[str, list[tuple[int, GateWithRuns]]] = {}
        self._failures: dict[str, str] = {}
        self._skipped: dict[str, str] = {}
        self._evaluators: dict[str, Evaluator] = {}
        self._shared_items = SharedItems()
        self._accounts: list[Mapping[str, Any]] = []
        self._recording = Recording(self._project.config)
        self._lines: list[tuple[str, str]] = []
        self._lost_workers = 0

    def receive(self, report: pytest.TestReport) -> None:
        sent = report.__dict__.pop("recjudge", None)
        outbox = self._runner.outbox
        message = WorkerMessage.decode(sent, self._evaluators, self._shared_items) if sent else outbox.take()
        test = report.nodeid
        if report.when == "setup" and vars(report).get("rerun"):
            # Under --reruns, only a test's last attempt counts.
            self._findings.pop(test, None)
            self._failures.pop(test, None)
        if message.findings:
            self._findings.setdefault(test, []).extend((message.order, finding) for finding in message.findings)
        for name, result in message.results:
            self._gathering.add(name, result, message.order)
        for name, run in message.runs:
            self._gathering.add_run(name, run, message.order)
        self._recording.receive(report, message)
        if report.__dict__.pop("recjudge_skipped", False) and isinstance(report.longrepr, tuple | list):
            reason = one_line(report.longrepr[2].removeprefix("Skipped: "), 200)
            self._skipped.setdefault(test.partition("[")[0], reason)
        if report.failed and not self._is_a_gates_failure(report):
            self._fail(report)

    def _is_a_gates_failure(self, report: pytest.TestReport) -> bool:
        gates = [finding.gate for _, finding in self._findings.get(report.nodeid, [])]
        return any(not gate.passed and not gate.expected for gate in gates) and report.when != "teardown"

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._fail(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        accounts = getattr(node, "workeroutput", {}).pop("recjudge", None)
        self._accounts += json.loads(accounts or "[]")
        self._lost_workers += not hasattr(node, "workeroutput")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self._accounts += self._runner.accounts()
        report = self._report(exitstatus)
        # A gate that a test expects to fail is nothing to accept.
        forget(self._project.config.root, [gate.summary for gate in report.gates if gate.expected])
        if self._project.options.dry_run:
            self._lines.append(("Dry run: nothing was tested. Retries and gates' own calls are not counted.", "yellow"))
        if self._lost_workers:
            self._lines.append((f"The calls of {count(self._lost_workers, 'lost worker')} are not counted.", "yellow"))
        for step in (self._finish_version, self._write_json, self._write_markdown, self._write_html):
            try:
                step(report)
            except RecjudgeError as error:
                self._lines.append((str(error), "red"))
                report.problems = [*report.problems, str(error)]
                session.exitstatus = exitstatus or pytest.ExitCode.USAGE_ERROR
        # Made last, since a step that failed changes the decision.
        self._lines[:0] = terminal.summary(report, dry_run=self._project.options.dry_run)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.section("recjudge")
        for line, tone in self._lines:
            terminalreporter.write_line(line, **({tone: True} if tone else {}))

    def _fail(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        crash = getattr(report.longrepr, "reprcrash", None)
        self._failures.setdefault(report.nodeid, one_line(crash.message if crash else report.longreprtext, 400))

    def _report(self, exitstatus: int) -> Report:
        placed = [entry for of_test in self._findings.values() for entry in of_test]
        findings = [finding for _, finding in sorted(placed, key=lambda entry: entry[0])]
        runs, baselines, gates = self._gathering.finish(findings)
        problems = [f"{test}: {message}" for test, message in sorted(self._failures.items())]
        if self._project.options.dry_run:
            problems.append("This was a dry run: nothing was judged or tested.")
        elif exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            problems.append(f"The run did not finish: pytest ended with status {int(exitstatus)}.")
        elif exitstatus != pytest.ExitCode.OK and not problems and all(one.passed or one.expected for one in gates):
            problems.append("pytest failed outside any gate. Its own summary says where.")
        skipped = [f"{test}: {reason}" for test, reason in sorted(self._skipped.items())]
        return Report(runs, baselines, gates, _total_usage(self._accounts), problems, skipped)

    def _finish_version(self, report: Report) -> None:
        if self._project.options.recording:
            answers = {key: value for account in self._accounts for key, value in account["answers"].items()}
            private = any(account["private"] for account in self._accounts)
            self._lines += self._recording.finish(report, answers, private=private)

    def _output(self, kind: str) -> Path | None:
        given = self._config.getoption(f"recjudge_{kind}")
        return self._config.invocation_params.dir / Path(given).expanduser() if given else None

    def _write_json(self, report: Report) -> None:
        if path := self._output("json"):
            write_json(path, report)
            self._lines.append((f"JSON report: {shown(path)}", ""))

    def _write_markdown(self, report: Report) -> None:
        if path := self._output("markdown"):
            from .._report.markdown import write_markdown

            write_markdown(path, report)
            self._lines.append((f"Markdown summary: {shown(path)}", ""))

    def _write_html(self, report: Report) -> None:
        if path := self._output("html"):
            from .._report.html import write_html
            from .._versions.trend import recent_trends

            config, sets = self._project.config, {run.set for run in report.runs}
            history = read_history(config.golden, sets, lambda why: self._lines.append((why, "yellow")))
            recordings = recent_trends(config.golden, config.settings.version, report.runs)
            write_html(path, report, history, config.root, recordings)
            self._lines.append((f"HTML report: {shown(path)}", ""))


def _total_usage(accounts: Sequence[Mapping[str, Any]]) -> list[Usage]:
    totals = []
    for name in sorted({account["usage"]["judge"]["name"] for account in accounts}):
        own = [account for account in accounts if account["usage"]["judge"]["name"] == name]
        total, *others = (usage_from_json(account["usage"]) for account in own)
        for usage in others:
            total.add(usage)
        # What one worker paid for and another then found is no hit.
        found, paid = ({key for account in own for key in account[kind]} for kind in ("found", "paid"))
        total.cache_hits = len(found - paid)
        if total.calls or total.cache_hits or total.misses:
            totals.append(total)
    return totals
