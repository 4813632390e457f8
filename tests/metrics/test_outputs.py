"""What a recommender may return."""

from collections import Counter, namedtuple
from datetime import datetime
from itertools import count
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pytest_recjudge import Item, Recommender, evaluate

from .conftest import ids_of, users

# As they stand in the rows; the best is 3, and then 1.
IDS, SCORES = [1, 3, 2], [0.5, 0.9, 0.2]
RANKED = {"user_id": [7] * 3, "item_id": [2, 3, 1], "rank": [3, 1, 2], "score": SCORES}
LOWEST = np.finfo("float32").min
Rating = namedtuple("Rating", "user_id movie_id rating")


class ItemList:
    """As LensKit's, it is no sequence."""

    def to_df(self):
        return pd.DataFrame({"item_id": IDS, "item_num": [0, 1, 2], "score": SCORES})


def served(output, **request):
    [result] = evaluate([{"id": "r", **request}], ["hit@1"], recommender=lambda _: output)
    return result


FORMS = {
    "ids": [3, 1, 2],
    "array": np.array([3, 1, 2]),
    "whole floats": np.array([3.0, 1.0, 2.0]),
    "array of text": np.array(["3", "1", "2"]),
    "one row": np.array([[3, 1, 2]]),
    "one column": np.array([[3], [1], [2]]),
    "Arrow column": pa.table({"id": [3, 1, 2]})["id"],
    "Polars series": pl.Series([3, 1, 2]),
    "pairs": [(np.int32(1), np.float32(0.5)), ("3", 1), (2, 0.2)],
    "pairs of counts": Counter([2, 1, 1, 3, 3, 3, 3]).most_common(),
    "pairs, score first": list(zip(SCORES, IDS, strict=True)),
    "pairs of items": [(Item(id="1"), 0.5), ({"id": 3}, 0.9), (2, 0.2)],
    "matrix of pairs": np.array([IDS, SCORES]).T,
    "ids and scores": (np.array(IDS), np.array(SCORES)),
    "lists of ids and scores": (IDS, SCORES),
    "scores and ids": (np.array(SCORES, "float32"), np.array(IDS)),
    "faiss, distances": (np.array([[0, 1, 4, -LOWEST]], "float32"), np.array([[3, 1, 2, -1]])),
    "faiss, inner products": (np.array([[4, 1, 0, LOWEST]], "float32"), np.array([[3, 1, 2, -1]])),
    "implicit, filtered": (np.array([3, 1, 2, 9]), np.array([0.9, 0.5, 0.2, LOWEST], "float32")),
    "padded": [3, 1, 2, -1, "[PAD]"],
    "masked": [(9, -np.inf), *zip(IDS, SCORES, strict=True)],
    "dict of scores": {"2": 0.2, "1": 0.5, "3": 0.9},
    "counter": Counter([2, 1, 1, 3, 3, 3]),
    "a vector store's reply": {"ids": [["3", "1", "2"]], "distances": [[0.1, 0.2, 0.3]], "documents": None},
    "some dicts with scores": [{"id": np.int64(3)}, {"item_id": 1}, {"id": 2, "score": np.float32(0.5)}],
    "dicts": [{"itemId": item, "score": score} for item, score in zip(IDS, SCORES, strict=True)],
    "dicts with distances": [{"id": item, "distance": 1 - score} for item, score in zip(IDS, SCORES, strict=True)],
    "named tuples": [Rating(7, *pair) for pair in zip(IDS, SCORES, strict=True)],
    "a service's reply": {"recommendationId": "x", "items": IDS, "scores": SCORES},
    "frame": pd.DataFrame({"movieId": IDS, "score": SCORES}),
    "frame with an index": pd.DataFrame({"score": SCORES}, index=pd.Index(IDS, name="item")),
    "frame with answers": pd.DataFrame({"itemID": IDS, "prediction": SCORES, "clicked": 1, "label": 0}),
    "frame of one row": pl.DataFrame({"user": [7], "items": [IDS], "scores": [SCORES]}),
    "wide frame": pd.DataFrame([{"rec_10": 2, "rec_1": 3, "rec_2": 1, "rec_11": None}]),
    "tied ranks": pd.DataFrame({"item_id": [1, 2, 3], "rank": [2, 2, 1]}),
    "pandas ranks": pd.DataFrame(RANKED),
    "Polars ranks": pl.DataFrame(RANKED),
    "Arrow ranks": pa.table(RANKED),
    "LensKit": ItemList(),
    "series of scores": pd.Series(SCORES, index=IDS),
    "series of distances": pd.Series([0.1, 0.2, 0.3], index=[3, 1, 2], name="distance"),
    "series of ids": pd.Series([3, 1, 2], index=[7, 8, 9], name="item_id"),
    "series of whole floats": pd.Series([3.0, 1.0, 2.0]),
    "value_counts": pd.Series([3, 3, 3, 1, 1, 2]).value_counts(),
    "size": pd.DataFrame({"sku": [3, 3, 3, 1, 1, 2]}).groupby("sku").size(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_same_list(form):
    result = served(FORMS[form])
    assert (result.error, result.request.items) == (None, [Item(id=item) for item in "312"])


@pytest.mark.parametrize(
    "output",
    [
        ([5, 101], [0.4, 0.9]),
        (np.array([0.9, 0.4]), np.array([101, 5])),
        [(5, 4), (101, 9)],
        [[5, 0.4], [101, 0.9]],
        [[101, 5], [0.9, 0.4]],
        [["101", "5"]],
        pd.Series([107.0, 500.0]).replace({107: 101, 500: 5}),
    ],
    ids=repr,
)
def test_two_items_are_read_where_that_is_certain(output):
    assert ids_of(served(output)) == ["101", "5"]


@pytest.mark.parametrize(
    "output",
    [
        pd.Series([9, 3], index=[101, 5]),
        pd.Series([9.0, 3.0], index=["a", "b"]),
        pd.Series([0.9, 0.3]),
        np.array([[101, 5]]),
        np.array([[101, 9], [5, 4], [7, 1]]),
        ([101, 5], [9, 4]),
        ((101, 5), (9, 4)),
        (np.array([101, 5, 7]), np.array([9, 4, 1])),
        [(9.0, 101), (4.0, 5)],
        (np.array([101, 5, 7]), np.array([0.1, 0.4, 0.9])),
        [(101, 1), (5, 2), (7, 3)],
        {101: 1, 5: 2, 7: 3},
        {0: 101, 1: 5, 2: 7},
        list(enumerate([101, 5, 7])),
        list(enumerate("ab")),
    ],
    ids=repr,
)
def test_ids_are_never_guessed_and_both_ways_to_say_them_are_shown(output):
    error = served(output).error
    assert "ids alone, best first" in error
    assert '[{"id": 101, "score": ' in error


def test_a_tensor_is_read_as_an_array_is():
    torch = pytest.importorskip("torch")
    scores = torch.tensor([0.0, 0.5, 0.2, 0.9], requires_grad=True)
    best = torch.topk(scores, 3)
    for output in (best, best.indices, list(best.indices), zip(*reversed(best), strict=True), scores[None].topk(3)):
        assert ids_of(served(output)) == ["3", "1", "2"]


async def endless_stream(request):
    for item in count():
        yield item


@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize("endless", [lambda request: ({"id": item} for item in count()), endless_stream])
def test_an_endless_generator_is_refused(endless, batch):
    run = evaluate(users(2), ["hit@1"], recommender=Recommender(endless, batch=batch))
    assert all("returned more than" in result.error for result in run)


def test_a_recommender_whose_lists_never_end_is_given_up():
    calls = count()
    evaluate(users(100), ["hit@1"], recommender=Recommender(lambda request: count(next(calls)), concurrency=1))
    assert next(calls) <= 12


def test_ids_of_other_types():
    assert ids_of(served([UUID(int=1)])) == [str(UUID(int=1))]
    assert ids_of(served(((3, 0.9), (1, 0.8)))) == ["3", "1"]


def test_numpy_values_and_marks_for_no_value_become_plain():
    attributes = {"a": np.float32(0.5), "b": float("nan"), "c": np.arange(2), "d": pd.NA, "e": datetime(2026, 5, 1)}
    fields = {"title": float("nan"), "published_at": np.datetime64("2026-05-01", "ns"), "expires_at": pd.NaT}
    [item] = served([{"id": 1, "attributes": attributes, **fields}]).request.items
    assert item.attributes == {"a": 0.5, "b": None, "c": [0, 1], "d": None, "e": "2026-05-01T00:00:00"}
    assert (item.title, item.published_at, item.expires_at) == (None, datetime(2026, 5, 1), None)


def test_a_frames_other_columns_are_fields_or_attributes():
    frame = pd.DataFrame({"item_id": [1], "title": ["One"], "price": [2.5], "score": [0.3], "user_id": [7]})
    assert served(frame).request.items == [Item(id="1", title="One", attributes={"price": 2.5})]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (np.array(SCORES), "return ids"),
        ([1, float("nan")], "returned nan"),
        ([None], "returned None"),
        ([True], "returned True"),
        (np.array([2**24 + 1], dtype="float32"), "return ids"),
        (np.array(5), "return an ordered list"),
        ((np.array([]), np.array([])), "an empty list"),
        (np.array([]), "an empty list"),
        (pd.DataFrame({"name": ["a"]}), "name the one with the ids item_id"),
        (pd.DataFrame({"item_id": [1, 2], "rank": [1, None]}), "rank or score is blank"),
        ([(1, 0.5), (2, float("nan"))], "rank or score is blank"),
        (pd.DataFrame({"item_id": [1, None], "rank": [1, 2]}), "an item with no id"),
        (np.array([-1, -1]), "an empty list"),
        ((np.array([1, 2, 3]), np.zeros(3)), "the same score or rank"),
        (pd.DataFrame({"item_id": [1, 2], "score": 0}), "the same score or rank"),
        (pd.DataFrame({"item_id": [1, 2, 3, 4], "rank": [1, 2, 1, 2]}), "as if two lists were mixed"),
        (pd.DataFrame({"item_id": [1, 2], "als_score": [1, 2], "title": "T"}), "not in the order of 'als_score'"),
        ({"id": 1, "score": 0.5}, "the one item"),
        ({"error": "down"}, "return an ordered list"),
        (pd.DataFrame({"item_id": [1, 2], "user_id": [7, 8]}), "several users"),
    ],
)
def test_what_is_no_list_of_items_is_the_recommenders_failure(output, message):
    assert message in served(output).error


