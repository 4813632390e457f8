"""`assert_judges_agree`: may one judge take another's place?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, get_args

from ..._model.errors import InputError
from ..._model.evaluator import DimensionSpec
from ..._model.gate import Gate
from ..._model.run import Run
from ..._model.text import count
from ..._project.run import project_run
from ..._stats.agreement import KAPPAS, Pair, Weights, measure
from ..._stats.interval import TINY, Interval
from ..arguments import check_choice, judged_dimensions, need_run, optional, within
from ..outcome import conclude
from .floors import Bound, shortfall
from .judges import Matched, changes, concordance, drift, match, same_order
from .text import NAMES, with_interval

#: With no limits given, the share of the scale by which the mean may drift.
_DEFAULT_DRIFT = 0.1


@dataclass(frozen=True)
class _Limits:
    at_least: float | None
    max_drift: float | None
    weights: Weights
    bound: Bound
    min_pairs: int
    min_coverage: float


@dataclass(frozen=True)
class _Judged:
    name: str
    run: Run
    baseline: Run | None


def assert_judges_agree(
    run: Run | Sequence[Run],
    judges: str | Run | Sequence[str | Run] = (),
    *,
    dimensions: Sequence[str] | None = None,
    at_least: float | None = None,
    max_drift: float | None = None,
    baseline: str | Run | None = None,
    weights: Weights = "quadratic",
    bound: Bound = "estimate",
    min_pairs: int = 20,
    min_coverage: float = 1.0,
) -> Gate:
    """Fail unless every two of the judges agree on the same inputs.

    Give a run and the names of configured judges (one name is compared with the run's own judge), or several runs.
    `at_least` is a floor on kappa or, for a continuous dimension, on concordance. `max_drift` limits the mean
    difference. With neither, the judges must agree better than chance and drift by at most a tenth of the scale.
    With `baseline`, each also grades that version, and they must put the two versions in the same order.
    """
    __tracebackhide__ = True
    optional("at_least", at_least, -1, 1)
    optional("max_drift", max_drift, 0, math.inf)
    within("min_coverage", min_coverage, 0, 1, ends="[]")
    check_choice("weights", weights, KAPPAS)
    check_choice("bound", bound, get_args(Bound))
    limits = _Limits(at_least, max_drift, weights, bound, min_pairs, min_coverage)
    given = list(run) if isinstance(run, Sequence) else [run]
    for one in given:
        need_run("assert_judges_agree", one)
    others = [judges] if isinstance(judges, str | Run) else list(judges)
    if len(given) + len(others) < 2 or not given:
        raise InputError('Name the judges to compare, as in assert_judges_agree(rec_run, ["main", "cheap"]).')
    names = judged_dimensions(given[0], dimensions)
    old = project_run(given[0], "baseline=").baseline(baseline) if isinstance(baseline, str) else baseline
    judged = _judge_all(given, others, names, old)

    comparisons = [_compare(a, b, name, limits) for name in names for a, b in combinations(judged, 2)]
    comparisons.sort(key=lambda found: not found["problems"])
    problems = [f"{_heading(found)}: {'; '.join(found['problems'])}" for found in comparisons if found["problems"]]
    more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
    who = ", ".join(one.name for one in judged)
    gate = Gate(
        name="judges_agree",
        set=given[0].set,
        run=given[0].label,
        passed=not problems,
        verdict="incomplete" if any(c["incomplete"] for c in comparisons) else "failed" if problems else "passed",
        summary=f"{problems[0]}{more}." if problems else f"The judges {who} agree on {', '.join(names)}.",
        lines=[line for found in comparisons for line in _lines(found, weights)],
        notes=_notes(judged, comparisons, limits),
        baseline=old.label if old else None,
        data={"judges": [one.name for one in judged], "weights": weights, "comparisons": comparisons},
    )
    return conclude(gate, runs=tuple(one.run for one in judged))


def _judge_all(given: list[Run], others: list[str | Run], names: list[str], old: Run | None) -> list[_Judged]:
    def again(like: Run, inputs: Run, judge: str | None = None) -> Run:
        requests = [result.request for result in inputs if not result.error]
        label = f"{inputs.label}, {judge or _judge_name(like, names[0])}"
        return project_run(like, "assert_judges_agree").rejudge(requests, dimensions=names, judge=judge, label=label)

    named = [other for other in others if isinstance(other, str)]
    if len(set(named)) < len(named) or others == [_judge_name(given[0], names[0])]:
        raise InputError("A judge would be compared with itself. Name two different judges.")
    # Two names or more are the whole field; the run then supplies only the inputs.
    runs = given[1:] if len(named) > 1 else given
    runs = [*runs, *(other for other in others if isinstance(other, Run))]
    runs += [again(given[0], given[0], name) for name in named]
    titles = [_judge_name(run, names[0]) for run in runs]
    if len(set(titles)) < len(titles):
        titles = [f"{title} #{number}" for number, title in enumerate(titles, start=1)]
    return [_Judged(title, run, again(run, old) if old else None) for title, run in zip(titles, runs, strict=True)]


def _judge_name(run: Run, dimension: str) -> str:
    judge = run.evaluator(dimension).judge
    return judge.name if judge else run.label


def _compare(first: _Judged, second: _Judged, dimension: str, limits: _Limits) -> dict[str, Any]:
    spec, other = (one.run.evaluator(dimension).dimension for one in (first, second))
    if (spec.low, spec.high, list(spec.levels)) != (other.low, other.high, list(other.levels)):
        raise InputError(f"{first.name} and {second.name} score {dimension} on different scales. Use one rubric.")
    matched = match(first.run, second.run, dimension)
    pairs = matched.pairs
    agreement = None
    if spec.levels and all(a in spec.levels and b in spec.levels for a, b, _ in pairs):
        agreement = measure([Pair(int(a), int(b), cluster) for a, b, cluster in pairs], spec.levels).to_json()
    correlation = concordance(pairs)
    found: dict[str, Any] = {
        "dimension": dimension,
        "first": first.name,
        "second": second.name,
        "n": len(pairs),
        "unpaired": matched.failed + matched.different,
        "agreement": agreement,
        "correlation": correlation.value,
        "intervals": {"correlation": _interval(correlation)},
        "drift": _figures(drift(pairs)),
        "order": None,
    }
    gaps = _gaps(matched, limits)
    if first.baseline and second.baseline:
        for judged, before in ((first.run, first.baseline), (second.run, second.baseline)):
            if judged.evaluator(dimension).fingerprint != before.evaluator(dimension).fingerprint:
                raise InputError(f"The evaluator of {judged.label} has changed since, so it cannot grade the baseline.")
        ours, theirs = changes([first.baseline, second.baseline], [first.run, second.run], dimension)
        found["order"] = {"first": _figures(ours), "second": _figures(theirs), "same": same_order(ours, theirs)}
        if ours.n < 2:
            gaps.append("both judges scored fewer than 2 of the same requests in both versions")
        old = match(first.baseline, second.baseline, dimension)
        gaps += [f"in the baseline, {gap}" for gap in _lost(old, limits)]
    return found | {"incomplete": bool(gaps), "problems": gaps or _misses(found, spec, limits)}


def _interval(estimate: Interval) -> list[float | None] | None:
    """Where every cluster gave the same figure, that figure is both ends."""
    if estimate.se is None:
        return None
    return [estimate.low, estimate.high] if estimate.se else [estimate.value, estimate.value]


def _figures(estimate: Interval) -> dict[str, float | None]:
    low, high = _interval(estimate) or (None, None)
    return {"mean": estimate.value, "low": low, "high": high}


def _lost(matched: Matched, limits: _Limits) -> list[str]:
    asked = len(matched.pairs) + matched.failed
    if len(matched.pairs) >= asked * limits.min_coverage - TINY:
        return []
    return [f"one judge or both gave no score for {matched.failed:,} of {count(asked, 'judgment')}"]


def _gaps(matched: Matched, limits: _Limits) -> list[str]:
    gaps = _lost(matched, limits)
    if matched.different:
        gaps.append(f"the runs hold different input for {count(matched.different, 'judgment')}")
    if len(matched.pairs) < max(1, limits.min_pairs):
        gaps.append(f"too few pairs, {len(matched.pairs)} where min_pairs is {limits.min_pairs}")
    return gaps


def _agreement(found: dict[str, Any], weights: Weights) -> tuple[dict[str, Any], str, str]:
    """The figures, the name of the one that is tested, and its words."""
    if found["agreement"]:
        return found["agreement"], KAPPAS[weights], NAMES[KAPPAS[weights]]
    return found, "correlation", "concordance"


def _misses(found: dict[str, Any], spec: DimensionSpec, limits: _Limits) -> list[str]:
    figures, name, words = _agreement(found, limits.weights)
    misses, max_drift = [], limits.max_drift
    if limits.at_least is not None:
        misses.append(shortfall(figures, name, words, limits.at_least, limits.bound))
    elif max_drift is None:
        max_drift = _DEFAULT_DRIFT * (spec.high - spec.low)
        interval = figures["intervals"][name]
        if interval is None or interval[0] <= 0:
            misses.append(f"{words} {with_interval(figures, name)} is not shown to be better than chance")
    if max_drift is not None:
        tested = [found["drift"][end] for end in (["low", "high"] if limits.bound == "lower" else ["mean"])]
        if None in tested or max(map(abs, tested)) > max_drift + TINY:
            misses.append(f"the drift {_signed(found['drift'])} is not within {max_drift:.3g}")
    if found["order"] and found["order"]["same"] is False:
        misses.append("they do not put the two versions in the same order")
    return [miss for miss in misses if miss]


def _signed(figures: dict[str, float | None]) -> str:
    if figures["mean"] is None:
        return "undefined"
    interval = "" if figures["low"] is None else f" (95%: {figures['low']:+.3f} to {figures['high']:+.3f})"
    return f"{figures['mean']:+.3f}{interval}"


def _heading(found: dict[str, Any]) -> str:
    return f"{found['dimension']}, {found['second']} against {found['first']}"


def _lines(found: dict[str, Any], weights: Weights) -> list[str]:
    figures, name, words = _agreement(found, weights)
    measured = f"{words} {with_interval(figures, name)}, drift {_signed(found['drift'])}"
    lines = [f"{_heading(found)}: {measured}, on {count(found['n'], 'pair')}."]
    if order := found["order"]:
        moves = ", ".join(f"{found[side]} {_signed(order[side])}" for side in ("first", "second"))
        lines.append(f"  Change since the baseline: {moves}.")
    return [*lines, *(f"  Not met: {problem}." for problem in found["problems"])]


def _notes(judged: Sequence[_Judged], comparisons: Sequence[dict[str, Any]], limits: _Limits) -> list[str]:
    notes = []
    if limits.at_least is None and limits.max_drift is None:
        notes.append("With no at_least or max_drift, this asks only for better than chance and a drift within a tenth.")
    dimension = comparisons[0]["dimension"]
    if len({one.run.evaluator(dimension).fingerprint for one in judged}) < len(judged):
        notes.append("Two of these judges have the same model and settings, so the same answers may serve both.")
    for found in comparisons:
        if found["unpaired"] and not found["problems"]:
            notes.append(f"{_heading(found)}: {count(found['unpaired'], 'judgment')} had no score to pair.")
        if found["order"] and found["order"]["same"] is None:
            notes.append(f"{_heading(found)}: neither tells the two versions apart, so their order is not tested.")
    return notes
