"""`assert_latency`: is the judge quick and steady enough?"""

import math
from collections.abc import Callable

from .._gates.arguments import within
from .._gates.latency import text
from .._gates.latency.result import LatencyResult
from .._judges.timing import Latency
from .._model.errors import InputError
from .._model.gate import GateResult
from .gate import Gate
from .outcome import conclude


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

    found = LatencyResult(latency, limits, max_failures)
    gate = GateResult(
        name="latency",
        set=latency.set,
        run="",
        passed=found.verdict == "passed",
        verdict=found.verdict,
        summary=text.summary(found),
        notes=text.notes(found),
        data=found.to_data(),
    )
    return conclude(gate)
