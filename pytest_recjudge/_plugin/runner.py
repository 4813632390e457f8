"""The plugin in a process that runs tests: collection, prefetch, and the fixtures' work."""

import atexit
import gc
import json
import math
from collections.abc import Generator, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from .._files.config import load_config
from .._files.versions import version_folder
from .._gates.outcome import listening
from .._judging.engine import Plan
from .._model.errors import FatalError, InputError, RecjudgeError
from .._model.gate import Gate, GateFailure
from .._model.request import Request
from .._model.run import Result, Run
from .._model.text import number, printable
from .._project import api
from .._project.project import Options, Project
from .._report.json_report import usage_to_json
from .markers import Markers, check_recordable
from .parcel import Parcel

if TYPE_CHECKING:
    from .snapshot import VersionExtension, VersionSnapshot

_JUDGED_FIXTURES = frozenset({"rec_case", "rec_result", "rec_run"})
_MANY_TESTS = 200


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
        #: What the current test has found and not yet handed over.
        self.parcel = Parcel()
        self._order: dict[pytest.Item, int] = {}
        self._jobs: list[tuple[Plan, Request]] = []
        self._job_of: dict[pytest.Item, int] = {}
        self._prefetched = range(0)
        self._recorded_plans: list[tuple[str, Plan]] = []
        self._parametrized: dict[tuple[object, str], Plan] = {}
        self._reported: dict[tuple[str, ...], Request] = {}
        self._sent_evaluators: set[str] = set()
        self._needs_roll_call = False
        self._last_progress = ""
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
            progress=self._show_progress,
        )

    def collect(self, metafunc: pytest.Metafunc) -> None:
        node, names = metafunc.definition, metafunc.fixturenames
        # A marker on a pytest.param is not visible yet.
        if "rec_case" not in names and not node.get_closest_marker("recjudge"):
            return
        plan = self.markers.plan(node)
        if "rec_snapshot" in names and not _JUDGED_FIXTURES.isdisjoint(names):
            self._recorded_plans.append((node.nodeid, plan))
            check_recordable(self._recorded_plans)
        if "rec_case" in names:
            self._parametrized[node.parent, node.originalname] = plan
            metafunc.parametrize("rec_case", plan.requests, ids=[request.id for request in plan.requests])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            if request := _case_of(item):
                item.extra_keyword_matches.update(request.tags)
                if not request.id.isascii():
                    item.extra_keyword_matches.add(request.id)
        try:
            self._check_late_markers(items)
        except RecjudgeError as error:
            raise pytest.UsageError(str(error)) from None

    def _check_late_markers(self, items: list[pytest.Item]) -> None:
        """Those on a pytest.param, which `collect` cannot see."""
        recorded = []
        for item in items:
            if _JUDGED_FIXTURES.isdisjoint(_fixtures(item)) or not item.get_closest_marker("recjudge"):
                continue
            plan = self.markers.plan(item)
            collected = self._parametrized.get((item.parent, getattr(item, "originalname", "")), plan)
            if collected is not plan and collected.requests != plan.requests:
                raise InputError(
                    f"{item.nodeid}: a marker on a parameter cannot change the requests of rec_result or rec_case. "
                    "Use rec_run, or write a test for each set."
                )
            if "rec_snapshot" in _fixtures(item):
                recorded.append((item.nodeid, plan))
        check_recordable(recorded)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for order, item in enumerate(session.items):
            self._order[item] = order
            if "rec_result" in _fixtures(item) and (request := _case_of(item)) and not _is_skipped(item):
                self._job_of[item] = len(self._jobs)
                self._jobs.append((self.markers.plan(item), request))
        # xdist hands out no test until every worker has collected. A replay shares only a recommender's lists.
        if self.is_worker and (self.project.options.mode != "replay" or self.markers.has_recommenders):
            self._needs_roll_call = True
            self.project.sharing.report_present()
        # A large collection lives until exit. Frozen, the garbage collector does not scan it again and again.
        if len(self._jobs) >= _MANY_TESTS:
            gc.freeze()
            atexit.register(gc.freeze)

    def result(self, node: pytest.Item, request: Request) -> Result:
        __tracebackhide__ = True
        plan = self.markers.plan(node)
        at = self._job_of.get(node)
        # In batches, since each hand-over to the engine's thread has a cost.
        if at is not None and (at not in self._prefetched or at + plan.window // 2 not in self._prefetched):
            self._prefetched = range(at, at + plan.window)
            self.project.engine.prefetch(self._jobs[at : at + plan.window])
        result = self.project.engine.result(plan, request)
        self._report("run", plan.label, [result])
        node.user_properties += _properties(result, result.dimensions)
        return result

    def run(self, node: pytest.Item) -> Run:
        __tracebackhide__ = True
        run = self.project.evaluate(self.markers.plan(node))
        self._report("run", run.label, run)
        node.user_properties += _properties(run, run.dimensions)
        return run

    def snapshot(self, node: pytest.Item) -> "VersionSnapshot":
        from .snapshot import make_snapshot

        return make_snapshot(node, self._extension)

    @cached_property
    def _extension(self) -> type["VersionExtension"]:
        from .snapshot import Shelf, extension_for

        if not hasattr(self._config.option, "update_snapshots"):
            raise InputError("rec_snapshot needs syrupy's pytest plugin. Do not turn it off with -p no:syrupy.")
        config = self.project.config
        folder = version_folder(config.golden, config.settings.version)
        return extension_for(
            Shelf(folder, self._config.option.update_snapshots, lambda r: self.parcel.results.append(("record", "", r)))
        )

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._needs_roll_call and _uses_our_fixtures(item):
            self._needs_roll_call = False
            self.project.sharing.check_present(self._config.workerinput["workercount"])  # type: ignore[attr-defined]
        if self.project.options.dry_run:
            if "rec_run" in _fixtures(item):
                self.run(item)
            elif item in self._job_of:
                self.result(item, self._jobs[self._job_of[item]][1])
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
            mismatch = getattr(arguments.get("rec_snapshot"), "mismatch", None)
            if mismatch and not isinstance(error, GateFailure):
                # First, so that pytest's one-line summary shows it.
                error.args = ("\n".join([*mismatch, *map(str, error.args)]),)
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
        if report.when == "call" and not report.failed:
            self.parcel.gates = [replace(g, expected=not g.passed) for g in self.parcel.gates]
        # A test that only records is meant to be skipped.
        if (
            report.skipped
            and not _JUDGED_FIXTURES.isdisjoint(_fixtures(item))
            and "rec_snapshot" not in _fixtures(item)
        ):
            report.__dict__["recjudge_skipped"] = not (hasattr(report, "wasxfail") or self.project.options.dry_run)
        self.parcel.order = self._order.get(item, 0)
        if self.is_worker and (self.parcel.results or self.parcel.gates or (report.failed and self._is_ours(item))):
            report.__dict__["recjudge"] = self.take_parcel().encode(self._sent_evaluators)
        return report

    def take_parcel(self) -> Parcel:
        parcel, self.parcel = self.parcel, Parcel()
        return parcel

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        self._close(interrupted=exitstatus == pytest.ExitCode.INTERRUPTED)
        if self.is_worker:
            self._config.workeroutput["recjudge"] = json.dumps(self.accounts())  # type: ignore[attr-defined]

    def pytest_unconfigure(self) -> None:
        self._close(interrupted=True)

    def accounts(self) -> list[dict[str, Any]]:
        """For each judge: its usage, the keys behind its cache hits, and the answers to record."""
        judges = self.project.judges.values()
        return [
            {
                "usage": usage_to_json(replace(j.caller.usage, parameters=j.caller.parameters)),
                "found": [*j.found],
                "paid": [*j.paid],
                "answers": j.journal or {},
            }
            for j in judges
        ]

    def _close(self, *, interrupted: bool) -> None:
        if self._open:
            self._open = False
            api.sessions.remove(self.project)
            self.project.__exit__(KeyboardInterrupt if interrupted else None, None, None)

    def _is_ours(self, item: pytest.Item) -> bool:
        return self._hears_every_test or _uses_our_fixtures(item)

    def _check_judges(self, results: Iterable[Result]) -> None:
        """A judge that has stopped fails one test and ends the run, rather than failing each test alike."""
        __tracebackhide__ = True
        stops = {judge.caller.stopped.message for judge in self.project.judges.values() if judge.caller.stopped}
        if stops and (met := next((j.reason for r in results for j in r.judgments if j.reason in stops), None)):
            raise FatalError(met)

    def _hear(self, item: pytest.Item, gate: Gate, runs: tuple[Run, ...], baselines: tuple[Run, ...]) -> None:
        label = gate.run or (self.markers.plan(item).label if item.get_closest_marker("recjudge") else "")
        for n, run in enumerate(runs):
            if run.label == gate.run:
                label = self._free_label(run)
                runs = (*runs[:n], Run(run.set, label, run.results), *runs[n + 1 :])
                break
        self.parcel.gates.append(replace(gate, run=label, test=item.nodeid))
        item.user_properties.append((f"recjudge.gate.{gate.name}", gate.verdict))
        for role, group in (("run", runs), ("baseline", baselines)):
            for run in group:
                self._report(role, run.label, run)

    def _free_label(self, run: Run) -> str:
        """Calls of evaluate() can give other lists under one label, and a gate must be shown with its own."""
        label, n = run.label, 1
        while any(
            self._reported.get(("run", label, r.set, r.request.id, *r.dimensions), r.request) != r.request for r in run
        ):
            label = f"{run.label} #{(n := n + 1)}"
        return label

    def _report(self, role: str, label: str, results: Iterable[Result]) -> None:
        for result in results:
            key = role, label, result.set, result.request.id, *result.dimensions
            if key not in self._reported:
                self._reported[key] = result.request
                self.parcel.results.append((role, label, result))

    def _show_progress(self, line: str) -> None:
        if line == self._last_progress:
            return
        self._last_progress = line
        capture, reporter = map(self._config.pluginmanager.get_plugin, ("capturemanager", "terminalreporter"))
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            if reporter and self._config.get_terminal_writer().width_of_current_line:
                reporter.write("\n", flush=True)
            api.show_progress(printable(line))


def _fixtures(item: pytest.Item) -> list[str]:
    return getattr(item, "fixturenames", [])


def _uses_our_fixtures(item: pytest.Item) -> bool:
    return any(name.startswith("rec_") for name in _fixtures(item))


def _case_of(item: pytest.Item) -> Request | None:
    case = item.callspec.params.get("rec_case") if hasattr(item, "callspec") else None
    return case if isinstance(case, Request) else None


def _is_skipped(item: pytest.Item) -> bool:
    """So that nothing is paid for ahead of a test that will not run. A condition in a string counts as true."""
    conditions = [c for mark in item.iter_markers("skipif") for c in mark.args or [mark.kwargs.get("condition", True)]]
    return any(conditions) or item.get_closest_marker("skip") is not None


def _properties(subject: Result | Run, names: Iterable[str]) -> list[tuple[str, object]]:
    """For JUnit XML."""
    figures = [(name, kind, getattr(subject[name], kind)) for name in names for kind in ("score", "coverage")]
    return [(f"recjudge.{name}.{kind}", number(value, ".4g")) for name, kind, value in figures]


def _without_traceback(error: RecjudgeError) -> pytest.ExceptionInfo[BaseException]:
    try:
        pytest.fail("\n".join(printable(line) for line in str(error).split("\n")), pytrace=False)
    except pytest.fail.Exception:
        return pytest.ExceptionInfo.from_current()
