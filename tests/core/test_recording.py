"""A version knows whether its recording finished, and one that is not in use troubles nobody."""

import os
import shutil
import signal
from itertools import count

import pytest

from pytest_recjudge import RecjudgeError, assert_no_regression, evaluate, load_version
from pytest_recjudge._versions.recorder import Expected, Recorder
from tests.release.test_promises import FROZEN
from tests.support.project import feed

pytestmark = pytest.mark.slow

TESTS = """
pytestmark = pytest.mark.recjudge("feed", dimensions=["tone"])

def test_outputs(rec_result, rec_snapshot):
    assert rec_result == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run, "v1")
"""
CUT_SHORT = """
import os, signal, pytest

def pytest_runtest_call(item):
    if item.name == "test_outputs[r4]":
        {}
"""


@pytest.fixture
def project(project, judge_server):
    project.use(judge_server, retries=0)
    project.set(feed(8))
    project.rubric("tone")
    project.tests(TESTS)
    return project


def contents(project):
    return {path: path.read_bytes() for path in (project.golden / "versions").rglob("*") if path.is_file()}


def test_half_a_recording_is_no_baseline(project, judge_server, capsys):
    recording = project.pytest("--snapshot-update", "-k", "r0 or r1 or r2 or r3")
    judge_server.reply = lambda call: 0
    outcome = project.pytest("-k", "gate")
    outcome.assert_outcomes(failed=1)
    for said in (recording.stdout, outcome.stdout):
        said.fnmatch_lines(["*feed in v1 is unfinished: it lacks tone for 4 requests (r4, *--snapshot-update*"])
    with pytest.raises(RecjudgeError, match="is unfinished"):
        assert_no_regression(evaluate("feed", ["tone"]), load_version("v1", "feed"))
    project.cli("check")
    assert "is unfinished" in capsys.readouterr().out

    # It does stand for the requests that it holds.
    assert_no_regression(evaluate(feed(4), ["tone"], name="feed"), "v1")
    project.pytest("--snapshot-update", "-k", "outputs")
    project.pytest("-k", "gate").assert_outcomes(passed=1)


def test_a_request_that_the_judge_failed_on_is_lacking(project, judge_server):
    judge_server.reply = lambda call: "?" if "Post 7-" in call.evidence else 2
    project.tests(TESTS.replace("rec_result", "rec_run"))
    project.pytest("--snapshot-update", "-k", "outputs").assert_outcomes(failed=1)
    judge_server.reply = lambda call: 2
    project.pytest("-k", "gate").stdout.fnmatch_lines(["*is unfinished: it lacks tone for 1 request (r7)*"])


def test_a_test_that_fails_before_its_snapshot_leaves_its_dimension_lacking(project):
    project.tests(TESTS.replace("tone", "diversity").replace("assert rec_result", "assert False"), name="test_more")
    outcome = project.pytest("--snapshot-update", "-k", "outputs")
    outcome.stdout.fnmatch_lines(["*is unfinished: it lacks diversity for 8 requests*"])
    project.pytest("-k", "gate").assert_outcomes(passed=1, failed=1)


@pytest.mark.parametrize(
    ("ending", "options"),
    [
        ("pytest.exit('stop')", []),
        ("pytest.fail('stop')", ["-x"]),
        ("os.kill(os.getpid(), signal.SIGKILL)", ["-n", "1", "--max-worker-restart=0"]),
    ],
)
def test_a_recording_that_is_cut_short_writes_nothing(project, judge_server, ending, options):
    project.pytest("--snapshot-update", "-k", "outputs")
    before = contents(project)
    project.rubric("tone", guidance="Stricter.")
    project.write("conftest.py", CUT_SHORT.format(ending))
    outcome = project.pytest("--snapshot-update", "-k", "outputs", *options)
    outcome.stdout.fnmatch_lines(["Nothing was written to golden/versions/v1, since * did not finish*"])
    assert contents(project) == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["nothing", "format 1", "format 2"])
def test_a_kill_between_any_two_writes_leaves_the_old_set_or_the_new(project, judge_server, start):
    if start == "format 1":
        shutil.copytree(FROZEN / "golden/versions/v1", project.golden / "versions/v1")
    elif start == "format 2":
        project.pytest("--snapshot-update", "-k", "outputs")
    (project.golden / "versions").mkdir(exist_ok=True)
    shutil.copytree(project.golden / "versions", "before")
    project.rubric("tone", guidance="Stricter.")
    judge_server.reply = lambda call: 1
    run = evaluate(feed(9), ["tone"], name="feed")

    def state():
        if not (project.golden / "versions/v1/manifest.json").exists():
            return None
        return load_version("v1", "feed").judgments

    def record_until(step):
        replace, steps = os.replace, count()
        os.replace = lambda *paths: os.kill(os.getpid(), signal.SIGKILL) if next(steps) == step else replace(*paths)
        recorder = Recorder(project.golden, "v1")
        recorder.results, recorder.expected = list(run), [Expected("feed", list(run.results), ["tone"])]
        recorder.save({}, {}, {})

    old, seen = state(), []
    for step in count():
        shutil.rmtree(project.golden / "versions")
        shutil.copytree("before", project.golden / "versions")
        if not (child := os.fork()):
            try:
                record_until(step)
            finally:
                os._exit(0)
        was_killed = os.waitpid(child, 0)[1]
        seen.append(state())
        if not was_killed:
            break
    assert len(seen) > 4
    assert all(judgments in (old, run.judgments) for judgments in seen)
    assert (seen[0], seen[-1]) == (old, run.judgments)


def test_a_damaged_third_version_stops_neither_a_run_nor_its_report(project):
    project.pytest("--snapshot-update", "-k", "outputs")
    project.write("golden/versions/v0/manifest.json", '{"format": 1, "evaluators": {}}')
    project.write("golden/versions/v0/feed/r0.json", "<<<<<<< ours")
    project.write("golden/versions/v3/manifest.json", "<<<<<<< ours")
    shutil.copytree(project.golden / "versions/v1", project.golden / "versions/v2")
    project.write("golden/versions/v2/feed.jsonl", '{"format": 99}')
    project.set(feed(9))
    outcome = project.pytest("-k", "gate", "--recjudge-html=report.html")
    assert outcome.ret == 0
    outcome.stdout.fnmatch_lines(["Version v2 is left out of the history*Upgrade*", "HTML report: report.html"])


def test_a_gate_that_is_run_again_counts_once(project, judge_server):
    pytest.importorskip("pytest_rerunfailures")
    judge_server.reply = lambda call: 1
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["tone"])
        def test_floor(rec_run):
            assert_scores(rec_run, {"tone": 2})

        attempts = []

        @pytest.mark.recjudge("feed", dimensions=["tone"])
        def test_flaky(rec_run):
            attempts.append(1)
            assert_scores(rec_run, {"tone": 0})
            assert len(attempts) > 1
    """)
    _, report = project.report("--reruns=2")
    assert [(gate["name"], gate["passed"]) for gate in report["gates"]] == [("scores", False), ("scores", True)]
    assert report["problems"] == []
