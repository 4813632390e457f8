import math

import pytest

from pytest_recjudge import RecjudgeError, evaluate


def request(*texts, **fields):
    return {"id": "q", "query": "tents", "items": [{"id": f"p{n}", "text": t} for n, t in enumerate(texts)], **fields}


def judged(name, *texts, **fields):
    return evaluate([request(*texts, **fields)], [name]).judgments[0]


def test_values(llm):
    texts = "1 - a", "0 - b", "2 - c", "2 - beyond k"
    assert judged("precision@3", *texts).score == pytest.approx(2 / 3, abs=1e-6)
    ideal = 2 + 2 / math.log2(3) + 1
    assert judged("judged_ndcg@3", *texts).score == pytest.approx((1 + 2 / 2) / ideal, abs=1e-6)
    assert len(llm.calls) == 3


@pytest.mark.parametrize("name", ["precision@3", "judged_ndcg@3"])
@pytest.mark.parametrize("worse", [["2 - a"], ["2 - a", "0 - x", "0 - y"], ["2 - a", "2 - a", "2 - a"]])
def test_fewer_poorer_or_repeated_passages_score_lower(llm, name, worse):
    assert judged(name, *worse).score < judged(name, "2 - a", "0 - x", "1 - b").score


def test_a_failed_grade_leaves_no_score_unless_it_is_beyond_k(llm):
    failed = judged("precision@2", "2 - a", "broken")
    assert (failed.status, failed.cause, failed.score) == ("judge_failed", "invalid_reply", None)
    assert judged("precision@1", "2 - a", "broken").score == 1


@pytest.mark.parametrize("fields", [{"query": None}, {"ordered": False}])
def test_without_a_query_or_an_order_there_is_no_score(llm, fields):
    assert judged("judged_ndcg@2", "2 - a", **fields).status == "missing_input"


def test_k_must_be_a_number(llm):
    with pytest.raises(RecjudgeError, match="precision@10"):
        judged("precision@0", "2 - a")


def test_grades_are_paid_for_once_and_replay_from_a_version(project, llm):
    project.set([request("2 - a", "0 - b")])
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["precision@2", "judged_ndcg@2"])
        def test_outputs(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
    """)
    project.pytest("--snapshot-update").assert_outcomes(passed=1)
    assert len(llm.take()) == 2
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    assert evaluate("feed", ["relevance"], mode="replay")["relevance"].score == 1
    assert not llm.calls
