"""Ten refreshes of the feed with simulated users. The log behind their behaviour is synthetic: see simulation/."""

from pathlib import Path

import pytest
from simulation.feeds import one_topic, varied

from pytest_recjudge.simulation import assert_actions, assert_no_worse, assert_population, compare, simulate

MODEL = Path(__file__).parent / "simulation/behavior.json"
LOG = Path(__file__).parent / "simulation/synthetic_log.jsonl"

# With any rec_ fixture, these tests share the run's cache and budget, and reach its summary and its recording.
pytestmark = pytest.mark.usefixtures("rec_judge")


@pytest.fixture(scope="module")
def narrow():
    return simulate("feed", one_topic, model=MODEL, rounds=10)


@pytest.fixture(scope="module")
def wide():
    return simulate("feed", varied, model=MODEL, rounds=10)


def test_the_simulator_predicts_single_clicks():
    assert_actions(MODEL, LOG)


def test_the_simulator_matches_the_population():
    assert_population(MODEL, LOG)


def test_one_topic_wins_round_one_and_loses_the_session(narrow, wide):
    found = compare(narrow, wide)
    assert found.by_round["clicks"][0].difference.low > 0
    assert found.totals["clicks"].difference.high < 0
    assert found.totals["session_length"].difference.high < 0


def test_the_varied_feed_is_no_worse(narrow, wide):
    """Swap the two to read the failure."""
    assert_no_worse(wide, narrow, strict=True)
