"""The built-in metrics of a whole set. Each list notes what it shows, and `_scoring/sets.py` makes the figure."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .._model.fingerprint import fingerprint
from .._scoring.columns import Ints
from .._scoring.lists import Lists
from .metrics import Explanation, Gap, Measured, Metric, no_first_items, places, unavailable
from .names import COUNTED, counted_mark, metric_spec


class _Formula(NamedTuple):
    question: str
    statistic: str
    #: The field of an item that is counted.
    field: str = "id"
    lower_is_better: bool = False


_FORMULAS = {
    "coverage": _Formula("What share of the catalogue is in {places} of any request?", "coverage"),
    "gini": _Formula("How unevenly are the places in {places} spread over items?", "gini", "id", True),
    "author_gini": _Formula("How unevenly are the places in {places} spread over authors?", "gini", "author", True),
    "personalization": _Formula("How much does {places} differ between two users?", "personalization"),
}


@dataclass(frozen=True)
class Counting:
    """What a metric of the set counts in each list."""

    field: str
    k: int | None
    #: How many items, or authors, the catalogue holds.
    available: int | None
    mark: float

    def keys(self, lists: Lists) -> tuple[Ints, Ints]:
        """For each place that is counted: its request, and the code of its item or author."""
        shown = lists.shown.first(self.k)
        codes = shown.item if self.field == "id" else shown.fields.author.codes[shown.record]
        return shown.row[codes >= 0], codes[codes >= 0]

    def __call__(self, lists: Lists) -> Measured:
        rows, _ = self.keys(lists)
        gaps = [
            *unavailable(lists, f"items.{self.field}"),
            *no_first_items(lists, self.k),
            Gap(lists.count(rows) == 0, f"needs items.{self.field}"),
        ]
        return Measured(np.full(len(lists), self.mark), gaps, partial(self._explain, lists))

    def _explain(self, lists: Lists, row: int) -> Explanation:
        keys = [getattr(item, self.field) for item in lists.items[row][: self.k]]
        shown = [key for key in keys if key is not None]
        detail = {"shown": shown, "available": self.available} if self.available else {"shown": shown}
        return Explanation(COUNTED, fingerprint(shown), detail)


def set_metric(name: str, formula: str, k: int | None, available: int | None) -> Metric:
    question, statistic, field, lower_is_better = _FORMULAS[formula]
    spec = metric_spec(
        name,
        question.format(places=places(k)),
        ["set", formula, k, available],
        statistic=statistic,
        lower_is_better=lower_is_better,
    )
    return Metric(spec, Counting(field, k, available, counted_mark(spec)), ids_suffice=field == "id")
