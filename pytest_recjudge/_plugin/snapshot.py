"""The syrupy extension behind `rec_snapshot`.

Versions live outside `__snapshots__` and discovery finds nothing, so syrupy's clean-up of unused snapshots
can never delete a baseline.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension
from syrupy.location import PyTestLocation

from .._api.outcome import conclude
from .._engine.engine import Plan
from .._model.errors import InputError
from .._model.gate import GateResult
from .._model.text import count, one_line, printable
from .._report.diff import result_diff
from .._scoring.lines import cut_to_screen, unscored_lines
from .._scoring.run import BaseRun, Result, Scores
from .._scoring.stored import judgments_to_json
from .._versions.recorder import Expected
from .._versions.version import Version, file_name
from .._versions.versions import find_current
from .parcel import Outbox


class CurrentVersion:
    """The version that snapshots are compared with, and the comparison that is under way."""

    def __init__(self, golden: Path, name: str, outbox: Outbox, *, recording: bool, replacing: bool) -> None:
        self._golden = golden
        self.name = name
        self._outbox = outbox
        self._recording = recording
        self._replacing = replacing
        self._announced: set[Plan] = set()
        self.result: Result | None = None
        self.is_recorded = False
        self.differences: list[str] | None = None

    @cached_property
    def _version(self) -> Version | None:
        # To a recording, what is damaged is not recorded.
        return find_current(self._golden, self.name, salvage=self._recording)

    def compare(self, result: Result) -> None:
        self.result, self.is_recorded, self.differences = result, False, None
        stored = self._version and self._version.result(result.set, result.request.id)
        if not stored or not any(name in stored for name in result.dimensions):
            return
        self.is_recorded = True
        if _is_stored(result, stored):
            self.differences = []
        elif not self._replacing:
            self.differences = result_diff(stored, result)

    def record(self) -> None:
        """Passes the result on to the one process that writes."""
        assert self.result is not None
        self._outbox.parcel.records.append(self.result)

    def expect_run(self, run: BaseRun) -> None:
        """Says that a finished recording holds all of it."""
        if self._recording:
            self._outbox.parcel.expected.append(Expected(run.set, list(run.results), run.dimensions))

    def expect_plan(self, plan: Plan) -> None:
        """The same of a marker's set, whether or not its tests get as far as the comparison."""
        if self._recording and plan not in self._announced:
            self._announced.add(plan)
            cases = [request.id for request in plan.requests]
            dimensions = [dimension.spec.name for dimension in plan.dimensions]
            self._outbox.parcel.expected.append(Expected(plan.set, cases, dimensions))


class VersionExtension(AbstractSyrupyExtension):
    """syrupy keeps all that it serializes, so it is handed short tokens, and the data stays with `current`."""

    current: ClassVar[CurrentVersion]
    write_immediately = True

    @classmethod
    def get_location(cls, *, test_location: PyTestLocation, index: Any) -> str:
        """To syrupy it is only a name."""
        return f"{cls.current.name}/{index}"

    @classmethod
    def matches_test_location(cls, *, test_location: PyTestLocation, snapshot_location: str) -> bool:
        return True

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        return SnapshotCollections()

    def read_snapshot_collection(self, *, snapshot_location: str) -> SnapshotCollection:
        return SnapshotCollection(location=snapshot_location)

    def delete_snapshots(self, **_: Any) -> None:
        """Recording never deletes."""

    def serialize(self, data: Any, **_: Any) -> str:
        return repr(data)

    def read_snapshot_data_from_location(self, **_: Any) -> str | None:
        return f"<version {self.current.name}>" if self.current.is_recorded else None

    def matches(self, **_: Any) -> bool:
        return self.current.differences == []

    @classmethod
    def write_snapshot_collection(cls, **_: Any) -> None:
        cls.current.record()

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        """pytest would cut the differences to a few lines here, so the runner adds them to the error."""
        return iter(())


@dataclass(frozen=True)
class Mismatch:
    """Why a comparison failed: `lines` for the test's error, and `gate` for the reports."""

    lines: list[str]
    gate: GateResult


