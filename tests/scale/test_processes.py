"""Runs that are interrupted, killed, or spread over workers."""

import json
import os
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from pytest_recjudge import load_version

from ..support.server import Raw, by_hash
from .support import LEAN, TESTS, judged, prepare, running, running_pytest, until

pytestmark = pytest.mark.slow

SHORT_LEASES = "from pytest_recjudge._concurrency import sharing\nsharing.LEASE_SECONDS = 2\n"
# A worker must die inside a test: between two, xdist counts the same death in several ways.
WAITS_FOR_THE_WHOLE_RUN = """
import os, pathlib

@pytest.fixture
def noted_pid():
    pathlib.Path("pid").write_text(str(os.getpid()))

def test_killed(noted_pid, rec_run):
    assert_scores(rec_run, {"quality": 0.1})
"""
SOCKET_SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = model = get_execmodel("main_thread_only")
listener = socketserver.bind_and_listen(("127.0.0.1", 0), model)
print(listener.getsockname()[1], flush=True)
socketserver.startserver(listener)
"""


@pytest.fixture
def stall(judge_server):
    """The judge answers ten calls, and holds the others until this is set."""
    go_on, turn = threading.Event(), iter(range(10_000))
    judge_server.reply = lambda call: 2 if next(turn) < 10 or go_on.wait(60) else Raw(None)
    yield go_on
    go_on.set()


def repeated(server):
    return sum(Counter(call.evidence for call in server.calls).values()) - len({c.evidence for c in server.calls})


@contextmanager
def machines(project, folder):
    """xdist's options for two socket workers, each with its own copy of the project."""
    with ExitStack() as servers:
        options = ["--dist=load", *LEAN]
        for name in ("east", "west"):
            copy = shutil.copytree(project.root, folder / name)
            server = servers.enter_context(running([sys.executable, "-c", SOCKET_SERVER], copy))
            options += ["--tx", f"socket=127.0.0.1:{int(server.stdout.readline())}//chdir={copy}"]
        yield options


@pytest.mark.parametrize("workers", ["0", "2"])
def test_ctrl_c_exits_at_once_and_keeps_what_was_paid_for(project, judge_server, stall, workers):
    prepare(project, judge_server, requests=10, concurrency=4)
    # The option has xdist's controller load the plugin before its workers start.
    with running_pytest(project, "-n", workers, "--recjudge-mode=auto") as run:
        until(lambda: len(judge_server.calls) == 14)
        # Let every process fall idle: a busy library can turn Ctrl-C into an error of its own, with another exit code.
        time.sleep(1)
        os.killpg(run.pid, signal.SIGINT)
        # The judge would hold its calls for a minute. benchmarks/speed.py times the exit.
        output = run.communicate(timeout=15)[0]
    assert run.returncode == pytest.ExitCode.INTERRUPTED, output
    assert "Task was destroyed" not in output
    stall.set()
    judged(project)
    assert repeated(judge_server) == 4


def test_after_the_run_is_killed_a_rerun_repeats_only_what_was_in_flight(project, judge_server, stall):
    prepare(project, judge_server, requests=10, concurrency=4)
    project.write("conftest.py", SHORT_LEASES)
    with running_pytest(project):
        until(lambda: len(judge_server.calls) == 14)
    stall.set()
    assert {judgment.score for judgment in judged(project)} == {2}
    assert (len(judge_server.calls), repeated(judge_server)) == (34, 4)


def test_a_killed_workers_calls_are_taken_over(project, judge_server, stall):
    prepare(project, judge_server, requests=10, concurrency=4)
    project.write("conftest.py", SHORT_LEASES)
    project.tests(WAITS_FOR_THE_WHOLE_RUN + TESTS)
    pid = project.root / "pid"
    with running_pytest(project, "-n", "1", "--recjudge-json=report.json") as run:
        until(lambda: len(judge_server.calls) == 14 and pid.exists() and pid.read_text())
        os.kill(int(pid.read_text()), signal.SIGKILL)
        stall.set()
        output = run.communicate(timeout=90)[0]
    assert "1 failed, 11 passed" in output
    assert "The calls of 1 lost worker are not counted" in output
    assert json.loads((project.root / "report.json").read_text())["gates"][-1]["passed"]
    assert (len(judge_server.calls), repeated(judge_server)) == (34, 4)


