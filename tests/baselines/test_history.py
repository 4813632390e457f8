"""What a baseline that moves with every merge must not miss, with real git."""

import json
import random
import shutil
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import binom

from pytest_recjudge import RecjudgeError, load_version
from pytest_recjudge._stats.decline import Step, clear_decline
from tests.release.test_promises import FROZEN

from .repository import USERS, commit, git, request, ruined

pytestmark = pytest.mark.slow

THIRD = dict.fromkeys(range(USERS), 3)


def slide(repository, step):
    """Each step costs 2% of nDCG, under a margin of 5%."""
    repository.branch(f"step{step}")
    repository.model({user: 4 if user < 15 * step else 3 for user in range(USERS)})
    return repository.record()


@pytest.mark.parametrize("dimension", ["ndcg@5", "long_tail"], ids=["named", "added by the gate"])
def test_small_drops_add_up_until_they_are_accepted(repository, dimension):
    repository.start([dimension], ranks=THIRD)
    commits = []
    for step in (1, 2):
        assert slide(repository, step)["passed"]
        commits.append(repository.merge(f"Step {step}"))
    gate = slide(repository, 3)
    assert gate["verdict"] == "regressed"
    assert all(one[:10] in gate["summary"] for one in [repository.first, *commits])
    assert "fell from 0.500 to 0.469" in gate["summary"]

    repository.accept()
    assert repository.replay()["verdict"] == "accepted"
    repository.merge()
    assert repository.replay()["passed"]
    for step in (4, 5):
        assert slide(repository, step)["passed"]
        repository.merge()
    assert slide(repository, 6)["verdict"] == "regressed"


def test_a_refresh_is_no_drop_and_hides_none(repository):
    repository.start(ranks=THIRD)
    for step in (1, 2):
        slide(repository, step)
        repository.merge()
    repository.branch("refresh")
    repository.project.set(
        [request(user, truth=[f"like{user}", "old1"] if user > 94 else [f"like{user}"]) for user in range(USERS)]
    )
    assert repository.record()["verdict"] == "held"
    repository.merge()
    assert "small drops add up" in slide(repository, 3)["summary"]


@pytest.mark.parametrize(("users", "seeds_luck"), [(100, 0), (600, 0), (20_000, 0.002)])
def test_fifty_harmless_retrains_seldom_set_it_off(users, seeds_luck):
    dice, alarms, histories = np.random.default_rng(0), 0, 40
    for _ in range(histories):
        luck = dice.normal(0, seeds_luck, (51, 1))
        values = 0.1 + luck + dice.normal(0, 0.06, (51, users))
        steps = [Step(before - after, np.arange(users)) for before, after in pairwise(values)]
        ends = range(2, 51) if users < 1000 else range(10, 51, 10)
        alarms += any(clear_decline(steps[:end][::-1], 0.005, 0.05) for end in ends)
    assert alarms <= binom.ppf(0.95, histories, 0.05)


def test_a_change_that_was_not_recorded_fails_in_replay(repository):
    repository.start().branch("better")
    repository.model({3: 2})
    assert repository.gate()["passed"]
    gate = repository.replay()
    assert not gate["passed"]
    assert "1 request (r3)" in gate["summary"]
    assert "pytest --snapshot-update" in gate["summary"]
    assert repository.accept() == 1
    repository.record()
    assert repository.replay()["passed"]

    for users in (USERS + 1, USERS - 1):
        repository.project.set([request(user) for user in range(users)])
        assert not repository.replay()["passed"]


def test_on_the_base_branch_a_regression_stays_red_after_its_commit(repository):
    repository.start()
    assert "first recording" in " ".join(repository.replay()["notes"])
    repository.model(ruined(range(20)))
    assert repository.record()["verdict"] == "regressed"
    commit()
    commit("Edit the docs")
    gate = repository.replay()
    assert (gate["verdict"], gate["baseline"]) == ("regressed", f"git:main ({repository.first[:10]})")
    repository.accept()
    commit()
    assert repository.replay()["verdict"] == "accepted"


def test_every_report_names_the_commit(repository, capsys):
    repository.start().branch("next")
    repository.model({3: 2})
    gate = repository.gate("--snapshot-update", "--recjudge-markdown=report.md", "--recjudge-html=report.html")
    capsys.readouterr()
    repository.project.cli("diff", "git:main", "v1")
    texts = [(repository.project.root / f"report.{kind}").read_text("utf-8") for kind in ("md", "html")]
    assert all(repository.first[:10] in text for text in [gate["summary"], capsys.readouterr().out, *texts])


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_merge_replays_whoever_pruned(repository, seed):
    dice = random.Random(seed)
    repository.start(requests=[request(user) for user in range(12)])

    def record(users):
        lists = {f"u{user}": [f"like{user}", *dice.sample([f"old{n}" for n in range(9)], 2)] for user in users}
        model = repository.project.root / "model.json"
        repository.model(**(json.loads(model.read_text()) | lists))
        repository.project.pytest("--snapshot-update", "-k", "record").assert_outcomes(passed=1)
        commit()

    record(range(12))
    record(range(6))
    repository.branch("open")
    for branch, users in (("open", range(6)), ("main", range(6, 12))):
        git("switch", branch)
        record(dice.sample(users, 5))
        if branch == "main" or seed:
            assert repository.project.cli("prune") == 0
            commit()
    git("merge", "--no-edit", "open")
    assert repository.replay()["passed"]
    assert repository.project.cli("check") == 0


