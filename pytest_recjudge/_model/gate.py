"""The outcome of an assertion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Gate:
    """What an assertion found. Assertions return it when they pass."""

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

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write the HTML report of this gate, with its runs and baseline."""
        from .._report.notebook import write_gate

        write_gate(self, path)

    def _repr_html_(self) -> str:
        from .._report.notebook import gate_summary

        return gate_summary(self)


class GateFailure(AssertionError):
    """A gate that did not pass. `gate` holds its figures."""

    # As pytest does for its own outcomes: a dotted path would crowd the message out of the short summary.
    __module__ = "builtins"

    def __init__(self, gate: Gate) -> None:
        super().__init__("\n".join([gate.summary, *gate.lines, *gate.notes]))
        self.gate = gate

    def __reduce__(self) -> tuple[Callable[[Gate], "GateFailure"], tuple[Gate]]:
        # pickle would look for the class in builtins.
        return _failure_of, (self.gate,)


def _failure_of(gate: Gate) -> GateFailure:
    return GateFailure(gate)
