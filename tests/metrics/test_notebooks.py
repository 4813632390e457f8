"""Frames in, rows and reports out."""

import pickle
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from pytest_recjudge import RecjudgeError, evaluate

from ..support.project import feed
from .conftest import gate_of, ids_of, users

LOG = {
    "request_id": [1, 1, 2, 2],
    "user_id": [7, 7, 8, 8],
    "arm": ["a", "a", "b", "b"],
    "tags": ["new", "new", None, None],
    "position": [2, 1, 1, 2],
    "item_id": [10, 11, 12, 13],
    "title": ["Ten", "Eleven", None, "Thirteen"],
    "clicked": [True, False, False, False],
    "dwell": [30.0, 2.0, float("nan"), 1.0],
    "truth": [1, 0, 0, 0],
}


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_of_impressions_is_a_set(library):
    run = evaluate(library.DataFrame(LOG), ["mrr@2"])
    assert [(ids_of(result), result.request.arm, result["mrr@2"].score) for result in run] == [
        (["11", "10"], "a", 0.5),
        (["12", "13"], "b", None),
    ]
    second = run.results["2"].request
    assert (second.items[0].title, second.behavior["12"].get("dwell")) == (None, None)
    assert list(evaluate(library.DataFrame(LOG), ["mrr@2"], tags="new").results) == ["1"]


def test_a_fault_in_a_frame_names_its_row():
    with pytest.raises(RecjudgeError, match=r"frame:2: .*rename, add or drop the column"):
        evaluate(pd.DataFrame({**LOG, "position": [1, 1, 1, 2]}), ["mrr@2"])


@pytest.mark.parametrize("library", [pd, pl])
def test_rows_join_scores_with_behaviour(project, judge_server, library):
    project.use(judge_server)
    project.rubric("tone")
    rows = evaluate(pd.DataFrame(LOG), ["tone", "mrr@2", "gini"]).rows()
    columns = ["user", "arm", "tags", "dimension", "item", "score", "behavior_click", "behavior_dwell"]
    assert [[row[name] for name in columns] for row in rows[:5]] == [
        ["7", "a", "new", "tone", "11", 2, 0, 2],
        ["7", "a", "new", "tone", "10", 2, 1, 30],
        ["7", "a", "new", "mrr@2", None, 0.5, 0.5, 16],
        ["7", "a", "new", "gini", None, None, 0.5, 16],
        ["8", "b", None, "tone", "12", None, 0, None],
    ]
    assert library.DataFrame(rows).shape == (8, len(rows[0]))


def test_polars_takes_rows_whose_first_error_comes_late():
    run = evaluate([*users(120, items=[1], truth=[1]), {"id": "empty"}], ["hit@1"])
    frame = pl.DataFrame(run.rows())
    assert (frame.height, frame["score"].sum()) == (121, 120)
    assert frame.drop_nulls("error")["case"].to_list() == ["empty"]


def test_limits_leave_the_rest_unscored(project, judge_server):
    project.use(judge_server, price={"input": 1000, "output": 1000})
    project.rubric("tone")
    run = evaluate(feed(2), ["tone"], max_calls=2)
    assert (len(judge_server.calls), [one.cause for one in run.judgments].count("budget")) == (2, 4)
    assert evaluate(feed(2), ["tone"], max_cost=0.01)["tone"].coverage == pytest.approx(1 / 3)
    with pytest.raises(RecjudgeError, match="max_calls is -1"):
        evaluate(feed(2), ["tone"], max_calls=-1)


def test_a_run_and_a_gate_show_themselves_and_write_the_report():
    def run(item):
        return evaluate(
            users(8, truth=[1], items=[1, "today's item"]),
            ["hit@1"],
            recommender=lambda request: [item],
            name="<b>feed",
        )

    old, new = run(1), run("today's item")
    gate = gate_of(new, old)
    assert "<td>1</td>" in old._repr_html_()
    assert "regressed" in gate._repr_html_()
    assert "<b>" not in old._repr_html_() + gate._repr_html_()

    old.write_html("run.html")
    gate.write_html(Path("reports", "gate.html"))
    assert "hit@1" in Path("run.html").read_text(encoding="utf-8")
    page = Path("reports", "gate.html").read_text(encoding="utf-8")
    assert ("today's item" in page, '"before":{"request"' in page) == (True, True)
    assert pickle.loads(pickle.dumps(gate)) == gate
