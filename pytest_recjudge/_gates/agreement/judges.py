"""Two judges on the same inputs: agreement, drift, and the order in which they put two versions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._model.judgment import Judgment
from ..._model.request import cluster_of, context_fingerprint
from ..._model.run import Run
from ..._scoring.pairing import was_asked
from ..._stats.interval import Interval, jackknife, paired_difference


class ScorePair(NamedTuple):
    first: float
    second: float
    cluster: str


@dataclass(frozen=True)
class Matched:
    pairs: list[ScorePair]
    #: One of the judges was asked and gave no score.
    failed: int
    #: The runs hold different input here, or only one of them holds any.
    different: int


def match(first: Run, second: Run, dimension: str) -> Matched:
    """What a rule settled for both, and what neither could be shown, says nothing of the judges and is left out."""
    ours, theirs = _judgments(first, dimension), _judgments(second, dimension)
    pairs, failed, different = [], 0, len(ours.keys() ^ theirs.keys())
    for subject, one in ours.items():
        if (other := theirs.get(subject)) is None or not (was_asked(one) or was_asked(other)):
            continue
        if one.input != other.input and one.input and other.input:
            different += 1
        elif one.value is None or other.value is None:
            failed += 1
        else:
            pairs.append(ScorePair(one.value, other.value, cluster_of(first.results[subject[0]].request)))
    failed += sum(bool(result.error) for run in (first, second) for result in run)
    return Matched(pairs, failed, different)


def _judgments(run: Run, dimension: str) -> dict[tuple[str, str | None, int | None], Judgment]:
    by_case = run[dimension].by_case
    return {(case, j.item, j.position): j for case, scores in by_case.items() for j in scores.judgments}


def drift(pairs: Sequence[ScorePair]) -> Interval:
    """How much higher the second judge scores."""
    return paired_difference([p.first for p in pairs], [p.second for p in pairs], [p.cluster for p in pairs])


def concordance(pairs: Sequence[ScorePair]) -> Interval:
    """Lin's concordance, which is quadratic kappa's formula and needs no levels."""
    sums = defaultdict(list)
    for x, y, cluster in pairs:
        sums[cluster].append((1, x, y, x * x + y * y, (x - y) ** 2))
    if not sums:
        return Interval(None)
    clusters = np.array([np.sum(rows, axis=0) for rows in sums.values()], dtype=float)
    n, x, y, squares, errors = np.vstack([clusters.sum(0), clusters.sum(0) - clusters]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = squares - 2 * x * y / n
        whole, *without = np.where(chance > 1e-9 * squares, 1 - errors / chance, np.nan).tolist()
    if np.isnan(without).any():
        return Interval(None if np.isnan(whole) else whole, n=len(pairs), clusters=len(sums))
    return jackknife(whole, without, [len(rows) for rows in sums.values()])


def changes(olds: Sequence[Run], news: Sequence[Run], dimension: str) -> list[Interval]:
    """For each judge, new less old, over the requests that every one of them scored in full in both versions."""
    scores = [run[dimension].by_case for run in (*olds, *news)]

    def comparable(case: str) -> bool:
        return (
            all(case in side and side[case].score is not None for side in scores)
            and not any(j.status == "judge_failed" or j.fallback for side in scores for j in side[case].judgments)
            and len({context_fingerprint(run.results[case].request) for run in (*olds, *news)}) == 1
        )

    cases = list(filter(comparable, scores[-1]))
    means = [[score for case in cases if (score := side[case].score) is not None] for side in scores]
    clusters = [cluster_of(news[0].results[case].request) for case in cases]
    return [paired_difference(old, new, clusters) for old, new in zip(means, means[len(olds) :], strict=False)]


def same_order(first: Interval, second: Interval) -> bool | None:
    """Whether both point the same way. None where neither judge can tell the versions apart."""

    def is_clear(change: Interval) -> bool:
        # Where every cluster moved alike there is no spread to test, and the direction is plain.
        return bool(change.value) and (change.se == 0 or (change.tail is not None and change.tail < 0.025))

    return (first.value or 0) * (second.value or 0) > 0 if is_clear(first) or is_clear(second) else None
