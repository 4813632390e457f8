"""Grades that are read from one token's probabilities."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_recjudge import RecjudgeError, evaluate
from pytest_recjudge._judges import caller
from pytest_recjudge._judges.probabilities import level_probabilities
from pytest_recjudge._model.ports import Fault, Token
from pytest_recjudge._project.options import Options
from pytest_recjudge._project.reasons import with_reasons
from pytest_recjudge.relevance import RelevanceFilter

from ..scale.support import causes
from ..support.project import feed
from ..support.server import completion, likely
from .wire import ROUTES

READ = {"reading": "probabilities"}
UNSURE = {"2": 0.5, "1": 0.2, " 1": 0.1, "0": 0.2}
both_routes = pytest.mark.parametrize("wire", [ROUTES["direct"], ROUTES["openai"]], ids=["direct", "litellm"])


@both_routes
def test_the_level_alone_is_asked_for_and_its_probabilities_are_read(ask, judge_server, wire):
    judge_server.reply = lambda call: likely(UNSURE)
    (judgment,), _ = ask(wire, params={"max_tokens": 300}, **READ)
    (call,) = judge_server.calls
    assert call.instructions.endswith("as one digit, and nothing else: 0, 1, 2")
    assert (call.body["logprobs"], call.body["top_logprobs"], call.body["max_tokens"]) == (True, 5, 2)
    assert "response_format" not in call.body
    assert judgment.score == 2
    shares = {"0": 0.2, "1": 0.3, "2": 0.5}
    assert judgment.detail == {"expected": 1.3, "confidence": 0.8, "probabilities": shares, "served_model": "stand-in"}


def test_gemini_gives_its_probabilities_in_a_form_of_its_own(ask, judge_server):
    def reply(call):
        assert call.body["generationConfig"]["responseLogprobs"]
        answer = ROUTES["gemini"].answer(call, "2", "cut")
        candidates = [{"token": token, "logProbability": math.log(p)} for token, p in UNSURE.items()]
        result = {"chosenCandidates": candidates[:1], "topCandidates": [{"candidates": candidates}]}
        answer.body["candidates"][0]["logprobsResult"] = result
        return answer

    judge_server.reply = reply
    (judgment,), _ = ask(ROUTES["gemini"], **READ)
    assert judgment.reason.startswith("expected level 1.30")


def test_cuts_change_the_evaluator_and_cost_no_call(ask, judge_server):
    judge_server.reply = lambda call: likely({" ": 1.0}, UNSURE)
    _, uncut = ask(ROUTES["direct"], **READ)
    (judgment,), cut = ask(ROUTES["direct"], cuts={"quality": [1.2, 1.6]}, **READ)
    assert (judgment.score, cut.calls) == (1, 0)
    judge_server.reply = lambda call: 0
    (judgment,), written = ask(ROUTES["direct"])
    assert (judgment.score, written.calls) == (0, 1)
    assert len({usage.judge.fingerprint for usage in (uncut, cut, written)}) == 3


@both_routes
@pytest.mark.parametrize("positions", [[{"<think>": 0.9, "2": 0.1}], [{"\n": 1.0}], [{"1": 1.0}, {"0": 1.0}]])
def test_a_reply_that_is_not_about_the_levels_is_no_score(ask, judge_server, wire, positions):
    judge_server.reply = lambda call: likely(*positions)
    (judgment,), usage = ask(wire, **READ)
    assert (judgment.cause, judgment.score, usage.calls, usage.prompt_tokens) == ("invalid_reply", None, 1, 100)


@pytest.mark.parametrize(
    ("first", "advice"),
    [({"2": 0.76, "The": 0.24}, "Use a larger model"), ({"<think>": 0.9, "2": 0.1}, "thinks before it answers")],
)
def test_too_little_on_the_levels_gets_the_advice_that_fits_its_cause(ask, judge_server, first, advice):
    judge_server.reply = lambda call: likely(first)
    (judgment,), _ = ask(ROUTES["direct"], **READ)
    assert judgment.score is None
    assert advice in judgment.reason


@pytest.mark.parametrize("route", ["direct", "openai", "anthropic"])
def test_a_provider_without_probabilities_stops_the_judge(ask, judge_server, route, monkeypatch):
    monkeypatch.setattr(caller, "_HEAD_START", 60)
    judge_server.reply = lambda call: completion("2")
    judgments, usage = ask(ROUTES[route], items=5, **READ)
    assert all(
        judgment.score is None and 'remove reading = "probabilities"' in judgment.reason for judgment in judgments
    )
    assert usage.calls == 1


def test_levels_that_one_token_cannot_tell_apart_are_refused_unpaid(project, judge_server):
    project.use(judge_server, cuts={"quality": [1.0]}, **READ)
    project.rubric("quality")
    project.rubric("stars", levels=[f"{n} stars." for n in range(11)])
    judgments = evaluate(feed(1, 1), ["quality", "stars"]).judgments
    assert (causes(judgments), judge_server.calls) == ({"unsupported"}, [])
    assert "set cuts.quality" in judgments[0].reason


@pytest.mark.parametrize("table", [{"pack": 2, **READ}, {"repeats": 3, **READ}, {"cuts": {"quality": [1, 2]}}])
def test_settings_that_do_not_go_with_the_reading(project, judge_server, table):
    project.use(judge_server, **table)
    with pytest.raises(RecjudgeError, match='reading = "probabilities"'):
        evaluate(feed(1, 1), ["diversity"])


def test_cuts_under_a_misspelt_name_are_refused(ask):
    with pytest.raises(RecjudgeError, match="Did you mean 'quality'"):
        ask(ROUTES["direct"], cuts={"qualty": [1, 1.5]}, **READ)


def test_a_recorded_version_replays(project, judge_server):
    judge_server.reply = lambda call: likely(UNSURE)
    project.use(judge_server, cuts={"quality": [1.2, 1.6]}, **READ)
    project.rubric("quality")
    project.set(feed(2, 2))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        def test_record(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
            assert rec_result["quality"].score == 1
    """)
    project.pytest("--snapshot-update").assert_outcomes(passed=2)
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=2)
    assert len(judge_server.calls) == 4


