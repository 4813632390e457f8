import pytest

from ..support.project import feed
from ..support.server import Raw, completion
from .support import prepare

pytestmark = pytest.mark.slow

# The stand-in reports 100 + 10 tokens, so a call costs one dollar.
A_DOLLAR_A_CALL = {"input": 0, "output": 100_000}


def test_a_dry_run_counts_what_the_real_run_then_pays_for(project, judge_server):
    prepare(project, judge_server, price=A_DOLLAR_A_CALL, params={"max_tokens": 10})
    project.pytest("-k", "r0")
    judge_server.take()
    outcome = project.pytest("--recjudge-dry-run", "-n", "2")
    outcome.assert_outcomes(skipped=5)
    outcome.stdout.fnmatch_lines(["judge main *: would make 9 calls, 3 cache hits, about * estimated cost $9.00"])
    assert not judge_server.calls
    project.pytest().stdout.fnmatch_lines(["judge main *: 9 calls, 3 cache hits, 900 + 90 tokens, cost $9.00"])


@pytest.mark.parametrize("judge", [{}, {"price": A_DOLLAR_A_CALL}], ids=["no price", "no usage"])
def test_an_unknown_cost_is_not_zero(project, judge_server, judge):
    prepare(project, judge_server, **judge)
    judge_server.reply = lambda call: completion('{"score": 2}', usage=not judge)
    outcome, report = project.report()
    outcome.stdout.fnmatch_lines(["judge main *cost unknown"])
    assert report["usage"]["cost"] is None


@pytest.mark.parametrize("limit", [0, 5])
def test_max_calls_counts_retries_and_what_is_left_fails(project, judge_server, limit):
    prepare(project, judge_server)
    judge_server.reply = lambda call: "no idea" if len(judge_server.calls) == 1 else 2
    outcome, report = project.report(f"--recjudge-max-calls={limit}")
    assert (outcome.ret, len(judge_server.calls)) == (1, limit)
    assert sum(judgment["cause"] == "budget" for judgment in report["judgments"]) == 12 - max(limit - 1, 0)


@pytest.mark.parametrize("max_tokens", [1, 10, 25], ids=["underestimated", "exact", "overestimated"])
def test_max_cost_counts_calls_in_flight(project, judge_server, max_tokens):
    prepare(project, judge_server, price=A_DOLLAR_A_CALL, params={"max_tokens": max_tokens})
    judge_server.delay = 0.02
    outcome, report = project.report("--recjudge-max-cost=5.5")
    assert outcome.ret == 1
    assert report["usage"]["cost"] == len(judge_server.calls) == (4 if max_tokens == 25 else 5)


def test_errors_use_up_no_money(project, judge_server):
    prepare(project, judge_server, price=A_DOLLAR_A_CALL, params={"max_tokens": 10}, concurrency=1)
    judge_server.reply = lambda call: Raw(429, "later") if len(judge_server.calls) % 2 else 2
    project.pytest("--recjudge-max-cost=12").assert_outcomes(passed=5)


def test_max_cost_with_no_price_calls_nothing(project, judge_server):
    prepare(project, judge_server)
    outcome = project.pytest("--recjudge-max-cost=5")
    outcome.assert_outcomes(failed=1)
    outcome.stdout.fnmatch_lines(["*its price is unknown*set price*"])
    assert not judge_server.calls


def test_a_candidate_pays_for_its_new_items_and_changed_lists(project, judge_server):
    prepare(project, judge_server, requests=10, items=4)
    project.rubric("variety", scope="list", evidence=["items.title"])
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality", "variety"])
        def test_all(rec_run):
            assert_scores(rec_run, {"quality": 1})
    """)
    project.pytest()
    assert len(judge_server.take()) == 50
    candidate = feed(10, 4)
    for request, position in [(0, 0), (0, 1), (4, 2), (7, 3)]:
        candidate[request]["items"][position] = {"id": f"new{position}", "title": f"New {position}"}
    project.set(candidate)
    project.pytest()
    assert len(judge_server.calls) == 4 + 3


def test_stopping_at_the_first_failure_keeps_what_was_in_flight(project, judge_server):
    prepare(project, judge_server, requests=60, concurrency=8)
    judge_server.reply, judge_server.delay = (lambda call: 0), 0.02
    project.pytest("-x").assert_outcomes(failed=1)
    assert len(judge_server.calls) < 180
    judge_server.delay = 0
    project.pytest("-k", "test_all")
    assert len(judge_server.calls) == 180
