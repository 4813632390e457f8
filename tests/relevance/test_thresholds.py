import random

import pytest
from sklearn.metrics import precision_recall_curve

from pytest_recjudge import RecjudgeError, evaluate
from pytest_recjudge.relevance import assert_threshold, tune_threshold
from pytest_recjudge.relevance._curve import WeightedLabel, curve

USUAL = [("2 0.9", 2), ("1 0.7", 0), ("1 0.6", 1), ("0 0.2", 0)]


@pytest.fixture
def labelled(project, llm):
    """Each query is a list of (what the judge says, the label)."""

    def build(*queries):
        rows = [f"q{q},p{n},relevance,a,{label}" for q, own in enumerate(queries) for n, (_, label) in enumerate(own)]
        project.write("golden/labels/feed.csv", "\n".join(["case,item,dimension,rater,score", *rows]))
        project.set(
            {
                "id": f"q{q}",
                "query": f"query {q}",
                "items": [{"id": f"p{n}", "text": t} for n, (t, _) in enumerate(own)],
            }
            for q, own in enumerate(queries)
        )
        return evaluate("feed", ["relevance"])

    return build


@pytest.mark.parametrize("seed", range(10))
def test_the_curve_is_scikit_learns(seed):
    rng = random.Random(seed)
    samples = [WeightedLabel(round(rng.random(), 1), rng.random() < 0.4, "q") for _ in range(60)]
    precision, recall, _ = precision_recall_curve([s.relevant for s in samples], [s.weight for s in samples])
    points = curve(samples)[::-1]
    assert [point.precision for point in points] == pytest.approx(precision[:-1])
    assert [point.recall for point in points] == pytest.approx(recall[:-1])
    assert all(point.kept == sum(s.weight >= point.threshold for s in samples) for point in points)


def test_a_threshold_for_each_target(labelled):
    run = labelled(*[USUAL] * 5)
    precise, thorough = tune_threshold(run, precision=0.9), tune_threshold(run, recall=0.9)
    assert (precise.threshold, precise.precision, precise.recall, precise.holds) == (0.8, 1, 0.5, True)
    assert (thorough.threshold, thorough.recall) == (0.4, 1)
    assert tune_threshold(run).threshold == 0.4
    assert "on held-out queries: precision 1.00" in str(precise)
    with pytest.raises(RecjudgeError, match="No threshold reaches"):
        tune_threshold(run, precision=0.9, recall=0.9)


def test_a_threshold_that_fits_only_the_queries_that_chose_it_does_not_hold(labelled):
    tuning = tune_threshold(labelled([("2 0.9", 2), ("0 0.1", 0)], [("0 0.3", 1), ("0 0.1", 0)]), recall=1)
    assert (tuning.threshold, tuning.recall, tuning.holds) == (0.2, 0.5, False)


def test_the_assertion_fails_when_the_threshold_no_longer_holds(labelled):
    run = labelled(*[USUAL] * 5)
    assert assert_threshold(run, 0.8, precision=0.9).data["precision"] == 1
    with pytest.raises(AssertionError, match=r"(?s)precision 0.667 is below 0.9.*q0/p1.*Threshold 0.8 would"):
        assert_threshold(run, 0.5, precision=0.9)
    with pytest.raises(AssertionError, match="undefined"):
        assert_threshold(run, 1, precision=0.9)
    with pytest.raises(RecjudgeError, match="no default target"):
        assert_threshold(run, 0.5)


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        ([USUAL] * 5 + [[("broken", 2)]], "no grade for 1 labelled passage"),
        ([USUAL], "labels on 4 passages"),
        ([[("2 0.9", 2)] * 4] * 5, "both relevant and irrelevant"),
    ],
)
def test_figures_that_cannot_be_trusted_never_pass(labelled, queries, message):
    with pytest.raises(AssertionError, match=message) as failure:
        assert_threshold(labelled(*queries), 0.8, precision=0.5)
    assert failure.value.gate.verdict == "incomplete"


def test_no_threshold_is_chosen_or_passed_where_the_retriever_failed(labelled):
    run = labelled(*[USUAL] * 5, [])
    with pytest.raises(RecjudgeError, match="retriever failed on 1 request"):
        tune_threshold(run, precision=0.9)
    with pytest.raises(AssertionError, match="retriever failed on 1 request"):
        assert_threshold(run, 0.8, precision=0.9)
