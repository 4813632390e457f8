"""Logs as warehouses, data frames and spreadsheets write them."""

import argparse
import bz2
import gzip
import json
import lzma
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_recjudge._cli.log_options import log_options, read_input
from pytest_recjudge._files.structures import read_ids, read_list
from pytest_recjudge._model.request import Item, Request, User, sparse
from pytest_recjudge._tables.cells import read_id, read_single_id

LOG = "request_id,position,item_id,title\nr1,1,a1,Stove\nr2,1,a3,Lamp\nr1,2,a2,Tarp\n"
PACKERS = {
    "log.csv.gz": gzip.compress,
    "log.csv": gzip.compress,
    "log.csv.bz2": bz2.compress,
    "log.csv.xz": lzma.compress,
    "log.csv.zst": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
}


def lists(requests):
    return {request.id: [item.id for item in request.items] for request in requests}


def records(importing, rows, *options):
    return importing("table", importing.write("log.jsonl", "".join(json.dumps(row) + "\n" for row in rows)), *options)


@pytest.mark.parametrize("name", PACKERS)
def test_compressed_files(importing, name):
    packed = PACKERS[name](LOG.encode())
    Path(name).write_bytes(packed)
    assert lists(importing("table", name)) == {"r1": ["a1", "a2"], "r2": ["a3"]}
    Path(name).write_bytes(packed[:-12])
    assert "damaged or cut short" in importing.refusal("table", name)


def test_a_folder_of_parts(importing):
    importing.write("log/arm=a/part-0.csv", "request_id,position,item_id\nr1,2,a2\n")
    importing.write("log/arm=a/part-1.csv", "item_id,request_id,position\na1,r1,1\n")
    importing.write("log/arm=b%20c/part-0.csv", "request_id,position,item_id\nr2,1,a3\n")
    for name in ("_SUCCESS", "arm=a/part-2.csv"):
        importing.write(f"log/{name}", "")
    importing.write("log/arm=a/.part-0.csv.crc", "crc")
    requests = importing("table", "log")
    assert (lists(requests), [request.arm for request in requests]) == (
        {"r1": ["a1", "a2"], "r2": ["a3"]},
        ["a", "b c"],
    )
    importing.write("log/arm=a/part-2.csv", "request_id,position,item_id\nr1,x,a4\n")
    assert "part-2.csv:2: position" in importing.refusal("table", "log")
    importing.write("log/arm=a/part-2.csv", "r1,3,a4\n")
    assert "header=True" in importing.refusal("table", "log")
    importing.write("log/_delta_log/0.json", "{}")
    assert "deleted rows" in importing.refusal("table", "log")


def test_parquet_parts_with_no_suffix_and_nested_columns(importing):
    Path("log").mkdir()
    for user in (1, 2):
        row = {"user": user, "recommendations": [{"item": 9, "rating": 0.9}, {"item": user, "rating": 0.1}]}
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), f"log/00000{user}_0")
    assert lists(importing("table", "log")) == {"1": ["9", "1"], "2": ["9", "2"]}


def test_spark_escapes_quotes_with_a_backslash(importing):
    text = 'item_id,title,text\na,"A 12\\" pan, \\"new\\"",C:\\temp\nb,\\N,"ends in \\\\"\n'
    first, second = (request.items[0] for request in importing.log(text))
    assert (first.title, first.text, second.title, second.text) == ('A 12" pan, "new"', "C:\\temp", None, "ends in \\")
    (request,) = importing.log('item_id,title\na,"C:\\"\n')
    assert request.items[0].title == "C:\\"


@pytest.mark.parametrize("mark", ["\\N", "NULL", "#N/A", "<NA>", "(null)", "NaN", "null", "None", "NA", "nan"])
def test_marks_for_no_value(importing, mark):
    importing.write("items.csv", "item_id,title\na1,Camp stove\n")
    text = "user_id,time,item_id,title,history,query,price,rating\n"
    text += "?,2026-03-01,a1,?,?,?,?,?\nu2,2026-03-01,a3,Lamp,a1,?,2,4\n"
    first, second = importing.log(text.replace("?", mark), "--items", "items.csv")
    assert (first.items, first.query, first.ordered) == ([Item(id="a1", title="Camp stove")], None, True)
    assert (first.user, first.behavior) == (User(history=[]), {})
    assert second.items[0].attributes == {"price": 2}


