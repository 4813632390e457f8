"""Through real pytest and the command, with a stand-in LLM on loopback."""

import json
import shutil

import pytest

from pytest_recjudge import GateFailure, load_version
from pytest_recjudge.simulation import assert_no_worse, simulate
from tests.report.browser import browser, in_both_browsers, visit  # noqa: F401
from tests.support.server import by_hash

from . import world

pytestmark = pytest.mark.slow

FEEDS = """
import os

def posts(request, topics):
    n = request.user.attributes.get("simulation", {}).get("round", 0)
    with open("calls.txt", "a") as calls:
        calls.write(f"{topics} {request.id}\\n")
    return [{"id": f"{t}{n}-{k}", "title": f"<b>Post</b> {t}{n}-{k}", "category": t} for k, t in enumerate(topics)]

def varied(request):
    return posts(request, os.environ.get("TOPICS", "abc"))

def narrow(request):
    return posts(request, "aaa")
"""
TESTS = """
from feeds import varied
from pytest_recjudge.simulation import *
"""
COMPARE = ("simulate", "feed", "--recommender", "feeds:narrow", "--baseline", "feeds:varied", "--rounds", 3)


@pytest.fixture
def feed(project, judge_server):
    judge_server.reply = by_hash
    project.use(judge_server, {"version": "v1", "baseline": "v1"}, retries=0)
    project.set(world.users(6))
    project.write("golden/feeds.py", FEEDS)
    return project


@pytest.fixture
def calibrated(feed, log, model):
    """The package's fitted model, whose appeal is a rule."""
    feed.configure(version="v1")
    feed.write("golden/rubrics/taste.toml", world.RUBRIC)
    feed.set(world.users(30, "new"))
    feed.set(log[:700], "log")
    model.save(feed.root / "model.json")
    return feed


def test_a_run_is_cached_recorded_and_replayed(feed, judge_server):
    feed.tests(
        TESTS
        + """
def test_outputs(rec_snapshot):
    assert simulate("feed", varied, rounds=3, dimensions=["diversity"]) == rec_snapshot
"""
    )
    feed.pytest("--snapshot-update").assert_outcomes(passed=1)
    calls = judge_server.take()
    assert calls
    assert not any("fatigue" in call.prompt or "click" in call.evidence for call in calls)
    assert "u0-round-1" in load_version("v1", "feed-simulated-varied").results
    shutil.rmtree(feed.root / ".recjudge")
    feed.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    assert judge_server.take() == []


def test_a_version_is_a_baseline(calibrated, monkeypatch):
    calibrated.tests(
        """
        import os
        from feeds import varied
        from pytest_recjudge.simulation import *

        def play():
            return simulate("feed", varied, model="model.json", rounds=4, seed=int(os.environ.get("SEED", 0)))

        def test_record(rec_snapshot):
            assert play() == rec_snapshot

        def test_gate():
            assert_no_worse(play(), "v1", metrics="repetition", strict=True)
        """
    )
    calibrated.pytest("-k", "record", "--snapshot-update").assert_outcomes(passed=1)

    def gate():
        return calibrated.report("-k", "gate")[1]["gates"][0]

    assert gate()["verdict"] == "held"
    monkeypatch.setenv("TOPICS", "aaa")
    assert gate()["verdict"] == "regressed"
    monkeypatch.setenv("SEED", "1")
    stale = gate()
    assert stale["verdict"] == "incomplete"
    assert "v1 was recorded with other users, rounds, seed or behaviour model" in stale["lines"][0]


def test_workers_play_the_same_sessions_and_pay_once(feed, judge_server):
    feed.tests(
        TESTS
        + """
@pytest.mark.recjudge("feed", dimensions=["diversity"], recommender=varied)
@pytest.mark.parametrize("n", range(4))
def test_play(rec_run, n, worker_id):
    run = simulate(rec_run, rounds=3)
    open(f"{worker_id}-{n}.out", "w").write(repr([result.request for result in run]))
"""
    )
    outputs = []
    for workers in ("0", "2"):
        shutil.rmtree(feed.root / ".recjudge", ignore_errors=True)
        feed.write("calls.txt", "")
        feed.pytest("-n", workers).assert_outcomes(passed=4)
        asked, called = (
            [call.prompt for call in judge_server.take()],
            (feed.root / "calls.txt").read_text().splitlines(),
        )
        assert len(asked) == len(set(asked))
        assert len(called) == len(set(called))
        outputs.append((sorted(asked), sorted(called)))
    assert outputs[0] == outputs[1]
    assert {path.stem.partition("-")[0] for path in feed.root.glob("*.out")} == {"master", "gw0", "gw1"}
    assert len({path.read_text() for path in feed.root.glob("*.out")}) == 1


