"""A set that git ignores is gated as any other, and nothing about its users is committed."""

import pytest

from pytest_recjudge import load_version

from .repository import commit, git, request, ruined

pytestmark = pytest.mark.slow

USERS = 30
#: Its answer belongs to no recorded request.
PROBE = """
def test_probe(rec_judge):
    rec_judge.evaluate([{"id": "x", "items": [{"id": "a", "title": "A"}], "user": {"profile": "Someone"}}])
"""


def private(user, **fields):
    person = {
        "id": f"u{user}",
        "profile": f"SECRET profile {user}",
        "interests": ["SECRET interest"],
        "history": [f"seen{user}", {"id": "SECRET-item", "title": "SECRET title"}],
        "attributes": {"email": f"SECRET{user}@example.org"},
    }
    about = {"id": f"SECRET-{user}", "query": "SECRET query", "tags": ["SECRET-tag"], "user": person}
    return request(user, **about | {"truth": [f"like{user}", "SECRET-truth"]} | fields)


def leaks(repository):
    text = repository.tracked_text()
    return [word for word in ("SECRET", '"u1"', 'seen1"', "stand-in says") if word in text.replace("seen1,", "")]


@pytest.fixture
def judged(repository, judge_server):
    """Its judge's reasons could quote a profile."""

    def start(ignore):
        repository.start(requests=[private(user) for user in range(USERS)], ignore=ignore)
        repository.project.use(judge_server, {"baseline": "git:main"})
        repository.project.rubric("tone", scope="list", evidence=["items.title", "user.profile"])
        test_file = repository.golden / "test_feed.py"
        test_file.write_text(test_file.read_text().replace("'ndcg@5'", "'ndcg@5', 'tone'") + PROBE)
        repository.project.pytest("--snapshot-update", "-k", "not gate").assert_outcomes(passed=2)
        commit()
        return repository

    return start


def test_an_ignored_set_is_gated_accepted_and_replayed_without_its_users(judged, judge_server):
    repository = judged("golden/sets/\n*.gz\n")
    repository.branch("cheaper")
    repository.model(ruined(range(10)))
    gate = repository.gate("--snapshot-update", "-n", "2")
    assert (gate["verdict"], gate["data"]["pairing"]["paired"]) == ("regressed", USERS)
    repository.accept()
    repository.merge()
    assert leaks(repository) == []
    judge_server.close()
    assert repository.replay()["verdict"] == "accepted"
    assert repository.record()["verdict"] == "accepted"
    assert git("status", "--porcelain") == ""
    assert load_version("v1", "feed").results["SECRET-1"].request.user.profile == "SECRET profile 1"


def test_new_truth_is_compared_and_a_changed_user_has_left(repository):
    repository.start(requests=[private(user) for user in range(USERS)], ignore="sets/").branch("refresh")
    repository.project.set([private(user, truth=["old1", f"other{user + 1}"]) for user in range(USERS)])
    assert repository.record()["verdict"] == "held"
    repository.project.set([private(user, query="Another" if user < 3 else "SECRET query") for user in range(USERS)])
    gate = repository.record()
    assert not gate["passed"]
    assert "3 of the 30 requests" in gate["summary"]
    repository.accept()
    commit()
    assert repository.replay()["verdict"] == "accepted"
    assert leaks(repository) == []


def test_once_a_set_is_ignored_the_next_recording_takes_its_users_out(judged):
    repository = judged("")
    git("rm", "--cached", "golden/sets/feed.jsonl")
    assert len(leaks(repository)) == 4
    repository.project.write(".gitignore", "report.*\nsets/\n")
    assert repository.record()["verdict"] == "held"
    commit()
    assert leaks(repository) == []
    assert repository.replay()["verdict"] == "held"
