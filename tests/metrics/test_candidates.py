"""Several candidates against one baseline."""

import json
import subprocess
from importlib import import_module

import pytest

from pytest_recjudge import RecjudgeError, compare, evaluate
from pytest_recjudge._gates.candidates.ranking import unbeaten

from ..conftest import CHECKOUT
from ..regression.runs import run
from .conftest import gate_of
from .test_compare import job, write

USERS = 200
REQUESTS = [{"id": f"u{user}", "user": {"id": f"u{user}"}, "truth": [user % 50]} for user in range(USERS)]


def hitting(users):
    """Lists whose first item is true for these users."""
    return lambda user: [(user + (user not in users)) % 50, 50 + user % 23, 75 + user % 19]


def served(shown, dimensions=("hit@3",)):
    return evaluate(REQUESTS, dimensions, recommender=lambda request: shown(int(request.id[1:])))


def repeating(user):
    return [user % 50, 50 + user % 23, 50 + user % 23]


def by_name(found):
    return {row["candidate"]: row for row in found.rows()}


def test_the_best_that_passes_is_recommended_and_each_has_the_gates_figures():
    baseline = served(hitting(range(100)))
    runs = {
        "worse": served(hitting(range(60))),
        "good": served(hitting(range(10, 170))),
        "same": served(hitting(range(100))),
        "repeats": served(repeating),
    }
    found = compare(runs, baseline=baseline)
    rows = by_name(found)
    assert list(rows) == ["repeats", "good", "same", "worse"]
    assert (found.recommended, found.passed) == ("good", True)
    assert found.summary.startswith("Choose good: hit@3 rose from 0.50 to 0.80 (+60%)")
    assert [rows["good"][name] for name in ("won", "tied", "lost")] == [70, 120, 10]
    assert "repeat" in rows["repeats"]["pays"]
    assert [row["gained"] for row in rows.values()] == [False, True, False, False]
    for name, row in rows.items():
        gate = gate_of(runs[name], baseline)
        difference = gate.data["table"][0]["difference"]
        assert (row["verdict"], row["passed"]) == (gate.verdict, gate.passed)
        assert (row["hit@3 low"], row["hit@3 high"]) == (difference["low"], difference["high"])


def test_those_that_cannot_be_told_from_the_best_are_named():
    hits = {"old": range(100), "best": range(160), "close": range(10, 167), "behind": range(125)}
    runs = {name: served(hitting(users)) for name, users in hits.items()}
    found = compare(runs, baseline=runs["old"])
    assert {name: row["like_best"] for name, row in by_name(found).items()} == {
        "best": True,
        "close": True,
        "behind": False,
    }
    assert "against old" in found.summary
    assert "Cannot be told from the best, best: close." in str(found)


def test_a_gain_that_stands_alone_does_not_stand_among_twenty():
    baseline = run("old", [[1]] * 92 + [[2]] * 8)
    lucky = run("lucky", [[2]] * 20 + [[1]] * 80)
    others = {n: run("other", [[1]] * n + [[2]] * 8 + [[1]] * (92 - n)) for n in range(19)}
    assert compare({"lucky": lucky}, baseline).recommended == "lucky"
    found = compare({"lucky": lucky, **others}, baseline)
    assert (found.recommended, found.passed) == (None, True)
    assert found.summary.startswith("Keep old")
    assert "(a gain)" not in str(found)


