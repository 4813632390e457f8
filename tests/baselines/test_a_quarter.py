"""Twelve pull requests on models that are trained on MovieLens. The test file is never edited."""

import json
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from ..conftest import CHECKOUT
from .repository import TESTS, commit, git

pytestmark = pytest.mark.slow

FIRST_USERS = 340


@pytest.fixture
def models(monkeypatch):
    pytest.importorskip("implicit")
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    return import_module("trained_models")


@pytest.mark.timeout(900)
def test_each_gets_the_right_verdict(repository, shared_data, models, capsys):
    data, project = shared_data("movielens"), repository.project
    split = models.read_split(data / "ratings.csv")

    def serve(scores):
        lists = zip(split.users, split.top(scores), strict=True)
        lines = [f"{json.dumps(user)}: {json.dumps([split.films[film] for film in row])}" for user, row in lists]
        project.write("model.json", "{\n" + ",\n\n".join(lines) + "\n}\n")

    def open_pull_request(name, scores):
        repository.branch(name)
        serve(scores)
        return repository.record()

    def merge(name):
        commit()
        repository.merge(name, branch=name)
        assert repository.replay()["passed"]

    project.configure(baseline="git:main")
    project.write(".gitignore", "report.*\n")
    tests = project.tests(TESTS.format(dimensions=["ndcg@10", "recall@10"], recommender="recommend")).read_text()
    project.set(split.requests()[:FIRST_USERS])
    models.write_catalog(data / "movies.csv", repository.golden / "catalog.csv")
    serve(models.popularity(split.likes))
    git("init", "-b", "main")
    project.pytest("--snapshot-update", "-k", "record").assert_outcomes(passed=1)
    commit("Popularity")

    # 1: a better model, whose author at first forgets to record it.
    repository.branch("als")
    serve(models.als(split.likes, factors=16))
    assert "pytest --snapshot-update" in repository.replay()["summary"]
    gate = repository.record()
    assert gate["passed"]
    assert gate["data"]["dimensions"][0]["gained"]
    merge("als")

    # 2 and 3: retrains.
    for seed in (1, 2):
        scores = models.als(split.likes, seed, factors=16)
        assert open_pull_request(f"retrain-{seed}", scores)["verdict"] in ("held", "inconclusive")
        merge(f"retrain-{seed}")

    # 4: a trade-off. The hundred best-known films are no longer shown.
    likes = split.likes.sum(axis=0)
    scores = np.where(likes >= np.sort(likes)[-100], -9, scores)
    assert open_pull_request("no-blockbusters", scores)["verdict"] in ("regressed", "probably_worse")
    assert repository.accept("People find these by themselves") == 0
    assert repository.record()["verdict"] == "accepted"
    merge("no-blockbusters")

    # 5: other users, and later truth.
    repository.branch("refresh")
    project.set(replace(split, truth=split.truth | split.hidden).requests()[40:])
    assert repository.record()["verdict"] == "held"
    merge("refresh")

    # 6 and 7: two branches at once, each for other users. The first also prunes.
    retrained = np.where(scores == -9, -9, models.als(split.likes, 3, factors=16))
    rows = np.arange(len(scores))[:, None]
    for name, part in (("left", 0), ("right", 1)):
        assert open_pull_request(name, np.where(rows % 4 == part, retrained, scores))["passed"]
        if name == "left":
            assert project.cli("prune") == 0
        commit()
    for name in ("left", "right"):
        repository.merge(name, branch=name)
        assert repository.replay()["passed"]
    scores = np.where(rows % 4 < 2, retrained, scores)

    # 8 to 10: noise reaches ever more users. No step fails by itself, and the third is stopped for all of them.
    noisy = scores + 0.12 * np.random.default_rng(0).normal(size=scores.shape)
    for step in (1, 2):
        assert open_pull_request(f"noise-{step}", np.where(rows % 14 < step, noisy, scores))["passed"]
        merge(f"noise-{step}")
    gate = open_pull_request("noise-3", np.where(rows % 14 < 3, noisy, scores))
    assert {failure["key"] for failure in gate["data"]["failures"]} <= {"ndcg@10: drift", "recall@10: drift"}
    assert (gate["verdict"], git("rev-parse", "main")[:10] in gate["summary"]) == ("regressed", True)
    commit()

    # 11: the noise is found and taken out.
    assert open_pull_request("no-noise", scores)["passed"]
    merge("no-noise")

    # 12: a worse model, which the acceptance of 4 does not excuse.
    stale = models.als(split.likes & (split.age <= 0.3), factors=16)
    assert open_pull_request("stale", np.where(scores == -9, -9, stale))["verdict"] in ("regressed", "probably_worse")

    assert (repository.golden / "test_feed.py").read_text() == tests
    assert git("log", "--format=%s", "main", "--", "golden/test_feed.py") == "Popularity"
    assert project.cli("trend") == 0
    trend = capsys.readouterr().out
    assert "feed: 11 recordings" in trend
    assert "People find these by themselves" in trend
