"""What `assert_latency` found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._judges.timing import Latency


@dataclass(frozen=True)
class LatencyResult:
    latency: Latency
    #: By the name of a figure of `latency`.
    limits: Mapping[str, float]
    max_failures: int

    def measured(self, name: str) -> float | None:
        value: float | None = getattr(self.latency, name)
        return value

    def holds(self, name: str) -> bool:
        value = self.measured(name)
        if value is None:
            return False
        if name == "throughput":
            return value >= self.limits[name]
        return value <= self.limits[name]

    @property
    def too_many_failed(self) -> bool:
        return self.latency.failures > self.max_failures

    @property
    def verdict(self) -> str:
        if not self.latency.seconds:
            return "not measured"
        if self.too_many_failed or not all(map(self.holds, self.limits)):
            return "failed"
        return "passed"

    def to_data(self) -> dict[str, Any]:
        return self.latency.to_json() | {"limits": dict(self.limits), "max_failures": self.max_failures}
