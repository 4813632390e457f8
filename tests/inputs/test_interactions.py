import csv
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from pytest_recjudge._files.labels import load_labels

CUT = ("--length", 2, "--min-history", 1)
LOG = """user,item,rating,timestamp,email
007,a,5,2026-05-01,x@example.com
007,b,1,2026-05-04,x@example.com
007,c,3,2026-05-11,x@example.com
007,d,4,2026-05-11,x@example.com
007,e,2,2026-05-12,x@example.com
8,a,4,2026-05-20,y@example.com
,a,4,2026-05-20,
"""


def training():
    with open("golden/train/feed.csv", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def catalogue():
    return [json.loads(line) for line in Path("golden/catalogue/feed.jsonl").read_text(encoding="utf-8").splitlines()]


def history(request):
    return [item.id for item in request.user.history]


def test_a_log_becomes_a_set_a_catalogue_and_a_training_part(importing):
    items = importing.write("items.csv", "id,title,genres\na,Salt Road,War|Drama\nz,Unseen,\n")
    (request,) = importing("interactions", importing.write("log.csv", LOG), "--items", items, *CUT)
    assert (request.user.id, request.time) == ("007", datetime(2026, 5, 11, tzinfo=UTC))
    assert (history(request), request.truth, request.items, request.behavior) == (["a", "b"], ["d"], [], {})
    assert request.user.attributes == {"history_length": 2, "days_since_first": 10, "days_since_last": 7}
    assert training() == [
        ["user", "item", "rating", "timestamp"],
        ["007", "a", "5.0", "2026-05-01"],
        ["007", "b", "1.0", "2026-05-04"],
        ["8", "a", "4.0", "2026-05-20"],
    ]
    assert catalogue()[0] == {"id": "a", "title": "Salt Road", "category": "War", "attributes": {"genres": "War|Drama"}}
    assert [item["id"] for item in catalogue()] == list("azbcde")
    assert Path("golden/train/.gitignore").read_text() == "*\n"
    assert "1 row with no user" in importing.output
    assert "left out: email" in importing.output


@pytest.mark.parametrize(
    ("options", "truth"), [(("--min-rating", 2), ["d", "e"]), (("--truth", "rating"), {"d": 4, "e": 2})]
)
def test_what_counts_as_truth(importing, options, truth):
    assert importing("interactions", importing.write("log.csv", LOG), *CUT, *options)[0].truth == truth


@pytest.mark.parametrize("options", [(), ("--per-user", 3), ("--at", "2026-05-15"), ("--sample", 3)])
def test_nothing_that_is_held_out_is_in_a_history_or_the_training_part(importing, options):
    chance = random.Random(0)
    events = {
        f"i{n}": (f"u{chance.randrange(20)}", datetime(2026, 5, chance.randint(1, 28), tzinfo=UTC)) for n in range(200)
    }
    rows = "".join(f"{user},{item},{time.timestamp():.0f}\n" for item, (user, time) in events.items())
    requests = importing("interactions", importing.write("log.csv", "user,item,ts\n" + rows), *CUT, *options)
    trained = {item for _, item, _ in training()[1:]}
    for request in requests:
        before = {item for item, (user, time) in events.items() if user == request.user.id and time < request.time}
        assert set(history(request)) == before
        assert {item for item in trained if events[item][0] == request.user.id} <= before
        assert request.truth
        assert not set(request.truth) & (before | trained)
    assert len(trained) > 40


def test_one_time_for_all_cuts_every_users_training(importing):
    (request,) = importing("interactions", importing.write("log.csv", LOG), *CUT, "--at", "2026-05-03")
    assert (history(request), request.truth, [row[1] for row in training()[1:]]) == (["a"], None, ["a"])


@pytest.mark.parametrize(
    "spell",
    [
        lambda day: f"{day:%Y%m%d}",
        lambda day: f"{day.timestamp() * 1000:.0f}",
        lambda day: f"{day:%d/%m/%Y}",
        lambda day: f"{day + timedelta(hours=8):%Y-%m-%dT%H:%M:%S}+08:00",
    ],
)
def test_spellings_of_the_time(importing, spell):
    days = [datetime(2026, month, day, tzinfo=UTC) for month, day in ((4, 30), (5, 2), (6, 1))]
    rows = "".join(f"u,i{n},{spell(day)}\n" for n, day in enumerate(days))
    (request,) = importing("interactions", importing.write("log.csv", "user,item,created_at\n" + rows), *CUT)
    assert (request.time, history(request), request.truth) == (days[1], ["i0"], ["i1", "i2"])


def test_what_a_log_says_of_items_and_users_is_taken_from_before_the_request(importing):
    text = "user,item,time,title,plan,device\nu,a,1,Stove,free,x\nu,b,2,Tarp,paid,x\nu,c,3,Lamp,paid,x\n"
    (request,) = importing("interactions", importing.write("log.csv", text), *CUT, "--map", "user.plan=plan")
    assert (request.user.attributes["plan"], catalogue()[1]) == ("free", {"id": "b", "title": "Tarp"})


def test_the_training_part_has_the_sets_pseudonyms(importing):
    (request,) = importing("interactions", importing.write("log.csv", LOG), *CUT, "--pseudonymise")
    users = [row[0] for row in training()[1:]]
    assert users[:2] == [request.user.id] * 2
    assert all(user.startswith("u-") for user in users)


def test_parquet_keeps_its_types(importing):
    polars = pytest.importorskip("polars")
    log = polars.DataFrame({"user": [1, 1, 1], "item": [7, 8, 9], "at": [datetime(2026, 5, n) for n in (1, 2, 3)]})
    log.write_parquet("log.parquet")
    assert importing("interactions", "log.parquet", *CUT)[0].truth == ["8", "9"]
    assert polars.read_parquet("golden/train/feed.parquet").equals(log.head(1))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("user,item\nu,a\n", CUT, "--map time=COLUMN"),
        (LOG.replace("2026-05-04", ""), CUT, "log.csv:3: timestamp is blank"),
        (LOG.replace("2026-05-04", "2026-13-04"), CUT, "log.csv:3: timestamp: '2026-13-04' is not a time"),
        (LOG.replace("b,1,", "b,bad,"), CUT, "log.csv:3: rating: 'bad' is not a number"),
        (LOG, (), "Lower --min-history or --length"),
        (LOG, (*CUT, "--train", "log.csv", "--force"), "an input of the import"),
    ],
    ids=range(6),
)
def test_refusals(importing, text, options, message):
    assert message in importing.refusal("interactions", importing.write("log.csv", text), *options)