def test_a_word_that_may_be_a_title_replaces_no_other(importing):
    importing.write("items.csv", "item_id,title\na,Stove\n")
    requests = importing.log("item_id,title\na,null\nb,null\n", "--items", "items.csv")
    assert [request.items[0].title for request in requests] == ["Stove", "null"]
    assert "may mean no value: 'null' in title" in importing.output


def test_a_formula_error_does_not_retype_its_column(importing):
    first, second = importing.log("item_id,title,price,ctr\na,#REF!,#VALUE!,inf\nb,Lamp,2.5,0.5\n```\n")
    assert (first.items, first.behavior) == ([Item(id="a")], {})
    assert second.items[0].attributes == {"price": 2.5}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('="007"', "007"),
        ("'007", "007"),
        ("np.int64(7)", "7"),
        ("b'a1'", "a1"),
        ("7.000000", "7"),
        ("\u200b7", "7"),
        ("１２", "12"),
        ("1.03E+02", "103"),
    ],
)
def test_wrapped_ids(cell, expected):
    assert read_id(cell) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "1E+17",
        "1.2e17",
        "9007199254740992.0",
        "1,234,567",
        "1\xa0031",
        "#NAME?",
        "[11, 12]",
        '{"id": 1}',
        "{1,2}",
        "a1,a2",
        "1|2|3",
        "1-Mar",
    ],
)
def test_what_is_not_one_whole_id_is_refused(cell):
    with pytest.raises(ValueError, match=r"xport|Restore"):
        read_single_id(cell)


def test_ids_that_lost_digits(importing):
    assert "15th digit" in importing.log_refusal("item_id\n1234567890123450000\n9234567890123470000\n")
    pyarrow.parquet.write_table(pyarrow.table({"item_id": np.array([123456789], "float32")}), "log.parquet")
    assert "rounded" in importing.refusal("table", "log.parquet")
    with pytest.raises(ValueError, match="rounded"):
        Item(id=np.float32(123456789))


def test_references_are_spelt_as_their_items():
    request = Request(id="r", items=[{"id": 12.0}, np.int64(3)], behavior={"12.0": {"click": 1}, 3: {"click": 0}})
    assert (lists([request]), list(request.behavior)) == ({"r": ["12", "3"]}, ["12", "3"])
    assert Request(id="r", items=[12], truth={"12.0": 2, np.int64(5): 1}).truth == {"12": 2, "5": 1}
    assert Request(id="r", items=["1.0", "1"], truth=["1.0", 1]).truth == ["1.0", 1]
    assert Request(id="r", items=["12.0"], truth=[12.0]).truth == ["12.0"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("['camping' 'trail running']", ["camping", "trail running"]),
        ("""["kids' books", 'tea, loose']""", ["kids' books", "tea, loose"]),
        ('{camping,"trail running",NULL}', ["camping", "trail running"]),
        ("[camping, trail running]", ["camping", "trail running"]),
        ("[np.int64(7), np.int64(8)]", ["7", "8"]),
        ("[ 7.  8.\n nan]", ["7", "8"]),
        ("array(['a', 'b'], dtype=object)", ["a", "b"]),
        ("[007, 1_0]", ["007", "1_0"]),
        ("[Ad] tents|maps", ["[Ad] tents", "maps"]),
        ("{}", []),
    ],
)
def test_lists_in_a_cell(cell, expected):
    assert read_list(cell) == expected


@pytest.mark.parametrize("cell", ["[0 1 ... 8 9]", "['a' 'b' ... 'z']", "[1, 2, 3...", '[{"sku": 1}]', "['a, 'b']"])
def test_a_list_that_is_cut_or_not_plain_is_refused(cell):
    with pytest.raises(ValueError, match=r"cut short|plain values|cannot read"):
        read_ids(cell)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.text("ab ,'\"\\[]}é.", min_size=1, max_size=12).map(str.strip).filter(bool), max_size=9))
