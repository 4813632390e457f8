"""The figures of a whole set, such as its Gini, counted part by part."""

import numpy as np

from ..._metrics.set_metrics import Counting
from ..._scoring.columns import Floats, Ints, Sample
from ..._scoring.lists import pair_keys
from ..._scoring.to_columns import jackknife_values
from ..._stats import exposure
from ..._stats.resampling import MOST_GROUPS
from .coded_lists import CodedLists
from .table_set import TableSet


class SetFigure:
    def __init__(self, statistic: str, counting: Counting, requests: TableSet, job: CodedLists) -> None:
        self._statistic, self._counting, self._requests, self._job = statistic, counting, requests, job

    def figure(self, rows: Ints) -> float | None:
        totals = self._totals(rows, np.zeros(len(rows), dtype=int))
        return self._figure_of(totals.sum(axis=0), len(rows))

    def pseudo_values(self, rows: Ints) -> Sample | None:
        # Rows are in the order of their hashes, so these are the groups that `groups_of` makes.
        groups = np.argsort(np.argsort(rows, kind="stable"), kind="stable") % MOST_GROUPS
        totals = self._totals(rows, groups)
        whole = totals.sum(axis=0)
        sizes = np.bincount(groups).tolist()
        without = [self._figure_of(whole - own, len(rows) - size) for own, size in zip(totals, sizes, strict=False)]
        figure = self._figure_of(whole, len(rows))
        if figure is None or None in without:
            return None
        return jackknife_values(figure, np.array(without), groups)

    def _totals(self, rows: Ints, groups: Ints) -> Floats:
        """For each group of these rows, how much of each key its lists show."""
        group_of = np.full(len(self._requests), -1, dtype=np.int8)
        group_of[rows] = groups
        totals = np.zeros((groups.max(initial=0) + 1, len(self._job.items.ids)))
        for part in self._requests.parts(self._job):
            users, keys = self._counting.keys(part)
            weights = np.ones(len(users))
            if self._statistic == "personalization":
                _, firsts = np.unique(pair_keys(users, keys), return_index=True)
                users, keys = users[firsts], keys[firsts]
                weights = 1 / np.sqrt(part.count(users)[users])
            group = group_of[part.rows.start + users]
            np.add.at(totals, (group[group >= 0], keys[group >= 0]), weights[group >= 0])
        return totals

    def _figure_of(self, totals: Floats, users: int) -> float | None:
        if users < 2:
            return None
        if self._statistic == "personalization":
            return exposure.personalization(totals, own_cosines=users, pairs=users * (users - 1))
        if self._statistic == "coverage":
            return exposure.coverage(totals, self._counting.available or 0)
        return exposure.gini(totals, self._counting.available)
