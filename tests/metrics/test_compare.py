"""`recjudge compare`, a judge on a sample of the users, and reports of large runs."""

import json
import re

import pytest

from pytest_recjudge import assert_scores, evaluate
from pytest_recjudge._engine.tables.table_set import TableSet
from pytest_recjudge._report import excerpts
from pytest_recjudge._report.json_report import read_json, write_json
from pytest_recjudge._scoring import excerpt

from .conftest import gate_of

USERS = 300


def write(project, name, header, rows):
    lines = [header.split(), *rows]
    return project.write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))


def job(project, name, shown, users=range(USERS), header="user_id item_id rank"):
    rows = [(f"u{user}", item, rank) for user in users for rank, item in enumerate(shown(user), start=1)]
    return write(project, name, header, rows)


def good(user):
    return [user % 50, 50 + user % 23, 75 + user % 19]


def worse(user):
    """A third of the users lose their true item."""
    return [(user + 1) % 50, *good(user)[1:]] if user % 3 == 0 else good(user)


@pytest.fixture
def compare(project, capsys):
    write(project, "truth.csv", "user_id item_id", [(f"u{user}", user % 50) for user in range(USERS)])
    write(project, "items.csv", "item_id title category", [(n, f"Title {n}", f"c{n % 7}") for n in range(100)])
    job(project, "old.csv", good)

    def run(*options):
        status = project.cli("compare", "old.csv", "new.csv", "--truth", "truth.csv", *options)
        said = capsys.readouterr()
        return status, said.out + said.err

    return run


@pytest.fixture
def small_reports(monkeypatch):
    monkeypatch.setattr(excerpt, "MOST_REQUESTS", 100)
    monkeypatch.setattr(excerpts, "CHOSEN", 30)


def test_a_worse_job_fails_without_its_requests_being_made(project, compare, monkeypatch):
    monkeypatch.delattr(TableSet, "every_listed")
    job(project, "new.csv", worse)
    write(project, "users.csv", "user_id plan", [(f"u{n}", "paid" if n % 3 else "free") for n in range(USERS)])
    status, said = compare("--catalog", "items.csv", "--users", "users.csv")
    assert status == 1
    assert "ndcg@3 fell from 1.00 to 0.67" in said
    assert "the lists of 100 of 300 requests" in said
    assert "plan = free" in said


def test_users_whom_neither_job_knows_are_left_out_and_one_who_is_lost_fails(project, compare):
    job(project, "old.csv", good, range(10, USERS))
    job(project, "new.csv", good, range(10, USERS))
    status, said = compare()
    assert (status, "10 with no list" in said) == (0, True)
    job(project, "new.csv", good, range(11, USERS))
    status, said = compare()
    assert (status, "no rows for the user 'u10'" in said) == (1, True)


def test_seen_items_fail_given_a_history(project, compare):
    job(project, "new.csv", lambda user: [*good(user)[:2], 99 - user % 4])
    write(project, "history.csv", "user_id item_id", [(f"u{user}", 99 - user % 4) for user in range(USERS)])
    status, said = compare("--history", "history.csv")
    assert (status, "seen items per list" in said) == (1, True)


def test_the_truth_counts_where_no_dimension_reads_it(project, compare):
    job(project, "new.csv", worse)
    status, said = compare("--dimension", "gini")
    assert (status, "ndcg@3" in said) == (1, True)


def test_columns_are_mapped(project, compare):
    for name in ("old.csv", "new.csv"):
        job(project, name, good, header="who what place")
    write(project, "truth.csv", "who item_id stars", [(f"u{user}", user % 50, 4) for user in range(USERS)])
    status, said = compare("--map", "user_id=who,item_id=what,rank=place,gain=stars")
    assert (status, "'gain' is the gain" in said) == (0, True)
    assert said.startswith("OK to merge.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--json", "truth.csv"], "would overwrite an input"),
        (["--dimension", "calibration"], "--catalog"),
        (["--sample", "0"], "sample is 0"),
        (["--history", "absent.csv"], "absent.csv: there is no such table"),
        (["--map", "title=name"], "without --catalog"),
    ],
)
def test_a_wrong_option_is_named(project, compare, options, message):
    job(project, "new.csv", good)
    status, said = compare(*options)
    assert (status, message in said) == (2, True)


def test_a_judge_sees_only_the_sample_and_the_metrics_see_everyone(project, compare, judge_server):
    project.use(judge_server)
    project.rubric("quality")
    judge_server.reply = lambda call: 2
    job(project, "new.csv", good)
    status, said = compare("--catalog", "items.csv", "--dimension", "ndcg@3,quality", "--sample", "12")
    assert status == 0
    assert re.search(r"ndcg@3 .* 300 ", said)
    assert re.search(r"quality .* 12 ", said)
    assert 0 < len(judge_server.calls) <= 36


