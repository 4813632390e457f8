"""Catalogues."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from pytest_recjudge import Item, MappedTable, RecjudgeError, evaluate
from pytest_recjudge._project.catalog import open_catalog

from .conftest import gate_of, users

SEVEN = Item(id="7", title="Title 7", category="c3", author="a7", attributes={"popularity": 93})


def test_it_fills_in_returned_ids_logged_ids_and_histories(items):
    request = {"id": "r", "items": [7], "user": {"history": ["7", "gone"]}}
    seen = []
    [logged] = evaluate([request], ["calibration"], catalog=items)
    [live] = evaluate([request], ["calibration"], catalog=items, recommender=lambda r: seen.append(r) or [3, 7])
    assert logged.request.items == [SEVEN]
    assert seen[0].user.history == [SEVEN, Item(id="gone")]
    assert [item.title for item in live.request.items] == ["Title 3", "Title 7"]


def test_an_items_own_fields_come_first(items):
    own = [{"id": 7, "title": "Mine", "attributes": {"why": "new"}}, {"id": "ad", "title": "Not in it"}]
    [result] = evaluate(users(1), ["hit@1"], catalog=items, recommender=lambda request: own)
    first, second = result.request.items
    assert first == SEVEN.model_copy(update={"title": "Mine", "attributes": {"popularity": 93, "why": "new"}})
    assert second.title == "Not in it"


@pytest.mark.parametrize("recommender", [None, lambda request: [1, 404, {"id": 405}]])
def test_an_unknown_id_is_the_recommenders_failure(items, recommender):
    [result] = evaluate(users(1, items=[1, 404, 405]), ["hit@1"], catalog=items, recommender=recommender)
    assert "returned the id '404' and 1 more, which the catalogue items.csv lacks" in result.error


def test_only_metrics_of_ids_do_without_one():
    def error(*dimensions):
        return evaluate(users(1), dimensions, recommender=lambda request: [1]).results["r0"].error

    assert error("ndcg@10", "auc", "gini", "long_tail") is None
    assert "catalog=" in error("ndcg@10", "calibration")


def write_jsonl(path):
    path.write_text(SEVEN.model_dump_json(exclude_defaults=True) + "\n", encoding="utf-8")


def write_gzip(path):
    path.write_bytes(gzip.compress(b"Movie ID;Title;Genre;Creator;Popularity;Clicks\n7.0;Title 7;c3;a7;93;5\n"))


FRAME = pd.DataFrame([{"id": 7, "title": "Title 7", "category": "c3", "author": "a7", "popularity": 93}])


@pytest.mark.parametrize(
    ("name", "write"), [("c.jsonl", write_jsonl), ("c.csv.gz", write_gzip), ("c.parquet", FRAME.to_parquet)]
)
def test_any_table_will_do(name, write):
    write(Path(name))
    assert evaluate(users(1, items=[7]), ["hit@1"], catalog=name).results["r0"].request.items == [SEVEN]


def test_a_frame_will_do():
    assert evaluate(users(1, items=[7]), ["hit@1"], catalog=FRAME).results["r0"].request.items == [SEVEN]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "c.csv: there is no such catalogue"),
        ("title,year\nA,1\n", "c.csv:1: no column of the catalogue holds the items' ids"),
        ("id,title\n", "has no items"),
        ("id,title\n7,A\n,B\n", "c.csv:3: the row has no id"),
        ("id,title\n7,A\n7,B\n", "c.csv:3: the item '7' differs from its row at c.csv:2"),
        ("id,popularity\n7,950\n8,1.2k\n", "c.csv:3: popularity: '1.2k' is not a number"),
        ("id,published\n7,01/02/2024\n", "Write it as 2026-05-01.$"),
        ("id,published\n7,soon\n", "c.csv:2: published"),
        ("id,title\n007,A\n", "none of the ids in the set's histories, such as '7'"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    if text:
        Path("c.csv").write_text(text, encoding="utf-8")
    with pytest.raises(RecjudgeError, match=message):
        evaluate([{"id": "r", "items": [7], "user": {"history": [7]}}], ["hit@1"], catalog="c.csv")


def test_only_the_items_in_use_are_held(items):
    evaluate(users(3), ["coverage"], catalog=items, recommender=lambda request: [1, 2])
    catalog = open_catalog(items)
    assert (catalog.size, set(catalog._used)) == (100, {"1", "2"})


def with_history(number):
    return [{"id": n, "user": {"id": n, "history": [7]}} for n in range(number)]


def test_a_changed_title_is_named_and_is_no_change_of_the_recommender_or_the_user(project, items):
    project.configure(catalog=str(items), baseline="v1")
    project.set(with_history(6))
    project.tests("""
    pytestmark = pytest.mark.recjudge("feed", ["calibration"], recommender=lambda request: [3, 11])

    def test_record(rec_run, rec_snapshot):
        assert rec_run == rec_snapshot

    def test_gate(rec_run):
        assert_no_regression(rec_run, strict=True)
    """)
    project.pytest("-k", "record", "--snapshot-update").assert_outcomes(passed=1)
    items.write_text(items.read_text().replace("Title 3,", "Three,").replace("Title 7,", "Seven,"))
    outcome, report = project.report("-k", "gate")
    outcome.assert_outcomes(passed=1)
    [gate] = report["gates"]
    assert (gate["data"]["pairing"]["paired"], gate["data"]["pairing"]["lists_changed"]) == (6, [])
    assert "The catalogue changed 2 items in 6 requests" in " ".join(gate["notes"])
    assert "the title of 3 was 'Title 3' and is 'Three'" in " ".join(gate["notes"])


def test_harm_that_a_catalogue_does_is_still_red(items):
    def run():
        return evaluate(with_history(8), ["calibration"], catalog=items, recommender=lambda request: [3])

    old = run()
    items.write_text(items.read_text().replace("Title 3,c3", "Title 3,other"))
    gate = gate_of(run(), old)
    assert gate.verdict == "regressed"
    assert "the category of 3 was 'c3' and is 'other'" in " ".join(gate.notes)


def test_it_gives_pictures_to_an_item_that_has_other_fields():
    Path("c.csv").write_text("id,images\n7,seven.png\n", encoding="utf-8")
    [result] = evaluate(users(1, items=[{"id": 7, "title": "Mine"}]), ["hit@1"], catalog="c.csv")
    assert result.request.items[0].images == ["seven.png"]


@pytest.mark.parametrize(
    ("name", "text", "fields"),
    [
        ("c.csv", "book_id,work_id,authors,title\n7,77,Ann Reed,Salt Road\n", {"author": "Ann Reed"}),
        ("c.csv", "movieId,title,genres\n7,Salt Road,Adventure|Comedy\n", {"category": "Adventure"}),
        ("c.csv", "article_id,prod_name,detail_desc\n7,Vest,Light.\n", {"title": "Vest", "text": "Light."}),
        (
            "c.jsonl",
            json.dumps({"parent_asin": "7", "description": ["One.", "Two."], "images": [{"large": "7.jpg"}]}),
            {"text": "One.\nTwo.", "images": ["7.jpg"]},
        ),
    ],
)
def test_the_columns_of_public_catalogues_are_fields(name, text, fields):
    Path(name).write_text(text, encoding="utf-8")
    item = open_catalog(name).find(["7"])["7"].item
    assert {field: getattr(item, field) for field in fields} == fields


def test_columns_with_other_names_are_mapped_and_what_was_taken_is_said_once(capsys):
    Path("own.csv").write_text("ean,label,maker,weight,clicks\n7,Vest,Acme,2,5\n", encoding="utf-8")
    Path("pyproject.toml").write_text(
        '[tool.recjudge]\ncatalog = "own.csv"\ncatalog_columns = { item_id = "ean", title = "label" }\n'
    )
    for catalog in (None, MappedTable("own.csv", item_id="ean", title="label")):
        [result] = evaluate(users(1, items=[7]), ["coverage"], catalog=catalog)
        assert result.request.items == [Item(id="7", title="Vest", attributes={"maker": "Acme", "weight": 2})]
    assert capsys.readouterr().err == (
        "recjudge: catalogue own.csv: item_id = ean, title = label; attributes: maker, weight; "
        "left out as looking like behaviour: clicks\n"
    )


@pytest.mark.parametrize(
    ("mapped", "message"), [({"titel": "title"}, "Did you mean 'title'"), ({"text": "autor"}, "Did you mean 'author'")]
)
def test_a_slip_in_the_mapping_is_named(items, mapped, message):
    with pytest.raises(RecjudgeError, match=message):
        open_catalog(MappedTable(items, **mapped))


def test_text_among_numbers_is_named():
    Path("c.csv").write_text("id,year\n7,1995\n8,199x\n9,2001\n", encoding="utf-8")
    assert "text among numbers at c.csv:3: year: '199x' is not a number" in open_catalog("c.csv").describe()


def test_blank_rows_and_a_row_of_sums_are_no_items():
    Path("c.csv").write_text("id,title,author,price\nNA,A,x,1\n,,,\n8,B,x,2\nTotal,,,3\n", encoding="utf-8")
    catalog = open_catalog("c.csv")
    assert (catalog.size, catalog.authors, list(catalog.find(["NA", "Total"]))) == (2, 1, ["NA"])
