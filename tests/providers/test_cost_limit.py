"""A limit on cost holds for a judge that sets no `max_tokens`."""

import pytest

from pytest_recjudge._project.options import Options

from ..scale.support import causes
from ..support.server import completion
from .wire import GOOD, ROUTES

PRICE = {"input": 2.5, "output": 10}


def bill(server, lengths):
    """The server writes replies of these lengths, and then of the last. Gives the list of what it bills."""
    bills = []

    def reply(call):
        wanted = lengths[min(len(bills), len(lengths) - 1)]
        written = min(wanted, call.body.get("max_tokens") or call.body.get("max_completion_tokens") or wanted)
        read = len(call.prompt) // 2
        bills.append((read * PRICE["input"] + written * PRICE["output"]) / 1e6)
        answer = completion(GOOD) if written == wanted else completion(GOOD[:9], "length")
        answer.body["usage"] = {"prompt_tokens": read, "completion_tokens": written}
        return answer

    server.reply, server.delay = reply, 0.01
    return bills


@pytest.mark.parametrize("route", ["direct", "openai"])
@pytest.mark.parametrize("limit", [0.05, 0.3])
@pytest.mark.parametrize("later", [4000, 30_000])
def test_long_replies_after_a_short_one_stay_within_the_limit(ask, judge_server, route, limit, later):
    bills = bill(judge_server, [10, later])
    judgments, usage = ask(ROUTES[route], items=40, price=PRICE, options=Options(max_cost=limit))
    assert limit / 2 < sum(bills) <= limit
    assert usage.cost == pytest.approx(sum(bills))
    assert causes(judgments) == {None, "budget"}


def test_a_long_reply_that_the_limit_can_pay_for_is_had_and_shared_with_runs_that_have_none(ask, judge_server):
    bill(judge_server, [10_000])
    assert causes(ask(ROUTES["direct"], items=3, price=PRICE, retries=0, options=Options(max_cost=5))[0]) == {None}
    assert ask(ROUTES["direct"], items=3, price=PRICE)[1].calls == 0


def test_short_replies_use_nearly_all_of_a_small_limit(ask, judge_server):
    bills = bill(judge_server, [30])
    ask(ROUTES["direct"], items=30, price=PRICE, options=Options(max_cost=0.02))
    assert 0.016 < sum(bills) <= 0.02


@pytest.mark.parametrize(
    ("refuses", "message"),
    [
        (
            lambda body: "max_tokens" in body,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        ),
        (lambda body: body["max_tokens"] > 1500, "This model's maximum context length is 2048 tokens."),
    ],
)
def test_the_imposed_limit_takes_the_form_that_the_server_accepts(ask, judge_server, refuses, message):
    judge_server.reply = lambda call: ROUTES["direct"].error(400, message) if refuses(call.body) else 2
    assert causes(ask(ROUTES["direct"], items=3, price=PRICE, retries=0, options=Options(max_cost=1))[0]) == {None}


def test_a_prompt_that_is_too_long_is_still_called_so(ask, judge_server):
    judge_server.reply = lambda call: ROUTES["direct"].too_long()
    assert causes(ask(ROUTES["direct"], price=PRICE, options=Options(max_cost=1))[0]) == {"too_long"}
