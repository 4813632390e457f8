"""Quick, seeded forms of the benchmarks that say how often the gates are right."""

from importlib import import_module

import pytest
from scipy.stats import binom

from ..conftest import CHECKOUT

pytestmark = pytest.mark.slow


def most_by_chance(trials):
    """What a true rate of 5% stays within, 19 times in 20."""
    return binom.ppf(0.95, trials, 0.05)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    return import_module


def test_the_regression_gate_is_seldom_red_without_a_true_drop(script):
    rates = script("gate_error_rates")
    fired = rates.measure("40 requests", rates.even_users(10), trials=60, alike=False)
    assert fired["gate"] <= most_by_chance(60)
    assert fired["mean"] > 40


def test_the_regression_gate_catches_a_drop_of_a_twentieth_of_the_scale(script):
    rates = script("gate_error_rates")
    fired = rates.measure("200 requests", rates.even_users(50), trials=10, shift=rates.SHIFT, alike=False)
    assert fired["gate"] >= 9


def test_an_experiment_seldom_raises_an_alarm_between_like_arms(script):
    rates = script("experiment_error_rates")
    fired = rates.measure("A/A", rates.even_users(20, 2), trials=100)
    assert fired["alarm"] <= most_by_chance(100)
    assert fired["items"] > 40


def test_faults_in_a_real_recommender_are_red_and_harmless_changes_are_not(script, shared_data, project):
    benchmark = script("gate_faults")
    requests, films = benchmark.prepare(project.root, shared_data("movielens"), users=40)
    base = benchmark.Ranker(films)
    faults, harmless = benchmark.changes(base, requests)
    red = ["Ranking reversed", "Lists cut to half", "One item pinned on top", "The variety re-ranker off"]
    green = ["No change", "Another seed", "A weight moved by 5%"]
    chosen = {name: (faults | harmless)[name] for name in red + green}

    found = dict(benchmark.gates(project.root, requests, base, chosen))

    assert [name for name, gate in found.items() if not gate.passed] == red
