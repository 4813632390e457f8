"""A judge's speed in words."""

from ..._judges.timing import Latency
from ..._model.text import count
from .result import LatencyResult

#: The fewest calls of which a percentile is not simply the slowest.
_FEWEST_CALLS = {"p95": 20, "p99": 100}


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.2f} s"


def summary(found: LatencyResult) -> str:
    latency = found.latency
    told = [_figure(found, name) for name in found.limits if found.verdict == "passed" or not found.holds(name)]
    if found.too_many_failed:
        told.insert(0, f"{latency.failures:,} failed ({_causes(latency)}), and max_failures is {found.max_failures}")
    return f"Latency of judge {latency.judge} over {count(latency.calls, 'call')}: {'; '.join(told)}."


def notes(found: LatencyResult) -> list[str]:
    latency, told = found.latency, []
    timed = len(latency.seconds)
    for name, fewest in _FEWEST_CALLS.items():
        if name in found.limits and 0 < timed < fewest:
            told.append(f"{name} of {count(timed, 'call')} is just the slowest one; time {fewest} or more.")
    if latency.failures and not found.too_many_failed:
        told.append(f"The times leave out {count(latency.failures, 'failed call')} ({_causes(latency)}).")
    return told


def _causes(latency: Latency) -> str:
    return ", ".join(f"{n:,} {cause}" for cause, n in sorted(latency.causes.items()))


def _figure(found: LatencyResult, name: str) -> str:
    value, limit = found.measured(name), found.limits[name]
    if value is None:
        return f"{name} was not measured"
    if name == "throughput":
        relation = "at least" if found.holds(name) else "below"
        return f"throughput {value:.3g}/s is {relation} {limit:g}/s"
    relation = "within" if found.holds(name) else "above"
    return f"{name} {duration(value)} is {relation} {duration(limit)}"
