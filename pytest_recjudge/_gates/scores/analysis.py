"""Holds a run's figures to its limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from ..._model.errors import InputError
from ..._model.evaluator import DimensionSpec
from ..._model.text import count
from ..._scoring.run import BaseRun
from ..._scoring.statistic import request_values
from ..._scoring.statistics import scores_requests, statistic_of
from ..._stats.digits import decimals
from ..._stats.interval import TINY
from .result import DimensionFigures, Entry, ScoreLimits, ScoresResult


@dataclass(frozen=True)
class _Column:
    """One dimension's judgments, within the top positions."""

    spec: DimensionSpec
    figure: float | None
    scored: list[Entry]
    unscored: list[Entry]

    @property
    def coverage(self) -> float:
        return len(self.scored) / (len(self.scored) + len(self.unscored))

    @property
    def zeros(self) -> list[Entry]:
        return [(result, judgment) for result, judgment in self.scored if judgment.score == self.spec.worst]

    def misses(self, value: float, floor: float) -> bool:
        """Where lower is better, a floor is the most that a value may be."""
        if self.spec.lower_is_better:
            return value > floor + TINY
        return value < floor - TINY

    def missing(self, floor: float) -> list[Entry]:
        if not scores_requests(self.spec):
            return []
        return [(result, judgment) for result, judgment in self.scored if self.misses(judgment.score or 0, floor)]

    def miss_in_words(self, value: float, floor: float, places: int = 2) -> str:
        side = "above the limit" if self.spec.lower_is_better else "below the floor"
        return f"{value:.{decimals(value, floor, places)}f}, {side} of {floor:g}"


def examine(run: BaseRun, limits: ScoreLimits) -> ScoresResult:
    found = ScoresResult(limits=limits, errors=[result for result in run if result.error])
    if not len(run):
        found.gaps.append("there are no requests")
    if found.errors:
        found.faults.append(f"the recommender failed on {count(len(found.errors), 'request')}")
    if len(found.errors) == len(run):
        return found
    columns = {name: _column(run, name, limits) for name in limits.dimensions}
    answered = 1 - len(found.errors) / len(run)
    for column in columns.values():
        _examine_dimension(column, answered, found)
    if limits.composite is not None:
        _check_composite(columns, limits.composite, found)
    return found


def _column(run: BaseRun, name: str, limits: ScoreLimits) -> _Column:
    spec, top_k = run.evaluator(name).dimension, limits.top_k
    scored: list[Entry] = []
    unscored: list[Entry] = []
    judged = []
    for result in run:
        if result.error or (limits.sampled and name not in result):
            continue
        if top_k and spec.scope == "item" and not result.request.ordered:
            raise InputError(f"Positions mean nothing in {run.set}/{result.request.id} (ordered is false). Drop top_k.")
        kept = [one for one in result[name].judgments if not top_k or (one.position or 0) <= top_k]
        scored += [(result, one) for one in kept if one.score is not None]
        unscored += [(result, one) for one in kept if one.score is None]
        # A floor is on the rubric's own levels, so unlike a comparison it can use a fallback judge's score.
        judged.append((result.request, [replace(one, fallback=None) if one.fallback else one for one in kept]))
    return _Column(spec, statistic_of(spec).figure(request_values(judged)), scored, unscored)


def _examine_dimension(column: _Column, answered: float, found: ScoresResult) -> None:
    name, limits = column.spec.name, found.limits
    has_zeros = column.scored and scores_requests(column.spec)
    figures = DimensionFigures(
        score=column.figure,
        floor=limits.floors.get(name),
        coverage=column.coverage * answered,
        zero_share=len(column.zeros) / len(column.scored) if has_zeros else None,
        max_zero_share=0 if name in limits.vetoed else limits.zero_shares.get(name),
    )
    gaps = _gaps(column, found)
    faults = _faults(column, figures, found)
    if faults:
        figures.verdict = "failed"
    elif gaps:
        figures.verdict = "incomplete"
    elif figures.floor is not None or figures.max_zero_share is not None:
        figures.verdict = "passed"
    found.dimensions[name] = figures
    found.gaps += gaps
    found.faults += faults
    found.fallbacks.update((name, judgment.fallback) for _, judgment in column.scored if judgment.fallback)


def _gaps(column: _Column, found: ScoresResult) -> list[str]:
    name, min_coverage, gaps = column.spec.name, found.limits.min_coverage, []
    if column.scored and column.figure is None:
        gaps.append(f"{name} is undefined: it is a figure of a whole set, and {statistic_of(column.spec).needs}")
    if column.scored and column.coverage >= min_coverage - TINY:
        return gaps
    failed = sum(judgment.status == "judge_failed" for _, judgment in column.unscored)
    reasons = []
    if failed:
        reasons.append(f"the judge failed on {failed:,}")
    if failed < len(column.unscored):
        reasons.append(f"evidence is absent for {len(column.unscored) - failed:,}")
    total = count(len(column.scored) + len(column.unscored), "judgment")
    gaps.append(
        f"{name} was not judged in full, which is not a low score: {' and '.join(reasons)} of {total} "
        f"(min_coverage={min_coverage:g})"
    )
    found.unscored += column.unscored
    return gaps


def _faults(column: _Column, figures: DimensionFigures, found: ScoresResult) -> list[str]:
    name, worst, faults = column.spec.name, column.spec.worst, []
    if figures.score is None:
        return []
    if figures.floor is not None and column.misses(figures.score, figures.floor):
        faults.append(f"{name} is {column.miss_in_words(figures.score, figures.floor)}")
        found.culprits += column.missing(figures.floor)
    if figures.max_zero_share is None:
        return faults
    if figures.zero_share is None or math.isinf(worst):
        raise InputError(
            f"No request can get a worst {name}, so a veto or max_zero_share could never fail. Give it a floor."
        )
    if figures.zero_share > figures.max_zero_share + TINY:
        if name in found.limits.vetoed:
            faults.append(f"veto: {name} has {count(len(column.zeros), 'score')} of {worst:g}")
        else:
            limit = figures.max_zero_share
            faults.append(f"{figures.zero_share:.1%} of {name} scores are {worst:g}, above the limit of {limit:.1%}")
        found.culprits += column.zeros
    return faults


def _check_composite(columns: Mapping[str, _Column], floor: float, found: ScoresResult) -> None:
    weights = found.limits.weights
    weighted = [columns[name] for name in weights]
    if len({(column.spec.low, column.spec.high, column.spec.lower_is_better) for column in weighted}) > 1:
        raise InputError(f"{', '.join(weights)} are on different scales, so they have no composite. Give each a floor.")
    figures = [column.figure for column in weighted if column.figure is not None]
    if len(figures) < len(weighted):
        # That is among the gaps.
        return
    found.composite = fmean(figures, weights.values())
    if weighted[0].misses(found.composite, floor):
        found.faults.append(f"the composite is {weighted[0].miss_in_words(found.composite, floor, 3)}")
        found.culprits += [entry for column in weighted for entry in column.missing(floor)]