@pytest.mark.slow
def test_the_luckiest_of_twenty_equal_candidates_is_seldom_called_a_gain(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    gains, told_apart, uncorrected = import_module("candidates").equal(trials=40, users=60)
    assert max(gains, told_apart) <= 0.05 < uncorrected


def test_a_candidate_that_lost_users_has_no_figure_and_no_rank():
    def easy_users_only(user):
        assert user >= 100
        return hitting(range(USERS))(user)

    runs = {"partial": served(easy_users_only), "dead": served(lambda user: 1 / 0), "fair": served(hitting(range(130)))}
    baseline = served(hitting(range(100)))
    found = compare(runs, baseline)
    figures = [(row["candidate"], row["hit@3"], row["passed"]) for row in found.rows()]
    assert figures == [("fair", 0.65, True), ("partial", None, False), ("dead", None, False)]
    del runs["fair"]
    assert not compare(runs, baseline).passed
    compare(runs, baseline).write_html("none.html")


def test_the_truth_ranks_them_where_no_dimension_reads_it():
    old, good, best = (served(hitting(range(n)), ["gini"]) for n in (100, 130, 190))
    rows = compare({"good": good, "best": best}, old, margin={"gini": 0.5}).rows()
    assert [(row["truth (ndcg@3)"], row["like_best"]) for row in rows] == [(0.95, True), (0.65, False)]


def test_where_lower_is_better_the_lowest_comes_first():
    def shown(kinds):
        requests = [{"id": n, "user": {"id": n}, "items": [{"id": n % 50 if n % 2 else n % kinds}]} for n in range(200)]
        return evaluate(requests, ["gini"])

    rows = compare({"narrow": shown(2), "wide": shown(50)}, shown(10)).rows()
    assert [(row["candidate"], row["won"]) for row in rows] == [("wide", None), ("narrow", None)]


def test_candidates_are_ranked_by_one_measure():
    both = ["hit@3", "ndcg@3"]
    runs = {"a": served(hitting(range(120)), both), "b": served(hitting(range(140)), both[::-1])}
    baseline = served(hitting(range(100)), both)
    with pytest.raises(RecjudgeError, match="different primary measures"):
        compare(runs, baseline)
    assert compare(runs, baseline, dimensions=both).recommended == "b"
    with pytest.raises(RecjudgeError, match="runs by name"):
        compare(list(runs.values()), baseline)


def test_only_a_point_that_is_as_good_on_both_and_better_on_one_beats_another():
    assert unbeaten([(0, 3), (1, 1), (1, 1), (1, 2), (3, 0), (4, 4)]) == [True, True, True, False, True, False]


@pytest.fixture
def command(project, capsys):
    write(project, "truth.csv", "user_id item_id", [(f"u{user}", user % 50) for user in range(USERS)])
    for name, hits in {"old": 100, "good": 160, "bad": 60, "worst": 20}.items():
        job(project, f"{name}.csv", hitting(range(hits)), range(USERS))

    def run_command(line):
        status = project.cli("compare", *line.split())
        said = capsys.readouterr()
        return status, said.out + said.err

    return run_command


def test_the_command_ranks_tables_and_fails_if_all_do(project, command):
    status, said = command("old.csv bad.csv good.csv --truth truth.csv --json out.json --markdown out.md")
    assert (status, "Choose good.csv: ndcg@3 rose" in said) == (0, True)
    stored = json.loads((project.root / "out.json").read_text())
    assert (stored["recommended"], [row["passed"] for row in stored["rows"]]) == ("good.csv", [True, False])
    assert "| 0/160/40 | fails: regressed |" in (project.root / "out.md").read_text()
    status, said = command("old.csv bad.csv worst.csv --truth truth.csv")
    assert (status, "Keep old.csv: no candidate passes" in said) == (1, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("old.csv good.csv ./good.csv --truth truth.csv", "named twice"),
        ("old.csv good.csv absent.csv --truth truth.csv", "absent.csv: there is no such table"),
        ("old.csv good.csv bad.csv", "--truth TABLE"),
        ("old.csv good.csv bad.csv --truth truth.csv --html bad.csv", "would overwrite"),
    ],
)
def test_a_wrong_side_is_named(command, line, message):
    status, said = command(line)
    assert (status, message in said) == (2, True)


@pytest.mark.slow
def test_a_side_may_be_a_version_or_a_git_ref(project, command):
    project.set(REQUESTS)
    for version, lists in {"v1": "old", "v2": "good", "v3": "bad"}.items():
        project.tests(f"""
            from pathlib import Path

            @pytest.mark.recjudge("feed", ["ndcg@3"], recommender=Path("{lists}.csv"))
            def test_record(rec_run, rec_snapshot):
                assert rec_run == rec_snapshot
        """)
        project.pytest("--snapshot-update", f"--recjudge-version={version}").assert_outcomes(passed=1)
    for line in ("init -b main", "add golden", "-c user.name=Test -c user.email=test@example.com commit -m Record"):
        subprocess.run(["git", *line.split()], cwd=project.root, check=True, capture_output=True)
    project.write("v2/part.csv", "")
    for line, start in {
        "v1 v3 v2 --html out.html": "Choose v2: ndcg@3 rose from 0.50 to 0.80 (+60%) against v1",
        "git:main v3 good.csv": "Choose good.csv: ndcg@3 rose from 0.50 to 0.80 (+60%) against git:main",
        "git:main good.csv bad.csv --truth truth.csv": "Choose good.csv",
        "old.csv v2 bad.csv --truth truth.csv": "v2 is a path and a version",
        "git:main v3": "Do not merge. feed: regressed against git:main",
        "v1 v22 v3": "Did you mean 'v2'",
    }.items():
        assert start in command(line)[1]
