"""A shop's help-centre search, gated like a recommender. The passages are made up and model-labelled."""

import pytest

from pytest_recjudge import assert_no_regression, assert_scores
from pytest_recjudge.relevance import assert_threshold

pytestmark = pytest.mark.recjudge("retrieval", dimensions=["relevance", "precision@3", "judged_ndcg@3"])


def test_an_answer_is_among_the_first_three(rec_result):
    assert_scores(rec_result, {"precision@3": 0.3})


def test_outputs(rec_result, rec_snapshot):
    assert rec_result == rec_snapshot


def test_no_regression(rec_run):
    assert_no_regression(rec_run)


def test_the_filters_threshold_holds(rec_run):
    """The threshold came from tune_threshold. At the default, 0.5, too much that is merely on the topic is kept."""
    assert_threshold(rec_run, 0.63, precision=0.8, recall=0.7)
