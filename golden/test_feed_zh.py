"""The same recommender on Chinese posts. The judge's answers are recorded, so its model need not be installed."""

import pytest
from recommender import recommend_zh

from pytest_recjudge import assert_no_regression, assert_scores

pytestmark = pytest.mark.recjudge(
    "feed_zh", dimensions=["interest_match:zh", "diversity:zh"], judge="multilingual", recommender=recommend_zh
)


def test_floor(rec_result):
    assert_scores(rec_result, {"interest_match": 0.7}, veto=["diversity"])


def test_outputs(rec_result, rec_snapshot):
    assert rec_result == rec_snapshot


def test_no_regression(rec_run):
    assert_no_regression(rec_run)
