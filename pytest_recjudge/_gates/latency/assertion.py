"""`assert_latency`: is the judge quick and steady enough?"""

import math
from collections.abc import Callable

from ..._judging.timing import Latency
from ..._model.errors import InputError
from ..._model.gate import Gate
from ..._model.text import count
from ..arguments import within
from ..outcome import conclude


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.2f} s"


def assert_latency(
    measured: Latency | Callable[[], Latency],
    *,
    p50: float | None = None,
    p95: float | None = None,
    p99: float | None = None,
    throughput: float | None = None,
    max_failures: int = 0,
) -> Gate:
    """Fail unless what `rec_benchmark()` measured is within these limits. The fixture itself is called for you.

    `p50`, `p95` and `p99` are the most seconds a call may take, and `throughput` the fewest valid answers a second.
    A failed call has no latency, so by default a single one fails the gate.
    """
    __tracebackhide__ = True
    given = {"p50": p50, "p95": p95, "p99": p99, "throughput": throughput}
    limits = {name: within(name, limit, 0, math.inf, ends="()") for name, limit in given.items() if limit is not None}
    if not limits:
        raise InputError("assert_latency has no default limit. Give one, such as p95=2.0 for two seconds.")
    if type(max_failures) is not int or max_failures < 0:
        raise InputError(f"max_failures is {max_failures!r}. Give a number of calls, from 0 up.")
    latency = measured() if callable(measured) else measured
    if not isinstance(latency, Latency):
        raise InputError(f"assert_latency was given a {type(latency).__name__}. Pass it rec_benchmark().")

    findings = [_finding(name, getattr(latency, name), limit) for name, limit in limits.items()]
    misses = [text for held, text in findings if not held]
    causes = ", ".join(f"{n:,} {cause}" for cause, n in sorted(latency.causes.items()))
    if latency.failures > max_failures:
        misses.insert(0, f"{latency.failures:,} failed ({causes}), and max_failures is {max_failures}")
    notes = [
        f"{name} of {count(len(latency.seconds), 'call')} is just the slowest one; time {fewest} or more."
        for name, fewest in (("p95", 20), ("p99", 100))
        if name in limits and 0 < len(latency.seconds) < fewest
    ]
    if 0 < latency.failures <= max_failures:
        notes.append(f"The times leave out {count(latency.failures, 'failed call')} ({causes}).")
    gate = Gate(
        name="latency",
        set=latency.set,
        run="",
        passed=not misses,
        verdict="not measured" if not latency.seconds else "failed" if misses else "passed",
        summary=f"Latency of judge {latency.judge} over {count(latency.calls, 'call')}: "
        f"{'; '.join(misses or [text for _, text in findings])}.",
        notes=notes,
        data=latency.to_json() | {"limits": limits, "max_failures": max_failures},
    )
    return conclude(gate)


def _finding(name: str, value: float | None, limit: float) -> tuple[bool, str]:
    if value is None:
        return False, f"{name} was not measured"
    if name == "throughput":
        return value >= limit, f"throughput {value:.3g}/s is {'at least' if value >= limit else 'below'} {limit:g}/s"
    return value <= limit, f"{name} {duration(value)} is {'within' if value <= limit else 'above'} {duration(limit)}"
