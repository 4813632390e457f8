"""One contract for the direct transport and for each of litellm's routes, against servers on loopback."""

import json
import os
import socket
import threading
import time

import pytest

from pytest_recjudge._judges import caller
from pytest_recjudge._project.options import Options

from ..scale.support import causes, free_port
from ..support.project import feed
from ..support.server import Raw, completion
from .wire import GOOD, KEY, ROUTES, header

pytestmark = pytest.mark.slow

every_route = pytest.mark.parametrize("wire", ROUTES.values(), ids=ROUTES)


@every_route
def test_a_question_goes_out_and_its_answer_comes_back(ask, judge_server, wire):
    judge_server.reply = lambda call: wire.answer(call, GOOD)
    (judgment,), usage = ask(wire, params={"temperature": 0.5})
    (call,) = judge_server.calls
    instructions, evidence = wire.prompt(call)
    assert (call.path, wire.key(call), wire.temperature(call)) == (wire.path, KEY, 0.5)
    assert "How is its quality?" in instructions
    assert "Post 0-0" in evidence
    assert (judgment.score, judgment.reason) == (2, "写得好")
    assert (usage.prompt_tokens, usage.completion_tokens) == (100, 10)
    assert usage.cost is None if "stand-in" in wire.settings["model"] else usage.cost > 0


@every_route
@pytest.mark.parametrize(("ending", "cause"), [("cut", "truncated"), ("refused", "refused")])
def test_an_unfinished_reply_is_no_answer_however_whole_it_looks(ask, judge_server, wire, ending, cause):
    texts = iter([GOOD, GOOD[:-3]])
    judge_server.reply = lambda call: wire.answer(call, next(texts), ending)
    assert causes(ask(wire, items=2, retries=0)[0]) == {cause}


@every_route
def test_only_we_retry(ask, judge_server, wire):
    faults = [wire.error(500, "oops"), wire.error(529, "overloaded"), Raw(None), Raw(200, "<html>"), Raw(200, {})]
    replies = iter(faults)
    judge_server.reply = lambda call: next(replies, None) or wire.answer(call, GOOD)
    (judgment,), usage = ask(wire, retries=len(faults))
    assert (judgment.score, judgment.reason) == (2, "写得好")
    assert (len(judge_server.calls), usage.calls, usage.failed_calls) == (6, 6, 5)


@every_route
def test_the_wait_that_a_provider_asks_for_is_kept(ask, judge_server, wire):
    judge_server.reply = lambda call: wire.slow_down(0.25)
    assert causes(ask(wire, retries=1)[0]) == {"rate_limit"}
    first, second = judge_server.calls
    assert second.at - first.at >= 0.25


@every_route
def test_a_wrong_key_stops_the_judge_and_is_not_shown(ask, judge_server, wire, monkeypatch):
    monkeypatch.setattr(caller, "_HEAD_START", 60)
    judge_server.reply = lambda call: wire.wrong_key(KEY)
    judgments, _ = ask(wire, items=5)
    assert (causes(judgments), len(judge_server.calls)) == ({"auth"}, 1)
    assert KEY not in judgments[0].reason


@pytest.mark.parametrize("route", ["deepseek", "anthropic", "gemini"])
def test_a_key_that_is_nowhere_stops_the_judge(ask, judge_server, route, monkeypatch):
    for name in [
        name for name in os.environ if name.startswith(("ANTHROPIC", "DEEPSEEK", "GEMINI", "GOOGLE", "OPENAI"))
    ]:
        monkeypatch.delenv(name)
    judge_server.reply = lambda call: ROUTES[route].wrong_key("")
    (judgment,), usage = ask(ROUTES[route], api_key_env=None)
    assert (judgment.cause, usage.calls) == ("auth", 1)
    assert "api_key_env" in judgment.reason


@every_route
def test_a_rejected_parameter_stops_the_judge(ask, judge_server, wire, monkeypatch):
    monkeypatch.setattr(caller, "_HEAD_START", 60)
    judge_server.reply = lambda call: wire.error(400, "top_p is out of range")
    judgments, _ = ask(wire, items=5, params={"top_p": 0.5})
    assert (causes(judgments), len(judge_server.calls)) == ({"rejected"}, 1)
    assert "top_p is out of range" in judgments[-1].reason


@every_route
def test_a_prompt_that_is_too_long_fails_alone(ask, judge_server, wire):
    judge_server.reply = lambda call: wire.too_long() if "0-0" in wire.prompt(call)[1] else wire.answer(call, GOOD)
    assert [judgment.cause for judgment in ask(wire, items=2)[0]] == ["too_long", None]
    assert len(judge_server.calls) == 2


@every_route
def test_a_server_that_is_down_stops_the_judge(ask, wire):
    (judgment,), _ = ask(wire, api_base=f"http://127.0.0.1:{free_port()}", retries=1)
    assert judgment.cause == "unavailable"
    assert "cannot be used: no connection" in judgment.reason


