"""The outcome of an assertion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class GateResult:
    """What an assertion found, as plain data that reports store."""

    #: The assertion without its prefix: 'scores', 'no_regression', 'kappa' and so on.
    name: str
    set: str
    #: The label of the run that was tested.
    run: str
    #: Set where the gate is about one request.
    case: str | None = None
    passed: bool
    #: One word: 'passed', 'failed', 'held', 'regressed', 'inconclusive', 'unreviewed', 'incomplete', ...
    verdict: str
    summary: str
    #: The evidence, worst first, as plain text that fits a screen.
    lines: Sequence[str] = ()
    #: Caveats that are shown even when the gate passes.
    notes: Sequence[str] = ()
    #: The label of the run that it was compared with.
    baseline: str | None = None
    #: Every figure, as JSON. What is undefined is None.
    data: Mapping[str, Any] = field(default_factory=dict)
    #: It failed, and its test passed nevertheless, as under `pytest.raises` or xfail.
    expected: bool = False
    #: The pytest node id, which the plugin fills in.
    test: str | None = None
