import asyncio
import gc
import gzip
import json
import random
import threading
import time
from collections import Counter
from itertools import pairwise

import pytest

from pytest_recjudge import Request
from pytest_recjudge._engine.engine import Plan
from pytest_recjudge._files.config import load_config
from pytest_recjudge._judges import caller
from pytest_recjudge._judges.judge import Judge
from pytest_recjudge._project.options import Options
from pytest_recjudge._project.project import Project

from ..support.project import feed
from ..support.server import JudgeServer, Raw, by_hash
from .support import causes, free_port, judged, prepare

pytestmark = pytest.mark.slow


def scores(judgments):
    return [(judgment.status, judgment.score) for judgment in judgments]


def test_with_three_calls_in_ten_failing_scores_equal_a_clean_runs(project, judge_server):
    prepare(project, judge_server, requests=20, items=10, retries=12, timeout=1, concurrency=32)
    judge_server.reply = by_hash
    clean, dice, met = judged(project), random.Random(1), Counter()
    faults = {
        "429": lambda: Raw(429, "slow down", {"Retry-After": "0"}),
        "500": lambda: Raw(500, "oops"),
        "hang": lambda: time.sleep(1.5) or 0,
        "reset": lambda: Raw(None),
        "not http json": lambda: Raw(200, "<html>gateway</html>"),
        "garbage": lambda: "I would say 2, or 1",
    }

    def flaky(call):
        if dice.random() >= 0.3:
            return by_hash(call)
        met[fault := dice.choice(list(faults))] += 1
        return faults[fault]()

    judge_server.reply = flaky
    assert scores(judged(project, mode="refresh")) == scores(clean)
    assert {judgment.score for judgment in clean} == {0, 1, 2}
    assert met.keys() == faults.keys()


def test_waits_grow(project, judge_server, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.03)
    prepare(project, judge_server, requests=1, items=1)
    judge_server.reply = lambda call: Raw(503, "busy")
    assert causes(judged(project)) == {"unavailable"}
    gaps = [later.at - earlier.at for earlier, later in pairwise(judge_server.calls)]
    assert all(gap >= least for gap, least in zip(gaps, [0.03, 0.06, 0.12], strict=True))


def test_an_hours_wait_is_reported_and_not_sat_out(project, judge_server):
    prepare(project, judge_server, requests=1, items=1)
    judge_server.reply = lambda call: Raw(429, "quota", {"Retry-After": "3600"})
    (judgment,) = judged(project)
    assert (judgment.cause, len(judge_server.calls)) == ("rate_limit", 1)
    assert "asked to wait 3600 s" in judgment.reason


def test_concurrency_is_reached_and_not_passed(project, judge_server):
    prepare(project, judge_server, requests=5, items=5, concurrency=4)
    together = threading.Barrier(4)
    judge_server.reply = lambda call: 2 if len(judge_server.calls) == 1 else together.wait(30) % 3
    assert causes(judged(project)) == {None}
    assert judge_server.peak == 4


def test_requests_per_minute_spaces_the_calls(project, judge_server):
    prepare(project, judge_server, requests_per_minute=1200)
    started = time.monotonic()
    judged(project)
    assert all(call.at - started >= n * 0.049 for n, call in enumerate(judge_server.calls))


