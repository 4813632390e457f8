"""The ranking metrics on ordinary requests."""

import random
from math import log2

import pytest

from pytest_recjudge import RecjudgeError, evaluate

from ..support.project import feed


def request(ids, truth, **more):
    return {"id": "r", "items": [{"id": one} for one in ids], "truth": truth, **more}


def judgment(root, name, *args, **more):
    return evaluate([request(*args, **more)], [name], root=root).judgments[0]


@pytest.mark.parametrize(
    ("name", "truth", "expected"),
    [
        ("pass@1", ["c", "b"], 0),
        ("pass@2", ["c", "b"], 1),
        ("position1_pass@3", ["c", "b"], 0),
        ("position1_pass@4", ["c", "b"], 1),
        ("recall@3", ["c", "b", "z", "b"], 1 / 3),
        ("recall@99", ["c", "b", "z"], 2 / 3),
        ("recall@4", {"c": 2, "a": 0}, 1),
        ("recall@2", "b", 1),
        ("ndcg@4", ["c", "b"], (1 / log2(3) + 1 / log2(5)) / (1 + 1 / log2(3))),
        ("ndcg@2", {"b": 1, "c": 3, "z": 2}, (1 / log2(3)) / (3 + 2 / log2(3))),
    ],
)
def test_worked_cases_where_a_repeat_takes_a_place_and_earns_nothing(tmp_path, name, truth, expected):
    assert judgment(tmp_path, name, "abbc", truth).score == pytest.approx(expected)


def test_ndcg_agrees_with_scikit_learn(tmp_path):
    ndcg_score = pytest.importorskip("sklearn.metrics").ndcg_score
    rng = random.Random(0)
    gains = [[1, *(rng.randrange(4) for _ in range(11))][:: rng.choice([1, -1])] for _ in range(30)]
    requests = [request(range(12), {str(n): g for n, g in enumerate(row)}, id=at) for at, row in enumerate(gains)]
    ours = evaluate(requests, ["ndcg@5"], root=tmp_path)["ndcg@5"].score
    assert ours == pytest.approx(ndcg_score(gains, [range(12, 0, -1)] * 30, k=5))


@pytest.mark.parametrize(
    ("name", "truth", "more", "status"),
    [
        ("recall@2", None, {}, "missing_input"),
        ("recall@2", [], {}, "missing_input"),
        ("recall@2", None, {"unavailable": {"truth": "fetch_failed"}}, "fetch_failed"),
        ("recall@2", ["a"], {"ordered": False}, "missing_input"),
        ("position1_pass@2", {"a": 1, "b": 1}, {}, "missing_input"),
        ("recall@2", {"a": "high"}, {}, "judge_failed"),
    ],
)
def test_what_cannot_be_ranked_has_no_score(tmp_path, name, truth, more, status):
    found = judgment(tmp_path, name, "abc", truth, **more)
    assert (found.status, found.score) == (status, None)


@pytest.mark.parametrize("name", ["recall@0", "ndcg@k", "pass@"])
def test_a_depth_must_be_a_number(tmp_path, name):
    with pytest.raises(RecjudgeError, match="whole number"):
        judgment(tmp_path, name, "a", ["a"])


def test_no_judge_sees_the_truth(project, judge_server):
    project.use(judge_server)
    requests = [{**one, "truth": ["held-out", "n0-1"]} for one in feed(2)]
    run = evaluate(requests, ["recall@3", "interest_match", "diversity"], root=project.root)
    assert run["recall@3"].score == 0.25
    assert judge_server.calls
    assert not any("held-out" in call.prompt for call in judge_server.calls)
    project.rubric("peek", evidence=["truth"])
    with pytest.raises(RecjudgeError, match="truth"):
        evaluate(requests, ["peek"], root=project.root)