def test_a_branch_that_goes_back_to_pruned_lists_replays(repository):
    repository.start()
    repository.model({0: 2})
    repository.record()
    commit()
    repository.branch("back")
    repository.model()
    repository.record()
    commit()
    git("switch", "main")
    repository.project.cli("prune")
    commit()
    git("merge", "--no-edit", "back")
    assert repository.replay()["verdict"] == "held"


def test_a_damaged_recording_on_main_can_be_mended_by_a_pull_request(repository):
    repository.start()
    packs = set(repository.golden.glob("versions/_store/*"))
    repository.model({0: 2})
    repository.record()
    for pack in set(repository.golden.glob("versions/_store/*")) - packs:
        pack.unlink()
    commit()
    repository.branch("mend")
    commit()
    gate = repository.record()
    assert gate["passed"]
    assert "is damaged, so an earlier one is used" in " ".join(gate["notes"])
    repository.merge()
    assert repository.replay()["passed"]


def test_a_shallow_clone_works_if_it_has_the_merge_base(repository, monkeypatch):
    repository.start()
    base = commit("Later")
    repository.branch("worse")
    repository.model(ruined(range(20)))
    repository.record()
    commit()
    for depth in (1, 2):
        git("clone", f"--depth={depth}", "--no-single-branch", repository.project.root.as_uri(), f"clone{depth}")
    monkeypatch.chdir("clone1")
    with pytest.raises(RecjudgeError, match=r"shallow.*git fetch --unshallow.*fetch-depth: 0"):
        load_version("git:origin/main", "feed")
    monkeypatch.chdir("../clone2")
    outcome = repository.project.pytest("--recjudge-mode=replay", "--recjudge-baseline=git:origin/main")
    outcome.stdout.fnmatch_lines([f"*regressed against git:origin/main ({base[:10]})*"])


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_projects_lfs_rules_do_not_catch_a_version(repository):
    git("init", "-b", "main")
    git("lfs", "install", "--local")
    git("lfs", "track", "*.json", "*.jsonl", "*.gz")
    repository.start().branch("next")
    repository.model({3: 2})
    assert repository.record()["passed"]
    commit()
    assert git("lfs", "ls-files", "--name-only").split() == ["golden/sets/feed.jsonl", "model.json"]


def test_the_trend_has_a_row_for_each_recording(repository, capsys):
    repository.start(["ndcg@5", "coverage@5"]).branch("cheaper")
    repository.model(ruined(range(20)))
    repository.record()
    repository.accept("Half the cost")
    cheaper = repository.merge("Serve <b>cheaper</b>")
    commit("Edit the docs")
    repository.project.set([request(user) for user in range(20, USERS)])
    repository.record()
    fewer = commit("Drop users")
    capsys.readouterr()
    assert repository.project.cli("trend", "--html", "report.html") == 0
    _, heading, *rows, _ = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert heading == ["commit", "date", "subject", "coverage@5", "ndcg@5"]
    assert [row[0] for row in rows] == [repository.first[:10], cheaper[:10], "accepted,", "--", fewer[:10]]
    assert [rows[n][-1] for n in (0, 1, 4)] == ["1.00", "0.80", "1.00"]
    assert float(rows[4][-2]) == pytest.approx(load_version("v1", "feed")["coverage@5"].score, abs=0.005)
    assert "“Half the cost”: ndcg@5 fell from 1.00 to 0.80" in " ".join(rows[2])
    assert " ".join(rows[3]) == "-- the set changed, and has 80 requests --"
    page = (repository.project.root / "report.html").read_text("utf-8")
    assert page.count('"gap":true') == 2
    assert "<b>cheaper" not in page


def test_a_history_goes_on_from_format_2(project, capsys):
    shutil.copytree(FROZEN.with_name("2"), project.root, dirs_exist_ok=True)
    git("init", "-b", "main")
    commit("Format 2")
    before = load_version("v2", "served").judgments
    assert project.cli("migrate") == 0
    commit("Format 3")
    assert load_version("v2", "served").judgments == before
    assert project.cli("prune") == 0
    options = ["golden/frozen_checks.py", "--recjudge-mode=replay"]
    project.pytest(*options).assert_outcomes(passed=5)
    assert load_version("git:main~1", "served").judgments == before

    capsys.readouterr()
    assert project.cli("trend", "--set", "served") == 0
    _, _, old, new = capsys.readouterr().out.splitlines()
    assert old.partition("Format 2")[2] == new.partition("Format 3")[2] != ""