class VersionSnapshot(SnapshotAssertion):
    #: Of the last comparison.
    mismatch: Mismatch | None = None

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        if not isinstance(other, Result | BaseRun):
            raise InputError(f"rec_snapshot is compared with rec_result or rec_run, not {one_line(repr(other), 60)}.")
        if isinstance(other, BaseRun):
            self._current.expect_run(other)
        results = list(other) if isinstance(other, BaseRun) else [other]
        whole = [result for result in results if not result.error and not _unusable(result)]
        compared = {result.request.id: self._compare(result) for result in whole}
        differing = {case: lines for case, lines in compared.items() if lines}
        if len(whole) < len(results) or not results:
            _refuse(other, results)
        self.mismatch = _mismatch(other, self._current.name, differing) if differing else None
        return not differing

    @property
    def _current(self) -> CurrentVersion:
        assert issubclass(self.extension_class, VersionExtension)
        return self.extension_class.current

    def _compare(self, result: Result) -> list[str]:
        current = self._current
        current.compare(result)
        self(name=f"{file_name(result.set)}/{file_name(result.request.id)}")
        if super().__eq__(result):
            return []
        if error := self.executions[self.num_executions - 1].exception:
            raise error
        name = f"{result.set}/{result.request.id}"
        if current.differences is None:
            return [f"{name} is not recorded in {current.name}"]
        return [f"{name} differs from {current.name}", *current.differences]


def _mismatch(subject: Result | BaseRun, version: str, differing: dict[str, list[str]]) -> Mismatch:
    """`differing` holds the differences of each request that has any."""
    lines = cut_to_screen([printable(line) for lines in differing.values() for line in lines], 24)
    lines.append(
        f"If that is intended, record it: pytest --snapshot-update (into {version}, or add --recjudge-version=NEW)"
    )
    if isinstance(subject, Result):
        case, label = subject.request.id, ""
        summary, *evidence = lines
    else:
        case, label = None, subject.label
        summary = f"{subject.set}: {len(differing):,} of {count(len(subject), 'request')} did not match {version}"
        evidence = lines
    gate = GateResult(
        name="snapshot",
        set=subject.set,
        run=label,
        case=case,
        passed=False,
        verdict="differs",
        summary=printable(summary),
        lines=evidence,
        data={"version": version, "differences": differing},
    )
    return Mismatch(lines, gate)


def _is_stored(result: Result, stored: Result) -> bool:
    if result.request != stored.request:
        return False
    return all(name in stored and _same_scores(scores, stored[name]) for name, scores in result.dimensions.items())


def _same_scores(scores: Scores, stored: Scores) -> bool:
    if scores.evaluator.fingerprint != stored.evaluator.fingerprint:
        return False
    if scores.judgments == stored.judgments:
        return True
    # A tuple comes back as a list.
    as_stored: list[dict[str, Any]] = json.loads(json.dumps(judgments_to_json(scores.judgments)))
    return as_stored == judgments_to_json(stored.judgments)


def _unusable(result: Result) -> list[Any]:
    return [(result, j) for j in result.judgments if j.status == "judge_failed" or j.fallback]


def _refuse(subject: Result | BaseRun, results: list[Result]) -> None:
    """A failure is never recorded, and never matches."""
    __tracebackhide__ = True
    failed = [entry for result in results for entry in _unusable(result)]
    errors = [f"  {result.request.id}: {result.error}" for result in results if result.error]
    case = subject.request.id if isinstance(subject, Result) else None
    what = f"the judge failed on {count(len(failed), 'judgment')}" if failed else "there is no list to judge"
    conclude(
        GateResult(
            name="snapshot",
            set=subject.set,
            run=subject.label if isinstance(subject, BaseRun) else "",
            case=case,
            passed=False,
            verdict="incomplete",
            summary=f"{'/'.join(filter(None, [subject.set, case]))}: {what}, so that was neither compared nor recorded",
            lines=cut_to_screen(errors + unscored_lines(failed)),
        )
    )


def extension_for(current: CurrentVersion) -> type[VersionExtension]:
    """syrupy builds extensions without arguments, so each session has a class of its own."""
    return type("VersionExtension", (VersionExtension,), {"current": current})


def make_snapshot(node: pytest.Item, extension: type[VersionExtension]) -> VersionSnapshot:
    # Not from the `snapshot` fixture, whose amber extension searches the disk for each test.
    config: Any = node.config
    return VersionSnapshot(
        session=config._syrupy,
        extension_class=extension,
        test_location=PyTestLocation(node),
        update_snapshots=config.option.update_snapshots,
        update_new_snapshots_only=config.option.update_new_snapshots_only,
    )
