"""The figures behind the reports' tables and charts, and the list of judges."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._gates.checks import text
from .._gates.checks.check import Check
from .._model.evaluator import DimensionSpec, JudgeSpec
from .._model.judgment import STATUSES
from .._scoring.columns import OUTCOMES, Floats, Ints, Sample
from .._scoring.excerpt import Excerpt
from .._scoring.lines import measure_name
from .._scoring.report import Report
from .._scoring.run import BaseRun
from .._scoring.statistics import scores_requests, statistic_of
from .._scoring.to_columns import columns_of
from .._stats.digits import decimals, figure, percent
from .._stats.interval import Interval
from .._stats.means import mean
from .._stats.percentile import percentile
from .bins import Bins
from .views import View, arms_of, evaluators_of

_MOST_POSITIONS = 30
_MOST_DIGITS = 4


def _interval(estimate: Interval, beside: float | None = None) -> dict[str, Any]:
    """For a chart, with the words that stand beside it."""
    ends = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return ends | {"text": figure(estimate.value, beside), "range": _range(estimate, beside)}


def _range(estimate: Interval, beside: float | None = None) -> str:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return "no interval"
    places = decimals(estimate.value, estimate.value if beside is None else beside)
    return f"{estimate.low:z,.{places}f} to {estimate.high:z,.{places}f}"


def _difference(check: Check) -> dict[str, Any]:
    """With no verdict. It has a colour only where the whole interval lies on one side of nothing."""
    found = check.difference
    value, low, high = (text.figure(number, check, "+") for number in (found.value, found.low, found.high))
    is_certain = found.low is not None and found.high is not None and (found.low > 0 or found.high < 0)
    tone = "bad" if check.harm > 0 else "good"
    return _interval(found) | {
        "text": value,
        "range": "no interval" if found.low is None else f"{low} to {high}",
        "before": text.figure(check.before, check),
        "after": text.figure(check.after, check),
        "tone": tone if is_certain else "",
    }


def run_mean(run: BaseRun, dimension: str) -> Interval:
    """The set's figure, which for most dimensions is a mean. Scores of several evaluators have none."""
    if len(evaluators_of(run, dimension)) != 1:
        return Interval(None)
    columns = columns_of(run)
    scores = columns.scores[dimension]
    is_scored = scores.outcome == 0
    counts = np.bincount(scores.request[is_scored])
    rows = np.flatnonzero(counts)
    if scores.pseudo_values is None:
        totals = np.bincount(scores.request[is_scored], scores.score[is_scored])
        sample: Sample | None = Sample(totals[rows] / counts[rows], columns.clusters[rows])
    else:
        sample = scores.pseudo_values(rows) if len(rows) else None
    if sample is None:
        return Interval(run[dimension].score)
    return mean(*sample).within(scores.spec.low, scores.spec.high)


def _scores(run: BaseRun, dimension: str) -> Floats:
    evaluators = evaluators_of(run, dimension)
    if len(evaluators) != 1 or not scores_requests(evaluators[0].dimension):
        return np.zeros(0)
    scores = columns_of(run).scores[dimension]
    return np.compress(scores.outcome == 0, scores.score)


def _by_position(run: BaseRun, spec: DimensionSpec) -> list[dict[str, Any]]:
    if len(evaluators_of(run, spec.name)) != 1 or not statistic_of(spec).per_request or spec.scope != "item":
        return []
    columns = columns_of(run)
    scores = columns.scores[spec.name]
    ordered = np.concatenate([part.ordered for part in columns.parts])
    positions = np.where(ordered[scores.request] & (scores.outcome == 0), scores.position, 0)
    users = columns.clusters[scores.request]
    last = min(positions.max(initial=0), _MOST_POSITIONS)
    means = (mean(scores.score[positions == at], users[positions == at]) for at in range(1, last + 1))
    return [_interval(one.within(spec.low, spec.high)) for one in means]


def _statuses(outcomes: Ints) -> Counter[str]:
    statuses: Counter[str] = Counter()
    for outcome, number in zip(OUTCOMES, np.bincount(outcomes).tolist(), strict=False):
        if outcome == "fallback judge":
            statuses["fallback"] += number
        else:
            statuses[outcome if outcome in STATUSES else "judge_failed"] += number
    return +statuses


def _side(run: BaseRun, spec: DimensionSpec, bins: Bins, other: BaseRun | None = None) -> dict[str, Any]:
    return {
        "mean": _interval(run_mean(run, spec.name), None if other is None else other[spec.name].score),
        "scored": percent(run[spec.name].coverage),
        "statuses": _statuses(columns_of(run).scores[spec.name].outcome),
        "counts": bins.counts(_scores(run, spec.name)),
        "positions": _by_position(run, spec),
    }