def in_batches(output):
    requests = [{"id": f"r{n}", "user": {"id": n}} for n in (7, 8)]
    return list(evaluate(requests, ["hit@1"], recommender=Recommender(lambda _: output, batch=2)))


@pytest.mark.parametrize(
    "output",
    [
        [[1, 2], [3, 4]],
        np.array([[1, 2], [3, 4]]),
        (np.array([[1, 2], [3, 4]]), np.array([[0.9, 0.1], [0.9, 0.1]])),
        (np.array([[0.1, 0.9], [0.1, 0.9]]), np.array([[1, 2], [3, 4]])),
        pa.array([[1, 2], [3, 4]]),
        pd.Series({8: [3, 4], 7: [1, 2]}),
        pd.DataFrame({"userId": [8, 7], "recommendations": [[Rating(8, 4, 1), Rating(8, 3, 2)], [(1, 0.9), (2, 0)]]}),
        {"r8": [3, 4], "r7": [1, 2]},
        {np.int64(8): [3, 4], 7: [1, 2]},
        pd.DataFrame({"user_id": [8, 7, 7, 8], "item_id": [4, 1, 2, 3], "rank": [2, 1, 2, 1]}),
        pl.DataFrame({"request_id": ["r8", "r7", "r7", "r8"], "item_id": [3, 1, 2, 4]}),
    ],
    ids=lambda output: type(output).__name__,
)
def test_every_form_of_a_batch_gives_each_request_its_own_list(output):
    assert [ids_of(result) for result in in_batches(output)] == [["1", "2"], ["3", "4"]]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ([[1]], "returned 1 list for 2 requests"),
        ([[1], [2], [3]], "more than one list for each"),
        ([1, 2], "return an ordered list"),
        ({"other": [1]}, "not the ids of the requests or users"),
        (pd.DataFrame({"item_id": [1, 2]}), "no request_id or user_id"),
    ],
)
def test_lists_that_cannot_be_matched_with_their_requests_fail_them_all(output, message):
    assert all(message in result.error for result in in_batches(output))


def test_one_bad_list_of_a_batch_fails_only_its_request():
    assert [result.error is None for result in in_batches({7: [1]})] == [True, False]


def test_a_buffer_that_is_filled_for_each_batch_is_copied():
    buffer = np.zeros((2, 1), int)

    def recommend(requests):
        buffer[:, 0] = [int(request.id[1:]) for request in requests]
        return buffer

    run = evaluate(users(8), ["hit@1"], recommender=Recommender(recommend, batch=2))
    assert [ids_of(result) for result in run] == [[str(n)] for n in range(8)]
