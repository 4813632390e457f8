import pytest

from pytest_recjudge import assert_kappa, assert_no_regression, evaluate, recif

SIMILAR = ["interest_match", "diversity", "novelty", "relevance"]
BUILT_IN = [*SIMILAR, "content_quality", "freshness", "marketing"]
RANKING = ["pass@2", "position1_pass@2", "recall@2", "ndcg@2", "precision@2", "judged_ndcg@2"]


@pytest.mark.recjudge("feed", dimensions=["calm"])
def test_own_rubric(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot


@pytest.mark.recjudge("feed", dimensions=["calm"])
def test_gates(rec_run):
    """Both the rubric and a list have changed since v1, so this needs answers.json and the review file."""
    assert assert_no_regression(rec_run).data["dimensions"][0]["evaluator"]["improved"] == 1
    assert_kappa(rec_run, "calm", at_least=0.9, min_labels=4)


@pytest.mark.parametrize(
    ("name", "dimensions", "judge"),
    [
        ("english", BUILT_IN + RANKING, "main"),
        ("chinese", [f"{name}:zh" for name in BUILT_IN], "main"),
        ("packed", ["content_quality"], "panel"),
        ("embedded", SIMILAR, "embedded"),
    ],
)
def test_built_in(rec_snapshot, name, dimensions, judge):
    assert evaluate("one", dimensions, judge=judge, name=name) == rec_snapshot


@pytest.mark.parametrize("task", ["video", "label_pred", "item_understand", "rec_reason"])
def test_recif(rec_snapshot, task):
    assert evaluate(recif.task(task, "golden/recif", bertscore=None)) == rec_snapshot
