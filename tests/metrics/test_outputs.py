"""What a recommender may return."""

from datetime import datetime
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pytest_recjudge import Item, Recommender, evaluate

from .conftest import ids_of, users

SCORES = [0.2, 0.9, 0.5]
RANKED = {"user_id": [7] * 3, "item_id": [2, 3, 1], "rank": [3, 1, 2], "score": SCORES}


def served(output, **request):
    [result] = evaluate([{"id": "r", **request}], ["hit@1"], recommender=lambda _: output)
    return result


@pytest.mark.parametrize(
    "output",
    [
        [3, 1, 2],
        np.array([3, 1, 2]),
        np.array([3.0, 1.0, 2.0]),
        np.array(["3", "1", "2"]),
        [(3, 0.2), (np.int32(1), np.float32(0.9)), ("2", 1)],
        np.array([[3, 0.2], [1, 0.9], [2, 0.5]]),
        (np.array([3, 1, 2]), np.array(SCORES)),
        [{"id": np.int64(3)}, {"item_id": 1}, {"id": 2, "score": np.float32(0.5)}],
        [(Item(id="3"), 0.2), ({"id": 1}, 0.9), 2],
        pd.DataFrame({"movieId": [3, 1, 2], "score": SCORES}),
        pd.DataFrame({"score": SCORES}, index=pd.Index([3, 1, 2], name="item")),
        pd.DataFrame(RANKED),
        pl.DataFrame(RANKED),
        pa.table(RANKED),
        pd.Series(SCORES, index=[3, 1, 2]),
        pd.Series([3, 1, 2], index=[7, 8, 9], name="item_id"),
        pd.Series([3, 3, 3, 1, 1, 2]).value_counts(),
        pl.Series([3, 1, 2]),
    ],
    ids=lambda output: type(output).__name__,
)
def test_every_form_is_the_same_list(output):
    result = served(output)
    assert (result.error, result.request.items) == (None, [Item(id=item) for item in "312"])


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
        (np.array([]), "an empty list"),
        (pd.DataFrame({"name": ["a"]}), "name the one with the ids item_id"),
        (pd.DataFrame({"item_id": [1, 2], "rank": [1, None]}), "a rank is blank"),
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
        (np.array([[1, 2], [3, 4]]), np.ones((2, 2))),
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
