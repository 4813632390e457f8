"""The lists that a job wrote, and that they are read as live ones are."""

import json
import random
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from pytest_recjudge import Item, MappedTable, RecjudgeError, Recommender, evaluate
from pytest_recjudge._cli import main

from .conftest import ids_of, users


def from_file(name, text, **mapped):
    Path(name).write_text(text, encoding="utf-8")
    return evaluate(users(2), ["hit@1"], recommender=MappedTable(name, **mapped) if mapped else Path(name))


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def in_cells(column, first, second):
    return "o.csv", f'user_id,{column}\nu0,"{first}"\nu1,"{second}"\n'


SPARK = [
    {"userId": "u0", "recommendations": [{"movieId": 1, "rating": 4.5}, {"movieId": 5, "rating": 4.9}]},
    {"userId": "u1", "recommendations": [{"movieId": 3, "rating": 1.0}]},
]
OUTPUTS = {
    "ranks": ("o.csv", "user_id,item_id,rank\nu1,3,1\nu0,1,2\nothers,9,\nu0,5,1\n"),
    "scores": ("o.csv", "userID,itemID,prediction,dt\nu0,1,0.2,a\nu1,3,0.1,a\nu0,5,0.9,a\n"),
    "decimal commas": ("o.csv", "user_id;item_id;score\nu0;1;0,2\nu1;3;0,1\nu0;5;0,9\n"),
    "distances": ("o.csv", "user_id,sku,distance\nu0,1,0.9\nu1,3,0.1\nu0,5,0.2\n"),
    "ranks outrank scores": ("o.tsv", "request\titem\tposition\tscore\nr0\t1\t1\t9\nr0\t5\t0\t1\nr1\t3\t0\t1\n"),
    "filler": ("o.csv", "user_id,item_id,score\nu0,5,inf\nu0,1,1\nu0,7,-inf\nu1,3,1\nu1,-1,\nu1,9,-3.4028235e+38\n"),
    "Spark, exploded": ("o.csv", "userId,movieId,rating,dt\nu0,1,4.5,a\nu0,5,4.9,a\nu1,3,1,a\n"),
    "Spark, as JSON": ("o.json", lines(*SPARK)),
    "Spark, as text": in_cells("recommendations", "[{1, 4.5}, {5, 4.9}]", "[{3, 1.0}]"),
    "Spark's rows": in_cells(
        "recs", "[Row(movieId=1, rating=4.5), Row(movieId=5, rating=4.9)]", "[Row(movieId=3, rating=1)]"
    ),
    "pairs": in_cells("recs", "[('1', 4.5), ('5', np.float32(4.9))]", "[(3, 1.0)]"),
    "scores by id": ("o.jsonl", lines({"user": "u0", "recs": {"1": 0.1, "5": 1}}, {"user": "u1", "recs": {"3": 1}})),
    "scores by id, printed": in_cells("recs", "{1: 0.1, 5: 0.9}", "{3: 1}"),
    "numpy": in_cells("item_id", "[ 5  1 -1]", "[ 3 -1 -1]"),
    "Postgres": in_cells("items", "{5,1}", "{3}"),
    "Kaggle": in_cells("prediction", "5 1", "3"),
    "bars": in_cells("item_ids", "5|1|[PAD]", "3"),
    "lists": ("o.jsonl", lines({"user_id": "u0", "items": [5, 1]}, {"user_id": "u1", "items": [3]})),
    "lists with scores": ("o.csv", 'user,items,scores\nu0,"[1, 5]","[0.1, 0.9]"\nu1,[3],[1]\n'),
    "Personalize": (
        "o.json.out",
        lines(
            {"input": {"userId": "u0"}, "output": {"recommendedItems": ["1", "5"], "scores": [0.1, 1]}, "error": None},
            {"input": {"userId": "u1"}, "output": {"recommendedItems": ["3"], "scores": [1]}, "error": None},
        ),
    ),
    "wide": ("o.csv", "user_id,rec_10,rec_2,rec_11\nu0,1,5,\nu1,,3,\n"),
    "wide with scores": ("o.csv", "user_id,item1,score1,item2,score2\nu0,1,0.1,5,0.9\nu1,3,1,,\n"),
}
RIGHT = [[Item(id="5"), Item(id="1")], [Item(id="3")]]


@pytest.mark.parametrize("form", OUTPUTS)
def test_every_form_is_the_same_lists(form):
    assert [result.request.items for result in from_file(*OUTPUTS[form])] == RIGHT


