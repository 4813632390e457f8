import json
import zipfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest

from pytest_recjudge._files.labels import load_labels
from pytest_recjudge._model.request import Item, Request, User
from pytest_recjudge._tables import limits

HEADER = ["request_id", "user_id", "time", "position", "item_id", "title", "price", "click", "dwell_s"]
CLEAN = (
    "request_id,user_id,time,position,item_id,title,price,click,dwell_s\n"
    "1,007,2026-05-01T09:00:00,2,13,null,1200,0,\n"
    "1,007,2026-05-01T09:00:00,1,12,NA,2.5,1,31.5\n"
    '2,8,2026-05-13T00:00:00,1,012,"帐篷, ""new""\nline",3,0,0\n'
)
ROWS = [
    [1, "007", datetime(2026, 5, 1, 9), 2, 13, "null", 1200.0, False, None],
    [1, "007", datetime(2026, 5, 1, 9), 1, 12, "NA", 2.5, True, 31.5],
    [2, "8", datetime(2026, 5, 13), 1, "012", '帐篷, "new"\nline', 3.0, False, 0.0],
]
EXPECTED = [
    Request(
        id="1",
        time="2026-05-01T09:00:00",
        user=User(id="007"),
        items=[
            Item(id="12", title="NA", attributes={"price": 2.5}),
            Item(id="13", title="null", attributes={"price": 1200}),
        ],
        behavior={"12": {"click": 1, "dwell_s": 31.5}, "13": {"click": 0}},
    ),
    Request(
        id="2",
        time="2026-05-13",
        user=User(id="8"),
        items=[Item(id="012", title='帐篷, "new"\nline', attributes={"price": 3})],
        behavior={"012": {"click": 0, "dwell_s": 0}},
    ),
]
FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and blank rows": "Feed export, May\n,,,\n\n" + CLEAN.replace("\n2,8", "\n,,,,\n\n2,8") + "\n\n",
    "header spelling": CLEAN.replace(
        ",".join(HEADER), " Request ID ,UserId,TIME,Pos,Item-Id,Title,PRICE,Clicked,Dwell (s)"
    ),
    "joined files": CLEAN.replace("\n2,8", "\n" + ",".join(HEADER) + "\n2,8"),
    "a row of sums": CLEAN + 'Total,,,,,,"1,205.5",1,31.5\n',
    "named after the item": CLEAN.replace("item_id,title", "Post ID,Post Title"),
    "floated ids": CLEAN.replace("\n1,", "\n1.0,").replace(",1,12,", ",1.0,12.0,"),
    "full-width": CLEAN.replace("2.5", "２．５"),
    "slashes": CLEAN.replace("2026-05-01T09:00:00", "2026/5/1 9:00").replace("2026-05-13T00:00:00", "2026年5月13日"),
    "day first": CLEAN.replace("2026-05-01T09:00:00", "01/05/2026 9:00").replace("2026-05-13T00:00:00", "13/05/2026"),
    "semicolons": CLEAN.replace(",", ";").replace("篷;", "篷,").replace(".5", ",5").replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t").replace("篷\t", "篷,"),
}


