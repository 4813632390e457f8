"""The pytest entry point: options and hook shells. A run that does not use the plugin loads nothing more."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import Sequence

    from syrupy.assertion import SnapshotAssertion

    from ._model.request import Request
    from ._plugin.benchmark import JudgeBenchmark
    from ._plugin.judge import BoundJudge
    from ._plugin.runner import Runner
    from ._plugin.summary import Summary
    from ._scoring.run import BaseRun, Result

_FIXTURES = frozenset({"rec_case", "rec_result", "rec_run", "rec_judge", "rec_snapshot", "rec_benchmark"})
#: What the runner may add to a test's report.
_NOTES = frozenset({"recjudge", "recjudge_skipped", "recjudge_recording"})
_OPTIONS: dict[str, dict[str, Any]] = {
    "mode": {
        "choices": ["auto", "replay", "refresh"],
        "help": "auto (default): pay for what no version or cache holds. replay: only recorded versions. "
        "refresh: judge everything again.",
    },
    "version": {"metavar": "NAME", "help": "The version that rec_snapshot reads and --snapshot-update writes."},
    "baseline": {
        "metavar": "NAME",
        "help": "What gates compare with, where a test names none: a version, or git:REF, such as git:origin/main.",
    },
    "judge": {"metavar": "NAME", "help": "The judge, where a marker names none."},
    "dry-run": {"action": "store_true", "default": None, "help": "Count calls, estimate their cost, and run no test."},
    "max-calls": {"type": int, "metavar": "N", "help": "The most calls to LLM judges, retries included."},
    "max-cost": {"type": float, "metavar": "USD", "help": "The most to spend."},
    "json": {"metavar": "PATH", "help": "Write every judgment and gate as JSON."},
    "html": {"metavar": "PATH", "help": "Write a self-contained HTML report."},
    "markdown": {"metavar": "PATH", "help": "Write a summary for a pull request."},
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("recjudge", "recommender and judge gates")
    for name, settings in _OPTIONS.items():
        group.addoption(f"--recjudge-{name}", **settings)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "recjudge(set, dimensions, judge=, recommender=, tags=, name=): judge a golden set of requests"
    )
    finder = _PlainImports()
    sys.meta_path.insert(0, finder)
    config.add_cleanup(finder.remove)
    config.stash[_SHELL] = shell = _Shell(config)
    config.pluginmanager.register(shell, "recjudge-shell")
    if config.getoption("recjudge_dry_run"):
        # Workers would each count the calls that they share.
        config.option.dist, config.option.tx = "no", []
    if shell.asked_for:
        _empty_old_reports(config)
        shell.start()


class _PlainImports:
    """Finds our modules before pytest does, which would rewrite their asserts.

    Where it cannot cache the result, as in most containers, that costs half a second in every run. litellm's 2,000
    modules are found here too, since pytest is slow even to pass over so many.
    """

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name.startswith(("pytest_recjudge.", "litellm.", "openai.types.")):
            return PathFinder.find_spec(name, path)
        return None

    def remove(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)


def _empty_old_reports(config: pytest.Config) -> None:
    """A run that dies before it can write its own must not leave an earlier run's verdict in their place."""
    for kind in () if hasattr(config, "workerinput") else ("json", "html", "markdown"):
        if given := config.getoption(f"recjudge_{kind}"):
            path = config.invocation_params.dir / os.path.expanduser(given)
            # Emptied, since a CI server may own the file, as GitHub does its job summary.
            if path.is_file() and os.access(path, os.W_OK):
                path.write_bytes(b"")


class _Shell:
    """Starts the real plugin at the first sign that this run uses it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._runner: Runner | None = None
        self._summary: Summary | None = None
        self._run_id: str = getattr(config, "workerinput", {}).get("recjudge_run") or os.urandom(16).hex()
        self.asked_for = any(config.getoption(f"--recjudge-{name}") is not None for name in _OPTIONS)

    def start(self) -> None:
        from ._model.errors import RecjudgeError

        try:
            self.runner()
        except RecjudgeError as error:
            raise pytest.UsageError(str(error)) from None

    def runner(self) -> Runner:
        if self._runner is None:
            from ._plugin.runner import Runner
            from ._plugin.summary import Summary

            self._runner = Runner(self._config, self._run_id, hears_every_test=self.asked_for)
            self._config.pluginmanager.register(self._runner, "recjudge-runner")
            if not hasattr(self._config, "workerinput"):
                self._summary = Summary(self._config, self._runner)
                self._config.pluginmanager.register(self._summary, "recjudge-summary")
        return self._runner

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if not _FIXTURES.isdisjoint(metafunc.fixturenames):
            from ._model.collector import collector_paused
            from ._model.errors import RecjudgeError

            try:
                with collector_paused():
                    self.runner().parametrize(metafunc)
            except RecjudgeError as error:
                raise pytest.Collector.CollectError(str(error)) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # xdist's controller collects nothing, and learns of the plugin from its workers.
        if self._runner is None and not _NOTES.isdisjoint(vars(report)):
            self.start()
        if self._summary:
            self._summary.receive(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["recjudge_run"] = self._run_id


_SHELL = pytest.StashKey[_Shell]()


def _runner(request: pytest.FixtureRequest) -> Runner:
    return request.config.stash[_SHELL].runner()


@pytest.fixture
def rec_case(request: pytest.FixtureRequest) -> Request:
    """One request of the marker's set, as it is in the file. The test runs once for each."""
    pytest.fail("Name rec_case or rec_result as an argument of the test, so that it can be parametrized.", False)


@pytest.fixture
def rec_result(request: pytest.FixtureRequest, rec_case: Request) -> Result:
    """One request of the marker's set, judged. The test runs once for each."""
    return _runner(request).result(request.node, rec_case)


@pytest.fixture
def rec_run(request: pytest.FixtureRequest) -> BaseRun:
    """The marker's whole set, judged."""
    return _runner(request).run(request.node)


@pytest.fixture
def rec_judge(request: pytest.FixtureRequest) -> BoundJudge:
    """The marker's judge, or the project's, for requests that the test makes itself."""
    from ._plugin.judge import BoundJudge

    return BoundJudge(_runner(request), request.node)


@pytest.fixture
def rec_snapshot(request: pytest.FixtureRequest) -> SnapshotAssertion:
    """Equal to a result or run that repeats the current version. --snapshot-update records it."""
    return _runner(request).snapshot(request.node)


@pytest.fixture
def rec_benchmark(request: pytest.FixtureRequest, benchmark: object) -> JudgeBenchmark:
    """Times real, uncached calls to a judge, through pytest-benchmark."""
    from ._plugin.benchmark import JudgeBenchmark

    return JudgeBenchmark(_runner(request), request)
