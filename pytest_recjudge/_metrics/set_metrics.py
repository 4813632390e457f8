"""The built-in metrics of a whole set. Each list notes what it shows, and `_scoring/sets.py` makes the figure."""

from functools import partial
from typing import NamedTuple

from .._model.evaluator import DimensionSpec
from .._model.request import Request
from .metrics import Measured, Metric, Unmeasured, counted, first_items, metric_spec, need, places


class SetFormula(NamedTuple):
    question: str
    statistic: str
    #: The field of an item that is counted.
    field: str = "id"
    lower_is_better: bool = False


SET_FORMULAS = {
    "coverage": SetFormula("What share of the catalogue is in {places} of any request?", "coverage"),
    "gini": SetFormula("How unevenly are the places in {places} spread over items?", "gini", "id", True),
    "author_gini": SetFormula("How unevenly are the places in {places} spread over authors?", "gini", "author", True),
    "personalization": SetFormula("How much does {places} differ between two users?", "personalization"),
}


def set_metric(name: str, formula: str, k: int | None, available: int | None) -> Metric:
    """`available` is how many items, or authors, the catalogue holds."""
    question, statistic, field, lower_is_better = SET_FORMULAS[formula]
    spec = metric_spec(
        name,
        question.format(places=places(k)),
        ["set", formula, k, available],
        statistic=statistic,
        lower_is_better=lower_is_better,
    )
    return Metric(spec, partial(_note_shown, spec, field, k, available), ids_suffice=field == "id")


def _note_shown(spec: DimensionSpec, field: str, k: int | None, available: int | None, request: Request) -> Measured:
    need(request, f"items.{field}")
    keys = [getattr(item, field) for item in first_items(request, k)]
    shown = [key for key in keys if key is not None]
    if not shown:
        raise Unmeasured(f"needs items.{field}")
    detail = {"shown": shown, "available": available} if available else {"shown": shown}
    return counted(spec, shown, detail)
