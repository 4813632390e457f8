import json
import time

import pytest

from pytest_recjudge import RecjudgeError, assert_latency
from pytest_recjudge._api.gate import GateFailure
from pytest_recjudge._judges.timing import Latency

from ..support.project import feed
from ..support.server import Raw, by_hash
from .support import LEAN, judged, prepare

pytestmark = pytest.mark.slow


def timed(project, body, *args):
    project.tests(f'@pytest.mark.recjudge("feed", dimensions=["quality"])\ndef test_time(rec_benchmark):\n    {body}\n')
    return project.report(*args)


def latency(seconds, **causes):
    unknown = dict.fromkeys(["prompt_tokens", "completion_tokens", "cost"])
    calls = len(seconds) + sum(causes.values())
    return Latency(
        judge="j",
        model="m",
        set="s",
        calls=calls,
        concurrency=1,
        seconds=seconds,
        throughput=5,
        causes=causes,
        **unknown,
    )


def test_it_makes_just_its_calls_whatever_is_cached_and_feeds_pytest_benchmark(project, judge_server):
    prepare(project, judge_server, price={"input": 0, "output": 1000})
    judged(project)
    judge_server.take()
    judge_server.delay = 0.01
    body = "assert_latency(rec_benchmark(calls=15), p95=30)"
    outcome, report = timed(project, body, "--benchmark-only", "--benchmark-json=timings.json")
    outcome.assert_outcomes(passed=1)
    assert len(judge_server.calls) == report["usage"]["calls"] == 15
    assert len({call.evidence for call in judge_server.calls}) == 12
    (saved,) = json.loads((project.root / "timings.json").read_text())["benchmarks"]
    figures = saved["extra_info"]
    assert (saved["stats"]["rounds"], saved["stats"]["median"]) == (15, figures["p50"])
    assert 0.01 <= figures["p50"] <= figures["p95"] <= figures["p99"] == saved["stats"]["max"]
    assert (figures["prompt_tokens"], figures["cost"], figures["failures"]) == (1500, pytest.approx(0.15), 0)
    assert report["gates"][0]["data"]["p95"] == figures["p95"]


def test_benchmark_compare_sees_a_slowdown(project, judge_server):
    prepare(project, judge_server)
    timed(project, "rec_benchmark(calls=3)", "--benchmark-save=before")
    judge_server.delay = 0.3
    outcome = project.pytest("--benchmark-compare", "--benchmark-compare-fail=min:50%")
    assert outcome.ret != 0
    assert "Performance has regressed" in outcome.stderr.str()


def test_calls_overlap_as_asked(project, judge_server):
    prepare(project, judge_server)
    judge_server.delay = 0.1
    timed(project, "assert_latency(rec_benchmark(calls=9, concurrency=4), throughput=0.1)")[0].assert_outcomes(passed=1)
    assert (len(judge_server.calls), judge_server.peak) == (9, 4)


def test_quick_failures_are_not_quick_calls(project, judge_server):
    prepare(project, judge_server)
    judge_server.reply = lambda call: Raw(500, "oops") if len(judge_server.calls) % 4 else time.sleep(0.02) or 2
    outcome, report = timed(project, "assert_latency(rec_benchmark, p50=30)")
    outcome.assert_outcomes(failed=1)
    assert (len(judge_server.calls), report["gates"][0]["data"]["causes"]) == (20, {"unavailable": 15})
    assert report["gates"][0]["data"]["p50"] >= 0.02
    judge_server.reply = lambda call: "no idea"
    outcome, _ = timed(project, "rec_benchmark(calls=2)")
    outcome.stdout.fnmatch_lines(["*was not measured: every call failed (2 invalid_reply)*"])


@pytest.mark.parametrize("option", ["-n1", "--benchmark-disable", "--recjudge-mode=replay"])
def test_what_is_not_measured_does_not_pass(project, judge_server, option):
    prepare(project, judge_server)
    outcome, report = timed(project, "rec_benchmark()", option, *LEAN[:-1])
    outcome.assert_outcomes(failed=1)
    assert [gate["verdict"] for gate in report["gates"]] == ["not measured"]
    assert not judge_server.calls


def test_the_budget_holds(project, judge_server):
    prepare(project, judge_server)
    timed(project, "assert_latency(rec_benchmark(), p50=30)", "--recjudge-max-calls=3")[0].assert_outcomes(failed=1)
    assert len(judge_server.calls) == 3


def test_one_table_sets_judges_side_by_side(project, judge_server):
    prepare(project, judge_server, requests=10)
    judge_server.reply = by_hash
    rows = [f"{j.case},{j.item},quality,m,{j.score},model\n" for j in judged(project) if j.case > "r5"]
    project.write("golden/labels/feed.csv", "case,item,dimension,rater,score,source\n" + "".join(rows))
    table = {"api_base": judge_server.url}
    priced = {"model": "openai/good", "price": {"input": 0, "output": 10_000}}
    project.configure({"good": table | priced, "flat": table | {"model": "openai/flat"}})
    judge_server.reply = lambda call: by_hash(call) if call.body["model"] == "good" else 1
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        @pytest.mark.parametrize("judge", ["good", "flat"])
        def test_time(rec_benchmark, judge):
            rec_benchmark(judge, calls=12)
    """)
    project.pytest().stdout.fnmatch_lines(
        [
            "judge  calls  failed * p50 * p95 * p99  answers/s * tokens * cost  kappa",
            "good      12       0 * 1,200 + 120 * $1.20  quality 1.00 (*n=12)",
            "flat      12       0 * unknown  quality 0.00 (*n=12)",
            "Quadratic kappa of the timed answers against labels by a model.",
        ]
    )


def test_the_embedded_judge_is_timed_without_its_cache(project):
    project.set(feed(3, 3))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["interest_match", "content_quality"])
        def test_time(rec_benchmark):
            measured = rec_benchmark(calls=9)
            assert (len(measured.seconds), measured.cost) == (9, 0)
    """)
    project.pytest().assert_outcomes(passed=1)
    assert not (project.root / ".recjudge").exists()


def test_percentiles_are_times_that_calls_took():
    measured = latency([n / 100 for n in range(100, 0, -1)])
    assert (measured.p50, measured.p95, measured.p99) == (0.5, 0.95, 0.99)
    assert assert_latency(measured, p50=0.5, p95=0.95, p99=0.99, throughput=5).passed
    for limit in [{"p50": 0.49}, {"p95": 0.94}, {"p99": 0.98}, {"throughput": 5.1}]:
        with pytest.raises(GateFailure, match=next(iter(limit))):
            assert_latency(measured, **limit)


def test_failures_that_are_allowed_are_noted_and_no_times_never_pass():
    gate = assert_latency(latency([0.1], timeout=1), p99=1, max_failures=1)
    assert ["just the slowest" in gate.notes[0], "leave out 1 failed call" in gate.notes[1]] == [True, True]
    with pytest.raises(GateFailure, match="p50 was not measured"):
        assert_latency(latency([], timeout=1), p50=1, max_failures=1)


@pytest.mark.parametrize(
    "limits", [{}, {"p95": float("inf")}, {"p95": float("nan")}, {"throughput": 0}, {"p50": 1, "max_failures": 0.1}]
)
def test_a_limit_that_cannot_fail_is_refused(limits):
    with pytest.raises(RecjudgeError):
        assert_latency(latency([0.1]), **limits)