@pytest.mark.parametrize(
    "lists",
    [
        pa.array([[5, 1], [3]]),
        pa.array([["5", "1"], ["3", "-1"]], pa.list_(pa.string(), 2)),
        pa.array([[[1, 0.1], [5, 0.9]], [[3, 1]]]),
        pa.array([[(1, 0.1), (5, 0.9)], [(3, 1)]], pa.map_(pa.int32(), pa.float32())),
    ],
    ids=lambda lists: str(lists.type),
)
def test_parquet_keeps_its_lists(lists):
    parquet.write_table(pa.table({"user_id": ["u0", "u1"], "recs": lists}), "o.parquet")
    assert [result.request.items for result in evaluate(users(2), ["hit@1"], recommender=Path("o.parquet"))] == RIGHT


def test_sparks_parts_are_read_with_their_types():
    Path("out").mkdir()
    for number, row in enumerate(SPARK):
        pd.DataFrame([row]).to_parquet(f"out/part-{number}.parquet")
    assert [result.request.items for result in evaluate(users(2), ["hit@1"], recommender=Path("out"))] == RIGHT


@pytest.mark.parametrize(
    ("name", "text", "mapped"),
    [
        ("o.csv", "who,ean,w,rank\nu0,1,1,1\nu0,5,2,2\nu1,3,1,1\n", {"user_id": "who", "item_id": "ean", "score": "w"}),
        ("o.csv", "user_id,picks\nu0,5 1\nu1,3\n", {"item_id": "picks"}),
        (
            "o.jsonl",
            lines({"uid": "u0", "top": [{"n": 1, "w": 1}, {"n": 5, "w": 2}]}, {"uid": "u1", "top": [{"n": 3, "w": 1}]}),
            {"item_id": "top.n", "score": "top.w"},
        ),
    ],
)
def test_columns_with_other_names_are_mapped(name, text, mapped):
    assert [result.request.items for result in from_file(name, text, **mapped)] == RIGHT


@pytest.mark.parametrize(
    ("mapped", "message"), [({"scor": "w"}, "Did you mean 'score'"), ({"score": "weigt"}, "Did you mean 'weight'")]
)
def test_a_slip_in_the_mapping_is_named(mapped, message):
    with pytest.raises(RecjudgeError, match=message):
        from_file("o.csv", "user_id,item_id,weight\nu0,1,1\n", **mapped)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("o.csv", "user_id,item_id,score,name,price,clicked\nu0,1,1,One,1,1\nu0,5,2,Five,2.5,0\n"),
        (
            "o.jsonl",
            lines({"user_id": "u0", "items": [{"id": 5, "title": "Five", "price": 2.5}, {"id": 1, "title": "One"}]}),
        ),
    ],
)
def test_an_output_may_describe_its_items(name, text):
    first, second = from_file(name, text).results["r0"].request.items
    assert (first, second.title) == (Item(id="5", title="Five", attributes={"price": 2.5}), "One")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "has no rows for the user 'u1'"),
        ("u1,1,0\nu1,2,0\n", "the same score or rank"),
        ("u1,1,1\nu1,2,\n", "rank or score is blank"),
        ("u1,1,1\nu1,,2\n", "an item with no id"),
    ],
)
def test_a_list_that_cannot_be_right_fails_its_request(rows, message):
    first, second = from_file("o.csv", f"user_id,item_id,score\nu0,1,1\n{rows}")
    assert first.error is None
    assert message in second.error


def test_pairs_that_only_rise_may_be_distances():
    first, _ = from_file(*in_cells("recs", "[(5, 0.1), (1, 0.2), (7, 0.3)]", "[(3, 1)]"))
    assert "could be scores, distances or ranks" in first.error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user_id,item_id\nu0,1\nu0,2\n", "o.csv:1: no column gives the items' order"),
        ("item_id,rank\n1,1\n", "no column says whose list a row is"),
        ("user_id,rank\nu0,1\n", r'no one column holds the items.*MappedTable\(path, item_id="COLUMN"\)'),
        ("user_id,id,movie_id,rank\nu0,1,1,1\n", "no one column holds the items"),
        ("user_id,item_id,rank\n0,1,1\n", "none of the set's ids, such as 'u0'"),
        ("user_id,item_id,score\nu0,1,1\nu0,2,high\n", "o.csv:3: score: 'high' is not a number"),
        ("user_id,item_id,rank\nu0,1,1\nu0,2,1\n", "o.csv:3: the table holds several lists"),
        ("user_id,item_id,rank,score\nu0,1,1,9\nu0,2,2,8\nu0,1,1,9\nu0,2,2,8\n", "o.csv:4: .* the same rank"),
        ("user_id,item_id,score\nu0,1,1\nu0,1,2\n", "o.csv:3: .* the same item"),
        ("user_id,items\nu0,1 2\nu0,3 4\n", "o.csv:3: .* another row has its list"),
        ('user_id,items\nu0,"[1, 2, ..., 9]"\n', "o.csv:2: items: .* was cut short"),
        ("user_id,item_id,score,Algorithm\nu0,1,1,ALS\nu0,2,1,KNN\n", "Algorithm is both 'ALS' and 'KNN'"),
        ("user_id,item_id,rank,date\nu0,1,1,2026-05-01\nu0,2,1,2026-05-02\n", "several lists for the user 'u0'"),
    ],
)
def test_an_output_that_is_not_one_ordered_list_each_is_refused(text, message):
    with pytest.raises(RecjudgeError, match=message):
        from_file("o.csv", text)