def requests_of(users):
    def items(user):
        return [{"id": item, "title": f"Title {item} for {user}"} for item in good(user)]

    return [{"id": f"r{n}", "user": {"id": f"u{n}"}, "truth": [n % 50], "items": items(n)} for n in users]


def judged_users(run):
    return {result.request.user.id for result in run if "quality" in result}


def test_a_set_and_a_table_sample_the_same_users(project, compare, judge_server):
    project.use(judge_server)
    project.rubric("quality")
    of_set = evaluate(requests_of(reversed(range(USERS))), ["quality", "hit@1"], sample=8)
    tables = {"recommender": project.root / "old.csv", "catalog": "items.csv"}
    of_table = evaluate(project.root / "truth.csv", ["quality", "hit@1"], sample=8, **tables)
    assert len(judged_users(of_set)) == 8
    assert judged_users(of_set) == judged_users(of_table)
    assert (of_set.dimensions, of_set["quality"].coverage) == (["quality", "hit@1"], 1)
    assert len(of_set["hit@1"].by_case) == USERS
    assert assert_scores(of_set, {"quality": 0, "hit@1": 1}).passed


def test_a_sample_that_moves_is_compared_whole(project, judge_server):
    project.use(judge_server)
    project.rubric("quality")
    judge_server.reply = lambda call: 2
    before = evaluate(requests_of(range(60)), ["hit@1", "quality"], sample=5)
    gate = gate_of(evaluate(requests_of(range(70)), ["hit@1", "quality"], sample=20), before)
    assert gate.passed
    assert int(re.search(r"quality .* (\d+) .*held", "\n".join(gate.lines))[1]) > 10


def test_a_sample_is_recorded_and_replayed(project, judge_server):
    project.use(judge_server, {"baseline": "v1"})
    project.rubric("quality")
    project.set(requests_of(range(30)))
    project.tests("""
        pytestmark = pytest.mark.recjudge("feed", ["quality"], sample=6)

        def test_record(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot

        def test_gate(rec_run):
            assert_no_regression(rec_run)
    """)
    project.pytest("-k", "record", "--snapshot-update").assert_outcomes(passed=1)
    replayed = project.pytest("--recjudge-mode=replay")
    replayed.assert_outcomes(passed=2)
    replayed.stdout.fnmatch_lines(["*quality*on 6 requests*"])
    assert len(judge_server.calls) == 18


def test_a_large_report_holds_every_figure_and_the_worst_requests(project, compare, small_reports, monkeypatch):
    monkeypatch.delattr(TableSet, "every_listed")
    job(project, "new.csv", worse)
    compare("--json", "report.json", "--html", "report.html", "--markdown", "report.md")
    report = json.loads((project.root / "report.json").read_text(encoding="utf-8"))
    [run], [baseline] = report["runs"], report["baselines"]
    held = [result["request"]["id"] for result in run["results"]]
    assert len(held) == 30
    assert sorted(held) == sorted(result["case"] for result in baseline["results"])
    assert report["gates"][0]["data"]["failures"][0]["examples"][0] in held
    assert all(int(case[1:]) % 3 == 0 for case in held)
    assert run["dimensions"]["recall@3"]["score"] == pytest.approx(2 / 3)
    assert "all 300 requests" in run["excerpt"]["note"]
    assert "all 300 requests" in (project.root / "report.html").read_text(encoding="utf-8")

    again = read_json(project.root / "report.json")
    assert again.runs[0]["recall@3"].score == pytest.approx(2 / 3)
    write_json(project.root / "again.json", again)
    assert json.loads((project.root / "again.json").read_text(encoding="utf-8")) == report


@pytest.mark.slow
def test_workers_report_a_large_run_as_one_process_does(project, compare):
    job(project, "new.csv", worse)
    project.write(
        "conftest.py",
        """
        from pytest_recjudge._report import excerpts
        from pytest_recjudge._scoring import excerpt

        excerpt.MOST_REQUESTS, excerpts.CHOSEN = 100, 30
        """,
    )
    project.tests("""
        from pathlib import Path

        @pytest.mark.recjudge(Path("truth.csv"), ["ndcg@3"], recommender=Path("new.csv"))
        def test_gate(rec_run):
            assert_no_regression(rec_run, evaluate(Path("truth.csv"), ["ndcg@3"], recommender=Path("old.csv")))
    """)
    (_, serial), (outcome, parallel) = (project.report(*more, subprocess=True) for more in ([], ["-n", "1"]))
    outcome.stdout.fnmatch_lines(["*: 300 requests"])
    for report in (serial, parallel):
        for view in report["runs"][0]["excerpt"]["views"]:
            view.pop()
    assert len(serial["runs"][0]["results"]) == 30
    assert parallel == serial
