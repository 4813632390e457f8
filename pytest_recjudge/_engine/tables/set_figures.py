"""The figures of a whole set, such as its Gini, counted part by part."""

from collections.abc import Sequence

import numpy as np

from ..._metrics.metrics import Metric
from ..._metrics.set_metrics import Counting
from ..._scoring.columns import Ints, Sample
from ..._scoring.sets import MOST_GROUPS, Replicates, over_draws
from ..._scoring.to_columns import jackknife_values
from ..._stats.exposure import Exposure
from .coded_lists import CodedLists
from .table_set import TableSet


def replicates(metric: Metric, requests: TableSet, jobs: Sequence[CodedLists], rows: Ints) -> Replicates:
    """Of these users, and the mean over these training runs."""
    counting = metric.formula
    assert isinstance(counting, Counting)
    group_of = np.full(len(requests), -1, dtype=np.int8)
    group_of[rows] = _groups(rows)
    figures = []
    for job in jobs:
        size = {"groups": min(len(rows), MOST_GROUPS), "keys": len(job.items.ids)}
        exposure = Exposure(metric.spec.statistic, counting.available, **size)
        for part in requests.parts(job):
            users, keys = counting.keys(part)
            groups = group_of[part.rows.start + users]
            kept = groups >= 0
            exposure.add(users[kept], keys[kept], users[kept], groups[kept])
        figures.append(exposure.figures())
    return over_draws(figures)


def pseudo_values(metric: Metric, requests: TableSet, jobs: Sequence[CodedLists], rows: Ints) -> Sample | None:
    return jackknife_values(replicates(metric, requests, jobs, rows), _groups(rows))


def _groups(rows: Ints) -> Ints:
    """Rows are in the order of their users' hashes, so these are the groups that `groups_of` makes."""
    return np.argsort(np.argsort(rows, kind="stable"), kind="stable") % MOST_GROUPS