@pytest.mark.parametrize("order", ["score", "distance", "rank"])
def test_a_frame_and_its_file_give_the_same_lists_and_the_same_faults(order):
    rng = random.Random(order)
    rows = []
    for user in range(200):
        items = rng.sample([-1, *range(8)], rng.randint(1, 5))
        values = rng.choices([0.5, 1, 2, 3, None, float("inf"), float("-inf")], [5, 5, 5, 5, 1, 1, 1], k=len(items))
        rows += [(f"u{user}", item, value) for item, value in zip(items, values, strict=True)]
    frame = pd.DataFrame(rng.sample(rows, len(rows)), columns=["user_id", "item_id", order.replace("rank", "score")])
    if order == "rank":
        frame["rank"] = frame.groupby("user_id").score.rank(method="dense", ascending=False)
    frame.to_csv("o.csv", index=False)

    def outcomes(recommender):
        run = evaluate(users(200), ["hit@1"], recommender=recommender)
        return [(ids_of(result), (result.error or "").partition(" gave ")[2]) for result in run]

    live = outcomes(Recommender(lambda requests: frame, batch=200))
    assert outcomes(Path("o.csv")) == live
    assert len({fault for _, fault in live}) == 3


@pytest.mark.parametrize("source", ["live", "file", "file beside a table of truth"])
@pytest.mark.parametrize(("given", "message"), [(7, "Only leading zeros differ"), (8, "the truth has '007'")])
def test_lists_whose_ids_meet_nothing_fail_the_run(source, given, message):
    Path("o.csv").write_text(f"user_id,item_id,rank\nu0,{given},1\nu1,9,1\n", encoding="utf-8")
    Path("truth.csv").write_text("user_id,item_id\nu0,007\nu1,007\n", encoding="utf-8")
    requests = Path("truth.csv") if "truth" in source else users(2, truth=["007"])
    run = evaluate(requests, ["hit@1"], recommender=(lambda request: [given]) if source == "live" else Path("o.csv"))
    assert [message in result.error for result in run] == [True, True]


@pytest.mark.parametrize("known", [{"user": {"history": [8]}}, {}])
def test_a_miss_is_a_score_of_0_where_the_ids_are_known(known, items):
    requests = [{"id": "r", "truth": [7], **known}]
    run = evaluate(requests, ["hit@1"], recommender=lambda request: [8], catalog=None if known else items)
    assert run["hit@1"].score == 0


@pytest.mark.parametrize("source", ["live", "table of truth"])
def test_zeros_that_only_the_truth_has_fail_the_run(source, items):
    Path("o.csv").write_text("user_id,item_id,rank\nu0,7,1\n", encoding="utf-8")
    Path("truth.csv").write_text("user_id,item_id\nu0,007\n", encoding="utf-8")
    requests, recommender = Path("truth.csv"), Path("o.csv")
    if source == "live":
        requests, recommender = users(1, items=[7], truth=["007"]), lambda request: request.items
    [result] = evaluate(requests, ["hit@1"], recommender=recommender, catalog=items)
    assert "it gave '7' for '007'" in result.error


@pytest.mark.parametrize(
    ("truth", "score", "cause"), [("07", "{}", "Only leading zeros differ"), ("7", "0", "the same score or rank")]
)
def test_compare_fails_and_names_the_cause_where_no_list_can_be_right(truth, score, cause, capsys):
    Path("truth.csv").write_text("user_id,item_id\n" + "".join(f"u{n},{truth}\n" for n in range(30)))
    for name, written in (("old.csv", "{}"), ("new.csv", score)):
        rows = "".join(f"u{n},{item},{written.format(item)}\n" for n in range(30) for item in (7, 8))
        Path(name).write_text(f"user_id,item_id,score\n{rows}")
    assert main(["compare", "old.csv", "new.csv", "--truth", "truth.csv"]) == 1
    assert cause in capsys.readouterr().out
