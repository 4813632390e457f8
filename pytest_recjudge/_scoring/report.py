"""Everything that one session found, from which each output is written."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._model.evaluator import JudgeSpec
from .._model.gate import GateResult
from .run import BaseRun


def _sum_known(first: float | None, second: float | None) -> Any:
    return None if first is None or second is None else first + second


@dataclass
class Usage:
    """What one judge was asked. Tokens and cost are None when any call's are unknown."""

    judge: JudgeSpec
    calls: int = 0
    failed_calls: int = 0
    #: Distinct answers that came from a version or the cache.
    cache_hits: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    cost: float | None = 0.0
    #: Seconds, one for each call that was answered.
    latencies: list[float] = field(default_factory=list)
    #: 'dimension: what changed' to the number of answers that had to be asked for.
    misses: Counter[str] = field(default_factory=Counter)
    #: What was sent besides the prompt, where a call or the cache tells.
    parameters: Mapping[str, Any] | None = None

    def spend(self, prompt_tokens: int | None, completion_tokens: int | None, cost: float | None) -> None:
        self.prompt_tokens = _sum_known(self.prompt_tokens, prompt_tokens)
        self.completion_tokens = _sum_known(self.completion_tokens, completion_tokens)
        self.cost = _sum_known(self.cost, cost)

    def add(self, other: "Usage") -> None:
        self.calls += other.calls
        self.failed_calls += other.failed_calls
        self.cache_hits += other.cache_hits
        self.spend(other.prompt_tokens, other.completion_tokens, other.cost)
        self.latencies += other.latencies
        self.misses += other.misses
        self.parameters = self.parameters or other.parameters


@dataclass
class Report:
    """`baselines` are the runs that gates compared with; `Gate.run` and `Gate.baseline` name runs by label."""

    runs: Sequence[BaseRun] = ()
    baselines: Sequence[BaseRun] = ()
    gates: Sequence[GateResult] = ()
    usage: Sequence[Usage] = ()
    #: Failures outside any gate, such as a test that raised or a run that was cut short. With any, it is not green.
    problems: Sequence[str] = ()
    #: Skipped tests of a set, each with its reason. They may have held gates, so with any it is not green either.
    skipped: Sequence[str] = ()