@pytest.mark.slow
def test_movielens_is_cut_alike_by_both_commands(importing, shared_data):
    def cut(*args):
        requests = importing(*args)
        return [(one.id, one.time, history(one), one.truth, one.user.attributes) for one in requests], training()

    assert cut("interactions", shared_data("movielens") / "ratings.csv") == cut("movielens", shared_data("movielens"))


def test_importing_again_keeps_peoples_labels(importing):
    def labels():
        return {(label.item, label.rater): label.score for label in load_labels(Path("golden"), "feed")}

    (request,) = importing.log("query,item_id,grade\nq,a,1\nq,b,1\nq,gone,1\n")
    path = Path("golden/labels/feed.csv")
    written = path.read_text(encoding="utf-8").replace("source\n", "source,note\n")
    path.write_text(written + f"{request.id},a,relevance,ann,0,human,'=off topic\n", encoding="utf-8")
    importing.log("query,item_id,grade\nq,a,2\nq,b,\n")
    assert labels() == {("a", "grade"): 2, ("b", "grade"): 1, ("a", "ann"): 0}
    assert "ann,0,human,'=off topic\n" in path.read_text(encoding="utf-8")
    path.write_text("case,item,ann,bo\nq,a,1,2\n")
    assert "Move it into" in importing.log_refusal("query,item_id,grade\nq,a,2\n", "--out", "feed", "--force")
    assert path.read_text() == "case,item,ann,bo\nq,a,1,2\n"
