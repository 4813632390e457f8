"""Which statistic a dimension has."""

from collections.abc import Mapping

from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .auc import Auc
from .means import MEAN
from .statistic import Statistic

#: By `DimensionSpec.statistic`, which versions and reports store.
_STATISTICS: Mapping[str, Statistic] = {"mean": MEAN, "auc": Auc()}


def statistic_of(spec: DimensionSpec) -> Statistic:
    if spec.statistic not in _STATISTICS:
        raise InputError(
            f"{spec.name} was recorded with the statistic {spec.statistic!r}, which this release lacks. "
            "Upgrade pytest-recjudge."
        )
    return _STATISTICS[spec.statistic]
