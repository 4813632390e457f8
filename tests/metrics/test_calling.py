"""`Recommender`: batches, threads, timeouts, retries and samples."""

import asyncio
import random
import threading
from collections import Counter
from itertools import count

import pytest

from pytest_recjudge import RecjudgeError, Recommender, evaluate, load_version
from pytest_recjudge._recommenders import calling as lanes

from .conftest import gate_of, ids_of, users


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(lanes, "_FIRST_PAUSE_SECONDS", 0)


def run_with(function, requests=4, **settings):
    return evaluate(users(requests, truth=["1"]), ["hit@1"], recommender=Recommender(function, **settings))


def test_batches_are_full_and_see_no_truth():
    batches = []

    async def recommend(requests):
        batches.append([request.truth for request in requests])
        return [[request.id, 1] for request in requests]

    run = run_with(recommend, 250, batch=100)
    assert batches == [[None] * 100, [None] * 100, [None] * 50]
    assert all(ids_of(result) == [result.request.id, "1"] for result in run)


def test_a_synchronous_function_is_called_on_as_many_threads_as_it_allows():
    together, threads = threading.Barrier(40, timeout=60), set()

    def recommend(request):
        threads.add(threading.get_ident())
        together.wait()
        return [1]

    assert run_with(recommend, 80, concurrency=40)["hit@1"].coverage == 1
    assert len(threads) == 40


def test_without_concurrency_it_stays_on_one_thread():
    run = run_with(lambda request: [threading.get_ident(), 1], 40, timeout=60, retries=1)
    assert len({ids_of(result)[0] for result in run}) == 1


def test_concurrency_limits_an_asynchronous_function():
    running, seen = set(), []

    async def recommend(request):
        running.add(request.id)
        await asyncio.sleep(0.01)
        seen.append(len(running))
        running.remove(request.id)
        return [1]

    run_with(recommend, 12, concurrency=2)
    assert (len(seen), max(seen) <= 2) == (12, True)


@pytest.fixture
def never():
    event = threading.Event()
    yield event
    event.set()


def test_a_call_that_hangs_fails_only_its_own_request(never):
    def recommend(request):
        if request.id == "r0":
            never.wait()
        return [1]

    errors = [result.error for result in run_with(recommend, timeout=1)]
    assert errors == ["the recommender recommend gave no answer within its timeout of 1 s", None, None, None]


# On a busy machine, the time can be up before the coroutine starts.
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_a_service_that_always_hangs_is_given_up():
    calls = count()

    async def recommend(request):
        next(calls)
        await asyncio.Event().wait()

    run = run_with(recommend, 100, timeout=0.02, concurrency=2)
    assert next(calls) <= 14
    assert all(result.error for result in run)
    assert "was not called, after 12 calls in a row had timed out" in run.results["r99"].error


def test_a_call_that_raises_is_made_again_with_a_fresh_request():
    tries = Counter()

    def recommend(request):
        tries[request.id] += 1
        request.tags.append("1")
        if tries[request.id] < 3 or request.id == "r1":
            raise TimeoutError("503")
        return request.tags

    first, second = run_with(recommend, 2, retries=2, timeout=60)
    assert (ids_of(first), tries) == (["1"], {"r0": 3, "r1": 3})
    assert "raised TimeoutError('503')" in second.error
    assert second.error.endswith("(retries=2)")


def test_a_bad_list_is_not_asked_for_again():
    calls = []
    [result] = run_with(lambda request: calls.append(request) or [], 1, retries=3)
    assert (len(calls), "an empty list" in result.error) == (1, True)


@pytest.mark.parametrize(
    "settings", [{"batch": True}, {"batch": 0}, {"concurrency": 1.5}, {"timeout": 0}, {"retries": -1}, {"samples": 0}]
)
def test_settings_are_checked_at_once(settings):
    with pytest.raises(RecjudgeError, match=f"given {next(iter(settings))}="):
        Recommender(print, **settings)


def test_draws_are_averaged_and_the_result_holds_the_first():
    draws = iter([[1, 2], [2, 1], [2], [1]])
    [result] = run_with(lambda request: next(draws), 1, samples=4)
    assert (ids_of(result), len(result.request.draws), result["hit@1"].score) == (["1", "2"], 3, 0.5)


def test_a_failed_draw_fails_its_request():
    draws = iter([[1], []])
    [result] = run_with(lambda request: next(draws), 1, samples=2)
    assert "an empty list" in result.error


def test_draws_narrow_the_interval_and_are_no_extra_users():
    rng = random.Random(0)
    # With no user ids, nothing but the request keeps its draws together.
    requests = [{"id": n, "truth": [0]} for n in range(30)]

    def against_itself(samples):
        live = Recommender(lambda request: [rng.randrange(2)], samples=samples)
        old, new = (evaluate(requests, ["hit@1"], recommender=live) for _ in range(2))
        return gate_of(new, old).data["dimensions"][0]["lists_part"]

    one, many = against_itself(1), against_itself(16)
    assert (many["n"], many["clusters"]) == (30, 30)
    assert many["se"] < one["se"] / 2


def test_every_draw_is_judged_recorded_and_replayed(project, judge_server):
    project.use(judge_server)
    project.rubric("tone")
    project.set(users(2))
    project.tests("""
    from collections import Counter
    calls = Counter()

    def recommend(request):
        calls[request.id] += 1
        return [{"id": n, "title": f"{request.id} {calls[request.id]} {n}"} for n in range(calls[request.id])]

    @pytest.mark.recjudge("feed", ["tone"], recommender=Recommender(recommend, samples=2))
    def test_record(rec_run, rec_snapshot):
        assert rec_run == rec_snapshot
    """)
    project.pytest("--snapshot-update", "--recjudge-html=report.html").assert_outcomes(passed=1)
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    judgments = load_version("v1", "feed").results["r0"].judgments
    assert [(one.draw, one.position) for one in judgments] == [(None, 1), (2, 1), (2, 2)]
    assert len(judge_server.calls) == 6
