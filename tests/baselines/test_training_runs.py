"""Training runs and samples against a recorded baseline, with real git."""

import pytest

from .repository import USERS, commit, request

pytestmark = pytest.mark.slow


def edit(repository, old, new):
    test_file = repository.golden / "test_feed.py"
    test_file.write_text(test_file.read_text().replace(old, new))


def test_a_failed_training_run_is_red_against_a_recording_of_one_and_can_be_accepted(repository):
    repository.start(["ndcg@5", "coverage@5"]).branch("retrain")
    dead = "lambda request: ['old1', *recommend(request)[1:]] if request.id > 'r3' else recommend(request)"
    edit(repository, "recommender=recommend", f"recommender=[recommend, lambda request: recommend(request), {dead}]")
    repository.project.set([request(user, user={"id": f"u{user}"}) for user in range(USERS)])
    gate = repository.record()
    assert "ndcg@5 in the worst training run fell" in gate["summary"]
    repository.accept()
    assert repository.replay()["verdict"] == "accepted"


def test_a_sample_of_replaced_users_replays(repository, judge_server):
    repository.start(requests=[request(user) for user in range(20)])
    repository.project.use(judge_server, {"baseline": "git:main"})
    repository.project.rubric("tone", scope="list", evidence=["items.title", "user.history"])
    edit(repository, "['ndcg@5']", "['tone'], sample=5")
    repository.project.pytest("--snapshot-update", "-k", "record")
    commit()
    repository.branch("refresh")
    repository.project.set([request(user) for user in range(20, 40)])
    gate = repository.record()
    assert gate["passed"], gate["summary"]
    judge_server.close()
    assert repository.replay()["summary"] == gate["summary"]
