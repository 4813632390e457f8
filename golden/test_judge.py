"""The judge under test, on the logged lists, which are the ones that were labelled."""

import pytest

from pytest_recjudge import assert_judge_sane, assert_judges_agree, assert_kappa, assert_latency

pytestmark = pytest.mark.recjudge("feed", dimensions=["interest_match", "diversity"])


def test_agrees_with_the_labels(rec_run):
    """labels/feed.csv is model-labelled, so this shows the method and says nothing of agreement with people."""
    assert_kappa(rec_run, "interest_match", at_least=0.5, zero_recall=0.7)


def test_follows_changes_whose_effect_is_known(rec_run):
    assert_judge_sane(rec_run)


def test_another_encoder_would_say_the_same(rec_run):
    assert_judges_agree(rec_run, "multilingual", dimensions=["interest_match"], at_least=0.5, max_drift=0.3)


@pytest.mark.skipif("not config.getoption('--benchmark-only')", reason="times real calls: run with --benchmark-only")
def test_is_fast_enough(rec_benchmark):
    assert_latency(rec_benchmark(calls=20), p95=1.0)
