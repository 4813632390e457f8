"""Acceptances at work: those that hold for a comparison, and the one that its open failures would need."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import uuid4

from .._gates.regression.options import GateOptions
from .._gates.regression.result import Comparison, Failure
from .._gates.regression.runs import Runs
from .._gates.regression.summary import summary
from .._model.fingerprint import digest, fingerprint
from .._model.text import printable, shown
from .._project.last_run import FailedGate, remember
from .._project.project import ProjectRun, RecordedRun
from .._scoring.run import BaseRun
from .._stats.interval import TINY
from .._versions.acceptances import ACCEPTED, Acceptance, Cost, change_between, read_acceptances
from .._versions.git import Repository
from .evaluation import sessions
from .history import decline_key, with_history

#: Another branch may add or remove requests before this one is merged, which moves a mean a little.
_LEEWAY = 1.05
#: Each check of these kinds tells of a harm of its own.
_OWN_HARM = ("mean", "labels", "lists")
#: Outside a session of ours, a run is a process.
_PROCESS = os.environ.get("PYTEST_XDIST_TESTRUNUID") or uuid4().hex


def in_project(found: Comparison, runs: Runs, baseline: BaseRun, run: BaseRun, options: GateOptions) -> Comparison:
    """With what the project's history adds to it, and what its acceptances excuse."""
    if not isinstance(run, ProjectRun):
        return found
    if isinstance(baseline, RecordedRun) and baseline.commit:
        found = with_history(found, runs, run, baseline, options)
    accepting = _Accepting(baseline, run)
    found = accepting.applied(found)
    accepting.remember(found, options)
    return found


@dataclass
class _Accepting:
    baseline: BaseRun
    run: ProjectRun

    def applied(self, found: Comparison) -> Comparison:
        if not found.failures:
            return found
        failures = [replace(failure, accepted=self._reason_for(failure)) for failure in found.failures]
        found = replace(found, failures=failures)
        if not (found.open_failures and self._outdated):
            return found
        path = shown(self.run.project.config.golden / self._outdated[0])
        return replace(found, remarks=[*found.remarks, f"{path} was accepted for other lists, and no longer holds."])

    def remember(self, found: Comparison, options: GateOptions) -> None:
        """For `recjudge accept`."""
        run, gate = self.run, None
        if found.failures:
            costs = [self._cost(failure, failure.size) for failure in found.open_failures if failure.size is not None]
            acceptance = Acceptance(
                reason="", set=run.set, baseline=self._name, commit=self._commit, change=self._change, costs=costs
            )
            gate = FailedGate(
                summary=printable(summary(found, run.set, self.baseline.label, strict=options.strict)),
                acceptance=acceptance.model_dump(),
                obstacles=[failure.text for failure in found.open_failures if failure.size is None],
                uses=[path for path, one in self._pending.items() if one.change == self._change],
                outdated=self._outdated,
            )
        tags = sorted(run.plan.tags) if run.plan else []
        gate_id = fingerprint([run.set, run.label, tags, self._name, repr(options)])
        remember(run.project.config.root, sessions[-1].options.run_id if sessions else _PROCESS, gate_id, gate)

    @property
    def _name(self) -> str:
        return self.baseline.version if isinstance(self.baseline, RecordedRun) else self.baseline.label

    @property
    def _commit(self) -> str | None:
        return self.baseline.commit if isinstance(self.baseline, RecordedRun) else None

    @cached_property
    def _change(self) -> str:
        return change_between(self.baseline, self.run)

    @cached_property
    def _pending(self) -> Mapping[str, Acceptance]:
        """By path. One that the baseline's own commit has was for an earlier change, and has lapsed."""
        golden = self.run.project.config.golden
        found = {path: one for path, one in read_acceptances(golden).items() if one.set == self.run.set}
        lapsed = Repository(golden).files_at(self._commit, ACCEPTED) if found and self._commit else {}
        return {path: acceptance for path, acceptance in found.items() if path not in lapsed}

    @property
    def _outdated(self) -> Sequence[str]:
        return [
            path for path, one in self._pending.items() if one.baseline == self._name and one.change != self._change
        ]

    def _reason_for(self, failure: Failure) -> str | None:
        for acceptance in self._pending.values():
            if acceptance.change == self._change and _covers(acceptance, failure):
                return acceptance.reason
        return None

    @cached_property
    def _is_private(self) -> bool:
        return bool(self.run.project.is_kept_out_of_git(self.run.set))

    def _cost(self, failure: Failure, size: float) -> Cost:
        what, key = failure.text, failure.key
        is_of_the_whole_set = key in (f"{failure.name}: mean", decline_key(failure.name))
        if self._is_private and not is_of_the_whole_set:
            # Its words may name a request or a tag.
            what, key = f"{failure.name or 'the requests'}: {failure.verdict}", digest(key)
        return Cost(what=printable(what), check=printable(key), dimension=failure.name, size=float(f"{size:.4g}"))


def _covers(acceptance: Acceptance, failure: Failure) -> bool:
    """Given that the lists are those that were accepted."""
    if failure.size is None:
        return False
    is_known = any(cost.dimension == failure.name for cost in acceptance.costs if cost.dimension)
    # Small drops are counted from the last acceptance of their dimension, which this one is.
    if failure.key == decline_key(failure.name):
        return is_known
    for cost in acceptance.costs:
        if cost.check in (printable(failure.key), digest(failure.key)):
            return failure.size <= cost.size + abs(cost.size) * (_LEEWAY - 1) + TINY
    # After another branch's merge, a further check may tell of the same harm to the same dimension.
    return is_known and not failure.key.startswith(tuple(f"{failure.name}: {kind}" for kind in _OWN_HARM))
