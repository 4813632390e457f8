"""The figures behind the reports' tables and charts, and the list of judges."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from .._gates.checks import text
from .._gates.checks.check import Check
from .._model.evaluator import DimensionSpec, JudgeSpec
from .._model.request import cluster_of
from .._scoring.lines import measure_name
from .._scoring.report import Report
from .._scoring.run import BaseRun, values_of
from .._scoring.statistics import scores_requests, statistic_of
from .._scoring.values import set_interval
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
    return ends | {"text": figure(estimate.value, beside), "range": range_text(estimate, beside)}


def range_text(estimate: Interval, beside: float | None = None) -> str:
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
        "note": f"{text.figure(check.before, check)} → {text.figure(check.after, check)}",
        "tone": tone if is_certain else "",
    }


def _mean(scores: Sequence[tuple[float, str]], spec: DimensionSpec) -> Interval:
    """Of (score, cluster) pairs."""
    return mean([score for score, _ in scores], [cluster for _, cluster in scores]).within(spec.low, spec.high)


def run_mean(run: BaseRun, dimension: str) -> Interval:
    """The set's figure, which for most dimensions is a mean. Scores of several evaluators have none."""
    if len(evaluators_of(run, dimension)) != 1:
        return Interval(None)
    spec = run.evaluator(dimension).dimension
    return set_interval(spec, values_of(run, spec))


def _scores(run: BaseRun, dimension: str) -> list[float]:
    evaluators = evaluators_of(run, dimension)
    if len(evaluators) != 1 or not scores_requests(evaluators[0].dimension):
        return []
    return [judgment.value for judgment in run[dimension].judgments if judgment.value is not None]


def _by_position(run: BaseRun, spec: DimensionSpec) -> list[dict[str, Any]]:
    if len(evaluators_of(run, spec.name)) != 1 or not statistic_of(spec).per_request:
        return []
    found = defaultdict(list)
    for case, scores in run[spec.name].by_case.items():
        request = run.results[case].request
        if not request.ordered:
            continue
        cluster = cluster_of(request)
        for judgment in scores.judgments:
            if judgment.position and judgment.value is not None:
                found[judgment.position].append((judgment.value, cluster))
    last = min(max(found, default=0), _MOST_POSITIONS)
    return [_interval(_mean(found[position], spec)) for position in range(1, last + 1)]


def _side(run: BaseRun, spec: DimensionSpec, bins: Bins, other: BaseRun | None = None) -> dict[str, Any]:
    judgments = run[spec.name].judgments
    return {
        "mean": _interval(run_mean(run, spec.name), None if other is None else other[spec.name].score),
        "scored": percent(run[spec.name].coverage),
        "statuses": Counter("fallback" if judgment.fallback else judgment.status for judgment in judgments),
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
        scores += _scores(baseline, name)
    bins = Bins(spec, scores)

    figures = {**scale_figures(spec), "bins": bins.labels, "caveat": caveat}
    figures |= {"now": _side(view.run, spec, bins, baseline), "is_paired": bool(view.pairs.get(name))}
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
    return {
        "set": view.run.set,
        "run": view.run.label,
        "baseline": None if view.baseline is None else view.baseline.label,
        "is_gated": view.is_gated,
        "requests": len(view.run),
        "arms": list(view.arms),
        "changes": Counter(view.states.values()),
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
