"""The syrupy extension behind `rec_snapshot`.

Versions live outside `__snapshots__` and discovery finds nothing, so syrupy's clean-up of unused snapshots
can never delete a baseline.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension
from syrupy.location import PyTestLocation

from .._files.formats import intact, read_stored
from .._gates.outcome import conclude
from .._model.errors import InputError
from .._model.evaluator import Evaluator
from .._model.gate import Gate
from .._model.run import Result, Run
from .._model.stored import result_from_json, result_to_json
from .._model.text import count, one_line, printable
from .._report.diff import result_diff
from .._report.lines import cut_to_screen, unscored_lines
from .._versions import versions


@dataclass
class Shelf:
    """The current version, and the result that is being compared with it."""

    folder: Path
    updating: bool
    #: Passes a result on to the one process that writes.
    record: Callable[[Result], None]
    result: Result | None = None
    stored: dict[str, Any] | None = None
    differences: list[str] | None = None

    @cached_property
    def evaluators(self) -> dict[str, Evaluator]:
        return versions.read_evaluators(self.folder)


class VersionExtension(AbstractSyrupyExtension):
    """syrupy keeps all that it serializes, so it is handed short tokens, and the data stays on the shelf."""

    shelf: ClassVar[Shelf]
    file_extension = "json"
    write_immediately = True

    @classmethod
    def get_location(cls, *, test_location: PyTestLocation, index: Any) -> str:
        return str(cls.shelf.folder / f"{index}.json")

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
        return None if self.shelf.stored is None else f"<version {self.shelf.folder.name}>"

    def matches(self, **_: Any) -> bool:
        return self.shelf.differences == []

    @classmethod
    def write_snapshot_collection(cls, **_: Any) -> None:
        assert cls.shelf.result is not None
        cls.shelf.record(cls.shelf.result)

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        """pytest would cut the differences to a few lines here, so the runner adds them to the error."""
        return iter(())


@dataclass(frozen=True)
class Mismatch:
    """Why a comparison failed: `lines` for the test's error, and `gate` for the reports."""

    lines: list[str]
    gate: Gate


class VersionSnapshot(SnapshotAssertion):
    #: Of the last comparison.
    mismatch: Mismatch | None = None

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        if not isinstance(other, Result | Run):
            raise InputError(f"rec_snapshot is compared with rec_result or rec_run, not {one_line(repr(other), 60)}.")
        results = list(other) if isinstance(other, Run) else [other]
        whole = [result for result in results if not result.error and not _unusable(result)]
        compared = {result.request.id: self._compare(result) for result in whole}
        differing = {case: lines for case, lines in compared.items() if lines}
        if len(whole) < len(results) or not results:
            _refuse(other, results)
        self.mismatch = _mismatch(other, self._shelf.folder.name, differing) if differing else None
        return not differing

    @property
    def _shelf(self) -> Shelf:
        assert issubclass(self.extension_class, VersionExtension)
        return self.extension_class.shelf

    def _compare(self, result: Result) -> list[str]:
        shelf = self._shelf
        path = versions.case_path(shelf.folder, result.set, result.request.id)
        shelf.result, shelf.stored, shelf.differences = result, None, None
        with intact(path):
            stored = read_stored(path) if path.is_file() else None
            if stored and any(name in stored["dimensions"] for name in result.dimensions):
                shelf.stored = stored
                if _is_stored(result, stored):
                    shelf.differences = []
                elif not shelf.updating:
                    shelf.differences = result_diff(result_from_json(stored, shelf.evaluators), result)
        self(name=f"{path.parent.name}/{path.stem}")
        if super().__eq__(result):
            return []
        if error := self.executions[self.num_executions - 1].exception:
            raise error
        name, version = f"{result.set}/{result.request.id}", shelf.folder.name
        if shelf.differences is None:
            return [f"{name} is not recorded in {version}"]
        return [f"{name} differs from {version}", *shelf.differences]


def _mismatch(subject: Result | Run, version: str, differing: dict[str, list[str]]) -> Mismatch:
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
    gate = Gate(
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


def _is_stored(result: Result, stored: dict[str, Any]) -> bool:
    data = json.loads(json.dumps(result_to_json(result)))
    same_dimensions = all(stored["dimensions"].get(name) == scores for name, scores in data["dimensions"].items())
    return same_dimensions and data["request"] == stored["request"]


def _unusable(result: Result) -> list[Any]:
    return [(result, j) for j in result.judgments if j.status == "judge_failed" or j.fallback]


def _refuse(subject: Result | Run, results: list[Result]) -> None:
    """A failure is never recorded, and never matches."""
    __tracebackhide__ = True
    failed = [entry for result in results for entry in _unusable(result)]
    errors = [f"  {result.request.id}: {result.error}" for result in results if result.error]
    case = subject.request.id if isinstance(subject, Result) else None
    what = f"the judge failed on {count(len(failed), 'judgment')}" if failed else "there is no list to judge"
    conclude(
        Gate(
            name="snapshot",
            set=subject.set,
            run=subject.label if isinstance(subject, Run) else "",
            case=case,
            passed=False,
            verdict="incomplete",
            summary=f"{'/'.join(filter(None, [subject.set, case]))}: {what}, so that was neither compared nor recorded",
            lines=cut_to_screen(errors + unscored_lines(failed)),
        )
    )


def extension_for(shelf: Shelf) -> type[VersionExtension]:
    """syrupy builds extensions without arguments, so each session has a class of its own."""
    return type("VersionExtension", (VersionExtension,), {"shelf": shelf})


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
