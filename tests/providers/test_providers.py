"""What real providers are known to send, on the direct transport and on the route of litellm that their users take."""

import json

import pytest

from pytest_recjudge._judges import caller
from pytest_recjudge._project.options import Options

from ..scale.support import causes
from ..support.server import Raw, completion
from .wire import GOOD, ROUTES, OpenAI

OWN_ROUTES = {
    "openrouter": OpenAI("openrouter/openai/gpt-5"),
    "xai": OpenAI("xai/grok-4.3"),
    "dashscope": OpenAI("dashscope/qwen3-8b"),
    "hosted_vllm": ROUTES["hosted_vllm"],
}


def routes(*own):
    wires = {"direct": ROUTES["direct"], "litellm": ROUTES["openai"]} | {name: OWN_ROUTES[name] for name in own}
    return pytest.mark.parametrize("wire", wires.values(), ids=wires)


def error(status, message, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


@pytest.fixture(autouse=True)
def first_call_goes_alone(monkeypatch):
    monkeypatch.setattr(caller, "_HEAD_START", 60)


def for_the_first_item(judge_server, reply):
    judge_server.reply = lambda call: reply if "Post 0-0" in call.evidence else 2


@routes("openrouter")
@pytest.mark.parametrize(("native", "cause"), [("completed", None), ("MALFORMED_FUNCTION_CALL", "invalid_reply")])
def test_only_a_known_failure_counts_among_native_finish_reasons(ask, judge_server, wire, native, cause):
    reply = completion(GOOD)
    reply.body["choices"][0]["native_finish_reason"] = native
    judge_server.reply = lambda call: reply
    (judgment,), usage = ask(wire, retries=0)
    assert (judgment.cause, usage.calls) == (cause, 1)


MODERATED = {
    "openrouter": error(
        403,
        'openai/gpt-5 requires moderation on OpenAI. Your input was flagged for "violence".',
        code=403,
        metadata={"reasons": ["violence"], "flagged_input": "an api key and a grammar", "provider_name": "OpenAI"},
    ),
    "openai": error(
        400,
        "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
        type="invalid_request_error",
        code="invalid_prompt",
    ),
    "dashscope": error(
        400, "Input data may be improper.", type="data_inspection_failed", code="data_inspection_failed"
    ),
}


@routes("openrouter", "dashscope")
@pytest.mark.parametrize("provider", MODERATED)
def test_one_moderated_item_is_refused_alone(ask, judge_server, wire, provider):
    for_the_first_item(judge_server, MODERATED[provider])
    judgments, usage = ask(wire, items=3)
    assert ([judgment.cause for judgment in judgments], usage.calls) == (["refused", None, None], 3)


@pytest.mark.parametrize("provider", MODERATED)
def test_the_fallback_grades_a_moderated_item(ask, judge_server, provider):
    judge_server.reply = lambda call: MODERATED[provider] if call.body["model"] == "stand-in" else 1
    spare = {"model": "openai/spare", "api_base": judge_server.url}
    (judgment,), _ = ask(ROUTES["direct"], fallback="spare", others={"spare": spare})
    assert (judgment.score, judgment.fallback) == (1, "spare")


@routes("openrouter")
@pytest.mark.parametrize(
    ("code", "message", "cause"),
    [
        (400, "This endpoint's maximum context length is 8192 tokens.", "too_long"),
        (400, "Provider returned error", "rejected"),
        (429, "Provider returned error", "rate_limit"),
        (502, "Provider returned error", "unavailable"),
    ],
)
def test_an_error_inside_http_200_goes_by_its_own_code(ask, judge_server, wire, code, message, cause):
    judge_server.reply = lambda call: error(200, message, code=code)
    assert causes(ask(wire, retries=0)[0]) == {cause}


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@routes()
def test_no_credit_stops_the_judge(ask, judge_server, wire):
    judge_server.reply = lambda call: error(429, QUOTA, type="insufficient_quota", code="insufficient_quota")
    judgments, usage = ask(wire, items=4)
    assert (causes(judgments), usage.calls) == ({"auth"}, 1)
    assert "no credit" in judgments[0].reason


@routes("dashscope")
def test_dashscopes_limit_on_tokens_a_minute_is_no_lack_of_credit(ask, judge_server, wire):
    message = f"{QUOTA} For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
    judge_server.reply = lambda call: error(429, message, type="insufficient_quota", code="insufficient_quota")
    assert causes(ask(wire, retries=0)[0]) == {"rate_limit"}


def with_hidden_reasoning(call):
    reply = completion(GOOD)
    details = {"reasoning_tokens": 2000}
    reply.body["usage"] |= {"total_tokens": 2110, "completion_tokens_details": details}
    return reply


@routes("xai")
def test_reasoning_that_is_only_in_the_total_is_paid_for(ask, judge_server, wire, monkeypatch):
    monkeypatch.setattr(caller, "_HEAD_START", 0)
    judge_server.reply = with_hidden_reasoning
    judgments, usage = ask(wire, items=16, price={"input": 3, "output": 10}, options=Options(max_cost=0.05))
    assert (usage.calls, usage.completion_tokens) == (2, 4020)
    assert usage.cost == pytest.approx(0.0408)
    assert causes(judgments) == {None, "budget"}


@pytest.mark.parametrize("model", ["xai/grok-4.3", "openai/gpt-4o-mini"])
def test_a_listed_price_covers_that_reasoning_too(ask, judge_server, model):
    plain = ask(OpenAI(model, direct=False))[1].cost
    judge_server.reply = with_hidden_reasoning
    assert ask(OpenAI(model, direct=False), options=Options(mode="refresh"))[1].cost > 20 * plain


@routes("dashscope", "hosted_vllm")
@pytest.mark.parametrize(
    "message",
    [
        "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
    ],
)
def test_other_words_for_a_prompt_that_is_too_long(ask, judge_server, wire, message):
    for_the_first_item(judge_server, error(400, message, code="invalid_parameter_error"))
    assert [judgment.cause for judgment in ask(wire, items=2)[0]] == ["too_long", None]


@routes("dashscope")
def test_qwen3_that_must_not_think_stops_the_judge(ask, judge_server, wire):
    judge_server.reply = lambda call: error(
        400, "parameter.enable_thinking must be set to false for non-streaming calls"
    )
    judgments, usage = ask(wire, items=5)
    assert (causes(judgments), usage.calls) == ({"rejected"}, 1)
    assert "extra_body = { enable_thinking = false }" in judgments[0].reason


@routes("hosted_vllm")
@pytest.mark.parametrize("message", ["System role not supported", "Conversation roles must alternate user/assistant"])
def test_a_model_with_no_system_role_gets_one_message(ask, judge_server, wire, message):
    judge_server.reply = lambda call: error(400, message) if call.body["messages"][0]["role"] == "system" else 2
    judgments, usage = ask(wire, items=3, retries=0)
    assert (causes(judgments), usage.calls) == ({None}, 4)
    assert "How is its quality?" in judge_server.calls[-1].evidence


@pytest.mark.parametrize("route", ["direct", "anthropic"])
def test_an_accounts_usage_limit_stops_the_judge(ask, judge_server, route):
    message = "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC."
    judge_server.reply = lambda call: ROUTES[route].error(400, message)
    judgments, usage = ask(ROUTES[route], items=5)
    assert (causes(judgments), usage.calls) == ({"auth"}, 1)


def as_ollama(count):
    """`count` gives the tokens that it reports from those that the prompt has."""

    def reply(call):
        if call.path.endswith("/api/show"):
            return Raw(200, {})
        tokens = count(len(call.prompt) // 4)
        if call.path.endswith("/api/chat"):
            message = {"role": "assistant", "content": GOOD}
            done = {"done": True, "done_reason": "stop", "prompt_eval_count": tokens, "eval_count": 10}
            return Raw(200, {"model": "m", "message": message, **done})
        answer = completion(GOOD)
        answer.body["usage"] = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
        return answer

    return reply


@pytest.fixture
def long_posts(project, ask):
    project.rubric("quality", evidence=["item.text"], limits={"text": 50_000})
    items = [{"id": str(n), "text": "word " * words} for n, words in enumerate([3500, 9000, 50])]
    return [{"id": "r", "items": items}]


@pytest.mark.parametrize("wire", [ROUTES["direct"], ROUTES["openai"], OpenAI("ollama_chat/m")], ids=["d", "l", "own"])
@pytest.mark.parametrize("kept", [4096, 2050])
def test_a_prompt_that_ollama_cuts_is_not_scored(ask, judge_server, long_posts, wire, kept):
    judge_server.reply = as_ollama(lambda tokens: kept if tokens > 4096 else tokens)
    judgments, _ = ask(wire, requests=long_posts)
    assert [judgment.cause for judgment in judgments] == ["too_long", "too_long", None]
    assert "OLLAMA_CONTEXT_LENGTH" in judgments[0].reason


def test_a_prompt_that_only_happens_to_have_4096_tokens_is_scored(ask, judge_server, long_posts):
    counts = iter([4096, 4136, 12_000, 200])
    judge_server.reply = as_ollama(lambda tokens: next(counts))
    judgments, usage = ask(ROUTES["direct"], requests=long_posts, concurrency=1)
    assert (causes(judgments), usage.prompt_tokens) == ({None}, 20_432)


@routes()
def test_llama_cpp_pythons_server_is_asked_again_in_json_mode(ask, judge_server, wire):
    problem = {"type": "literal_error", "loc": ("body", "response_format", "type"), "input": "json_schema"}
    refusal = error(500, f"1 validation error:\n  {problem}", type="internal_server_error")
    judge_server.reply = lambda call: refusal if call.body["response_format"]["type"] == "json_schema" else 2
    judgments, usage = ask(wire, items=3, retries=0)
    assert (causes(judgments), usage.calls) == ({None}, 4)


@routes()
@pytest.mark.parametrize("status", [500, 200])
def test_a_gateways_own_key_is_blanked(ask, judge_server, wire, status):
    said = "upstream /v1/generate?key=FAKE1 /x?a=b&api-key=FAKE2 %3Faccess_token%3DFAKE3 https://me:FAKE4@host failed"
    judge_server.reply = lambda call: error(500, said) if status == 500 else completion(said)
    (judgment,), _ = ask(wire, retries=0)
    shown = json.dumps(judgment.to_json())
    assert "FAKE" not in shown
    assert "?key=[key]" in shown


@routes()
def test_a_run_of_refusals_stops_the_judge_whatever_their_words(ask, judge_server, wire):
    judge_server.reply = lambda call: error(400, "Computer says no.")
    judgments, usage = ask(wire, items=60, concurrency=4)
    assert "it refused 10 questions in a row" in judgments[-1].reason
    assert usage.calls <= 15


def test_many_refused_items_do_not_stop_a_judge_that_works(ask, judge_server):
    judge_server.reply = lambda call: (
        2 if "Post 0-29" in call.evidence or "Post" not in call.evidence else MODERATED["openai"]
    )
    judgments, _ = ask(ROUTES["direct"], items=30, concurrency=1)
    assert [judgment.cause for judgment in judgments] == ["refused"] * 29 + [None]


@pytest.fixture
def litellm():
    from pytest_recjudge._judges.via_litellm import _litellm

    return _litellm()


def test_a_recommenders_drop_params_drops_nothing_of_the_judges(ask, judge_server, litellm, monkeypatch):
    monkeypatch.setattr(litellm, "drop_params", True)
    (judgment,), _ = ask(OpenAI("openai/gpt-5", direct=False), params={"temperature": 0})
    assert (judgment.cause, judge_server.calls) == ("rejected", [])
    assert "temperature" in judgment.reason
    for wire in ROUTES.values():
        judge_server.reply = lambda call, wire=wire: wire.answer(call, GOOD)
        assert causes(ask(wire, params={"temperature": 0, "max_tokens": 50}, options=Options(mode="refresh"))[0]) == {
            None
        }
        assert wire.temperature(judge_server.calls[-1]) == 0


def test_a_recommenders_cache_and_retries_do_not_reach_the_judge(ask, judge_server, litellm, monkeypatch):
    for name in ("input_callback", "success_callback", "_async_success_callback"):
        monkeypatch.setattr(litellm, name, [])
    monkeypatch.setattr(litellm, "cache", litellm.Cache())
    monkeypatch.setattr(litellm, "num_retries", 3)
    replies = iter([0, error(500, "oops"), 1, 2])
    judge_server.reply = lambda call: next(replies)
    (judgment,), usage = ask(ROUTES["openai"], repeats=3, concurrency=1)
    assert (sorted(judgment.detail["repeats"]), usage.calls, litellm.num_retries) == ([0, 1, 2], 4, 3)
    assert not litellm.cache.cache.cache_dict


def test_a_recommenders_alias_does_not_swap_the_judge(ask, judge_server, litellm, monkeypatch):
    monkeypatch.setattr(litellm, "model_alias_map", {"openai/stand-in": "openai/cheaper"})
    assert (causes(ask(ROUTES["openai"])[0]), judge_server.calls) == ({"rejected"}, [])


@pytest.mark.parametrize("text", ['{"score": "\u200b2"}', '{"score": "2\\u200d"}', '{"\\ufeffscore": \u200b2\u2060}'])
def test_what_cannot_be_seen_does_not_spoil_a_score(ask, judge_server, text):
    judge_server.reply = lambda call: text
    assert ask(ROUTES["direct"], retries=0)[0][0].score == 2


@pytest.mark.parametrize("reply", [2, error(500, "oops")], ids=["answer", "error"])
def test_a_recommenders_callbacks_are_not_told_of_the_judges_calls(ask, judge_server, litellm, monkeypatch, reply):
    told = []

    async def tell(details, *_):
        told.append(details["messages"])

    for name in ("success_callback", "failure_callback"):
        monkeypatch.setattr(litellm, name, [lambda details, *_: told.append(details["messages"])])
        monkeypatch.setattr(litellm, f"_async_{name}", [tell])
    judge_server.reply = lambda call: reply
    ask(ROUTES["openai"], items=5, concurrency=1, retries=0)
    assert (len(judge_server.calls), told) == (5, [])
