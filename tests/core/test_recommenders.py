import asyncio
import sys

import pytest

from pytest_recjudge import Item, evaluate
from tests.support.project import feed

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project, judge_server):
    project.use(judge_server)
    project.rubric("tone")
    return project


async def from_a_service(request):
    await asyncio.sleep(0)
    return [{"id": "b", "title": "B"}, Item(id="a", title="A")]


def from_a_generator(request):
    yield from ({"id": name, "title": name.upper()} for name in "ba")


def by_id(request):
    return ["b", "a"]


@pytest.mark.parametrize("recommender", [from_a_service, from_a_generator, by_id])
def test_the_live_list_is_judged_in_its_order(project, recommender):
    request = {"id": "r", "items": [{"id": name, "title": name.upper()} for name in "abc"]}
    run = evaluate([request], ["tone"], recommender=recommender)
    assert [(j.position, j.item, j.score) for j in run.judgments] == [(1, "b", 2), (2, "a", 2)]


def plainly(rank):
    return rank


def lazily(rank):
    return lambda request: iter(rank(request))


def yielding(rank):
    def recommend(request):
        yield from rank(request)

    return recommend


def awaited(rank):
    async def recommend(request):
        await asyncio.sleep(0)
        return rank(request)

    return recommend


def streaming(rank):
    async def recommend(request):
        await asyncio.sleep(0)
        for item in rank(request):
            yield item

    return recommend


STYLES = [plainly, lazily, yielding, awaited, streaming]


@pytest.mark.parametrize("style", STYLES)
def test_a_pool_that_is_sorted_in_place_is_judged_as_it_was_returned(project, style):
    pool = [{"id": f"u{n}"} for n in range(64)]

    def rank(request):
        pool.sort(key=lambda item: item["id"] != request.user.id)
        return pool

    requests = [{**request, "truth": [request["user"]["id"]]} for request in feed(64)]
    assert evaluate(requests, ["recall@1"], recommender=style(rank))["recall@1"].score == 1


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("kind", [dict, Item])
def test_an_attribute_that_is_written_on_shared_items_stays_with_its_request(project, style, kind):
    shared = kind(id="a", attributes={"why": {"user": None}})

    def rank(request):
        dict(shared)["attributes"]["why"]["user"] = request.user.id
        return [shared]

    run = evaluate(feed(64), ["recall@1"], recommender=style(rank))
    assert [result.request.items[0].attributes["why"]["user"] for result in run] == [f"u{n}" for n in range(64)]


@pytest.mark.parametrize("style", [yielding, streaming])
def test_a_generator_may_fill_one_dict_again_and_again(project, style):
    def rank(request):
        item = {}
        for name in "abc":
            item["id"] = name
            yield item

    [result] = evaluate(feed(1), ["recall@1"], recommender=style(rank))
    assert [item.id for item in result.request.items] == ["a", "b", "c"]


def test_a_recommender_sees_neither_behaviour_nor_truth(project):
    seen = []
    request = {**feed(1)[0], "behavior": {"n0-0": {"click": 1}}, "truth": ["n0-0"]}
    [result] = evaluate([request], ["tone"], recommender=lambda request: seen.append(request) or request.items)
    assert (seen[0].behavior, seen[0].truth, result.request.truth) == ({}, None, ["n0-0"])


@pytest.mark.parametrize(
    ("recommender", "message"),
    [
        (lambda request: [], "returned an empty list"),
        (lambda request: None, "returned None"),
        (lambda request: {"a", "b"}, "ordered list"),
        (lambda request: ["unknown"], "ids of the request's own items"),
        (lambda request: [{"id": "a", "titel": "A"}], "items.0.titel"),
        (lambda request: 1 / 0, "raised ZeroDivisionError"),
        (lambda request: sys.exit(3), "SystemExit"),
    ],
)
def test_a_bad_list_is_the_recommenders_failure(project, recommender, message):
    [result] = evaluate(feed(1), ["tone"], recommender=recommender)
    assert message in result.error
    assert result.judgments == []


def test_an_empty_list_fails_its_test_whatever_the_test_asserts(project):
    project.set([{"id": "empty", "items": []}, *feed(1)])
    project.tests("""
    @pytest.mark.recjudge("feed", dimensions=["tone"])
    def test_nothing(rec_result):
        pass
    """)
    outcome, report = project.report()
    outcome.assert_outcomes(passed=1, failed=1)
    assert "feed/empty: the recommender returned an empty list" in report["problems"][0]


@pytest.mark.parametrize("workers", ["0", "2"])
def test_it_is_called_once_for_each_request_of_a_run(project, judge_server, workers):
    project.set(feed(6))
    project.tests("""
    import uuid

    def shuffled(request):
        with open("calls.txt", "a") as log:
            print(request.id, file=log)
        return [{"id": "n", "title": uuid.uuid4().hex}]

    @pytest.mark.recjudge("feed", dimensions=["tone"], recommender=shuffled)
    def test_each(rec_result):
        assert rec_result["tone"].score == 2

    @pytest.mark.recjudge("feed", dimensions=["tone", "diversity"], recommender=shuffled)
    def test_all(rec_run):
        assert_scores(rec_run, {"tone": 2})
    """)
    project.pytest("-n", workers).assert_outcomes(passed=7)
    assert sorted((project.root / "calls.txt").read_text().split()) == [f"r{n}" for n in range(6)]
    assert len(judge_server.calls) == 12


def test_two_recommenders_are_reported_apart(project):
    project.set(feed(1))
    project.tests("""
    @pytest.mark.parametrize("_", [
        pytest.param(n, marks=pytest.mark.recjudge("feed", ["tone"], recommender=lambda r, n=n: r.items[:n]))
        for n in (1, 2)
    ])
    def test_all(rec_run, _):
        assert len(rec_run.judgments) == _
    """)
    outcome, report = project.report()
    outcome.assert_outcomes(passed=2)
    assert [row["run"] for row in report["judgments"]] == ["v1 (<lambda>)", "v1 (<lambda>) #2", "v1 (<lambda>) #2"]
