"""The `rec_benchmark` fixture, and the table that sets the timed judges side by side."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from .._api.outcome import conclude
from .._engine.engine import Plan
from .._files.labels import load_labels
from .._gates.agreement.data import ends
from .._gates.agreement.label_study import study_judge
from .._gates.latency.text import duration
from .._judges.budget import Budget
from .._judges.caller import Caller
from .._judges.judge import Judge
from .._judges.judges import Host, open_backend
from .._judges.stores.sqlite import SqliteStore
from .._judges.timing import Latency, TimedJudge
from .._model.errors import FatalError, InputError
from .._model.fingerprint import digest
from .._model.gate import GateResult
from .._model.labels import Label
from .._model.request import Request
from .._model.text import number, printable
from .._report.terminal import money, table
from .._scoring.labelled import join
from .._scoring.run import BaseRun
from .runner import Runner

_TABLE = "recjudge-latencies"


class JudgeBenchmark:
    """Call it once in a test. To compare judges, parametrize the test by judge."""

    def __init__(self, runner: Runner, request: pytest.FixtureRequest) -> None:
        self._project = runner.project
        self._plan = runner.markers.plan(request.node)
        self._benchmark = request.getfixturevalue("benchmark")
        self._config = request.config
        self._used = False

    def __call__(self, judge: str | None = None, *, calls: int = 20, concurrency: int = 1) -> Latency:
        """Make `calls` calls to the marker's judge, or the named one, on a fixed sample of the marker's set."""
        __tracebackhide__ = True
        for name, value in (("calls", calls), ("concurrency", concurrency)):
            if type(value) is not int or value < 1:
                raise InputError(f"{name} is {value!r}. Give a whole number from 1 up.")
        if not isinstance(judge, str | None) or self._used:
            raise InputError(
                "rec_benchmark times one judge, by name, once in a test. Keep what it returns; for several judges, "
                "parametrize the test and call rec_benchmark(judge)."
            )
        self._used = True
        timed = self._project.judge(judge) if judge else self._plan.judge
        if concurrency > timed.concurrency:
            raise InputError(
                f"concurrency is {concurrency}, but judge {timed.spec.name!r} allows {timed.concurrency}. "
                "Lower it, or raise the judge's concurrency in pyproject.toml."
            )
        self._insist_on_measuring(timed)
        with self._caller_of(timed) as caller:
            latency = self._measure(TimedJudge(timed, caller), calls, concurrency)
        self._publish(latency)
        return latency

    def _insist_on_measuring(self, judge: Judge) -> None:
        __tracebackhide__ = True
        if self._project.options.mode == "replay":
            why = "a replay calls no judge. Run it without --recjudge-mode=replay"
        elif "PYTEST_XDIST_WORKER" in os.environ and self._benchmark.disabled:
            why = "pytest-benchmark is off under xdist. Run it with -n 0"
        elif self._benchmark.disabled:
            why = "pytest-benchmark is off. Run it with --benchmark-enable"
        else:
            return
        summary = f"Latency of judge {judge.spec.name} was not measured: {why}, or leave it out with --benchmark-skip."
        conclude(
            GateResult(
                name="latency", set=self._plan.set, run="", passed=False, verdict="not measured", summary=summary
            )
        )

    @contextmanager
    def _caller_of(self, judge: Judge) -> Iterator[Caller]:
        """A local judge keeps each text's vector, so it is timed with an empty store."""
        if not judge.abilities.local:
            yield judge.caller
            return
        project = self._project
        _, settings = project.config.judge(judge.spec.name)
        with TemporaryDirectory() as folder, closing(SqliteStore(Path(folder))) as store:
            backend = open_backend(judge.spec.name, settings, Host(store, project.config.root))
            try:
                yield Caller(backend, settings, project.sharing, Budget(project.sharing))
            finally:
                project.engine.submit(backend.close()).result()

    def _measure(self, judge: TimedJudge, calls: int, concurrency: int) -> Latency:
        __tracebackhide__ = True
        plan, engine = replace(self._plan, judge=judge), self._project.engine
        names = {dimension.spec.name for dimension in plan.dimensions if dimension.spec.levels}
        labels = [label for label in load_labels(self._project.config.golden, plan.set) if label.dimension in names]
        labelled, sample = {label.case for label in labels}, []
        # The same requests for every judge and run, from all over the set, and those with labels first.
        for request in sorted(plan.requests, key=lambda request: (request.id not in labelled, digest(request.id))):
            engine.result(plan, request)
            sample.append(request)
            if len(judge.wanted) >= calls:
                break
        if not judge.wanted:
            raise InputError(
                f"There is nothing to time: no judgment of {plan.set} needs a call that judge {judge.spec.name!r} can "
                "make. Name another dimension or judge."
            )
        measuring = engine.submit(judge.measure(plan.set, calls, concurrency))
        latency = engine.wait(measuring, lambda: f"timing {calls:,} calls to {judge.spec.name}")
        if judge.caller.stopped:
            raise FatalError(judge.caller.stopped.message)
        return replace(latency, kappa=self._kappas(plan, sample, labels))

    def _kappas(self, plan: Plan, sample: Sequence[Request], labels: Sequence[Label]) -> dict[str, dict[str, Any]]:
        """Of the answers that were just timed, so it costs no further call."""
        results = self._project.engine.results(replace(plan, requests=sample)) if labels else []
        run = BaseRun(plan.set, plan.label, {result.request.id: result for result in results})
        kappas = {}
        for dimension in run.dimensions:
            joined = join(run, dimension, labels)
            if not joined.scored:
                continue
            study = study_judge(joined, sorted(run.evaluator(dimension).dimension.levels))
            kappa = study.agreement.kappa_quadratic
            kappas[dimension] = {
                "value": kappa.value,
                "interval": ends(kappa),
                "n": kappa.n,
                "provenance": study.provenance,
            }
        return kappas

    def _publish(self, latency: Latency) -> None:
        if not self._config.pluginmanager.has_plugin(_TABLE):
            self._config.pluginmanager.register(_Table(), _TABLE)
        side_by_side: Any = self._config.pluginmanager.get_plugin(_TABLE)
        side_by_side.latencies.append(latency)
        if not latency.seconds:
            causes = ", ".join(f"{n:,} {cause}" for cause, n in sorted(latency.causes.items()))
            summary = f"Latency of judge {latency.judge} was not measured: every call failed ({causes})."
            conclude(
                GateResult(
                    name="latency", set=latency.set, run="", passed=False, verdict="not measured", summary=summary
                )
            )
        # Its own timer would count a quick failure as a quick call, and cannot time calls that overlap.
        self._benchmark.pedantic(lambda: None)
        self._benchmark.stats.stats.data[:] = latency.seconds
        self._benchmark.extra_info.update(latency.to_json())


