"""Metrics of one list that need no truth: how popular its items are, and how well it mirrors the user's history."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from .._model.fingerprint import fingerprint
from .._model.text import count, one_line
from .._scoring.columns import Floats, Ints
from .._scoring.lists import Entries, Lists, pair_keys, ranks_in
from .metrics import Explanation, Gap, Measured, Metric, no_first_items, places, unavailable
from .names import metric_spec

_HEAD_SHARE = 0.2
_CODE = 2**32 - 1


def popularity_metric(name: str, k: int | None) -> Metric:
    question = f"What is the mean popularity of the items in {places(k)}?"
    spec = metric_spec(name, question, ["popularity", k], high=math.inf, lower_is_better=True)
    return Metric(spec, partial(_popularity, k), ids_suffice=False)


def _popularity(k: int | None, lists: Lists) -> Measured:
    shown = lists.shown.first(k)
    values = shown.fields.popularity[shown.record]
    # The first item without a usable value says why its list has none.
    unusable = np.flatnonzero(~(values >= 0))
    unusable = unusable[ranks_in(shown.row[unusable]) == 1]
    is_absent = np.isnan(values[unusable])
    gaps = [
        *unavailable(lists, "items.attributes", "items.attributes.popularity"),
        *no_first_items(lists, k),
        Gap(lists.count(shown.row[unusable[is_absent]]) > 0, partial(_no_popularity, lists)),
        Gap(lists.count(shown.row[unusable[~is_absent]]) > 0, partial(_no_popularity, lists), "judge_failed"),
    ]

    def explain(row: int) -> Explanation:
        given: list[Any] = [item.attributes["popularity"] for item in lists.items[row][:k]]
        return Explanation(
            f"from {min(given):g} to {max(given):g} over {count(len(given), 'item')}", fingerprint(given)
        )

    return Measured(lists.total(shown.row, values) / lists.count(shown.row), gaps, explain)


def _no_popularity(lists: Lists, row: int) -> str:
    given = ((item.id, item.attributes.get("popularity")) for item in lists.items[row])
    item, value = next((item, value) for item, value in given if not isinstance(value, int | float) or value < 0)
    if value is None:
        return f"the item {item} has no attribute popularity; give the catalogue such a column"
    return f"the popularity of {item} is {one_line(repr(value), 40)}; give a number from 0 up"


def long_tail_metric(name: str, k: int | None, whole_set: Iterable[Lists]) -> Metric:
    """What is popular is counted in the histories of `whole_set`."""
    head = _head_of(whole_set)
    question = f"What share of {places(k)} lies outside the most popular items of the users' histories?"
    spec = metric_spec(name, question, ["long_tail", k, sorted(head)])
    return Metric(spec, partial(_long_tail, k, head))


def _head_of(parts: Iterable[Lists]) -> frozenset[str]:
    """The fifth of the histories' items that most users have, with any that tie. One user makes no item popular."""
    users: Counter[str] = Counter()
    for part in parts:
        seen = np.unique(pair_keys(part.users[part.history.row], part.history.item))
        items, counts = np.unique(seen & _CODE, return_counts=True)
        users.update(dict(zip(part.ids(items), counts.tolist(), strict=True)))
    if not users:
        return frozenset()
    _, at_the_edge = users.most_common(math.ceil(_HEAD_SHARE * len(users)))[-1]
    fewest = max(2, at_the_edge)
    return frozenset(item for item, seen_by in users.items() if seen_by >= fewest)


def _long_tail(k: int | None, head: frozenset[str], lists: Lists) -> Measured:
    shown = lists.shown.first(k)
    items, place = np.unique(shown.item, return_inverse=True)
    is_tail = np.array([item not in head for item in lists.ids(items)], dtype=bool)
    in_tail = lists.count(shown.row[is_tail[place]])
    no_head = "no item is in the histories of two users of the set, so nothing says what is popular"
    gaps = [*no_first_items(lists, k), Gap(np.full(len(lists), not head), no_head)]

    def explain(row: int) -> Explanation:
        ids = [item.id for item in lists.items[row][:k]]
        reason = f"{in_tail[row]} of {count(len(ids), 'item')} outside the {len(head):,} most popular"
        return Explanation(reason, fingerprint(ids))

    return Measured(in_tail / lists.count(shown.row), gaps, explain)


def calibration_metric(name: str, k: int | None) -> Metric:
    question = f"How far do the categories' shares in {places(k)} overlap with those in the user's history?"
    return Metric(metric_spec(name, question, ["calibration", k]), partial(_calibration, k), ids_suffice=False)


def _calibration(k: int | None, lists: Lists) -> Measured:
    shown = lists.shown.first(k)
    names = sorted({*lists.history.fields.category.names, *shown.fields.category.names})
    past, now = _categories(lists.history, names), _categories(shown, names)
    # One element for each category that a request has on either side.
    keys, place = np.unique(np.concatenate([past, now]), return_inverse=True)
    rows = keys >> 32
    known_past = lists.count(past >> 32)
    of_history = np.bincount(place[: len(past)], minlength=len(keys)) / known_past[rows]
    # An item with no category takes a place and matches nothing.
    of_list = np.bincount(place[len(past) :], minlength=len(keys)) / lists.count(shown.row)[rows]
    overlap: Floats = lists.total(rows, np.minimum(of_history, of_list)).clip(max=1)
    gaps = [
        *unavailable(lists, "user", "user.history", "items.category"),
        Gap(known_past == 0, "needs a user.history with categories"),
        *no_first_items(lists, k),
        Gap(lists.count(now >> 32) == 0, "needs items.category"),
    ]

    def explain(row: int) -> Explanation:
        own = range(*np.searchsorted(rows, [row, row + 1]))
        shares = {names[keys[n] & _CODE]: (float(of_history[n]), float(of_list[n])) for n in own}
        widest = max(shares, key=lambda name: abs(shares[name][0] - shares[name][1]))
        in_history, in_list = shares[widest]
        reason = f"{widest} is {in_history:.0%} of the history and {in_list:.0%} of the list"
        return Explanation(reason, fingerprint(shares))

    return Measured(overlap, gaps, explain)


def _categories(entries: Entries, names: list[str]) -> Ints:
    """For each entry that has a category, its row and the category's place in `names`, as one key."""
    place_of = {name: place for place, name in enumerate(names)}
    category = entries.fields.category
    codes = category.codes[entries.record]
    in_names = np.array([place_of[name] for name in category.names], dtype=int)
    return pair_keys(entries.row[codes >= 0], in_names[codes[codes >= 0]])
