"""Each folder comes in through the command, with the counts that its README gives."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from pytest_recjudge._files.labels import load_labels

pytestmark = pytest.mark.slow


def size(requests):
    return len(requests), sum(len(request.items) for request in requests)


def grades(requests, rater):
    labels = [label for label in load_labels(Path("golden"), "feed") if label.rater == rater]
    shown = {(request.id, item.id) for request in requests for item in request.items}
    assert {(label.case, label.item) for label in labels} == shown
    return Counter(label.score for label in labels)


def attributes(requests):
    return {name for request in requests for item in request.items for name in item.attributes}


def test_movielens(importing, shared_data):
    assert size(importing("movielens", shared_data("movielens"))) == (403, 4030)
    assert "61,337 ratings by 403 users, 1,090 tags and 9,125 films" in importing.output


def test_open_bandit(importing, shared_data):
    bts, random = (shared_data("open-bandit") / arm / "men" for arm in ("bts", "random"))
    arms = ("--arm", "bts", "--arm", "random")
    requests = importing("table", bts / "men.csv", random / "men.csv", *arms, "--items", bts / "item_context.csv")
    assert Counter(request.arm for request in requests) == {"bts": 5873, "random": 5653}
    assert Counter(r.arm for r in requests if r.behavior[r.items[0].id]["click"]) == {"bts": 46, "random": 23}
    assert attributes(requests) == {f"item_feature_{n}" for n in range(4)}


def test_chatreport(importing, shared_data):
    folder = shared_data("chatreport")
    levels = ("--levels", "no=0,partially=1,partially yes=1,partially no=1,partially helpful=1,yes=2")
    requests = importing("table", folder / "chatreport_test.csv", "--label", "gold,annotation_1,annotation_2", *levels)
    assert (size(requests), attributes(requests)) == ((7, 420), {"background"})
    assert grades(requests, "gold") == {0: 312, 1: 40, 2: 68}
    assert importing("table", folder / "chatreport_test_results.csv", "--label", "gpt35_guess", *levels) == requests
    assert grades(requests, "gpt35_guess").total() == 420


def test_climretrieve(importing, shared_data):
    requests = importing("table", shared_data("climretrieve") / "climretrieve_relevant.xlsx")
    assert (size(requests), grades(requests, "relevance")) == ((16, 323), {1: 64, 2: 103, 3: 156})
    assert attributes(requests) == {"report", "background_generic", "background_specific"}


def test_wands(importing, shared_data):
    path = shared_data("wands-binary") / "wands_2800_test_partial.csv"
    requests = importing("table", path, "--levels", "Not relevant=0,Relevant=1")
    assert (size(requests), grades(requests, "target")) == ((245, 1842), {0: 950, 1: 892})


def test_llmjudge(importing, shared_data):
    folder = shared_data("llmjudge")
    options = ("--queries", folder / "llm4eval_query_2024.txt", "--qrels", folder / "scores/Olz-halfbin.txt")
    requests = importing("trec", folder / "llmjudge_test_qrel_idx.txt", *options)
    assert size(requests) == (25, 4423)
    assert all(request.query for request in requests)
    assert grades(requests, "llmjudge_test_qrel_idx") == {0: 2005, 1: 1233, 2: 808, 3: 377}
    assert grades(requests, "Olz-halfbin").total() == 4423


def test_sns_bench(importing, shared_data):
    records = json.loads((shared_data("sns-bench") / "Note-QueryCorr-topic.json").read_text(encoding="utf-8"))
    with open("pairs.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["query", "text", "grade"])
        for record in records:
            parts = re.search(r"Query:(.*?)Notes?:(.*)", record["content"].strip("`\n "), re.S)
            writer.writerow([*parts.groups(), record["answer"]])
    requests = importing("table", "pairs.csv")
    assert (size(requests), grades(requests, "grade")) == ((422, 473), {-1: 111, 0: 74, 1: 78, 2: 103, 3: 107})
    # The README counts queries without regard to letter case.
    assert len({request.query.lower() for request in requests}) == 413
