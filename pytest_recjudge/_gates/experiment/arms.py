"""A treatment and its control, as the two sides of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cached_property

import numpy as np

from ..._model.request import Request
from ..._scoring.columns import Columns, Floats, Mask, TraitColumn
from ..._scoring.run import BaseRun, Result
from ..._scoring.to_columns import columns_of
from ..._scoring.traits import HISTORY, OF_USER
from ..checks.sides import Side, Sides, Values
from ..checks.slices import Slice, named_slices, tag_slices
from ..checks.thresholds import FEWEST_PAIRS
from ..regression.failures import recommender_errors
from ..regression.runs import Runs
from .options import ExperimentOptions
from .signals import signal_values


@dataclass(frozen=True)
class Arm:
    name: str
    run: BaseRun
    side: Side

    @cached_property
    def results(self) -> list[Result]:
        """By place."""
        return [self.run.results[case] for case in self.side.columns.names(self.side.rows)]

    @cached_property
    def requests(self) -> list[Request]:
        return [result.request for result in self.results]

    @cached_property
    def logged(self) -> set[tuple[str, bool]]:
        """Each signal that it has, with whether that is a zero."""
        actions = (did for request in self.requests for did in request.behavior.values())
        return {(signal, value == 0) for did in actions for signal, value in did.items()}

    def values(self, signal: str, other: "Arm") -> Floats:
        """NaN where it was not logged: the arm has no behaviour at all, or lacks a signal whose zeros are written."""
        has_signal = (signal, True) in self.logged or (signal, False) in self.logged
        if has_signal or (self.logged and (signal, True) not in other.logged):
            return signal_values(self.requests, signal)
        return np.full(len(self.side), np.nan)


@dataclass(frozen=True)
class Arms:
    control: Arm
    treatment: Arm
    #: Only where two versions are paired: for each pair, whether its list changed.
    changed: Mask | None = None
    #: Why the pairs cannot stand for the set.
    problems: Sequence[str] = ()
    #: The dimension that says whether paired lists do better against the truth.
    truth_metric: str | None = None

    @cached_property
    def sides(self) -> Sides:
        return Sides(self.control.side, self.treatment.side, paired=self.changed is not None)

    def slices(self, wanted: bool | Sequence[str]) -> list[Slice]:
        if not isinstance(wanted, bool):
            return named_slices(self.sides, wanted, self.treatment.run.set)
        return tag_slices(self.sides) if wanted else []

    def signal(self, name: str) -> Values:
        old, new = self.control.values(name, self.treatment), self.treatment.values(name, self.control)
        return self.sides.values(old[None], new[None])


def arms_of(run: BaseRun, names: Sequence[str]) -> list[Arms]:
    """The first of `names` is the control."""
    requests = [result.request for result in run]
    columns = columns_of(run)
    columns = replace(columns, traits=_as_first_seen(columns, requests))
    labels = np.array([request.arm for request in requests], dtype=object)
    control, *treatments = (Arm(name, run, Side(columns, np.flatnonzero(labels == name))) for name in names)
    return [Arms(control, treatment) for treatment in treatments]


def versions_as_arms(runs: Runs, options: ExperimentOptions) -> Arms:
    """The baseline is the control, and requests are paired."""
    baseline, run, pairing = runs.baseline, runs.run, runs.pairing
    problems = list(filter(None, (drift.obstacle(name) for name, drift in runs.stale.items())))
    if len(pairing.errors) > options.max_lost * len(run):
        problems.append(recommender_errors(run, pairing.errors, len(run)))
    paired = len(pairing.cases)
    # A set may grow, but a verdict on less than half of it is no verdict on the set.
    if paired < max(options.min_coverage * len(baseline), len(run) / 2, FEWEST_PAIRS):
        problems.append(
            f"only {paired:,} of the {len(baseline):,} requests of {baseline.label} and the {len(run):,} of "
            f"{run.label} can be compared. Record the baseline on today's set."
        )
    if runs.rescored is not baseline:
        baseline = BaseRun(run.set, f"{baseline.label} (rescored)", runs.rescored.results)
    control = Arm(runs.baseline.label, baseline, runs.sides.old)
    treatment = Arm(run.label if run.label != control.name else f"{run.label} (now)", run, runs.sides.new)
    return Arms(control, treatment, pairing.list_differs, problems, runs.truth_metric)


def _as_first_seen(columns: Columns, requests: Sequence[Request]) -> Mapping[str, TraitColumn]:
    """A history grows during an experiment, and so do counts. So a user's numbers are those of their first request."""
    first_row: dict[str, int] = {}
    source = np.arange(len(requests))
    for row in sorted(range(len(requests)), key=lambda row: _age(requests[row])):
        user = requests[row].user
        if user and user.id:
            source[row] = first_row.setdefault(user.id, row)

    traits = dict(columns.traits)
    for path, column in traits.items():
        is_users = path == HISTORY or path.startswith(OF_USER)
        if is_users and any(isinstance(value, float) for value in column.values):
            traits[path] = TraitColumn(column.codes[source], column.values)
    return traits


def _age(request: Request) -> tuple[float, int]:
    """Without times, the shorter history came first."""
    moment = 0.0
    if request.time:
        moment = request.time.replace(tzinfo=request.time.tzinfo or UTC).timestamp()
    history = request.user.history if request.user else None
    return moment, len(history or ())