def workbook(rows, name="log.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)
    return book


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_ordinary_files_give_the_clean_result(importing, text):
    assert importing.log(text) == EXPECTED


def test_a_workbook(importing):
    book = workbook([["Feed export"], [], HEADER, *ROWS])
    book.active["E6"], book.active["E6"].number_format = 12, "000"
    book.active["I4"].number_format = "0.0"
    book.create_sheet("Notes", 0).append(["title", "what the post is called"])
    book.save("log.xlsx")
    assert importing("table", "log.xlsx") == EXPECTED
    book.copy_worksheet(book["Sheet"])
    book.save("log.xlsx")
    assert "--sheet" in importing.refusal("table", "log.xlsx")
    assert importing("table", "log.xlsx", "--sheet", "Sheet Copy") == EXPECTED


def test_parquet(importing):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = dict(zip(HEADER, map(list, zip(*ROWS, strict=True)), strict=True))
    columns |= {"item_id": ["13", "12", "012"], "time": arrow.array(columns["time"], arrow.timestamp("ns"))}
    parquet.write_table(arrow.table(columns), "log.parquet")
    assert importing("table", "log.parquet") == EXPECTED


def test_json_lines(importing):
    records = [{key: value for key, value in zip(HEADER, row, strict=True) if value is not None} for row in ROWS]
    importing.write("log.jsonl", "".join(json.dumps(record, default=str) + "\n" for record in records))
    assert importing("table", "log.jsonl") == EXPECTED


def test_workbooks_that_would_mislead(importing):
    workbook([["item_id", "title"], [1, "=A2"]])
    assert "B2 is a formula" in importing.refusal("table", "log.xlsx")
    workbook([["item_id", "title"], [1.2345678901234567e18, "One"]])
    assert "rounded" in importing.refusal("table", "log.xlsx")
    with zipfile.ZipFile("log.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(20 * 2**20))
    assert "unpacks to" in importing.refusal("table", "log.xlsx")


def test_quotes_in_a_warehouse_tsv_are_text(importing):
    for titles in (['"Hi" he said', "b"], ['"Open', 'a 12"']):
        requests = importing.log("item_id\ttitle\n" + "".join(f"{n}\t{title}\n" for n, title in enumerate(titles)))
        assert [request.items[0].title for request in requests] == titles


@pytest.mark.parametrize(
    ("cells", "option", "value", "expected"),
    [
        ("01/02/2026;;", "--date-order", "dmy", (datetime(2026, 2, 1), None)),
        ("01/02/2026;;", "--date-order", "mdy", (datetime(2026, 1, 2), None)),
        ("2026-05-01 08:00;1777597200;", "--timezone", "Asia/Shanghai", (datetime(2026, 5, 1, tzinfo=UTC), None)),
        (";;1,234", "--decimal", "comma", (None, 1.234)),
        (";;1.234", "--decimal", "comma", (None, 1234)),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(importing, cells, option, value, expected):
    text = f"item_id;time;published_at;price\na;{cells}\n"
    assert "log.csv:2" in importing.log_refusal(text)
    assert option in importing.output
    (request,) = importing.log(text, option, value)
    assert (request.time, request.items[0].attributes.get("price")) == expected


def test_other_encodings_are_named_and_never_guessed(importing):
    importing.write("log.csv", CLEAN, "gbk")
    assert "log.csv:4: the text is not UTF-8" in importing.refusal("table", "log.csv")
    assert "--encoding gbk" in importing.output
    assert importing("table", "log.csv", "--encoding", "gbk") == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("1,007,2026-05-01T09:00:00,1", "1,9,2026-05-01T09:00:00,1"), (), "user_id is '9', but '007'"),
        (CLEAN.replace(",2,13", ",1,13"), (), "position 1 at log.csv:2 too"),
        (CLEAN.replace("NA,", "N,A,"), (), "more cells"),
        (CLEAN.replace('line"', "line"), (), "log.csv:4: a quoted cell"),
        (CLEAN.replace("31.5", "long"), (), "dwell_s: 'long' is not a number"),
        (CLEAN.replace("price", "Title"), (), "two columns"),
        (CLEAN + "Total,,,1,,,,1,\n", (), "no item"),
        ("a,b\n1,2\n", (), "--map item_id=COLUMN"),
        (CLEAN, ("--map", "text=titel"), "Did you mean 'title'"),
        (CLEAN, ("--map", "sku=item_id"), "item_id=sku"),
        (CLEAN, ("--drop", "emial"), "no such column or field"),
        (CLEAN, ("--stratify", "arm", "--sample", "1"), "--map arm=COLUMN"),
        (CLEAN, ("--encoding", "base64"), "not a text encoding"),
        (CLEAN, ("--out", "log.csv"), "a set ends in"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals_leave_no_file(importing, text, options, message):
    assert message in importing.log_refusal(text, *options)


def test_behaviour_labels_and_arms_never_become_attributes(importing):
    behaviour = (
        "isClicked click_7d user_click_count DwellTimeMs watch_ratio liked purchased add_to_cart rating 停留时长"
    )
    labels = "label human_grade rater_2 relevance gpt4_guess model_score pCTR"
    hidden = f"{behaviour} {labels} exp_id ab_bucket variant_name is_treatment 实验名".split()
    kept = ["age_group", "price", "warmth", "duration_s", "sponsored"]
    names = ",".join(hidden + kept)
    cells = ",".join("1" * len(hidden + kept))
    importing.write("items.csv", f"item_id,{names}\na,{cells}\n")
    importing.write("users.csv", f"user_id,{names}\nu,{cells}\n")
    (request,) = importing.log(
        f"user_id,item_id,{names}\nu,a,{cells}\n", "--items", "items.csv", "--users", "users.csv"
    )
    assert list(request.items[0].attributes) == list(request.user.attributes) == kept
    assert len(request.behavior["a"]) == 10
    assert all(name in importing.output for name in hidden[10:] + kept)


def test_an_arm_is_also_known_by_its_values(importing):
    rows = [f"{'ab'[n % 2]},i{n},{n % 2 + 7},{['Control', 'Treatment'][n % 3 == 0]},{n % 5 == 0}\n" for n in range(40)]
    requests = importing.log("arm,item_id,build,side,sponsored\n" + "".join(rows))
    assert list(requests[0].items[0].attributes) == ["sponsored"]
    assert "looking like an arm: build, side" in importing.output


def test_joins_and_mapped_columns(importing):
    importing.write("items.csv", "id,name,blurb,zip\na,Tent,Dry,01234\nh,Stove,,5\nz,Unused,,6\n")
    importing.write("users.csv", 'id,profile,interests,history\nu,A camper,"[""tents"", ""maps""]",h gone\n')
    (request,) = importing.log(
        "s,n,who,thing,took\n1,2,u,a,3\n1,2,u,b,\n",
        *("--items", "items.csv", "--users", "users.csv"),
        *("--map", "request_id=s+n,user_id=who,item_id=thing", "--map", "text=blurb,behavior.seconds=took"),
    )
    assert request == Request(
        id="1-2",
        user=User(
            id="u",
            profile="A camper",
            interests=["tents", "maps"],
            history=[Item(id="h", title="Stove", attributes={"zip": "5"}), Item(id="gone")],
        ),
        items=[Item(id="a", title="Tent", text="Dry", attributes={"zip": "01234"}), Item(id="b")],
        behavior={"a": {"seconds": 3}},
    )
    assert "2 of the log's 4 items are not in it" in importing.output
    assert "zip (text, because of '01234')" in importing.output


def test_a_slot_that_stands_alone_keeps_its_position(importing):
    requests = importing.log("time,position,item_id\n2026-05-01,3,a\n2026-05-01,1,b\n")
    assert [request.behavior for request in requests] == [{"a": {"logged_position": 3}}, {"b": {"logged_position": 1}}]


def test_graded_pairs_become_a_set_and_labels(importing):
    text = "Question,Passage,gold\nWhy?,One,Yes\nHow?,One,no\nWhy?,One,Partially\nWhy?,Two,\n"
    importing.log(text)
    assert "No labels are written" in importing.output
    assert "'partially'" in importing.log_refusal(text, "--levels", "no=0,yes=2")
    why, how = importing.log(text, "--levels", "no=0,partially=1,yes=2", "--label-source", "human")
    assert (why.query, why.ordered, [item.text for item in why.items]) == ("Why?", False, ["One", "One", "Two"])
    labels = load_labels(Path("golden"), "feed")
    assert [(label.case, label.item, label.score) for label in labels] == [
        (why.id, why.items[0].id, 2),
        (why.id, why.items[1].id, 1),
        (how.id, how.items[0].id, 0),
    ]
    assert {(label.dimension, label.rater, label.source) for label in labels} == {("relevance", "gold", "human")}


def test_sampling_is_whole_seeded_and_stratified(importing):
    rows = [f"r{r},{'rare' if r < 2 else 'ab'[r % 3 == 0]},{n},i{n}\n" for n in (1, 2, 3) for r in range(92)]

    def sample(rows, *options):
        requests = importing.log("request_id,arm,position,item_id\n" + "".join(rows), "--sample", 10, *options)
        assert [len(request.items) for request in requests] == [3] * 10
        return {request.id: request.arm for request in requests}

    assert sample(rows) == sample(rows[::-1]) != sample(rows, "--seed", 1)
    assert Counter(sample(rows, "--stratify", "arm").values()) == {"a": 6, "b": 3, "rare": 1}
    assert "10 requests of 92" in importing.output


def test_files_are_replaced_only_on_request_and_only_together(importing):
    log = importing.write("May feed.csv", "query,title,grade\nq,One,1\n")
    assert importing.status("table", log) == 0
    made = Path("golden/sets/May-feed.jsonl")
    before = made.read_bytes()
    importing.write(log, "query,title,grade\nq,Two,1\n")
    assert "--force" in importing.refusal("table", log)
    Path("golden/labels/May-feed.csv").unlink()
    Path("golden/labels").rmdir()
    importing.write("golden/labels", "in the way")
    assert "May-feed.csv: cannot write" in importing.refusal("table", log, "--force")
    assert made.read_bytes() == before


PRIVATE = "user_id,time,query,item_id,email,profile,grade\nalice77,2026-05-01,q,a,a@example.com,Secret,1\n"


def test_pseudonyms_need_a_key_to_be_made_again(importing, monkeypatch):
    def pseudonym():
        (request,) = importing.log(PRIVATE, "--pseudonymise", "--drop", "email,user.profile")
        written = "".join(path.read_text(encoding="utf-8") for path in Path("golden").rglob("*.*"))
        assert not [word for word in ("alice77", "example.com", "Secret") if word in written]
        assert [label.case for label in load_labels(Path("golden"), "feed")] == [request.id]
        return request.user.id

    unkeyed = pseudonym()
    assert pseudonym() != unkeyed
    monkeypatch.setenv("RECJUDGE_PSEUDONYM_KEY", "sixteen characters or more")
    assert pseudonym() == pseudonym() != unkeyed
    monkeypatch.setenv("RECJUDGE_PSEUDONYM_KEY", "short")
    assert "guess" in importing.log_refusal(PRIVATE, "--pseudonymise")


def test_a_copy_of_the_user_id_is_not_let_through(importing):
    assert "--drop login" in importing.log_refusal("user_id,item_id,login\nalice77,a,alice77\n", "--pseudonymise")


def test_only_a_row_of_sums_is_left_out_as_one(importing):
    requests = importing.log("query,item_id,click\nTotal,a,1\nTotal,,1\n")
    assert [(request.query, len(request.items)) for request in requests] == [("Total", 1)]
    assert "left out as totals: line 3" in importing.output


def test_a_log_with_nothing_for_a_judge_to_read_says_so(importing):
    importing.log("item_id,caption\na,Tents\n")
    assert "--map title=COLUMN" in importing.output
    importing.log("item_id,caption\na,Tents\n", "--map", "title=caption")
    assert "warning" not in importing.output


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("app_version", ["5.10", "5.11"], ["5.10", "5.11"]),
        ("app", ["5.9", "5.10"], ["5.9", "5.10"]),
        ("price", ["2.50", "3.25", "4"], [2.5, 3.25, 4]),
        ("price", ["2.0", "3.25"], [2, 3.25]),
    ],
)
def test_versions_stay_text(importing, name, cells, values):
    requests = importing.log(f"item_id,{name}\n" + "".join(f"a,{cell}\n" for cell in cells))
    assert [request.items[0].attributes[name] for request in requests] == values


def test_an_item_table_as_public_data_has_it(importing):
    product = {
        "parent_asin": "B1",
        "categories": [["Beauty", "Soap"]],
        "authors": "Ann Reed|Bo Li",
        "description": ["Mild.", "", "Pink."],
        "images": [{"large": None, "hi_res": "soap.jpg"}],
    }
    (request,) = importing.log("item_id\nB1\n", "--items", importing.write("items.jsonl", json.dumps(product)))
    attributes = {name: product[name] for name in ("categories", "authors")}
    fields = {"category": "Beauty", "author": "Ann Reed", "text": "Mild.\nPink.", "images": ["soap.jpg"]}
    assert request.items == [Item(id="B1", attributes=attributes, **fields)]


def test_a_sample_has_every_spelling_of_its_requests_and_the_limit_counts_only_those(importing, monkeypatch):
    text = "request_id,item_id\n" + "".join(f"{n % 2}{'.0' * (n > 3)},i{n}\n" for n in range(8))
    monkeypatch.setattr(limits, "LOG_ROWS", 4)
    assert "8 rows are past the limit of 4" in importing.log_refusal(text)
    (request,) = importing.log(text, "--sample", 1)
    assert [item.id for item in request.items] == [f"i{n}" for n in range(int(request.id), 8, 2)]