def test_a_failed_judgment_never_becomes_an_action(feed, judge_server, capsys):
    judge_server.reply = lambda call: "no idea" if "b2-1" in call.evidence else 2
    assert feed.cli(*COMPARE, "--json", "out.json") == 1
    assert "incomplete: " in capsys.readouterr().out
    data = json.loads((feed.root / "out.json").read_text())["gates"][0]["data"]
    assert "judge_failed (invalid_reply)" in data["lost"]["u0"]
    assert data["totals"]["clicks"]["candidate"]["n"] == 6 - len(data["lost"])
    assert [len(side["rounds"]) for side in data["traces"][0]["sides"]][1] == 1


@in_both_browsers
def test_an_incomplete_simulation_shows_no_held_chip(root, tmp_path, visit):  # noqa: F811
    def flaky(request):
        return 1 / 0 if request.id == "u0-round-2" else world.varied(request)

    users = world.users(30)
    sides = [simulate(users, one, model=world.TRUTH, rounds=2, root=root) for one in (flaky, world.varied)]
    with pytest.raises(GateFailure, match="incomplete") as failure:
        assert_no_worse(*sides)
    failure.value.gate.write_html(tmp_path / "run.html")
    page = visit(tmp_path / "run.html", "#/gate?n=0")
    page.get_by_role("heading", name="Whole sessions").last.wait_for()
    assert page.locator("#stage td .chip", has_text="incomplete").count() == 2
    assert page.locator(".chip", has_text="held").count() == 0


def test_the_command_keeps_to_a_budget(feed, judge_server):
    assert feed.cli(*COMPARE, "--max-calls", 5) == 1
    assert len(judge_server.take()) == 5


def test_the_command_describes_an_uncalibrated_run_but_does_not_pass_it(feed, capsys):
    feed.set(world.users(20))
    assert feed.cli(*COMPARE) == 0
    assert feed.cli(*COMPARE, "--gate") == 1
    assert feed.cli(*COMPARE[:4], "--rounds", 2, "--users", 2) == 0
    output = capsys.readouterr().out
    assert output.count("never a substitute") == output.count("The simulator is uncalibrated") == 3
    assert feed.cli(*COMPARE[:4], "--gate") == 2


def test_the_command_fits_checks_and_draws(calibrated, visit, capsys):  # noqa: F811
    assert calibrated.cli("simulate", "log", "--fit", "new.json", "--appeal", "taste", "--holdout", 0.5) == 0
    assert "assumed: never fitted" in capsys.readouterr().out
    assert calibrated.cli("simulate", "log", "--fit", "golden/sets/log.jsonl", "--appeal", "taste") == 2
    assert calibrated.cli("simulate", "log", "--check", "new.json", "--html", "checks.html") == 0
    assert calibrated.cli(*COMPARE, "--model", "new.json", "--html", "run.html") == 0

    checks = calibrated.root / "checks.html"
    visit(checks, "#/gate?n=0").get_by_text("popularity", exact=True).first.wait_for()
    visit(checks, "#/gate?n=1").get_by_role("heading", name="Position curve").wait_for()
    page = visit(calibrated.root / "run.html", "#/gate?n=0")
    page.get_by_role("heading", name="Repetition by round").wait_for()
    page.get_by_label("What to plot").select_option("difference")
    page.get_by_text("narrow less varied").first.wait_for()
    page.get_by_text("<b>Post</b> b1-1").wait_for()
    page.get_by_role("button", name="Later").click()
    page.get_by_text("<b>Post</b> b2-1").wait_for()
    page.get_by_role("link", name="The judge's reasons").last.click()
    page.get_by_role("heading", name="-round-2").wait_for()
