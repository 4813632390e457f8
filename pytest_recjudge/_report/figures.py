"""The figures behind the reports' tables and charts, and the list of judges."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from .._model.evaluator import DimensionSpec, JudgeSpec
from .._model.report import Report
from .._model.request import cluster_of
from .._model.run import Run, values_of
from .._scoring.values import set_interval
from .._stats.interval import TINY, Interval, mean
from .._stats.percentile import percentile
from .views import View, evaluators_of

_CONTINUOUS_BINS = 5
_MOST_POSITIONS = 30


def _interval(estimate: Interval) -> dict[str, float | None]:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}


def percent(share: float | None) -> str:
    """Rounded down, so that only the whole is 100%."""
    return "n/a" if share is None else f"{int(share * 1000 + TINY) / 10:g}%"


def _mean(scores: Sequence[tuple[float, str]], spec: DimensionSpec) -> Interval:
    """Of (score, cluster) pairs."""
    return mean([score for score, _ in scores], [cluster for _, cluster in scores]).within(spec.low, spec.high)


def run_mean(run: Run, dimension: str) -> Interval:
    """The mean of the requests' scores. Scores of several evaluators have none."""
    if len(evaluators_of(run, dimension)) != 1:
        return Interval(None)
    spec = run.evaluator(dimension).dimension
    return set_interval(spec, values_of(run, spec))


def _bins(spec: DimensionSpec) -> list[str]:
    if spec.levels:
        return [str(level) for level in spec.levels]
    step = (spec.high - spec.low) / _CONTINUOUS_BINS
    return [f"{spec.low + n * step:.3g} to {spec.low + (n + 1) * step:.3g}" for n in range(_CONTINUOUS_BINS)]


def _bin(spec: DimensionSpec, score: float) -> int:
    if spec.levels:
        return min(enumerate(spec.levels), key=lambda level: abs(level[1] - score))[0]
    share = (score - spec.low) / (spec.high - spec.low)
    return max(0, min(_CONTINUOUS_BINS - 1, int(share * _CONTINUOUS_BINS + TINY)))


def _side(run: Run, spec: DimensionSpec) -> dict[str, Any]:
    statuses: Counter[str] = Counter()
    values: list[float] = []
    by_position = defaultdict(list)
    one_scale = len(evaluators_of(run, spec.name)) == 1
    for case, scores in run[spec.name].by_case.items():
        request = run.results[case].request
        cluster = cluster_of(request)
        for judgment in scores.judgments:
            statuses["fallback" if judgment.fallback else judgment.status] += 1
            if one_scale and (value := judgment.value) is not None:
                values.append(value)
                if judgment.position and request.ordered:
                    by_position[judgment.position].append((value, cluster))
    counts = [0] * len(_bins(spec))
    for value, n in Counter(values).items():
        counts[_bin(spec, value)] += n
    positions = range(1, min(max(by_position, default=0), _MOST_POSITIONS) + 1)
    return {
        "mean": _interval(run_mean(run, spec.name)),
        "statuses": statuses,
        "counts": counts,
        "positions": [_interval(_mean(by_position[position], spec)) for position in positions],
    }


def scale_figures(spec: DimensionSpec) -> dict[str, Any]:
    fields = {name: getattr(spec, name) for name in ("name", "question", "note", "scope", "kind", "low", "high")}
    return {**fields, "levels": list(spec.levels.items())}


def _dimension(view: View, name: str) -> dict[str, Any]:
    spec, caveat = evaluators_of(view.run, name)[0].dimension, view.caveat(name)
    figures = {**scale_figures(spec), "bins": _bins(spec), "now": _side(view.run, spec), "caveat": caveat}
    if view.baseline is not None and not caveat:
        figures["before"] = _side(view.baseline, spec)
        if found := view.differences.get(name):
            figures["difference"] = {**_interval(found.estimate), "before": found.before, "after": found.after}
        else:
            figures["caveat"] = f"no request has a score here and in {view.baseline.label}."
    return figures


def view_figures(view: View) -> dict[str, Any]:
    return {
        "set": view.run.set,
        "run": view.run.label,
        "baseline": None if view.baseline is None else view.baseline.label,
        "requests": len(view.run),
        "changes": Counter(view.states.values()),
        "dimensions": [_dimension(view, name) for name in view.run.dimensions],
    }


def trend_figures(history: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """For each set and dimension that two versions hold. A point after a change of evaluator is not joined."""
    series = defaultdict(list)
    for run in history:
        for name in run.dimensions:
            series[run.set, name].append(run)
    for (set_name, name), runs in series.items():
        if len(runs) < 2:
            continue
        evaluators = [evaluators_of(run, name)[0] for run in runs]
        gaps = [n > 0 and one.fingerprint != evaluators[n - 1].fingerprint for n, one in enumerate(evaluators)]
        yield {
            "set": set_name,
            "dimension": name,
            "low": evaluators[-1].dimension.low,
            "high": evaluators[-1].dimension.high,
            "versions": [run.label for run in runs],
            "points": [{**_interval(run_mean(run, name)), "gap": gap} for run, gap in zip(runs, gaps, strict=True)],
        }


def judge_figures(report: Report) -> list[dict[str, Any]]:
    """Every judge behind a score, whether or not this session called it."""
    judges: dict[tuple[str, str], dict[str, Any]] = {}

    def entry(spec: JudgeSpec) -> dict[str, Any]:
        return judges.setdefault((spec.name, spec.fingerprint), {**asdict(spec), "scored": {}, "usage": None})

    for run in [*report.runs, *report.baselines]:
        for name in run.dimensions:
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
