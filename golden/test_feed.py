"""The recommender's gates: floors, a recorded version, and no regression from the baseline."""

import pytest
from recommender import recommend

from pytest_recjudge import assert_faults_caught, assert_no_regression, assert_scores

DIMENSIONS = ["interest_match", "diversity"]

pytestmark = pytest.mark.recjudge("feed", dimensions=DIMENSIONS, recommender=recommend)


def test_floor(rec_result):
    """One test for each request: no list is monotonous, and none strays far from its user."""
    assert_scores(rec_result, {"interest_match": 0.5}, veto=["diversity"])


def test_top_of_the_feed(rec_run):
    assert_scores(rec_run, {"interest_match": 1.3}, max_zero_share={"interest_match": 0.15}, top_k=3)


def test_overall(rec_run):
    assert_scores(rec_run, weights={"interest_match": 2, "diversity": 1}, composite=1.2)


@pytest.mark.recjudge("feed", dimensions=["novelty"], recommender=recommend, tags="returning")
def test_returning_users_see_something_new(rec_run, rec_snapshot):
    """New users have no history, and novelty would be missing_input for them."""
    assert_scores(rec_run, {"novelty": 1.5}, veto=["novelty"])
    assert rec_run == rec_snapshot


def test_outputs(rec_result, rec_snapshot):
    """Fails on any judgment that moves. `pytest --snapshot-update` records the version."""
    assert rec_result == rec_snapshot


def test_no_regression(rec_run):
    """Fails only where the set as a whole got worse."""
    assert_no_regression(rec_run, dimensions=DIMENSIONS)


def test_the_gate_would_notice(rec_run):
    """Spoils these lists in ordinary ways, and tells which faults the gate above would miss."""
    assert_faults_caught(rec_run, at_least=0.8, dimensions=DIMENSIONS)