def test_python_and_numpy_lists_read_back(texts):
    for printed in (texts, np.array(texts), np.array(texts, dtype=object), list(np.array(texts))):
        assert read_list(str(printed)) == texts


@pytest.mark.parametrize(
    "text",
    [
        'user_id,item_id,title,click\nu,"[11, 12]","[""A"", ""B""]","[0, 1]"\n',
        "user_id,item_ids,titles,clicks\nu,[11 12],['A' 'B'],[False  True]\n",
        'user_id,items,titles,clicked_items\nu,"{11,12}","{A,B}",{12}\n',
        "user_id,item_ids,titles,clicks\nu,11|12,A|B,0|1\n",
        "user_id,item_ids,titles,clicked_item_id\nu,[11 12],['A' 'B'],12\n",
        "user_id,items\nu,\"[{'id': 11, 'title': 'A', 'click': 0}\n {'id': 12, 'title': 'B', 'click': 1}]\"\n",
    ],
)
def test_a_row_for_each_request(importing, text):
    items = [Item(id="11", title="A"), Item(id="12", title="B")]
    behavior = {"11": {"click": 0}, "12": {"click": 1}}
    assert importing.log(text) == [Request(id="u", user=User(id="u"), items=items, behavior=behavior)]


def test_what_stands_beside_a_list(importing):
    row = {
        "user_id": "u",
        "history": [7, {"id": 8}],
        "items": [11, 12],
        "price": [3, 4],
        "rating": [None, 5],
        "dwell": 30,
    }
    first, second, empty = records(importing, [row, row | {"items": [12, 11]}, {"user_id": "v", "items": []}])
    assert lists([first, second, empty]) == {"u": ["11", "12"], "u~2": ["12", "11"], "v": []}
    assert [item.attributes for item in first.items] == [{"price": 3}, {"price": 4}]
    assert ([item.id for item in first.user.history], first.behavior) == (["7", "8"], {"12": {"rating": 5}})
    assert "not of one item: dwell" in importing.output
    assert "not one id" in importing.log_refusal('user_id,recs\nu,"[{11, 0.9}, {12, 0.8}]"\n')
    assert "an entry for each of the 3" in importing.log_refusal("item_ids,clicks\n[11 12 13],[0 1]\n")


def test_objects_in_cells(importing):
    row = {
        "user": {"id": 77, "interests": ["tea"], "age": 30},
        "item": {"id": "9007199254740993", "title": "Kettle", "stats": {"ctr": 0.5, "stock": 2}},
        "engagement": {"click": "1"},
        "extra": {"colour": "red", "dwell_s": 4, "variant": "b", "screen": "home"},
        "events": [{"liked": True}],
        "params": [{"key": "click", "value": 1}],
        "profile": {"recent": [{"dwell": 3}]},
    }
    (request,) = records(importing, [row], "--map", "user.screen=extra.screen")
    assert request.user == User(id="77", interests=["tea"], attributes={"screen": "home", "age": 30})
    attributes = {"stats": {"stock": 2}, "extra": {"colour": "red"}}
    assert request.items == [Item(id="9007199254740993", title="Kettle", attributes=attributes)]
    assert request.behavior == {"9007199254740993": {"click": 1, "ctr": 0.5, "dwell_s": 4}}


@pytest.mark.parametrize("cell", ['{""click"": 1, ""size"": 2}', "{'click': 1, 'size': 2}", "{click=1, size=2}"])
def test_behaviour_in_an_object_of_a_csv_file(importing, cell):
    (request,) = importing.log(f'item_id,extra\na,"{cell}"\n')
    assert (request.items[0].attributes, request.behavior) == ({"extra": {"size": 2}}, {"a": {"click": 1}})


def test_two_models_are_never_one_list(importing):
    text = "item,score,user,Algorithm\n11,4.1,1,ALS\n12,4.2,1,ALS\n13,3.9,1,ItemItem\n"
    assert "--map arm=Algorithm" in importing.log_refusal(text)
    assert lists(importing.log(text, "--map", "arm=Algorithm")) == {"ALS-1": ["12", "11"], "ItemItem-1": ["13"]}
    assert lists(importing.log(text, "--drop", "Algorithm")) == {"1": ["12", "11", "13"]}
    assert "two lists" in importing.log_refusal("user,item,score,by\n1,11,0.5,x\n1,11,0.7,y\n")
    importing("table", importing.write("a.csv", "user,item\n1,11\n"), importing.write("b.csv", "user,item\n1,12\n"))
    assert "give an --arm for each" in importing.output
    assert "only in spelling" in importing.log_refusal("arm,item_id\nControl,a\ncontrol,b\n")


