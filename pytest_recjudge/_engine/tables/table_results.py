"""The results of a `TableSet`. They are arrays, and a `Result` is made only when someone asks for it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._metrics.metrics import Metric, measured_results
from ..._metrics.set_metrics import Counting
from ..._model.collector import collector_paused
from ..._model.evaluator import Evaluator
from ..._model.request import Request
from ..._scoring.columns import OUTCOMES, Columns, Floats, Ints, ListColumns, Sample, ScoreColumns
from ..._scoring.overview import DimensionOverview, Overview, absence
from ..._scoring.parts import chosen, every_row, of_each, taken
from ..._scoring.plain import AnyResult, PlainResult, case_of
from ..._scoring.run import BaseRun, Result, TabularResults, overview_of
from ..._scoring.to_columns import columns_of
from .coded_lists import CodedLists, TablePart
from .set_figures import pseudo_values, replicates
from .table_set import AT_ONCE, TableSet

#: A query for one result costs as much as making so many, so its neighbours are made too.
_BLOCK = 128


class TableResults(TabularResults):
    """`judged` holds the results of the first users, on the dimensions that are no built-in metrics."""

    def __init__(
        self,
        requests: TableSet,
        metrics: Sequence[Metric],
        evaluators: Sequence[Evaluator],
        judged: BaseRun,
        progress: Callable[[str], None],
    ) -> None:
        self._set, self._metrics, self._judged, self._progress = requests, metrics, judged, progress
        self._made: dict[str, Result] = {}
        self._hashes = np.zeros(len(requests), dtype=np.int64)
        self._by_job = [self._measure(job) for job in requests.jobs]
        scored = {*self._by_job[0], *judged.dimensions} if not requests.failed.all() else set()
        self.evaluators = {one.dimension.name: one for one in evaluators if one.dimension.name in scored}

    def with_metrics(self, metrics: Sequence[Metric]) -> "TableResults":
        added = {metric.spec.name: metric for metric in metrics}
        every = {metric.spec.name: metric for metric in self._metrics} | added
        evaluators = {**self.evaluators, **{name: Evaluator(metric.spec, None) for name, metric in added.items()}}
        return TableResults(self._set, [*every.values()], [*evaluators.values()], self._judged, self._progress)

    @cached_property
    def requests(self) -> Mapping[str, Request]:
        judged = {case: result.request for case, result in self._judged.results.items()}
        return {request.id: request for request in self._set} | judged

    def _measure(self, job: CodedLists) -> dict[str, ScoreColumns]:
        size, failed = len(self._set), self._set.failed
        scores = {metric.spec.name: np.empty(size) for metric in self._metrics}
        outcomes = {metric.spec.name: np.empty(size, dtype=np.int8) for metric in self._metrics}

        def measure_part(rows: range) -> int:
            part, own = TablePart(job, rows, failed), slice(rows.start, rows.stop)
            self._hashes[own] = self._hashes[own] * 31 + part.list_hashes()
            for metric in self._metrics:
                measured = metric.measure(part)
                outcomes[metric.spec.name][own] = outcome = measured.outcomes()
                scores[metric.spec.name][own] = np.where(outcome == 0, measured.scores, np.nan)
            return rows.stop

        for done in of_each(measure_part, job.parts()):
            self._progress(f"{job.name}: {done:,} of {size:,} users measured")
        listed = chosen(every_row(size), ~failed)
        nothing = np.broadcast_to(np.int32(0), len(listed))
        columns = {}
        for metric in self._metrics:
            columns[metric.spec.name] = ScoreColumns(
                spec=metric.spec,
                request=listed,
                position=nothing,
                item=nothing,
                outcome=taken(outcomes.pop(metric.spec.name), listed),
                score=taken(scores.pop(metric.spec.name), listed),
                raw_score=np.broadcast_to(np.nan, len(listed)),
                pseudo_values=self._pseudo_values(metric, [job]),
            )
        return columns

    def _pseudo_values(self, metric: Metric, jobs: Sequence[CodedLists]) -> Callable[[Ints], Sample | None] | None:
        return partial(pseudo_values, metric, self._set, jobs) if isinstance(metric.formula, Counting) else None

    @cached_property
    def columns(self) -> Columns:
        judged = columns_of(self._judged)
        alone = judged.training_runs or [judged] * len(self._by_job)
        runs = [self._columns(*of_job) for of_job in zip(self._set.jobs, self._by_job, alone, strict=True)]
        if len(runs) == 1:
            return runs[0]
        pooled = {metric.spec.name: self._pooled(metric) for metric in self._metrics}
        return replace(self._columns(self._set.jobs[0], pooled, judged), training_runs=runs)

    def _pooled(self, metric: Metric) -> ScoreColumns:
        """The judgments of several training runs, with each request's side by side."""
        runs = [scores[metric.spec.name] for scores in self._by_job]
        arrays = {}
        for field in ("request", "position", "item", "outcome", "score", "raw_score"):
            arrays[field] = np.stack([getattr(scores, field) for scores in runs], axis=1).ravel()
        return ScoreColumns(spec=metric.spec, **arrays, pseudo_values=self._pseudo_values(metric, self._set.jobs))

    def _columns(self, job: CodedLists, measured: Mapping[str, ScoreColumns], judged: Columns) -> Columns:
        scores = {**measured, **judged.scores}
        return Columns(
            ids=self._set.truth.ids,
            clusters=every_row(len(self)),
            failed=self._set.failed,
            list_hashes=self._hashes,
            parts=_Parts(self._set, job),
            scores={name: scores[name] for name in self.evaluators},
            traits=self._set.truth.traits,
        )

    @cached_property
    def overview(self) -> Overview:
        judged = overview_of(self._judged)
        dimensions = {name: judged.dimensions.get(name) or self._overview_of(name) for name in self.evaluators}
        return Overview(len(self), int(self._set.failed.sum()), 1, judged.notes, dimensions)

    def _overview_of(self, name: str) -> DimensionOverview:
        runs = [scores[name] for scores in self._by_job]
        counts = np.sum([np.bincount(scores.outcome, minlength=len(OUTCOMES)) for scores in runs], axis=0)
        unscored = Counter({OUTCOMES[outcome]: int(counts[outcome]) for outcome in np.flatnonzero(counts) if outcome})
        return DimensionOverview(
            score=self._figure(name),
            coverage=float(counts[0] / (len(runs) * len(self))),
            requests=len(runs[0].request),
            unscored={absence(outcome): count for outcome, count in unscored.items()},
            faults={outcome: count for outcome, count in unscored.items() if outcome == "rule_error"},
        )

    def _figure(self, name: str) -> float | None:
        runs = [scores[name] for scores in self._by_job]
        metric = next(metric for metric in self._metrics if metric.spec.name == name)
        counts = np.sum([scores.outcome == 0 for scores in runs], axis=0)
        if isinstance(metric.formula, Counting):
            return replicates(metric, self._set, self._set.jobs, runs[0].request[counts > 0]).figure
        totals = np.nansum([scores.score for scores in runs], axis=0)
        values: Floats = totals[counts > 0] / counts[counts > 0]
        return math.fsum(values) / len(values) if len(values) else None

    def same_inputs(self, other: Mapping[str, Result]) -> bool:
        if not isinstance(other, TableResults):
            return False
        ours, theirs = self._set, other._set
        if ours.truth is not theirs.truth and ours.truth.checksum != theirs.truth.checksum:
            return False
        if ours.catalog is None or theirs.catalog is None or ours.catalog is theirs.catalog:
            return ours.catalog is theirs.catalog
        used = {item for job in (*ours.jobs, *theirs.jobs) for item in job.items.ids}
        return ours.catalog.find(used) == theirs.catalog.find(used)

    def take(self, ids: Iterable[str]) -> dict[str, Result]:
        wanted = list(ids)
        if 2 * len(wanted) > len(self):
            return self._all
        found = (self._set.truth.row_of(case) for case in wanted if case not in self._made)
        due = sorted({row for row in found if row is not None})
        for start in range(0, len(due), AT_ONCE):
            self._make(self._set.listed(np.array(due[start : start + AT_ONCE])))
        return {case: self._made[case] for case in wanted if case in self._made}

    def to_store(self) -> Sequence[AnyResult]:
        has_faults = any(dimension.faults for dimension in self.overview.dimensions.values())
        if has_faults or not self.evaluators or len(self._set.jobs) > 1:
            return list(self.values())
        made = self.take([*self._judged.results, *self.columns.names(np.flatnonzero(self._set.failed))])
        return [made.get(case_of(plain), plain) for part in self._set.parts() for plain in self._plain(part)]

    def _plain(self, part: TablePart) -> Iterator[PlainResult]:
        self._progress(f"{self._set.recommender}: {part.rows.start:,} of {len(self):,} results made")
        judgments = {metric.spec.name: metric.judgments(part) for metric in self._metrics}
        for request in self._set.plain(part.rows):
            dimensions = {name: (self.evaluators[name], [next(own)]) for name, own in judgments.items()}
            yield PlainResult(self._set.name, request, dimensions)

    def _make(self, listed: Sequence[Result]) -> None:
        judged = self._judged.results
        listed = [judged.get(result.request.id, result) for result in listed]
        for result in measured_results(listed, self._metrics, list(self.evaluators)):
            self._made.setdefault(result.request.id, result)

    def __getitem__(self, case: str) -> Result:
        if case not in self._made:
            if (row := self._set.truth.row_of(case)) is None:
                raise KeyError(case)
            start = row - row % _BLOCK
            self._make(self._set.listed(range(len(self))[start : start + _BLOCK]))
        return self._made[case]

    def __contains__(self, case: object) -> bool:
        return case in self._made or (isinstance(case, str) and self._set.truth.row_of(case) is not None)

    def __iter__(self) -> Iterator[str]:
        return self._set.ids()

    def __len__(self) -> int:
        return len(self._set)

    def values(self) -> ValuesView[Result]:
        return self._all.values()

    def items(self) -> Any:
        return self._all.items()

    @cached_property
    def _all(self) -> dict[str, Result]:
        with collector_paused():
            for start in range(0, len(self), AT_ONCE):
                self._progress(f"{self._set.recommender}: {start:,} of {len(self):,} results made")
                self._make(self._set.every_listed[start : start + AT_ONCE])
        return {case: self._made[case] for case in self}


class _Parts(Sequence[ListColumns]):
    def __init__(self, requests: TableSet, job: CodedLists) -> None:
        self._job, self._failed, self._rows = job, requests.failed, job.parts()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[one] for one in range(len(self))[place]]
        rows = self._rows[place]
        return replace(TablePart(self._job, rows, self._failed).columns(), start=rows.start)