def test_a_dry_run_counts_a_short_reply(ask):
    assert ask(ROUTES["direct"], options=Options(dry_run=True), **READ)[1].completion_tokens == 2


def test_the_filter_takes_the_confidence_as_it_is(project, judge_server):
    judge_server.reply = lambda call: likely({"0": 0.4, "1": 0.3, "2": 0.3})
    project.use(judge_server, **READ)
    with RelevanceFilter() as relevant:
        (verdict,) = relevant.filter("tents", ["A tarp."]).kept
    assert (verdict.grade, verdict.confidence) == (0, 0.6)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(["0", "1", " 1", "2", "3", "x"]), st.floats() | st.floats(-1, 0) | st.none()))
)
def test_any_candidates_give_a_distribution_or_a_failure(candidates):
    try:
        shares = level_probabilities([Token("1", candidates)], [0, 1, 2])
    except Fault:
        return
    assert min(shares.values()) >= 0
    assert sum(shares.values()) == pytest.approx(1, abs=1e-3)


@pytest.fixture
def explain(project, judge_server):
    """Judges three items, and gives the first with its reason, and the judge."""
    project.use(judge_server, **READ)
    project.rubric("quality")

    def run():
        judged = evaluate(feed(1, 3), ["quality"])
        (result,) = judged
        (judgment,) = with_reasons(judged.project, [(result, result.judgments[0])])
        assert replace(judgment, reason=result.judgments[0].reason) == result.judgments[0]
        return judgment, judged.project.judge()

    return run


def test_a_reason_is_fetched_once_and_only_where_it_is_asked_for(explain, judge_server):
    judge_server.reply = lambda call: likely(UNSURE) if "logprobs" in call.body else {"reason": "Apt.", "score": 0}
    for _ in range(2):
        judgment, _ = explain()
        assert (judgment.score, judgment.reason[:26]) == (2, "Apt. (expected level 1.30,")
    assert len(judge_server.calls) == 4
    assert judge_server.calls[-1].evidence.endswith('"Post 0-0"\n</evidence>\nlevel: 2')


def test_a_reason_that_cannot_be_had_harms_nothing(explain, judge_server):
    judge_server.reply = lambda call: likely(UNSURE) if "logprobs" in call.body else ROUTES["direct"].wrong_key("")
    judgment, judge = explain()
    assert judgment.reason.startswith("expected level")
    assert judge.caller.stopped is None


@both_routes
@pytest.mark.parametrize("space", ["\n", "▁", "Ġ"])
def test_the_grade_is_read_where_the_model_was_about_to_give_it(ask, judge_server, wire, space):
    reply = likely({"2": 0.9, space: 0.1}, {"1": 0.7, "2": 0.3})
    reply.body["choices"][0]["logprobs"]["content"][0]["token"] = space
    judge_server.reply = lambda call: reply
    assert ask(wire, **READ)[0][0].detail["probabilities"]["2"] == 1
    judge_server.reply = lambda call: likely({space: 0.6, "0": 0.4}, {"2": 0.75, f"{space}2": 0.25})
    assert ask(wire, options=Options(mode="refresh"), **READ)[0][0].detail["expected"] == 1.2


@both_routes
def test_placeholders_are_not_taken_for_certainty(ask, judge_server, wire):
    reply = likely({"2": 1.0, "1": 0.5, "0": 0.5})
    for candidate in reply.body["choices"][0]["logprobs"]["content"][0]["top_logprobs"][1:]:
        candidate["logprob"] = -9999.0
    judge_server.reply = lambda call: reply
    (judgment,), _ = ask(wire, **READ)
    assert (judgment.score, "-9999" in judgment.reason) == (None, True)


@both_routes
def test_a_server_that_gives_five_candidates_is_asked_for_five(ask, project, judge_server, wire):
    project.rubric("quality", levels=[f"{n} stars." for n in range(5)])
    refusal = wire.error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    judge_server.reply = lambda call: refusal if call.body["top_logprobs"] > 5 else likely(UNSURE)
    assert causes(ask(wire, items=3, retries=0, **READ)[0]) == {None}


def test_ollamas_own_route_names_the_one_that_gives_probabilities(ask):
    (judgment,), _ = ask(ROUTES["direct"], model="ollama_chat/qwen3", **READ)
    assert 'model = "openai/qwen3" and an api_base that ends in /v1' in judgment.reason
