"""From a run's requests and judgments to its columns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from .._model.collector import collector_paused
from .._model.draws import as_drawn
from .._model.judgment import Judgment
from .._model.request import Request, cluster_of
from .._stats.auc import pseudo_values
from .auc import predictions
from .columns import OUTCOMES, Columns, Ints, Sample, ScoreColumns, TraitColumn
from .item_fields import codes_of
from .lists import RequestLists
from .run import BaseRun, Result, Scores, TabularResults
from .sets import Replicates, SetStatistic, groups_of
from .statistic import Statistic, request_values
from .statistics import statistic_of
from .traits import TAGS, Traits, Value, traits_of

_SCORE_TYPES = {
    "request": np.int32,
    "position": np.int32,
    "item": np.int64,
    "outcome": np.int8,
    "score": float,
    "raw_score": float,
}


def columns_of(run: BaseRun) -> Columns:
    if isinstance(run.results, TabularResults):
        return run.results.columns
    if run._columns is None:
        with collector_paused():
            run._columns = _columns(list(run), run.dimensions)
    return run._columns


def _columns(results: Sequence[Result], dimensions: Sequence[str]) -> Columns:
    requests = [result.request for result in results]
    lists = RequestLists(requests)
    return Columns(
        ids=np.array([request.id.encode() for request in requests], dtype=np.bytes_),
        clusters=codes_of(map(cluster_of, requests)),
        failed=np.array([result.error is not None for result in results], dtype=bool),
        list_hashes=_list_hashes(lists),
        parts=[lists.columns()],
        scores={name: _score_columns(name, results) for name in dimensions},
        traits=_TraitColumns(requests),
        training_runs=[_columns(of_one, dimensions) for of_one in _by_training_run(results)],
    )


def _list_hashes(lists: RequestLists) -> Ints:
    """With those of the further draws."""
    hashes, requests = lists.list_hashes(), lists.requests
    for draw in range(max((len(request.draws) for request in requests), default=0)):
        rows = [row for row, request in enumerate(requests) if draw < len(request.draws)]
        drawn = RequestLists([as_drawn(requests[row], draw + 2) for row in rows])
        hashes[rows] = hashes[rows] * 31 + drawn.list_hashes()
    return hashes


def _by_training_run(results: Sequence[Result]) -> list[list[Result]]:
    """Empty unless every list comes from the same several. A version may have been recorded again in part."""
    counts = {result.request.training_runs for result in results if not result.error}
    if len(counts) != 1 or counts == {1}:
        return []
    return [[_of_training_run(result, number) for result in results] for number in range(counts.pop())]


def _of_training_run(result: Result, number: int) -> Result:
    if result.error:
        return result
    request = result.request
    lists = [request.items, *request.draws]
    samples = len(lists) // request.training_runs
    start = number * samples
    items, *draws = lists[start : start + samples]
    # A judgment's draw counts from 1 within the training run, and the first is None.
    new_draw = {start + place + 1: place + 1 if place else None for place in range(samples)}
    dimensions = {}
    for name, scores in result.dimensions.items():
        own = [one for one in scores.judgments if (one.draw or 1) in new_draw]
        dimensions[name] = Scores(scores.evaluator, [replace(one, draw=new_draw[one.draw or 1]) for one in own])
    alone = request.model_copy(update={"items": items, "draws": draws, "training_runs": 1})
    return Result(result.set, alone, dimensions)


def _score_columns(name: str, results: Sequence[Result]) -> ScoreColumns:
    # In one pass, since a large run's judgments lie far apart in memory.
    cells = []
    for row, result in enumerate(results):
        if found := result.dimensions.get(name):
            evaluator = found.evaluator
            for one in found.judgments:
                cells.append((row, one.position or 0, hash(one.item or ""), _outcome(one), one.value, _raw_score(one)))
    table = np.array(cells, dtype=list(_SCORE_TYPES.items()))
    statistic = statistic_of(evaluator.dimension)
    return ScoreColumns(
        spec=evaluator.dimension,
        **{field: table[field].copy() for field in _SCORE_TYPES},
        pseudo_values=None if statistic.per_request else partial(_pseudo_values, statistic, name, results),
    )


def _raw_score(judgment: Judgment) -> float | None:
    """The figure that a judge cut into a level."""
    for name in ("similarity", "expected") if judgment.detail else ():
        if isinstance(value := (judgment.detail or {}).get(name), int | float):
            return value
    return None


def _outcome(judgment: Judgment) -> int:
    return OUTCOMES.index("fallback judge" if judgment.fallback else judgment.cause or judgment.status)


def _pseudo_values(statistic: Statistic, name: str, results: Sequence[Result], rows: Ints) -> Sample | None:
    chosen = [results[row] for row in rows]
    values = request_values((result.request, result[name].judgments) for result in chosen)
    if isinstance(statistic, SetStatistic):
        return jackknife_values(statistic.replicates(values), np.array(groups_of(values)))
    stand_ins = pseudo_values(predictions(values))
    return Sample(np.array(stand_ins), codes_of(one.cluster for one in values)) if stand_ins else None


def jackknife_values(replicates: Replicates, groups: Ints) -> Sample | None:
    """Values such that leaving out a group moves their mean as it moved the figure."""
    figure, without = replicates.figure, np.array(replicates.without)
    if figure is None or not len(without):
        return None
    sizes = np.bincount(groups)
    centre = math.fsum((len(groups) - sizes) * without) / (len(groups) * (len(sizes) - 1))
    pulls = (centre - without) * (len(groups) - sizes) / sizes
    return Sample(figure + pulls[groups], groups)


class _TraitColumns(Mapping[str, TraitColumn]):
    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests

    @cached_property
    def _traits(self) -> Traits:
        return traits_of(self._requests)

    def __getitem__(self, path: str) -> TraitColumn:
        if path == TAGS:
            return _trait_column([frozenset(request.tags) or None for request in self._requests])
        return _trait_column(self._traits[path])

    def __iter__(self) -> Iterator[str]:
        return iter(self._traits)

    def __len__(self) -> int:
        return len(self._traits)


def _trait_column(values: Sequence[Value | None]) -> TraitColumn:
    return TraitColumn(codes_of(values), [value for value in dict.fromkeys(values) if value is not None])
