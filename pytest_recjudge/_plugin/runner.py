"""The plugin in a process that runs tests: its hooks, and the fixtures' work."""

import json
import math
from collections.abc import Generator, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from .._api import evaluation as api
from .._api.gate import GateFailure
from .._api.outcome import listening
from .._files.config import load_config
from .._model.errors import FatalError, InputError, RecjudgeError
from .._model.gate import GateResult
from .._model.request import Request
from .._model.text import number, printable
from .._project.options import Options
from .._project.project import Project
from .._report.gathering import GateWithRuns, RunName
from .._report.json_report import usage_to_json
from .._scoring.run import BaseRun, Result
from .collection import JUDGED_FIXTURES, Collection, case_of, fixtures_of, uses_our_fixtures
from .garbage import Collector
from .markers import Markers
from .outbox import Outbox

if TYPE_CHECKING:
    from .snapshot import VersionExtension, VersionSnapshot


class Runner:
    """`hears_every_test`: gates are reported also from tests that use none of our fixtures."""

    def __init__(self, config: pytest.Config, run_id: str, *, hears_every_test: bool) -> None:
        self._config = config
        self._hears_every_test = hears_every_test
        self.is_worker = hasattr(config, "workerinput")
        option = config.option
        settings = load_config(
            config.rootpath,
            version=option.recjudge_version,
            baseline=option.recjudge_baseline,
            judge=option.recjudge_judge,
        )
        self.project = Project(settings, self._options(run_id)).__enter__()
        api.sessions.append(self.project)
        self.markers = Markers(self.project)
        self.collection = Collection(self.markers)
        self.outbox = Outbox(is_worker=self.is_worker)
        self._needs_roll_call = False
        self._last_progress = ""
        self._collector = Collector()
        self._open = True

    def _options(self, run_id: str) -> Options:
        option = self._config.option
        for name in ("max_calls", "max_cost"):
            if (limit := getattr(option, f"recjudge_{name}")) is not None and not 0 <= limit < math.inf:
                raise InputError(f"--recjudge-{name.replace('_', '-')} is {limit}. Give a number from 0 up.")
        updating = any(getattr(option, name, False) for name in ("update_snapshots", "update_new_snapshots_only"))
        return Options(
            mode=option.recjudge_mode or "auto",
            dry_run=bool(option.recjudge_dry_run),
            max_calls=option.recjudge_max_calls,
            max_cost=option.recjudge_max_cost,
            recording=updating and not option.recjudge_dry_run,
            run_id=run_id,
            distributed=self.is_worker,
            own_process=True,
            progress=self._show_progress,
        )

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        self.collection.parametrize(metafunc)
        self._collector.loaded(self.markers.requests)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        try:
            self.collection.check(items)
        except RecjudgeError as error:
            raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.collection.schedule(session.items)
        # xdist hands out no test until every worker has collected. A replay shares only a recommender's lists.
        if self.is_worker and (self.project.options.mode != "replay" or self.markers.has_recommenders):
            self._needs_roll_call = True
            self.project.sharing.report_present()

    def result(self, node: pytest.Item, request: Request) -> Result:
        __tracebackhide__ = True
        plan = self.markers.plan(node)
        self.project.engine.prefetch(self.collection.due_at(node))
        result = self.project.engine.result(plan, request)
        self.outbox.add(RunName(plan.set, plan.label, plan.key), [result])
        node.user_properties += _properties(result, result.dimensions)
        return result

    def run(self, node: pytest.Item) -> BaseRun:
        __tracebackhide__ = True
        run = self.project.evaluate(self.markers.plan(node))
        self.outbox.add_runs([run])
        node.user_properties += _properties(run, run.dimensions)
        return run

    def snapshot(self, node: pytest.Item) -> "VersionSnapshot":
        from .snapshot import make_snapshot

        if not JUDGED_FIXTURES.isdisjoint(fixtures_of(node)):
            self._extension.current.expect_plan(self.markers.plan(node))
        return make_snapshot(node, self._extension)

    @cached_property
    def _extension(self) -> type["VersionExtension"]:
        from .current_version import CurrentVersion
        from .snapshot import extension_for

        if not hasattr(self._config.option, "update_snapshots"):
            raise InputError("rec_snapshot needs syrupy's pytest plugin. Do not turn it off with -p no:syrupy.")
        current = CurrentVersion(self.project, self.outbox, replacing=self._config.option.update_snapshots)
        return extension_for(current)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        # This runs before the fixtures. A test that is run again starts without the figures of its last attempt.
        item.user_properties[:] = [entry for entry in item.user_properties if not str(entry[0]).startswith("recjudge.")]
        if self._needs_roll_call and uses_our_fixtures(item):
            self._needs_roll_call = False
            self.project.sharing.check_present(self._config.workerinput["workercount"])  # type: ignore[attr-defined]
        if self.project.options.dry_run:
            if "rec_run" in fixtures_of(item):
                self.run(item)
            elif "rec_result" in fixtures_of(item) and (request := case_of(item)):
                self.result(item, request)
            pytest.skip("recjudge dry run")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if not self._is_ours(item):
            return (yield)
        arguments = getattr(item, "funcargs", {})
        result = arguments.get("rec_result")
        self._check_judges([result] if result else arguments.get("rec_run", ()))
        if result and result.error:
            pytest.fail(printable(f"{result.set}/{result.request.id}: {result.error}"), pytrace=False)
        try:
            with listening(lambda gate, runs, baselines: self._hear(item, gate, runs, baselines)):
                return (yield)
        except AssertionError as error:
            snapshot = arguments.get("rec_snapshot")
            mismatch = getattr(snapshot, "mismatch", None)
            if mismatch and not isinstance(error, GateFailure):
                self._hear(item, mismatch.gate, (), ())
                # First, so that pytest's one-line summary shows it.
                error.args = ("\n".join([*mismatch.lines, *map(str, error.args)]),)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, RecjudgeError) and report.failed and not self._config.option.fulltrace:
            # The message is the whole story, and our frames would bury it.
            report.longrepr = item.repr_failure(_without_traceback(error))
        if isinstance(error, FatalError):
            item.session.shouldfail = "recjudge: stopping, since no later test could be judged"
        message = self.outbox.message
        if report.when == "call" and not report.failed:
            for place, (gate, runs) in enumerate(message.findings):
                if not gate.passed:
                    message.findings[place] = GateWithRuns(replace(gate, expected=True), runs)
        # A test that a mark skips unless it is recording holds no gate. One that skips itself may have.
        records = "rec_snapshot" in fixtures_of(item)
        if report.skipped and uses_our_fixtures(item) and not (records and report.when == "setup"):
            report.__dict__["recjudge_skipped"] = not (hasattr(report, "wasxfail") or self.project.options.dry_run)
        if self.project.options.recording and records:
            report.__dict__["recjudge_recording"] = self.collection.snapshot_tests
        if message:
            message.order = self.collection.order.get(item, 0)
        if self.is_worker and (message or (report.failed and self._is_ours(item))):
            report.__dict__["recjudge"] = self.outbox.take_encoded()
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._close(interrupted=exitstatus == pytest.ExitCode.INTERRUPTED)
        if self.is_worker:
            self._config.workeroutput["recjudge"] = json.dumps(self.accounts())  # type: ignore[attr-defined]

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        self._collector.restore()
        self._close(interrupted=True)

    def accounts(self) -> list[dict[str, Any]]:
        """For each judge: its usage, the keys behind its cache hits, and the answers to record."""
        project = self.project
        # A judge's reasons may quote the users of a set that git ignores.
        private = project.options.recording and any(map(project.is_kept_out_of_git, project.set_files))
        return [
            {
                "usage": usage_to_json(replace(j.caller.usage, parameters=j.caller.parameters)),
                "found": [*j.found],
                "paid": [*j.paid],
                "answers": j.journal or {},
                "private": private,
            }
            for j in project.judges.values()
        ]

    def _close(self, *, interrupted: bool) -> None:
        if self._open:
            self._open = False
            api.sessions.remove(self.project)
            self.project.__exit__(KeyboardInterrupt if interrupted else None, None, None)

    def _is_ours(self, item: pytest.Item) -> bool:
        return self._hears_every_test or uses_our_fixtures(item)

    def _check_judges(self, results: Iterable[Result]) -> None:
        """A judge that has stopped fails one test and ends the run, rather than failing each test alike."""
        __tracebackhide__ = True
        stops = {judge.caller.stopped.message for judge in self.project.judges.values() if judge.caller.stopped}
        if stops and (met := next((j.reason for r in results for j in r.judgments if j.reason in stops), None)):
            raise FatalError(met)

    def _hear(
        self, item: pytest.Item, gate: GateResult, runs: tuple[BaseRun, ...], baselines: tuple[BaseRun, ...]
    ) -> None:
        marked, label = None, gate.run
        if item.get_closest_marker("recjudge"):
            plan = self.markers.plan(item)
            marked = RunName(plan.set, plan.label, plan.key)
            label = label or plan.label
        self.outbox.add_gate(replace(gate, run=label, test=item.nodeid), runs, baselines, marked)
        item.user_properties.append((f"recjudge.gate.{gate.name}", gate.verdict))

    def _show_progress(self, line: str) -> None:
        if line == self._last_progress:
            return
        self._last_progress = line
        capture, reporter = map(self._config.pluginmanager.get_plugin, ("capturemanager", "terminalreporter"))
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            if reporter and self._config.get_terminal_writer().width_of_current_line:
                reporter.write("\n", flush=True)
            api.show_progress(printable(line))


def _properties(subject: Result | BaseRun, names: Iterable[str]) -> list[tuple[str, object]]:
    """For JUnit XML."""
    properties: list[tuple[str, object]] = []
    for name in names:
        scores = subject[name]
        properties.append((f"recjudge.{name}.score", number(scores.score, ".4g")))
        properties.append((f"recjudge.{name}.coverage", number(scores.coverage, ".4g")))
    return properties


def _without_traceback(error: RecjudgeError) -> pytest.ExceptionInfo[BaseException]:
    try:
        pytest.fail("\n".join(printable(line) for line in str(error).split("\n")), pytrace=False)
    except pytest.fail.Exception:
        return pytest.ExceptionInfo.from_current()
