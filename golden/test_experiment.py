"""Two ways to cut marketing from the feed. The users and their clicks are synthetic: see make_experiment.py."""

import pytest

from pytest_recjudge import assert_experiment

pytestmark = pytest.mark.recjudge("experiment", dimensions=["marketing", "interest_match", "diversity"])

# Sixty users an arm can rule out a loss of this size on the 0 to 2 scale, but not a much smaller one.
MARGIN = {"interest_match": 0.25, "diversity": 0.25}


def test_dropping_ads_meets_the_goal_cleanly(rec_run):
    assert_experiment(rec_run, treatment="no-ads", split=0.5, margin=MARGIN, strict=True)


def test_narrowing_the_feed_is_caught(rec_run):
    """This treatment meets the goal at the cost of diversity. Take out `pytest.raises` to read the diagnosis."""
    with pytest.raises(AssertionError, match=r"diversity got worse.*Hit hardest: focus"):
        assert_experiment(rec_run, treatment="no-ads-narrow", split=0.5, margin=MARGIN, strict=True)


def test_outputs(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot
