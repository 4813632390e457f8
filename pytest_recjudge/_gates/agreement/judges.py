"""Two judges on the same inputs: agreement, drift, and the order in which they put two versions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..._model.errors import InputError
from ..._model.evaluator import DimensionSpec, JudgeSpec
from ..._model.judgment import Judgment
from ..._model.learnt import TAUGHT_BY
from ..._model.request import cluster_of, context_fingerprint
from ..._model.text import count
from ..._scoring.pairing import was_asked
from ..._scoring.run import BaseRun, Scores
from ..._stats.agreement import KAPPAS, Agreement, Pair, Weights, concordance, measure
from ..._stats.interval import TINY, Interval
from ..._stats.means import paired_difference
from .floors import shortfall
from .result import Bound, JudgeComparison, VersionOrder
from .text import named, signed

#: With no limits given, the share of the scale by which the mean may drift.
_DEFAULT_DRIFT = 0.1


@dataclass(frozen=True)
class AgreementLimits:
    at_least: float | None
    max_drift: float | None
    weights: Weights
    bound: Bound
    min_pairs: int
    min_coverage: float


@dataclass(frozen=True)
class JudgedRuns:
    """One judge's grades of the run and, where one is named, of the baseline."""

    name: str
    run: BaseRun
    baseline: BaseRun | None


@dataclass
class _Matched:
    """Two judges' scores of the same inputs, side by side."""

    first: list[float] = field(default_factory=list)
    second: list[float] = field(default_factory=list)
    clusters: list[str] = field(default_factory=list)
    #: One of the judges was asked and gave no score.
    failed: int = 0
    #: The runs hold different input here, or only one of them holds any.
    different: int = 0
    #: One judge was trained on the other's score for this very input.
    taught: int = 0

    @property
    def n(self) -> int:
        return len(self.first)


def compare(first: JudgedRuns, second: JudgedRuns, dimension: str, limits: AgreementLimits) -> JudgeComparison:
    spec = first.run.evaluator(dimension).dimension
    other = second.run.evaluator(dimension).dimension
    if (spec.low, spec.high, list(spec.levels)) != (other.low, other.high, list(other.levels)):
        raise InputError(f"{first.name} and {second.name} score {dimension} on different scales. Use one rubric.")
    matched = _match(first.run, second.run, dimension)
    gaps = _gaps(matched, limits)
    order = None
    if first.baseline and second.baseline:
        order = _version_order([first.baseline, second.baseline], [first.run, second.run], dimension)
        if order.first.n < 2:
            gaps.append("both judges scored fewer than 2 of the same requests in both versions")
        lost_before = _lost(_match(first.baseline, second.baseline, dimension), limits)
        gaps += [f"in the baseline, {gap}" for gap in lost_before]
    agreement = _agreement(matched, spec)
    if agreement is None:
        tested, figure = "concordance", _closed(concordance(matched.first, matched.second, matched.clusters))
    else:
        tested = KAPPAS[limits.weights]
        figure = agreement.figure(tested)
    comparison = JudgeComparison(
        dimension=dimension,
        first=first.name,
        second=second.name,
        n=matched.n,
        unpaired=matched.failed + matched.different,
        taught=matched.taught,
        agreement=agreement,
        tested=tested,
        figure=figure,
        drift=_closed(paired_difference(matched.first, matched.second, matched.clusters)),
        order=order,
        gaps=gaps,
    )
    return comparison if gaps else replace(comparison, misses=_misses(comparison, spec, limits))


def _match(first: BaseRun, second: BaseRun, dimension: str) -> _Matched:
    """What a rule settled for both, and what neither could be shown, says nothing of the judges and is left out."""
    ours, theirs = _judgments(first, dimension), _judgments(second, dimension)
    matched = _Matched(different=len(ours.keys() ^ theirs.keys()))
    first_judge, second_judge = first.evaluator(dimension).judge, second.evaluator(dimension).judge
    for subject, one in ours.items():
        other = theirs.get(subject)
        if other is None or not (was_asked(one) or was_asked(other)):
            continue
        if one.input and other.input and one.input != other.input:
            matched.different += 1
        elif one.value is None or other.value is None:
            matched.failed += 1
        elif _learnt_from(one, second_judge) or _learnt_from(other, first_judge):
            matched.taught += 1
        else:
            matched.first.append(one.value)
            matched.second.append(other.value)
            matched.clusters.append(cluster_of(first.results[one.case].request))
    matched.failed += sum(bool(result.error) for result in [*first, *second])
    return matched


def _judgments(run: BaseRun, dimension: str) -> dict[tuple[object, ...], Judgment]:
    return {(one.case, one.draw, one.item, one.position): one for one in run[dimension].judgments}


def _learnt_from(judgment: Judgment, teacher: JudgeSpec | None) -> bool:
    return teacher is not None and (judgment.detail or {}).get(TAUGHT_BY) == teacher.fingerprint


def _agreement(matched: _Matched, spec: DimensionSpec) -> Agreement | None:
    if not spec.levels or any(score not in spec.levels for score in [*matched.first, *matched.second]):
        return None
    rows = zip(matched.first, matched.second, matched.clusters, strict=True)
    return measure([Pair(int(one), int(other), cluster) for one, other, cluster in rows], spec.levels)


def _closed(figure: Interval) -> Interval:
    """Where every cluster gave the same figure, that figure is both ends."""
    if figure.se == 0:
        return replace(figure, low=figure.value, high=figure.value)
    return figure


def _version_order(olds: Sequence[BaseRun], news: Sequence[BaseRun], dimension: str) -> VersionOrder:
    """Over the requests that both judges scored in full in both versions."""
    for old, new in zip(olds, news, strict=True):
        if old.evaluator(dimension).fingerprint != new.evaluator(dimension).fingerprint:
            raise InputError(f"The evaluator of {new.label} has changed since, so it cannot grade the baseline.")
    cases = [case for case in news[-1].results if _is_comparable(case, [*olds, *news], dimension)]
    clusters = [cluster_of(news[0].results[case].request) for case in cases]

    def scores(run: BaseRun) -> list[float]:
        found = [run.results[case][dimension].score for case in cases]
        return [score for score in found if score is not None]

    first = paired_difference(scores(olds[0]), scores(news[0]), clusters)
    second = paired_difference(scores(olds[1]), scores(news[1]), clusters)
    same = None
    if _is_clear(first) or _is_clear(second):
        same = (first.value or 0) * (second.value or 0) > 0
    return VersionOrder(_closed(first), _closed(second), same)


def _is_comparable(case: str, runs: Sequence[BaseRun], dimension: str) -> bool:
    contexts = set()
    for run in runs:
        result = run.results.get(case)
        if result is None or dimension not in result or not _is_whole(result[dimension]):
            return False
        contexts.add(context_fingerprint(result.request))
    return len(contexts) == 1


def _is_whole(scores: Scores) -> bool:
    lost = any(judgment.status == "judge_failed" or judgment.fallback for judgment in scores.judgments)
    return scores.score is not None and not lost


def _is_clear(change: Interval) -> bool:
    if not change.value:
        return False
    # Where every cluster moved alike there is no spread to test, and the direction is plain.
    if change.se == 0:
        return True
    return change.tail is not None and change.tail < 0.025


def _lost(matched: _Matched, limits: AgreementLimits) -> list[str]:
    asked = matched.n + matched.failed
    if matched.n >= asked * limits.min_coverage - TINY:
        return []
    return [f"one judge or both gave no score for {matched.failed:,} of {count(asked, 'judgment')}"]


def _gaps(matched: _Matched, limits: AgreementLimits) -> list[str]:
    gaps = _lost(matched, limits)
    if matched.different:
        gaps.append(f"the runs hold different input for {count(matched.different, 'judgment')}")
    if matched.n < max(1, limits.min_pairs):
        gaps.append(f"too few pairs, {matched.n} where min_pairs is {limits.min_pairs}")
    return gaps


def _misses(comparison: JudgeComparison, spec: DimensionSpec, limits: AgreementLimits) -> list[str]:
    name, figure = comparison.tested, comparison.figure
    misses = []
    max_drift = limits.max_drift
    if limits.at_least is not None:
        miss = shortfall(name, figure, limits.at_least, limits.bound)
        if miss:
            misses.append(miss)
    elif max_drift is None:
        max_drift = _DEFAULT_DRIFT * (spec.high - spec.low)
        if figure.low is None or figure.low <= 0:
            misses.append(f"{named(name, figure)} is not shown to be better than chance")
    if max_drift is not None and not _is_within(comparison.drift, max_drift, limits.bound):
        misses.append(f"the drift {signed(comparison.drift)} is not within {max_drift:.3g}")
    if comparison.order and comparison.order.same is False:
        misses.append("they do not put the two versions in the same order")
    return misses


def _is_within(drift: Interval, limit: float, bound: Bound) -> bool:
    tested = [drift.low, drift.high] if bound == "lower" else [drift.value]
    return all(end is not None and abs(end) <= limit + TINY for end in tested)
