"""Ranking metrics against a request's held-out `truth`."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .._model.request import Id, Request
from .._model.text import count, one_line
from .metrics import Measured, Metric, Unmeasured, first_items, metric_spec, need

#: True id to its gain, which is above 0, in the truth's own order. It is never empty.
Gains = Mapping[Any, float]
#: True id to its rank, from 1.
Hits = Mapping[Any, int]


def ranks_of_hits(ranked: Iterable[Hashable], gains: Gains) -> dict[Any, int]:
    """Each true id that was returned, with its first rank from 1. A repeat takes a place and earns nothing."""
    hits: dict[Any, int] = {}
    for rank, found in enumerate(ranked, start=1):
        if found in gains:
            hits.setdefault(found, rank)
    return hits


def _hit(hits: Hits, gains: Gains, k: int) -> float:
    return float(bool(hits))


def _first_truth_hit(hits: Hits, gains: Gains, k: int) -> float:
    return float(next(iter(gains)) in hits)


def _precision(hits: Hits, gains: Gains, k: int) -> float:
    return len(hits) / k


def _recall(hits: Hits, gains: Gains, k: int) -> float:
    return len(hits) / len(gains)


def _reciprocal_rank(hits: Hits, gains: Gains, k: int) -> float:
    return 1 / min(hits.values()) if hits else 0.0


def _average_precision(hits: Hits, gains: Gains, k: int) -> float:
    precisions = [found / rank for found, rank in enumerate(sorted(hits.values()), start=1)]
    return math.fsum(precisions) / len(gains)


def _ndcg(hits: Hits, gains: Gains, k: int) -> float:
    best = sorted(gains.values(), reverse=True)[:k]
    ideal = math.fsum(gain / best[0] / math.log2(rank + 1) for rank, gain in enumerate(best, start=1))
    return math.fsum(gains[hit] / best[0] / math.log2(rank + 1) for hit, rank in hits.items()) / ideal


@dataclass(frozen=True)
class Formula:
    question: str
    #: From the hits among the first k, the gains and k.
    score: Callable[[Hits, Gains, int], float]
    #: The order within the first k matters.
    in_order: bool = False


FORMULAS = {
    "hit": Formula("Is any true item among the first {k}?", _hit),
    "pass": Formula("Is any true item among the first {k}?", _hit),
    "position1_pass": Formula("Is the first true item among the first {k}?", _first_truth_hit),
    "precision": Formula("What share of the first {k} places hold a true item?", _precision),
    "recall": Formula("What share of the true items is among the first {k}?", _recall),
    "mrr": Formula("How early in the first {k} does a true item come?", _reciprocal_rank, in_order=True),
    "map": Formula("How early in the first {k} do all the true items come?", _average_precision, in_order=True),
    "ndcg": Formula("How close are the first {k} to the best order of the true items?", _ndcg, in_order=True),
}


def describe_hits(hits: Hits, gains: Gains, k: int) -> str:
    where = f", the best at rank {min(hits.values())}" if hits else ""
    return f"{len(hits)} of {count(len(gains), 'true id')} among the first {k}{where}"


def ranking_metric(formula: str, k: int) -> Metric:
    spec = metric_spec(f"{formula}@{k}", FORMULAS[formula].question.format(k=k), ["ranking", formula, k])
    return Metric(spec, partial(_measure, formula, k))


def _measure(formula: str, k: int, request: Request) -> Measured:
    gains = _gains_of(request)
    ranked = [item.id for item in first_items(request, k, in_order=FORMULAS[formula].in_order)]
    # A recorded version sorts the keys of an object, so their order cannot be relied on.
    if formula == "position1_pass" and isinstance(request.truth, dict) and len(gains) > 1:
        raise Unmeasured("a truth of gains has no first item; give a list of ids")
    hits = ranks_of_hits(ranked, gains)
    score = FORMULAS[formula].score(hits, gains, k)
    return Measured(score, describe_hits(hits, gains, k), [ranked, list(gains.items())])


def auc_metric() -> Metric:
    spec = metric_spec("auc", "How often does a true item come before an item that is not true?", ["ranking", "auc"])
    return Metric(spec, _measure_auc)


def _measure_auc(request: Request) -> Measured:
    """A true item that the list lacks comes after every other, so that dropping it cannot help."""
    gains = _gains_of(request)
    ranked = list(dict.fromkeys(item.id for item in first_items(request, None, in_order=True)))
    true_so_far = others = in_order = 0
    for item in ranked:
        if item in gains:
            true_so_far += 1
        else:
            others += 1
            in_order += true_so_far
    if not others:
        raise Unmeasured("every item of the list is true, so no pair can be out of order")
    pairs = len(gains) * others
    reason = f"the true item comes first in {in_order:,} of {count(pairs, 'pair')}"
    return Measured(in_order / pairs, reason, [ranked, sorted(gains)])


@cache
def _truths() -> TypeAdapter[list[str] | dict[str, float] | str]:
    return TypeAdapter(list[Id] | dict[str, float] | Id)


def _gains_of(request: Request) -> Gains:
    need(request, "truth", "items", "items.id")
    if request.truth is None:
        raise Unmeasured("the request has no truth")
    given = _read_truth(request.truth)
    if given is None or not all(map(math.isfinite, given.values())):
        shown = one_line(repr(request.truth), 60)
        raise Unmeasured(f"truth is {shown}; give a list of item ids, or item id to gain", "judge_failed")
    gains = {item: gain for item, gain in given.items() if gain > 0}
    if not gains:
        raise Unmeasured("its truth names no item with a gain")
    return gains


def _read_truth(truth: object) -> dict[str, float] | None:
    if truth == "":
        return {}
    try:
        read = _truths().validate_python(truth)
    except ValidationError:
        return None
    if isinstance(read, dict):
        return read
    return dict.fromkeys([read] if isinstance(read, str) else read, 1.0)