def test_limits_hold_across_workers(project, judge_server):
    price = {"input": 0, "output": 100_000}
    prepare(project, judge_server, 20, concurrency=3, requests_per_minute=3000, price=price, params={"max_tokens": 10})
    judge_server.delay = 0.1
    outcome, report = project.report("-n", "2", *LEAN, "--recjudge-max-cost=20.5", "--recjudge-max-calls=25")
    assert outcome.ret == 1
    assert len(judge_server.calls) == report["usage"]["cost"] == 20
    assert judge_server.peak == 3


def test_a_stop_in_one_worker_reaches_the_others(project, judge_server):
    prepare(project, judge_server, requests=40, concurrency=1)
    judge_server.reply = lambda call: Raw(401, "revoked") if len(judge_server.calls) == 2 else 2
    outcome = project.pytest("-n", "2", *LEAN)
    assert outcome.ret != 0
    assert outcome.parseoutcomes()["failed"] <= 2
    assert len(judge_server.calls) <= 3


def test_socket_workers_that_share_only_redis_pay_once_and_give_the_serial_verdict(
    project, judge_server, start_redis, tmp_path
):
    prepare(project, judge_server, requests=12, settings={"cache": start_redis().url}, concurrency=5)
    record = "\ndef test_record(rec_result, rec_snapshot):\n    assert rec_result == rec_snapshot\n"
    project.tests(TESTS.replace("0.1", "0.9") + record)
    judge_server.reply, judge_server.delay = by_hash, 0.02
    with machines(project, tmp_path) as options:
        spread, spread_report = project.report(*options, "--snapshot-update")
    assert len(judge_server.calls) == spread_report["usage"]["calls"] == 36
    assert judge_server.peak <= 5
    assert len(load_version("v1", "feed")) == 12
    assert not [*tmp_path.glob("*/golden/versions"), *tmp_path.glob("*/.recjudge")]

    serial, serial_report = project.report("--recjudge-mode=refresh")
    assert serial.parseoutcomes()["failed"] == spread.parseoutcomes()["failed"] > 0
    assert serial_report["gates"] == spread_report["gates"]
    assert serial_report["judgments"] == spread_report["judgments"]


def test_workers_that_share_no_store_are_refused(project, judge_server, tmp_path):
    prepare(project, judge_server)
    with machines(project, tmp_path) as options:
        outcome = project.pytest(*options)
    assert outcome.ret != 0
    assert "passed" not in outcome.parseoutcomes()
    outcome.stdout.fnmatch_lines(['The 2 workers share no cache*Set cache = "redis://*'])
    assert not judge_server.calls


def test_when_redis_dies_the_run_ends_with_the_reason(project, judge_server, start_redis, stall, tmp_path):
    redis = start_redis()
    prepare(project, judge_server, requests=40, settings={"cache": redis.url}, concurrency=4)
    with machines(project, tmp_path) as options, running_pytest(project, *options, "--recjudge-json=r.json") as run:
        until(lambda: len(judge_server.calls) == 14)
        redis.process.kill()
        # The judge is still holding its calls.
        output = run.communicate(timeout=45)[0]
    assert run.returncode not in (0, pytest.ExitCode.INTERNAL_ERROR)
    assert f"The Redis cache at {redis.url} cannot be used" in output
    assert "Traceback" not in output
    report = json.loads((project.root / "r.json").read_text())
    assert report["problems"]
    assert all(gate["case"] for gate in report["gates"])
    assert len(judge_server.calls) == 14
