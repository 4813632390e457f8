"""Requests stay in the comparison when the set or the catalogue moves on, with real git."""

import pytest

from pytest_recjudge import load_version

from .repository import USERS, commit, listed, request, ruined

pytestmark = pytest.mark.slow

EVERYONE = range(USERS)


def logged(users, ranks=None):
    return [request(user, items=listed(user, (ranks or {}).get(user, 1))) for user in users]


def merges_green(repository):
    gate = repository.record()
    assert gate["passed"], gate["summary"]
    assert repository.replay()["verdict"] == gate["verdict"]
    repository.merge()
    assert repository.replay()["verdict"] == gate["verdict"]
    repository.branch("later")
    commit("Later")
    assert repository.replay()["verdict"] == "held"
    return gate


@pytest.mark.parametrize("live", [True, False], ids=["live", "logged"])
def test_a_retired_catalogue_row_hides_no_ruined_feed_and_is_no_fault(repository, live):
    repository.start(["ndcg@5", "calibration"], live=live, requests=logged(EVERYONE)).branch("retire")
    repository.catalog(without=["seen-by-many"])
    gate = repository.gate()
    assert (gate["verdict"], gate["data"]["pairing"]["paired"]) == ("held", USERS)
    repository.model(ruined(range(20)))
    repository.project.set(logged(EVERYONE, ruined(range(20))))
    assert repository.gate()["verdict"] == "regressed"


@pytest.mark.parametrize("truth", [["old1"], None], ids=["edited", "removed"])
def test_edited_truth_hides_no_ruined_feed(repository, truth):
    repository.start(["calibration"]).branch("edit")
    repository.model(**{f"u{user}": ["other1"] * 5 for user in range(20)})
    repository.project.set([request(user, truth=truth) if user < 20 else request(user) for user in EVERYONE])
    gate = repository.gate()
    assert (gate["verdict"], gate["data"]["pairing"]["paired"]) == ("regressed", USERS)


def test_deleted_requests_are_still_put_to_a_live_recommender(repository):
    repository.start().branch("delete")
    repository.model(ruined(range(20)))
    repository.project.set([request(user) for user in range(20, USERS)])
    assert "ndcg@5 fell from 1.00 to 0.80" in repository.record()["summary"]
    assert repository.replay()["verdict"] == "regressed"


def test_logged_lists_that_left_take_one_acceptance(repository):
    repository.start(live=False, requests=logged(range(40))).branch("replace")
    repository.project.set(logged(range(12, 52)))
    gate = repository.record()
    assert not gate["passed"]
    assert "recjudge accept" in gate["lines"][0]
    assert list(load_version("v1", "feed").results) == [f"r{user}" for user in range(12, 52)]
    repository.accept("The monthly refresh")
    assert merges_green(repository)["verdict"] == "accepted"


def with_history(user):
    return request(user, user={"id": f"u{user}", "history": [f"seen{user}", f"seen{user + 1}", "old3"]})


@pytest.mark.parametrize(
    "refreshed",
    [
        [request(user, truth=[f"other{user + 3}", "old1"]) for user in EVERYONE],
        [request(user) for user in range(USERS + 7)],
        [with_history(user) for user in EVERYONE],
        [request(user) for user in range(30, USERS + 30)],
    ],
    ids=["new truth", "added requests", "new histories", "replaced users"],
)
def test_a_refresh_merges_green(repository, refreshed):
    repository.start(["ndcg@5", "long_tail", "calibration", "coverage@5"]).branch("refresh")
    repository.project.set(refreshed)
    merges_green(repository)
    assert list(load_version("v1", "feed").results) == [one["id"] for one in refreshed]


def test_a_refresh_replays_with_a_judge(repository, judge_server):
    repository.start(requests=[request(user) for user in range(12)])
    repository.project.use(judge_server, {"baseline": "git:main"})
    repository.project.rubric("tone", scope="list", evidence=["items.title", "user.history"])
    test_file = repository.golden / "test_feed.py"
    test_file.write_text(test_file.read_text().replace("'ndcg@5'", "'tone'"))
    repository.project.pytest("--snapshot-update", "-k", "record")
    repository.merge(branch="main")
    repository.branch("refresh")
    repository.project.set([with_history(user) for user in range(4, 16)])
    repository.model({0: 2, 5: 2})
    gate = repository.record()
    judge_server.close()
    assert repository.replay()["summary"] == gate["summary"]
    assert gate["data"]["pairing"]["paired"] == 12


def test_a_marker_with_tags_drops_only_its_own_requests(repository):
    def tagged(users):
        return [request(user, tags=["even" if user % 2 == 0 else "odd"]) for user in users]

    repository.start(requests=tagged(range(8)))
    test_file = repository.golden / "test_feed.py"
    test_file.write_text(test_file.read_text().replace("recommender=recommend", "recommender=recommend, tags='odd'"))
    repository.project.set(tagged(range(2, 8)))
    assert repository.record()["passed"]
    assert list(load_version("v1", "feed").results) == ["r0", "r2", "r3", "r4", "r5", "r6", "r7"]


def test_a_reranker_is_given_the_candidates_of_requests_that_left(repository):
    repository.start(requests=logged(EVERYONE, dict.fromkeys(EVERYONE, 5)))
    test_file = repository.golden / "test_feed.py"
    reranker = "[item.id for item in request.items][::MODEL.get('step ' + request.id, -1)]"
    test_file.write_text(test_file.read_text().replace("MODEL[request.user.id]", reranker))
    repository.record()
    commit()
    repository.branch("replace")
    repository.project.set(logged(range(20, USERS), dict.fromkeys(EVERYONE, 5)))
    gate = repository.record()
    assert (gate["verdict"], gate["data"]["pairing"]["paired"]) == ("held", USERS)
    repository.model(**{f"step r{user}": 1 for user in range(20)})
    assert repository.record()["verdict"] == "regressed"
    assert not (repository.project.root / "v1").exists()