def _end(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None


def scale_figures(spec: DimensionSpec) -> dict[str, Any]:
    return {
        "name": spec.name,
        "question": spec.question,
        "note": spec.note,
        "scope": spec.scope,
        "kind": spec.kind,
        "low": _end(spec.low),
        "high": _end(spec.high),
        "levels": list(spec.levels.items()),
        "lower_is_better": spec.lower_is_better,
        "per_request": statistic_of(spec).per_request,
        "scores_requests": scores_requests(spec),
        "measure": measure_name(spec),
    }


def _digits(score: float | None, before: float | None) -> int:
    """Of a request's score: those of the set's figure, as far as a table has room."""
    return min(decimals(score or 0, before or score or 0), _MOST_DIGITS)


def _dimension(view: View, name: str) -> dict[str, Any]:
    spec = evaluators_of(view.run, name)[0].dimension
    caveat = view.caveat(name)
    baseline = None if caveat else view.baseline
    scores = _scores(view.run, name)
    if baseline is not None:
        scores = np.concatenate([scores, _scores(baseline, name)])
    bins = Bins(spec, scores)

    figures = {**scale_figures(spec), "bins": bins.labels, "caveat": caveat}
    figures |= {"now": _side(view.run, spec, bins, baseline), "is_paired": name in view.values}
    figures["digits"] = _digits(view.run[name].score, None if baseline is None else baseline[name].score)
    figures["arms"] = [{"arm": arm, **_side(run, spec, bins)} for arm, run in view.arms.items() if name in run]
    if baseline is None:
        return figures
    figures["before"] = _side(baseline, spec, bins, view.run)
    if name in view.differences:
        figures["difference"] = _difference(view.differences[name])
    elif not view.is_gated:
        figures["caveat"] = f"too few requests have a score both here and in {baseline.label}."
    return figures


def view_figures(view: View) -> dict[str, Any]:
    """A large run is never read request by request, and an excerpt of it has these figures stored."""
    baseline = None if view.baseline is None else view.baseline.label
    if isinstance(view.run.results, Excerpt):
        return view.run.results.figures_beside(baseline) | {"run": view.run.label}
    return {
        "set": view.run.set,
        "run": view.run.label,
        "baseline": baseline,
        "is_gated": view.is_gated,
        "requests": len(view.run),
        "arms": list(view.arms),
        "changes": {state: len(cases) for state, cases in view.changes.items() if cases},
        "dimensions": [_dimension(view, name) for name in view.run.dimensions],
    }


def trend_figures(history: Sequence[BaseRun]) -> Iterator[dict[str, Any]]:
    """For each set and dimension that two versions hold."""
    versions = defaultdict(list)
    for run in history:
        for name in run.dimensions:
            versions[run.set, name].append(run)
    for (set_name, name), runs in versions.items():
        if len(runs) > 1:
            yield {"set": set_name, **_trend(runs, name)}


def _trend(runs: Sequence[BaseRun], name: str) -> dict[str, Any]:
    """A line for each arm, or one for the set. A point after a change of evaluator is not joined."""
    evaluators = [evaluators_of(run, name)[0] for run in runs]
    lines: defaultdict[str, list[dict[str, Any] | None]] = defaultdict(lambda: [None] * len(runs))
    breaks = []
    for step, run in enumerate(runs):
        gap = step > 0 and evaluators[step].fingerprint != evaluators[step - 1].fingerprint
        if gap:
            breaks.append(run.label)
        parts = arms_of(run) or {"the whole set": run}
        for label, part in parts.items():
            lines[label][step] = {**_interval(run_mean(part, name)), "gap": gap}
    return {
        "dimension": scale_figures(evaluators[-1].dimension),
        "versions": [run.label for run in runs],
        "breaks": breaks,
        "series": [{"name": label, "points": points} for label, points in lines.items()],
    }


def judge_figures(report: Report) -> list[dict[str, Any]]:
    """Every judge behind a score, whether or not this session called it."""
    judges: dict[tuple[str, str], dict[str, Any]] = {}

    def entry(spec: JudgeSpec) -> dict[str, Any]:
        return judges.setdefault((spec.name, spec.fingerprint), {**spec.to_json(), "scored": {}, "usage": None})

    for run in [*report.runs, *report.baselines]:
        for name in run.dimensions:
            if not any(judgment.source in ("model", "embedded") for judgment in run[name].judgments):
                continue
            for judge in filter(None, (evaluator.judge for evaluator in evaluators_of(run, name))):
                entry(judge)["scored"].setdefault(f"{run.set} · {run.label}", []).append(name)
    for usage in report.usage:
        times = usage.latencies
        entry(usage.judge)["usage"] = {
            **{name: value for name, value in vars(usage).items() if name not in ("judge", "latencies")},
            "p50": percentile(times, 50),
            "p95": percentile(times, 95),
        }
    return list(judges.values())