@pytest.mark.parametrize("route", ["direct", "openai"])
def test_a_trickling_reply_meets_the_deadline(ask, route):
    def trickle():
        with listener.accept()[0] as client:
            try:
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 600\r\n\r\n")
                for _ in range(600):
                    client.sendall(b" ")
                    time.sleep(0.05)
            except ConnectionError:
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        assert causes(ask(ROUTES[route], api_base=address, timeout=0.4, retries=0)[0]) == {"timeout"}


def test_both_transports_send_the_same_request_and_share_their_answers(ask, judge_server):
    params = {"temperature": 0, "seed": 1, "max_tokens": 50, "extra_body": {"top_k": 5}}
    ask(ROUTES["direct"], params=params)
    assert ask(ROUTES["openai"], params=params)[1].calls == 0
    ask(ROUTES["openai"], params=params, options=Options(mode="refresh"))
    direct, through_litellm = judge_server.calls
    assert direct.body == through_litellm.body


@pytest.mark.parametrize("route", ["direct", "openai"])
def test_openais_key_does_not_go_to_another_server(ask, judge_server, monkeypatch, route):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(ROUTES[route], api_key_env=None)
    assert KEY not in header(judge_server.calls[0], "authorization")


@pytest.mark.parametrize("route", ["direct", "openai"])
def test_deepseek_behind_a_gateway_is_asked_again_without_a_schema(ask, judge_server, route):
    judge_server.reply = lambda call: ROUTES["deepseek"].answer(call, GOOD)
    assert causes(ask(ROUTES[route], retries=0)[0]) == {None}
    assert [call.body["response_format"]["type"] for call in judge_server.take()] == ["json_schema", "json_object"]
    judgments, _ = ask(ROUTES[route], items=2, structured_output="schema")
    assert 'Set structured_output = "auto"' in judgments[1].reason


def test_a_parameter_that_litellm_knows_to_be_unsupported_is_not_dropped(ask, judge_server):
    (judgment,), _ = ask(ROUTES["anthropic"], params={"seed": 1})
    assert judgment.cause == "rejected"
    assert "seed" in judgment.reason
    assert "drop_params" not in judgment.reason
    assert not judge_server.calls


def test_a_finish_reason_that_litellm_hides_is_a_flaw(ask, judge_server):
    judge_server.reply = lambda call: completion(GOOD, "insufficient_system_resource")
    assert causes(ask(ROUTES["deepseek"], retries=0)[0]) == {"invalid_reply"}
    judge_server.reply = lambda call: ROUTES["gemini"].answer(call, GOOD, "MALFORMED_RESPONSE")
    assert causes(ask(ROUTES["gemini"], retries=0)[0]) == {"invalid_reply"}


def test_a_prompt_that_gemini_blocks_is_refused(ask, judge_server):
    usage = {"promptTokenCount": 100, "totalTokenCount": 100}
    judge_server.reply = lambda call: Raw(200, {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": usage})
    assert causes(ask(ROUTES["gemini"], retries=0)[0]) == {"refused"}


def test_an_older_claude_answers_through_a_tool(ask, judge_server):
    def use_the_tool(call):
        reply = ROUTES["anthropic"].answer(call, "")
        use = {"type": "tool_use", "id": "t", "name": call.body["tools"][0]["name"], "input": json.loads(GOOD)}
        return Raw(200, reply.body | {"content": [use], "stop_reason": "tool_use"})

    judge_server.reply = use_the_tool
    assert ask(ROUTES["anthropic"], model="anthropic/claude-unlisted")[0][0].score == 2


def test_a_dry_run_knows_a_listed_price(ask, judge_server):
    assert ask(ROUTES["gemini"], options=Options(dry_run=True))[1].cost > 0
    assert ask(ROUTES["gemini"], options=Options(dry_run=True), model="gemini/unlisted")[1].cost is None
    assert not judge_server.calls


def test_a_fresh_process_connects_to_nothing_but_its_judges(project, judge_server, monkeypatch):
    for name in ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_OFFLINE_MODE", "LITELLM_MODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("JUDGE_KEY", KEY)
    by_path = {wire.path: wire for wire in ROUTES.values() if wire is not ROUTES["deepseek"]}
    judge_server.reply = lambda call: by_path[call.path].answer(call, GOOD)
    common = {"api_key_env": "JUDGE_KEY"}
    project.configure({n: w.settings | common | {"api_base": w.api_base(judge_server)} for n, w in ROUTES.items()})
    project.rubric("quality")
    project.set(feed(1, 1))
    project.tests(f"""
        import sys

        strangers = []

        def watch(event, arguments):
            if event in ("socket.connect", "socket.getaddrinfo"):
                address = arguments[1] if event == "socket.connect" else arguments
                if tuple(address[:2]) != ("127.0.0.1", {judge_server.server_port}):
                    strangers.append(address)
                    raise OSError("this test allows only the judge")

        sys.addaudithook(watch)

        def test_routes():
            for judge in {list(ROUTES)}:
                assert evaluate("feed", ["quality"], judge=judge, mode="refresh")["quality"].score == 2
            assert not strangers
    """)
    outcome = project.pytest("-W", "error", subprocess=True)
    outcome.assert_outcomes(passed=1, warnings=0)
    assert not outcome.stderr.str()
