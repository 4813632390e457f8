"""What an assertion returns, or raises."""

from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass
from os import PathLike

from .._model.gate import GateResult
from .._report.notebook import gate_summary, write_gate
from .._scoring.run import BaseRun


@dataclass(frozen=True, kw_only=True)
class Gate(GateResult):
    """What an assertion found. `runs` and `baselines` are the evidence that its report shows, and no fields."""

    runs: InitVar[Sequence[BaseRun]] = ()
    baselines: InitVar[Sequence[BaseRun]] = ()

    def __post_init__(self, runs: Sequence[BaseRun], baselines: Sequence[BaseRun]) -> None:
        vars(self).update(runs=runs, baselines=baselines)

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write the HTML report of this gate, with its runs and baseline."""
        write_gate(self, vars(self)["runs"], vars(self)["baselines"], path)

    def _repr_html_(self) -> str:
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