class _Table:
    def __init__(self) -> None:
        self.latencies: list[Latency] = []

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("recjudge: judges side by side")
        header = ["judge", "calls", "failed", "p50", "p95", "p99", "answers/s", "tokens", "cost", "kappa"]
        several_sets = len({latency.set for latency in self.latencies}) > 1
        for line in table([header, *(_row(latency, several_sets) for latency in self.latencies)]):
            terminalreporter.write_line(printable(line))
        sources = {kappa["provenance"] for latency in self.latencies for kappa in latency.kappa.values()}
        if sources:
            terminalreporter.write_line(f"Quadratic kappa of the timed answers against {'; '.join(sorted(sources))}.")


def _row(latency: Latency, with_set: bool) -> list[str]:
    known = latency.prompt_tokens is not None and latency.completion_tokens is not None
    kappas = [
        f"{dimension} {number(kappa['value'])} ("
        + ("{:.2f} to {:.2f}, ".format(*kappa["interval"]) if kappa["interval"] else "")
        + f"n={kappa['n']:,})"
        for dimension, kappa in latency.kappa.items()
    ]
    return [
        latency.judge
        + (f" on {latency.set}" if with_set else "")
        + (f", {latency.concurrency} at once" if latency.concurrency > 1 else ""),
        f"{latency.calls:,}",
        f"{latency.failures:,}",
        *map(duration, (latency.p50, latency.p95, latency.p99)),
        number(latency.throughput, ",.2f"),
        f"{latency.prompt_tokens:,} + {latency.completion_tokens:,}" if known else "unknown",
        money(latency.cost),
        "; ".join(kappas) or "no labels",
    ]
