"""What golden/README.md promises."""

import json
import re
import shutil
import sys

import pytest

from ..conftest import CHECKOUT

pytestmark = pytest.mark.slow

GOLDEN = CHECKOUT / "golden"
REORDERED = """
import random

ranked = recommend

def recommend(request):
    items = ranked(request)
    return {reorder}
"""
WITH_AN_ADVERTISEMENT = """
ranked = recommend

def recommend(request):
    items = ranked(request)
    advertisements = [post for post in catalogue().posts if post.author_type == "brand" and post not in items]
    return [*items[:-1], random.Random(request.id).choice(advertisements)]
"""


@pytest.fixture
def example(project):
    shutil.copytree(GOLDEN, project.golden, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "pyproject.toml", project.root)
    return project


def test_judging_afresh_gives_the_recorded_scores(example):
    """The README's first line. It also fails if the embedded judge's measure changes under the same keys."""
    outcome = example.pytest("golden/test_feed.py", "--recjudge-mode=refresh", "-k", "not would_notice")
    assert outcome.ret == 0
    outcome.stdout.fnmatch_lines(["judge embedded*: 656 calls, 0 cache hits*"])


def test_the_readmes_change_turns_the_gate_red(example):
    old, new = re.search(r"change `(.+?)` to `(.+?)`", (GOLDEN / "README.md").read_text(encoding="utf-8")).groups()
    path = example.golden / "recommender.py"
    source = path.read_text(encoding="utf-8")
    assert source.count(old) == 1
    path.write_text(source.replace(old, new), encoding="utf-8")

    outcome, report = example.report("golden/test_feed.py", "-k", "no_regression")

    outcome.assert_outcomes(failed=1)
    changes = {change["dimension"]: change for change in report["gates"][0]["data"]["dimensions"]}
    assert changes["diversity"]["verdict"] == "regressed"
    assert changes["interest_match"]["after"] > changes["interest_match"]["before"]


@pytest.mark.parametrize(
    "reorder",
    [
        "items[::-1]",
        "random.Random(request.id).sample(items, len(items))",
        "sorted(items, key=lambda item: item.category)",
    ],
    ids=["reversed", "shuffled", "sorted"],
)
def test_a_ranking_out_of_order_turns_the_gate_red(example, reorder):
    with (example.golden / "recommender.py").open("a", encoding="utf-8") as file:
        file.write(REORDERED.format(reorder=reorder))

    outcome, report = example.report("golden/test_feed.py", "-k", "no_regression")

    outcome.assert_outcomes(failed=1)
    assert report["gates"][0]["verdict"] == "regressed"
    assert "rank-weighted" in report["gates"][0]["summary"]


def test_the_taught_judge_fails_a_feed_with_more_advertisements(example):
    with (example.golden / "recommender.py").open("a", encoding="utf-8") as file:
        file.write(WITH_AN_ADVERTISEMENT)

    outcome, report = example.report("golden/test_taught.py", "-k", "no_regression")

    outcome.assert_outcomes(failed=1)
    [change] = report["gates"][0]["data"]["dimensions"]
    assert (change["dimension"], change["verdict"]) == ("marketing_by_model", "regressed")


def test_the_multilingual_judge_replays_without_its_extra(example, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    outcome = example.pytest("golden/test_feed_zh.py", "golden/test_judge.py", "-k", "no_regression or another_encoder")
    outcome.assert_outcomes(passed=2)
    outcome.stdout.fnmatch_lines(["judge multilingual*: 0 calls*"])


def test_the_experiment_is_what_its_script_writes(example, monkeypatch):
    monkeypatch.syspath_prepend(example.golden)
    from make_experiment import requests

    lines = (GOLDEN / "sets" / "experiment.jsonl").read_text(encoding="utf-8").splitlines()
    assert list(requests()) == [json.loads(line) for line in lines]
