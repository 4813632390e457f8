import pytest

from pytest_recjudge import assert_no_regression


def reverse(request):
    return request.items[::-1]


def rotate(request):
    return request.items[1:] + request.items[:1]


MARKERS = {
    # Its rubric has changed since v1, so it needs the reviewer's folder.
    "feed": pytest.mark.recjudge("feed", dimensions=["calm"]),
    # Its lists are worse, and a request has left. Both are accepted.
    "logged": pytest.mark.recjudge("logged", dimensions=["ndcg@2"]),
    # Two training runs of a re-ranker, which is run again on a request that has left.
    "served": pytest.mark.recjudge("served", dimensions=["ndcg@2"], recommender=[reverse, rotate]),
    # It was recorded while git ignored its set.
    "private": pytest.mark.recjudge("private", dimensions=["calm"]),
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=marker) for name, marker in MARKERS.items()])
def test_snapshot(rec_run, rec_snapshot, name):
    assert rec_run == rec_snapshot


@pytest.mark.parametrize("name", [pytest.param(name, marks=marker) for name, marker in MARKERS.items()])
def test_gate(rec_run, name):
    gate = assert_no_regression(rec_run)
    assert (gate.verdict == "accepted") == (name == "logged")
