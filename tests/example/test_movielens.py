"""benchmarks/movielens_gate.py on a few users."""

from runpy import run_path

import pytest

from ..conftest import CHECKOUT

pytestmark = pytest.mark.slow


def test_the_gate_tells_recommenders_apart(project, shared_data, monkeypatch):
    benchmark = run_path(str(CHECKOUT / "benchmarks" / "movielens_gate.py"))
    benchmark["make_project"](project.root, shared_data("movielens"), "--sample=20", "--history=5")

    def regressed(recommender):
        monkeypatch.setenv("RECOMMENDER", recommender)
        outcome, report = project.report("-k", "test_gate")
        found = benchmark["regressed"](report["gates"][0])
        assert outcome.ret == bool(found)
        return found

    monkeypatch.setenv("RECOMMENDER", "content_based")
    project.pytest("-k", "test_record", "--snapshot-update").assert_outcomes(passed=1)
    assert regressed("content_based") == []
    assert "interest_match" in regressed("at_random")
    assert "diversity" in regressed("one_genre")
