"""Ranking metrics against held-out truth."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._model.fingerprint import fingerprint
from .._model.text import count, one_line
from .._scoring.columns import Floats, Ints
from .._scoring.lists import Hits, Lists, pair_keys, ranks_in
from .metrics import Explanation, Gap, Measured, Metric, no_first_items, unavailable
from .names import RANKING, describe_hits, metric_spec


def _hit(lists: Lists, hits: Hits) -> Floats:
    return (hits.found > 0).astype(float)


def _first_truth_hit(lists: Lists, hits: Hits) -> Floats:
    is_first = ranks_in(lists.truth.row) == 1
    return lists.count(hits.row[is_first[hits.true]]).astype(float)


def _precision(lists: Lists, hits: Hits) -> Floats:
    return hits.found / hits.k


def _recall(lists: Lists, hits: Hits) -> Floats:
    return hits.found / hits.wanted


def _reciprocal_rank(lists: Lists, hits: Hits) -> Floats:
    return np.where(hits.found > 0, 1 / hits.best_rank, 0.0)


def _average_precision(lists: Lists, hits: Hits) -> Floats:
    return lists.total(hits.row, ranks_in(hits.row) / hits.rank) / hits.wanted


def _ndcg(lists: Lists, hits: Hits) -> Floats:
    truth = lists.truth
    best_first = truth.gain[np.lexsort((-truth.gain, truth.row))]
    best_rank = ranks_in(truth.row)
    # Gains are taken as shares of the request's highest, so that no sum overflows.
    highest = best_first[np.arange(len(best_first)) - best_rank + 1]
    fits = best_rank <= hits.k
    ideal = lists.total(truth.row[fits], (best_first / highest)[fits] / _discounts(best_rank[fits]))
    return lists.total(hits.row, (truth.gain / highest)[hits.true] / _discounts(hits.rank)) / ideal


def _discounts(ranks: Ints) -> Floats:
    # numpy's logarithm differs in its last digit from one processor to another.
    return np.array([math.log2(rank + 1) for rank in range(ranks.max(initial=0) + 1)])[ranks]


_FORMULAS: dict[str, Callable[[Lists, Hits], Floats]] = {
    "hit": _hit,
    "pass": _hit,
    "position1_pass": _first_truth_hit,
    "precision": _precision,
    "recall": _recall,
    "mrr": _reciprocal_rank,
    "map": _average_precision,
    "ndcg": _ndcg,
}
#: The order within the first k matters.
_IN_ORDER = ("mrr", "map", "ndcg")


def ranking_metric(formula: str, k: int) -> Metric:
    spec = metric_spec(f"{formula}@{k}", RANKING[formula].format(k=k), ["ranking", formula, k])
    return Metric(spec, partial(_measure, formula, k))


def _measure(formula: str, k: int, lists: Lists) -> Measured:
    hits = lists.hits(k)
    gaps = [*_no_truth(lists), *no_first_items(lists, k, in_order=formula in _IN_ORDER)]
    if formula == "position1_pass":
        # A recorded version sorts the keys of an object, so their order cannot be relied on.
        no_first = lists.truth.unordered & (hits.wanted > 1)
        gaps.append(Gap(no_first, "a truth of gains has no first item; give a list of ids"))

    def explain(row: int) -> Explanation:
        reason = describe_hits(hits.found.item(row), hits.wanted.item(row), k, hits.best_rank.item(row))
        return Explanation(reason, lists.ranking_inputs(k)[row])

    return Measured(_FORMULAS[formula](lists, hits), gaps, explain)


def auc_metric() -> Metric:
    spec = metric_spec("auc", "How often does a true item come before an item that is not true?", ["ranking", "auc"])
    return Metric(spec, _auc)


def _auc(lists: Lists) -> Measured:
    """A true item that the list lacks comes after every other, so that dropping it cannot help."""
    _, firsts = np.unique(pair_keys(lists.shown.row, lists.shown.item), return_index=True)
    firsts.sort()
    rows, is_true = lists.shown.row[firsts], lists.shown_in_truth[firsts] >= 0
    other_rows = rows[~is_true]
    # The entries before one that is not true, less those that are not true either.
    true_before = ranks_in(rows)[~is_true] - ranks_in(other_rows)
    in_order = np.bincount(other_rows, true_before, len(lists)).astype(int)
    pairs = lists.count(lists.truth.row) * lists.count(other_rows)

    def explain(row: int) -> Explanation:
        ranked = list(dict.fromkeys(item.id for item in lists.items[row]))
        reason = f"the true item comes first in {in_order[row]:,} of {count(int(pairs[row]), 'pair')}"
        return Explanation(reason, fingerprint([ranked, sorted(lists.gains[row] or ())]))

    all_true = Gap(pairs == 0, "every item of the list is true, so no pair can be out of order")
    gaps = [*_no_truth(lists), *no_first_items(lists, None, in_order=True), all_true]
    return Measured(in_order / pairs, gaps, explain)


def _no_truth(lists: Lists) -> list[Gap]:
    truth = lists.truth
    return [
        *unavailable(lists, "truth", "items", "items.id"),
        Gap(truth.absent, "the request has no truth"),
        Gap(truth.unreadable, partial(_unreadable, lists), "judge_failed"),
        Gap(lists.count(truth.row) == 0, "its truth names no item with a gain"),
    ]


def _unreadable(lists: Lists, row: int) -> str:
    return f"truth is {one_line(repr(lists.written_truth(row)), 60)}; give a list of item ids, or item id to gain"