def test_a_score_orders_a_list_with_no_positions(importing):
    text = "userID,itemID,prediction\n1,11,0.2\n1,12,0.9\n1,13,0.5\n"
    assert lists(importing.log(text)) == {"1": ["12", "13", "11"]}
    assert "score is blank" in importing.log_refusal(text + "1,14,\n")
    assert "--map score=" in importing.log_refusal(text, "--map", "position=prediction")
    unknown = text.replace("prediction", "als_score")
    assert not importing.log(unknown)[0].ordered
    assert lists(importing.log(unknown, "--map", "score=als_score")) == {"1": ["12", "13", "11"]}
    assert importing.log("user,item,als_score\n1,12,0.9\n1,11,0.2\n")[0].ordered


def test_columns_as_user_attributes_and_tags(importing):
    text = "user_id,item_id,platform,cohort,is_new,tags\nu,a,android,2024,1,x|y\n"
    (request,) = importing.log(
        text, "--map", "user.attributes.os=platform,user.cohort=cohort,tags=platform+is_new+tags"
    )
    assert request.user.attributes == {"os": "android", "cohort": 2024}
    assert (request.tags, request.items) == (["platform:android", "is_new:1", "x", "y"], [Item(id="a")])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("https://cdn.example/w_1,h_2/a.jpg", ["https://cdn.example/w_1,h_2/a.jpg"]),
        ("https://a.example/1, https://a.example/2", ["https://a.example/1", "https://a.example/2"]),
        ("['a, b.png' 'c.png']", ["a, b.png", "c.png"]),
        ("a.png|b.png", ["a.png", "b.png"]),
        ("", []),
    ],
)
def test_pictures(importing, cell, expected):
    (request,) = importing.log(f'item_id,image_url\na,"{cell}"\n')
    assert request.items == [Item(id="a", images=expected)]


def test_a_cover_that_is_no_picture_and_a_picture_that_is_no_list(importing):
    assert importing.log("item_id,cover\na,hard\n")[0].items == [Item(id="a", attributes={"cover": "hard"})]
    assert (Item(id="a", images="a.png").images, Item(id="a", images=[" ", None]).images) == (["a.png"], [])


def test_a_query_that_found_nothing_is_kept(importing):
    requests = importing.log("query,docid,rating\nkettle,d1,3.0\nmug,d5,\nno match,,\n", "--label", "rating")
    assert [(request.query, len(request.items)) for request in requests] == [("kettle", 1), ("mug", 1), ("no match", 0)]
    assert "1 request showed no item" in importing.output


def test_a_signal_becomes_the_truth(importing):
    text = "user_id,item_id,clicked,rating\nu,a,0,\nu,b,1,4\nv,a,0,\n"
    assert [request.truth for request in importing.log(text, "--truth", "clicked")] == [["b"], None]
    assert importing.log(text, "--truth", "rating")[0].truth == {"b": 4}
    assert "Did you mean 'click'" in importing.log_refusal(text, "--truth", "clik")


def test_a_log_is_read_into_memory_with_no_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"u{n},{'ab'[n % 2]},android,{item},{rating}\n" for n in range(20) for item, rating in (("x", 4), ("y", ""))
    ]
    Path("log.csv").write_text("user_id,arm,platform,item_id,rating\n" + "".join(rows))
    parser = argparse.ArgumentParser()
    log_options(parser)
    imported = read_input(parser.parse_args(["log.csv", "--sample=4", "--stratify=arm", "--map=user.os=platform"]))
    assert (sorted(request.arm for request in imported.requests), imported.available) == (["a", "a", "b", "b"], 20)
    request = sparse(imported.requests[0])
    assert (request["behavior"], request["user"]["attributes"]) == ({"x": {"rating": 4}}, {"os": "android"})
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
