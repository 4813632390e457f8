"""What the built-in metrics are called. Nothing here loads numpy, which a run of judges alone does without."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Any

from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.text import count

#: The question of each ranking metric.
RANKING = {
    "hit": "Is any true item among the first {k}?",
    "pass": "Is any true item among the first {k}?",
    "position1_pass": "Is the first true item among the first {k}?",
    "precision": "What share of the first {k} places hold a true item?",
    "recall": "What share of the true items is among the first {k}?",
    "mrr": "How early in the first {k} does a true item come?",
    "map": "How early in the first {k} do all the true items come?",
    "ndcg": "How close are the first {k} to the best order of the true items?",
}
OF_SET = ("coverage", "gini", "author_gini", "personalization")
#: These take the whole list where their name has no @k.
WITHOUT_TRUTH = ("popularity", "long_tail", "calibration", *OF_SET)


def split_metric(name: str, formulas: Container[str]) -> tuple[str, int] | None:
    """('recall', 10) for 'recall@10'; None for a name that is not one of `formulas`."""
    formula, _, k = name.partition("@")
    if formula not in formulas:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,4}", k):
        raise InputError(f"{name!r} needs a whole number from 1 to 99999 after the @, as in '{formula}@10'.")
    return formula, int(k)


def against_truth(spec: DimensionSpec) -> bool:
    """Whether it says how well the lists match what users did later. A task pack's or a user's goes by its name."""
    formula = spec.name.partition("@")[0].removeprefix("pid_")
    by_code = not spec.judged and spec.rubric is None and spec.scope == "request"
    return by_code and (formula in RANKING or formula == "auc")


def metric_spec(name: str, question: str, definition: Any, **differences: Any) -> DimensionSpec:
    """From 0 to 1, and higher is better, but for `differences`. `definition` is all that decides its scores."""
    fields: dict[str, Any] = {"scope": "request", "kind": "basic", "low": 0, "high": 1, "judged": False}
    return DimensionSpec(name=name, question=question, fingerprint=fingerprint(definition), **fields | differences)


@lru_cache(maxsize=4096)
@lru_cache(maxsize=4096)
def describe_hits(found: int, wanted: int, k: int, best_rank: int) -> str:
    where = f", the best at rank {best_rank}" if found else ""
    return f"{found} of {count(wanted, 'true id')} among the first {k}{where}"


#: The reason of a judgment on a metric of the whole set.
COUNTED = "counted in the figure of the set; a list has no score of its own"


def counted_mark(spec: DimensionSpec) -> float:
    """Marks a list as counted in a set's figure. A judgment needs a score, so it gets one that is on the scale."""
    harmless = 0 if spec.lower_is_better else 1
    return min(max(harmless, spec.low), spec.high)
