"""How every assertion ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from .._model.gate import GateResult
from .._model.text import printable
from .._scoring.run import BaseRun
from .gate import Gate, GateFailure

Listener = Callable[[GateResult, tuple[BaseRun, ...], tuple[BaseRun, ...]], None]

# Not a context variable: a test may assert from a thread or a task of its own.
_listeners: list[Listener] = []


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def conclude(gate: GateResult, *, runs: tuple[BaseRun, ...] = (), baselines: tuple[BaseRun, ...] = ()) -> Gate:
    """Record the gate, with the runs that a report needs to show its evidence, and raise unless it passed."""
    __tracebackhide__ = True
    summary, lines, notes = printable(gate.summary), [*map(printable, gate.lines)], [*map(printable, gate.notes)]
    if (summary, lines, notes) != (gate.summary, gate.lines, gate.notes):
        gate = replace(gate, summary=summary, lines=lines, notes=notes)
    if _listeners:
        _listeners[-1](gate, runs, baselines)
    returned = Gate(**vars(gate), runs=runs, baselines=baselines)
    if not gate.passed:
        raise GateFailure(returned)
    return returned
