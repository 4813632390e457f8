"""A run as arrays: all that a gate's tests see of it. A row is a request, in the run's own order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from .._model.evaluator import DimensionSpec
from .._model.judgment import STATUSES, Cause
from .traits import Value

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

#: What became of a judgment. `ScoreColumns.outcome` holds places in this, and 0 is a score that may be used.
OUTCOMES: tuple[str, ...] = (*STATUSES, "fallback judge", *get_args(Cause))
#: These say that the request holds no evidence. Any other missing score should have been there.
NO_EVIDENCE = (OUTCOMES.index("missing_input"), OUTCOMES.index("not_requested"))


class Sample(NamedTuple):
    """One value for each request, NaN where it has none. Values of one cluster are not independent."""

    values: Floats
    clusters: Ints


@dataclass(frozen=True, kw_only=True)
class ListColumns:
    """The lists of some consecutive requests. An entry is one place of one list, and entries are in list order."""

    #: The row of its first request.
    start: int = 0
    #: For each request: whether its positions mean something, and whether its user's history is known.
    ordered: Mask
    has_history: Mask
    #: For each entry: its request, counted within this part.
    request: Ints
    #: For each entry: a code from 0 for its item, and for its category, which is -1 where it has none.
    item: Ints
    category: Ints
    #: For each entry: a code for its author, or -1.
    author: Ints
    #: By code.
    category_names: Sequence[str]
    author_names: Sequence[str]
    #: For each entry: whether the item is in the user's history.
    seen: Mask
    #: For each field that any item has, such as 'title' or 'attributes.price': the entries that have it.
    has_field: Mapping[str, Mask]

    def __len__(self) -> int:
        return len(self.ordered)


@dataclass(frozen=True, kw_only=True)
class ScoreColumns:
    """One dimension, with an element for each judgment."""

    spec: DimensionSpec
    #: The judgment's row. They never descend.
    request: Ints
    #: From 1, and 0 above item scope.
    position: Ints
    #: Equal for one item on both sides of a comparison, and 0 above item scope.
    item: Ints
    outcome: Ints
    #: NaN unless the outcome is 0.
    score: Floats
    #: The similarity or expected level that the judge cut into the score. NaN where there is none.
    raw_score: Floats
    #: Set where the figure is no mean of requests, as an AUC or a Gini is. For some rows it gives the jackknife's
    #: values, whose mean is the figure of those rows and whose spread is its spread, or None where that is undefined.
    pseudo_values: Callable[[Ints], Sample | None] | None = None


class TraitColumn(NamedTuple):
    """What each request says of one trait: a place in `values`, or -1."""

    codes: Ints
    values: Sequence[Value]


@dataclass(frozen=True, kw_only=True)
class Columns:
    #: In UTF-8.
    ids: NDArray[np.bytes_]
    #: Codes from 0. See `cluster_of`.
    clusters: Ints
    #: The recommender gave no list.
    failed: Mask
    #: Equal, in every process, where a request's lists hold the same ids in the same order.
    list_hashes: Ints
    #: Together they hold every request once, in order. Each is a fair sample of a large set, and may load when read.
    parts: Sequence[ListColumns]
    scores: Mapping[str, ScoreColumns]
    #: By path, as `traits_of` names them. Most gates need only the tags, so each is read when it is asked for.
    traits: Mapping[str, TraitColumn]
    #: With `recommender=[a, b, c]`, each by itself. `scores` then holds the judgments of all, and `parts` the first's.
    training_runs: Sequence["Columns"] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def names(self, rows: Ints) -> list[str]:
        return [one.decode() for one in self.ids[rows]]
