import pytest

from pytest_recjudge import RecjudgeError, Recommender, assert_no_regression

ITEMS = [{"id": "a", "title": "Look at this!"}, {"id": "b", "title": "An offer", "attributes": {"sponsored": True}}]


def recommend(request):
    return ITEMS


served = pytest.mark.recjudge("served", dimensions=["calm", "ndcg@2"], recommender=Recommender(recommend, samples=2))


@pytest.mark.recjudge("feed", dimensions=["calm"])
def test_own_rubric(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot


@pytest.mark.recjudge("feed", dimensions=["calm"])
def test_gate(rec_run):
    """Both the rubric and a list have changed since v1, so this needs the other answers and the review file."""
    assert assert_no_regression(rec_run).data["dimensions"][0]["evaluator"]["improved"] == 1


@served
def test_histories_and_draws(rec_result, rec_snapshot):
    assert rec_result == rec_snapshot


@served
def test_unfinished(rec_run):
    with pytest.raises(RecjudgeError, match="unfinished"):
        assert_no_regression(rec_run, "half")
