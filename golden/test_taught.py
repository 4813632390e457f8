"""Marketing, by a small judge that an LLM taught. It needs no key: see judges/taught and teach.py."""

import pytest
from recommender import recommend

from pytest_recjudge import assert_no_regression

pytestmark = pytest.mark.recjudge("feed", dimensions=["marketing_by_model"], recommender=recommend, judge="taught")


def test_outputs(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot


def test_no_regression(rec_run):
    assert_no_regression(rec_run, dimensions=["marketing_by_model"])
