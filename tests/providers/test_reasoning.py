"""A model's reasoning is never its verdict, however it is marked and wherever the server files it."""

import pytest

from pytest_recjudge._model.ports import Fault
from pytest_recjudge._rubrics.replies import parse_grade

from ..support.server import completion, likely
from .wire import GOOD, ROUTES

DRAFT = 'Score: 1 would mean fair. A first guess is {"reason": "thin", "score": 0}, but look again.'
MARKS = [
    ("<think>", "</think>"),
    ("<think>First <analysis>of the title</analysis>. ", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("Here is my thought process:\n", "\nHere is my response:\n"),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>"),
    ("analysis", "assistantfinal"),
]
both_routes = pytest.mark.parametrize("wire", [ROUTES["direct"], ROUTES["openai"]], ids=["direct", "litellm"])


@pytest.mark.parametrize(("opening", "closing"), MARKS)
def test_only_what_follows_the_reasoning_is_read(opening, closing):
    # A chat template may have put the opening mark in the prompt.
    for reply in (opening + DRAFT + closing + GOOD, DRAFT + closing + GOOD):
        assert parse_grade(reply, (0, 1, 2))["score"] == 2
    draft_alone = DRAFT.partition(". ")[2]
    for reply in (opening + draft_alone, opening + draft_alone + closing, draft_alone + closing):
        with pytest.raises(Fault, match="reasoning"):
            parse_grade(reply, (0, 1, 2))


@pytest.mark.parametrize("before", ["analysis: it is fine.\n", "Analysis\n", "thought\n", "My thought\nis this: "])
def test_words_that_only_look_like_a_channel_hide_no_answer(before):
    assert parse_grade(before + GOOD, (0, 1, 2))["score"] == 2


@both_routes
def test_a_draft_in_gemmas_thought_channel_is_no_score(ask, judge_server, wire):
    judge_server.reply = lambda call: f"<|channel>thought\n{DRAFT}<channel|>"
    (judgment,), _ = ask(wire, retries=0)
    assert (judgment.score, judgment.cause) == (None, "invalid_reply")


@both_routes
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_an_answer_filed_as_reasoning_is_named_and_not_read(ask, judge_server, wire, field):
    reply = completion(None)
    reply.body["choices"][0]["message"][field] = GOOD
    judge_server.reply = lambda call: reply
    (judgment,), _ = ask(wire, retries=0)
    assert (judgment.score, "only reasoning" in judgment.reason) == (None, True)


@both_routes
def test_of_content_in_typed_parts_only_the_text_is_read(ask, judge_server, wire):
    thinking = [
        {"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]},
        {"type": "reasoning", "text": DRAFT},
    ]
    judge_server.reply = lambda call: completion([*thinking, {"type": "text", "text": GOOD}])
    (judgment,), usage = ask(wire, retries=0)
    assert (judgment.score, usage.prompt_tokens) == (2, 100)


def test_a_digit_that_begins_the_reasoning_is_no_level(ask, judge_server):
    reply = likely({"2": 0.9, "1": 0.1}, {" things": 1.0})
    reply.body["choices"][0]["message"] |= {"content": "", "reasoning_content": "2 things"}
    judge_server.reply = lambda call: reply
    assert ask(ROUTES["direct"], reading="probabilities")[0][0].cause == "invalid_reply"