def test_a_wrong_key_costs_one_call_and_gives_one_message(project, judge_server, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-wrong-sesame")
    prepare(project, judge_server, requests=20, api_key_env="JUDGE_KEY")
    judge_server.reply = lambda call: Raw(401, f"no such key: {call.headers['Authorization']}")
    outcome = project.pytest("--showlocals", "--full-trace")
    outcome.assert_outcomes(failed=1)
    outcome.stdout.fnmatch_lines(["*judge 'main' cannot be used: authentication failed*Check the key in JUDGE_KEY*"])
    assert "sesame" not in outcome.stdout.str()
    assert len(judge_server.calls) == 1


@pytest.mark.parametrize(("key", "message"), [("", "is not set"), ("sk-one\nsk-two", "holds a line break")])
def test_an_unusable_key_is_not_sent(project, judge_server, monkeypatch, key, message):
    monkeypatch.setenv("JUDGE_KEY", key)
    prepare(project, judge_server, api_key_env="JUDGE_KEY")
    assert all(f"JUDGE_KEY {message}" in judgment.reason for judgment in judged(project))
    assert not judge_server.calls


def test_no_file_holds_the_key_even_when_the_server_echoes_it(project, judge_server, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-open-sesame")
    prepare(project, judge_server, api_key_env="JUDGE_KEY", retries=0)
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        def test_record(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
    """)

    def echo(call):
        sent = call.headers["Authorization"]
        if "Post 0-" in call.evidence:
            return Raw(500, sent) if "0-1" in call.evidence else sent
        return {"reason": sent, "score": 1}

    judge_server.reply = echo
    outputs = [f"--recjudge-{kind}=out.{kind}" for kind in ("json", "html", "markdown")]
    outcome = project.pytest("--snapshot-update", "--junitxml=out.xml", "--showlocals", *outputs)
    stored = b"".join(gzip.decompress(path.read_bytes()) for path in project.golden.glob("versions/_store/*.gz"))
    assert b"Bearer [key]" in stored
    assert b"sesame" not in stored
    assert "sesame" not in outcome.stdout.str()
    assert not [path for path in project.root.rglob("*") if path.is_file() and b"sesame" in path.read_bytes()]


def test_a_server_that_is_down_ends_the_run_with_one_message(project, judge_server):
    prepare(project, judge_server, requests=100, api_base=f"http://127.0.0.1:{free_port()}/v1")
    outcome, report = project.report()
    outcome.assert_outcomes(failed=1)
    outcome.stdout.fnmatch_lines(["judge 'main' cannot be used: no connection*Check that its server is up*"])
    assert report["usage"]["calls"] <= 16 * 4


def test_a_judge_that_answers_nothing_is_given_up(project, judge_server):
    prepare(project, judge_server, requests=100, retries=1)
    judge_server.reply = lambda call: Raw(500, "out of memory")
    judgments = judged(project)
    assert causes(judgments) == {"unavailable"}
    assert "answered none of the last 32 questions (HTTP 500: out of memory)" in judgments[-1].reason
    assert len(judge_server.calls) <= (32 + 16) * 2


def test_items_that_always_fail_do_not_stop_the_others(project, judge_server):
    prepare(project, judge_server, requests=50, items=2, retries=0)
    judge_server.reply = lambda call: Raw(500, "oops") if '-1"' in call.evidence else 2
    assert Counter(judgment.score for judgment in judged(project)) == {2: 50, None: 50}


def test_a_refused_schema_costs_one_counted_call_and_the_form_is_recorded(project, judge_server):
    prepare(project, judge_server, params={"temperature": 0})
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        def test_record(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
    """)
    refusal = Raw(400, {"error": {"message": "This response_format type is unavailable now"}})
    judge_server.reply = lambda call: 2 if call.body["response_format"] == {"type": "json_object"} else refusal
    effective = {"temperature": 0, "structured_output": "json"}
    outcome, report = project.report("--snapshot-update")
    outcome.assert_outcomes(passed=4)
    assert len(judge_server.calls) == report["usage"]["calls"] == 13
    assert report["usage"]["judges"][0]["parameters"] == effective
    (project.golden / "versions").rename(project.root / "paid")
    project.pytest("--snapshot-update")
    for folder in (project.root / "paid", project.golden / "versions"):
        assert [*json.loads((folder / "v1/manifest.json").read_text())["parameters"].values()] == [effective]


@pytest.fixture
def spare(project, judge_server):
    server = JudgeServer()
    prepare(project, judge_server)
    main = {"model": "openai/main", "api_base": judge_server.url, "retries": 0, "fallback": "spare"}
    project.configure({"main": main, "spare": {"model": "openai/spare", "api_base": server.url}}, judge="main")
    yield server
    server.close()


def test_a_fallbacks_scores_are_marked_and_stay_out_of_the_mean(project, judge_server, spare):
    judge_server.reply = lambda call: Raw(500, "oops") if "Post 0-0" in call.evidence else 1
    outcome, report = project.report()
    outcome.stdout.fnmatch_lines(["*quality*1 from fallback judge spare"])
    assert [(j["item"], j["score"], j["fallback"]) for j in report["judgments"] if "fallback" in j] == [
        ("n0-0", 2, "spare")
    ]
    assert report["runs"][0]["dimensions"]["quality"]["score"] == 1
    judge_server.reply = lambda call: 1
    assert {judgment.fallback for judgment in judged(project)} == {None}
    assert len(spare.calls) == 1


def test_no_fallback_hides_a_wrong_key(project, judge_server, spare):
    judge_server.reply = lambda call: Raw(401, "who?")
    assert causes(judged(project)) == {"auth"}
    assert not spare.calls


def test_a_pack_is_one_call_and_is_cached_by_item(project, judge_server):
    def grades(call, leave_out=0):
        ids = range(1 + leave_out, call.evidence.count("<item id") + 1)
        return {"grades": [{"id": str(n), "reason": "", "score": n % 3} for n in reversed(ids)]}

    prepare(project, judge_server, requests=1, items=5, pack=3, retries=0)
    judge_server.reply = lambda call: grades(call, leave_out=1)
    assert causes(judged(project)) == {"invalid_reply"}
    judge_server.reply = grades
    assert [judgment.score for judgment in judged(project)] == [1, 2, 0, 1, 2]
    assert len(judge_server.take()) == 4
    project.set(feed(1, 7))
    judged(project)
    assert [call.evidence.count("Post") for call in judge_server.calls] == [2]


def test_it_works_beside_pytest_asyncio_and_inside_a_running_loop(project, judge_server):
    prepare(project, judge_server)
    project.tests("""
        pytestmark = [pytest.mark.asyncio, pytest.mark.recjudge("feed", dimensions=["quality"])]

        async def test_each(rec_result):
            assert rec_result["quality"].score == 2

        async def test_own(rec_judge):
            assert rec_judge.evaluate([{"id": "x", "items": [{"id": "y", "title": "z"}]}])["quality"].score == 2
    """)
    outcome = project.pytester.runpytest_inprocess("-o", "asyncio_default_fixture_loop_scope=function")
    outcome.assert_outcomes(passed=5)

    async def in_a_notebook():
        return judged(project, mode="refresh")

    assert causes(asyncio.run(in_a_notebook())) == {None}


def test_a_long_lived_project_forgets_failures_stops_and_old_answers(project, judge_server, monkeypatch):
    def score(opened):
        request = Request.model_validate(feed(1, 1)[0])
        plan = Plan("live", "", [request], opened.dimensions("quality"), opened.judge().afresh())
        return opened.engine.result(plan, request)["quality"].score

    prepare(project, judge_server, retries=0)
    replies = iter([Raw(500, "oops"), Raw(401, "who?"), 1, 2])
    judge_server.reply = lambda call: next(replies)
    with Project(load_config(project.root)) as opened:
        assert [score(opened) for _ in range(3)] == [None] * 3
        monkeypatch.setattr(caller, "_REST_SECONDS", 0)
        assert [score(opened) for _ in range(20)] == [1] * 20
        gc.collect()
        assert sum(type(thing) is Judge and thing.caller is opened.judge().caller for thing in gc.get_objects()) <= 2
    with Project(load_config(project.root), Options(ttl=1e-6)) as opened:
        time.sleep(0.002)
        assert score(opened) == 2
