"""A table of truth as a set. With a job's output, its run is made of arrays, and must equal one made of requests."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest

from pytest_recjudge import RecjudgeError, evaluate
from pytest_recjudge._engine.tables import truth_set
from pytest_recjudge._engine.tables.table_set import TableSet
from pytest_recjudge._scoring import excerpt
from pytest_recjudge._scoring.plain import PlainResult, as_plain, as_result
from pytest_recjudge._scoring.run import BaseRun, TabularResults, overview_of, same_inputs
from pytest_recjudge._scoring.to_columns import columns_of
from pytest_recjudge._versions.acceptances import change_between
from pytest_recjudge._versions.lines import Line
from pytest_recjudge._versions.records import RecordWriter

METRICS = [
    *(f"{name}@4" for name in ("ndcg", "recall", "precision", "map", "mrr", "hit", "position1_pass")),
    *("auc", "popularity@3", "long_tail", "calibration", "coverage@2", "gini", "author_gini@3", "personalization"),
]
RECORD_AND_GATE = """
from pathlib import Path
import pytest
from pytest_recjudge import assert_no_regression

pytestmark = pytest.mark.recjudge(Path("truth.csv"), ["ndcg@1"], recommender=Path("job.csv"))

def test_record(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run, baseline="v1")
"""


def write(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return Path(name)


def job(name, seed, users=120):
    """Some users have no list, a repeat, or an item that the catalogue lacks."""
    dice = random.Random(seed)
    rows = []
    for user in range(users):
        shown = dice.choices(range(101 if user % 5 else 30), k=dice.choice([0, 3, 6, 6, 6, 6]))
        rows += [(f"u{user}", item, rank) for rank, item in enumerate(shown, start=1)]
    dice.shuffle(rows)
    return write(name, "user_id item_id rank", rows)


@pytest.fixture
def tables(items, monkeypatch):
    monkeypatch.setattr(truth_set, "_USERS_IN_A_PART", 32)
    dice = random.Random(0)
    truth = [(f"u{n}", dice.randrange(30), dice.randrange(4)) for n in range(100) for _ in range(1 + n % 6)]
    history = [(f"u{n}", dice.randrange(110), dice.randrange(99)) for n in range(100) for _ in range(n % 9)]
    users = [(f"u{n}", ["new", "old|vip", ""][n % 3], 20 + n % 7, f"0{n % 2}") for n in range(90)]
    write("truth.csv", "user_id item_id gain", truth)
    return {
        "catalog": items,
        "history": write("history.csv", "user_id item_id timestamp", history),
        "users": write("users.csv", "user_id tags age region", users),
    }


def trait_values(column):
    return [column.values[code] if code >= 0 else None for code in column.codes]


def assert_equal_columns(ours, theirs):
    assert ours.ids.tolist() == theirs.ids.tolist()
    assert ours.failed.tolist() == theirs.failed.tolist()
    assert list(ours.scores) == list(theirs.scores)
    for name, scores in ours.scores.items():
        other = theirs.scores[name]
        for field in ("request", "outcome", "score"):
            np.testing.assert_array_equal(getattr(scores, field), getattr(other, field), err_msg=name)
        if other.pseudo_values:
            rows = np.unique(scores.request[scores.outcome == 0])[5:]
            np.testing.assert_allclose(scores.pseudo_values(rows).values, other.pseudo_values(rows).values, atol=1e-9)
    [whole] = theirs.parts
    for field in ("seen", "has_history"):
        assert np.concatenate([getattr(part, field) for part in ours.parts]).tolist() == getattr(whole, field).tolist()
    assert {path: trait_values(one) for path, one in ours.traits.items()} == {
        path: trait_values(one) for path, one in theirs.traits.items()
    }


@pytest.mark.parametrize("training_runs", [1, 2])
def test_the_arrays_equal_those_of_the_requests(tables, training_runs):
    recipe = [job(f"job{seed}.csv", seed) for seed in range(training_runs)]
    run = evaluate(Path("truth.csv"), METRICS, recommender=recipe, **tables)
    assert isinstance(run.results, TabularResults)
    assert len(columns_of(run).parts) == 4
    of_requests = BaseRun(run.set, run.label, dict(run.results.items()))
    assert_equal_columns(columns_of(run), columns_of(of_requests))
    assert columns_of(run).list_hashes.tolist() == columns_of(of_requests).list_hashes.tolist()
    for ours, theirs in zip(columns_of(run).training_runs, columns_of(of_requests).training_runs, strict=True):
        assert_equal_columns(ours, theirs)
    for name in METRICS:
        assert run[name].score == pytest.approx(of_requests[name].score, abs=1e-12)
        assert run[name].coverage == pytest.approx(of_requests[name].coverage, abs=1e-12)
        assert overview_of(run).dimensions[name].unscored == overview_of(of_requests).dimensions[name].unscored
    errors = " ".join(result.error for result in run if result.error)
    assert "has no rows for the user" in errors
    assert "'100', which the catalogue" in errors


@pytest.mark.parametrize("given", [("catalog", "history", "users"), ("catalog",), ("history",), ()])
def test_what_is_recorded_from_the_arrays_is_what_the_requests_give(tables, given):
    metrics = METRICS if "catalog" in given else [*METRICS[:8], "gini", "personalization"]
    run = evaluate(Path("truth.csv"), metrics, recommender=job("job.csv", 0), **{name: tables[name] for name in given})
    stored = run.results.to_store()
    assert [isinstance(one, PlainResult) for one in stored] == [not result.error for result in run]
    assert [as_result(one) for one in stored] == list(run)
    for one, result in zip(stored, run, strict=True):
        # The name is the hash of the bytes.
        assert RecordWriter({}).write(as_plain(one)).name == RecordWriter({}).write(as_plain(result)).name
        assert Line.of(one) == Line.of(result)


def test_a_table_is_recorded_without_its_requests_being_made_and_then_gates(project, monkeypatch):
    write("truth.csv", "user_id item_id", [(f"u{n}", n % 9) for n in range(60)])
    write("job.csv", "user_id item_id rank", [(f"u{n}", n % 9, 1) for n in range(60)])
    project.write("test_job.py", RECORD_AND_GATE)
    with monkeypatch.context() as patched:
        patched.setattr(excerpt, "MOST_REQUESTS", 10)
        patched.delattr(TableSet, "listed")
        project.pytest("-k", "record", "--snapshot-update").assert_outcomes(passed=1)
    project.pytest().assert_outcomes(passed=2)
    write("job.csv", "user_id item_id rank", [(f"u{n}", n % 9 + n % 2, 1) for n in range(60)])
    said = project.pytest()
    said.assert_outcomes(failed=2)
    said.stdout.fnmatch_lines(["*ndcg@1 fell from 1.00 to 0.50*"])
    said.stdout.fnmatch_lines(["*30 of 60 requests did not match v1*"])


def test_a_large_change_is_known_by_the_lists_that_differ():
    truth = write("truth.csv", "user_id item_id", [(user, "a") for user in ("u1", "u2", "a longer id")])

    def change(old, new):
        rows = [list(zip(("u1", "u2", "a longer id"), items, (1, 1, 1), strict=True)) for items in (old, new)]
        jobs = [write(f"job{side}.csv", "user_id item_id rank", rows[side]) for side in (0, 1)]
        return change_between(*(evaluate(truth, ["hit@1"], recommender=one) for one in jobs))

    assert change("aaa", "baa") == change("aca", "bca")
    assert len({change("aaa", "baa"), change("aaa", "caa"), change("aaa", "aba"), change("caa", "baa")}) == 4


def test_a_function_and_its_written_lists_give_the_same_results(tables):
    written = evaluate(Path("truth.csv"), METRICS, recommender=job("job.csv", 0), **tables)

    def recommend(request):
        return [item.id for item in written.results[request.id].request.items]

    live = evaluate(Path("truth.csv"), METRICS, recommender=recommend, **tables)
    listed = [case for case, result in written.results.items() if not result.error]
    assert len(listed) > 50
    assert [live.results[case] for case in listed] == [written.results[case] for case in listed]


def test_a_request_holds_what_the_tables_say_of_its_user():
    truth = write("truth.csv", "user item rating", [("007", "a", 5), ("007", "b", 1), ("007", "a", 2)])
    history = write("history.csv", "user item time", [("007", "y", "2026-05-02"), ("007", "x", "2026-05-01")])
    users = write("users.csv", "user segment age zip", [("007", "new", 31, "01234")])
    lists = write("job.csv", "user item score", [("007", "c", 0.5), ("007", "a", 0.9), ("other", "a", 1)])
    run = evaluate(truth, recommender=lists, history=history, users=users)
    [request] = [result.request for result in run]
    assert (request.id, request.truth, request.tags) == ("007", {"a": 1, "b": 1}, ["new"])
    assert [item.id for item in [*request.items, *request.user.history]] == ["a", "c", "x", "y"]
    assert request.user.attributes == {"age": 31, "zip": "01234"}
    assert {name: run[name].score for name in run.dimensions} == pytest.approx(
        {"ndcg@2": 0.6131, "recall@2": 0.5}, 1e-3
    )


def test_json_lines_of_truth_are_a_set():
    Path("truth.jsonl").write_text('{"user_id": 1, "item_id": 10}\n{"user_id": 2, "item_id": 12}\n', encoding="utf-8")
    lists = write("job.csv", "user_id item_id rank", [(1, 10, 1), (2, 10, 1)])
    assert evaluate(Path("truth.jsonl"), ["hit@1"], recommender=lists)["hit@1"].score == 0.5


def test_a_frame_of_truth_is_a_set():
    pd = pytest.importorskip("pandas")
    truth = pd.DataFrame({"user_id": [1, 1, 2], "item_id": [10, 11, 12]})
    lists = write("job.csv", "user_id item_id rank", [(1, 10, 1), (2, 10, 1)])
    first, second = (evaluate(truth, ["recall@1"], recommender=lists) for _ in range(2))
    assert first["recall@1"].score == 0.25
    assert same_inputs(first, second)
    assert not same_inputs(first, evaluate(truth.assign(item_id=[10, 12, 11]), ["recall@1"], recommender=lists))


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("user_id item_id", ("u1", ""), "truth.csv:3: item_id"),
        ("user_id item_id gain", ("u1", "a", ""), "truth.csv:3: gain"),
        ("user_id thing", ("u1", "a"), "no column 'item_id'"),
        ("user_id item_id label clicked", ("u1", "a", 1, 0), "could each be the gain"),
        ("user_id item_id rank", ("u1", "a", 1), "looks like lists"),
        ("user_id item_id request_id", ("u1", "a", "r"), "both users and requests"),
    ],
)
def test_a_truth_that_cannot_be_read_is_refused(header, row, message):
    truth = write("truth.csv", header, [["u0", "b", 1, 1][: len(row)], row])
    with pytest.raises(RecjudgeError, match=message):
        evaluate(truth, ["hit@1"], recommender=write("job.csv", "user_id item_id rank", [("u0", "b", 1)]))


def test_a_list_with_a_fault_fails_alone_and_two_lists_for_a_user_are_refused():
    truth = write("truth.csv", "user_id item_id", [(user, "a") for user in ("sound", "tied", "blank", "unscored")])
    rows = [("sound", "b", 1), ("sound", "a", 2), ("sound", "c", 1), ("tied", "a", 1), ("tied", "b", 1)]
    rows += [("blank", "a", 2), ("blank", "", 1), ("unscored", "a", 1), ("unscored", "b", "")]
    run = evaluate(truth, ["hit@1"], recommender=write("job.csv", "user_id item_id score", rows))
    assert [case for case, result in run.results.items() if not result.error] == ["sound"]
    assert [item.id for item in run.results["sound"].request.items] == ["a", "b", "c"]
    with pytest.raises(RecjudgeError, match="several lists"):
        evaluate(truth, ["hit@1"], recommender=write("two.csv", "user_id item_id score", [*rows, ("sound", "a", 3)]))


def test_ids_that_never_meet_give_no_score():
    truth = write("truth.csv", "user_id item_id", [("u1", "007")])
    run = evaluate(truth, ["hit@1"], recommender=write("job.csv", "user_id item_id rank", [("u1", "7", 1)]))
    assert "leading zeros" in run.results["u1"].error
    assert run.dimensions == []
    assert "leading zeros" in evaluate([{"id": "r", "items": ["7"], "truth": ["007"]}], ["hit@1"]).results["r"].error
    with pytest.raises(RecjudgeError, match="none of the users"):
        evaluate(truth, ["hit@1"], recommender=write("other.csv", "user_id item_id rank", [("1", "007", 1)]))
