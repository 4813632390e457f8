"""Which statistic a dimension has."""

from collections.abc import Mapping

from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .auc import Auc
from .sets import OwnFigure, SetStatistic, Shown
from .statistic import Statistic

#: By `DimensionSpec.statistic`, which versions and reports store.
_STATISTICS: Mapping[str, Statistic] = {
    "mean": Statistic(),
    "auc": Auc(),
    **{name: Shown(name) for name in ("coverage", "gini", "personalization")},
    "own": OwnFigure(),
}

#: The users' functions that this process has run, by their dimension's fingerprint. A spec is plain data.
own_figures: dict[str, OwnFigure] = {}


def statistic_of(spec: DimensionSpec) -> Statistic:
    if spec.statistic not in _STATISTICS:
        raise InputError(
            f"{spec.name} was recorded with the statistic {spec.statistic!r}, which this release lacks. "
            "Upgrade pytest-recjudge."
        )
    return own_figures.get(spec.fingerprint) or _STATISTICS[spec.statistic]


def scores_requests(spec: DimensionSpec) -> bool:
    """False for a metric of the set, whose judgments only mark their lists as counted. Such a mark is never shown."""
    return spec.statistic == "mean" or not isinstance(statistic_of(spec), SetStatistic)
