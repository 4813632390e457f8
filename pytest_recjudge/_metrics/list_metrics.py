"""Metrics of one list that need no truth: how popular its items are, and how well it mirrors the user's history."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from statistics import fmean

from .._model.request import Request, cluster_of
from .._model.text import count, one_line
from .metrics import Measured, Metric, Unmeasured, first_items, metric_spec, need, places

_HEAD_SHARE = 0.2


def popularity_metric(name: str, k: int | None) -> Metric:
    question = f"What is the mean popularity of the items in {places(k)}?"
    spec = metric_spec(name, question, ["popularity", k], high=math.inf, lower_is_better=True)
    return Metric(spec, partial(_popularity, k), ids_suffice=False)


def _popularity(k: int | None, request: Request) -> Measured:
    need(request, "items.attributes", "items.attributes.popularity")
    values = []
    for item in first_items(request, k):
        value = item.attributes.get("popularity")
        if value is None:
            raise Unmeasured(f"the item {item.id} has no attribute popularity; give the catalogue such a column")
        if not isinstance(value, int | float) or value < 0:
            shown = one_line(repr(value), 40)
            raise Unmeasured(f"the popularity of {item.id} is {shown}; give a number from 0 up", "judge_failed")
        values.append(value)
    return Measured(fmean(values), f"from {min(values):g} to {max(values):g} over {count(len(values), 'item')}", values)


def long_tail_metric(name: str, k: int | None, requests: Iterable[Request]) -> Metric:
    """What is popular is counted in the histories of `requests`."""
    head = _head_of(requests)
    question = f"What share of {places(k)} lies outside the most popular items of the users' histories?"
    spec = metric_spec(name, question, ["long_tail", k, sorted(head)])
    return Metric(spec, partial(_long_tail, k, head))


def _head_of(requests: Iterable[Request]) -> frozenset[str]:
    """The fifth of the histories' items that most users have, with any that tie. One user makes no item popular."""
    seen_by_user: defaultdict[str, set[str]] = defaultdict(set)
    for request in requests:
        if request.user and request.user.history:
            seen_by_user[cluster_of(request)].update(item.id for item in request.user.history)
    users = Counter(item for seen in seen_by_user.values() for item in seen)
    if not users:
        return frozenset()
    _, at_the_edge = users.most_common(math.ceil(_HEAD_SHARE * len(users)))[-1]
    fewest = max(2, at_the_edge)
    return frozenset(item for item, seen_by in users.items() if seen_by >= fewest)


def _long_tail(k: int | None, head: frozenset[str], request: Request) -> Measured:
    shown = [item.id for item in first_items(request, k)]
    if not head:
        raise Unmeasured("no item is in the histories of two users of the set, so nothing says what is popular")
    in_tail = sum(item not in head for item in shown)
    reason = f"{in_tail} of {count(len(shown), 'item')} outside the {len(head):,} most popular"
    return Measured(in_tail / len(shown), reason, shown)


def calibration_metric(name: str, k: int | None) -> Metric:
    question = f"How far do the categories' shares in {places(k)} overlap with those in the user's history?"
    return Metric(metric_spec(name, question, ["calibration", k]), partial(_calibration, k), ids_suffice=False)


def _calibration(k: int | None, request: Request) -> Measured:
    need(request, "user", "user.history", "items.category")
    history = request.user.history if request.user else None
    past = Counter(item.category for item in history or () if item.category)
    if not past:
        raise Unmeasured("needs a user.history with categories")
    items = first_items(request, k)
    shown = Counter(item.category for item in items if item.category)
    if not shown:
        raise Unmeasured("needs items.category")
    # An item with no category takes a place and matches nothing.
    shares = {name: (past[name] / past.total(), shown[name] / len(items)) for name in sorted(past | shown)}
    overlap = math.fsum(min(pair) for pair in shares.values())
    widest = max(shares, key=lambda name: abs(shares[name][0] - shares[name][1]))
    in_history, in_list = shares[widest]
    reason = f"{widest} is {in_history:.0%} of the history and {in_list:.0%} of the list"
    return Measured(min(1.0, overlap), reason, shares)
