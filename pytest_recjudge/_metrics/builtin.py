"""The built-in metrics, by name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol, TypeVar

from .._model.errors import InputError
from .._scoring.lists import Lists, RequestLists
from .._scoring.run import BaseRun, TabularResults
from . import list_metrics
from .metrics import Metric, measured_results
from .names import OF_SET, RANKING, WITHOUT_TRUTH, split_metric
from .ranking import auc_metric, ranking_metric
from .set_metrics import set_metric

AnyRun = TypeVar("AnyRun", bound=BaseRun)


class CatalogSize(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def authors(self) -> int: ...


def builtin_metric(name: str, whole_set: Iterable[Lists] = (), catalog: CatalogSize | None = None) -> Metric:
    """The histories of `whole_set` say what is popular."""
    if name == "auc":
        return auc_metric()
    known = (*RANKING, *WITHOUT_TRUTH)
    formula, k = (name, None) if name in WITHOUT_TRUTH else split_metric(name, known) or ("", None)
    if formula in RANKING and k:
        return ranking_metric(formula, k)
    if formula == "popularity":
        return list_metrics.popularity_metric(name, k)
    if formula == "long_tail":
        return list_metrics.long_tail_metric(name, k, whole_set)
    if formula == "calibration":
        return list_metrics.calibration_metric(name, k)
    if formula not in OF_SET:
        raise InputError(f"{name!r} is not a built-in metric.")
    if catalog is not None and formula != "personalization":
        return set_metric(name, formula, k, catalog.authors if formula == "author_gini" else catalog.size)
    if formula == "coverage":
        raise InputError(
            f"{name} is a share of the catalogue, and none is named. Give a table of items as catalog=, or as "
            "`catalog` in [tool.recjudge]. One column of ids is enough."
        )
    return set_metric(name, formula, k, None)


def with_metrics(run: AnyRun, metrics: Iterable[str | Metric], catalog: CatalogSize | None = None) -> AnyRun:
    """A copy of the run with these computed from its requests, in place of any that it has under their names."""
    found = [builtin_metric(one, _lists_of(run), catalog) if isinstance(one, str) else one for one in metrics]
    if isinstance(run.results, TabularResults):
        return replace(run, results=run.results.with_metrics(found))
    order = list(dict.fromkeys([*run.dimensions, *(metric.spec.name for metric in found)]))
    return replace(run, results=dict(zip(run.results, measured_results(list(run), found, order), strict=True)))


def _lists_of(run: BaseRun) -> Iterator[Lists]:
    """Made only if a metric reads them."""
    yield RequestLists([result.request for result in run])
