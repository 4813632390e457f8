"""The syrupy extension behind `rec_snapshot`.

Versions live outside `__snapshots__` and discovery finds nothing, so syrupy's clean-up of unused snapshots
can never delete a baseline.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension
from syrupy.location import PyTestLocation

from .._api.outcome import conclude
from .._model.collector import collector_paused
from .._model.errors import InputError
from .._model.gate import GateResult
from .._model.text import count, one_line, printable
from .._scoring.lines import cut_to_screen, unscored_lines
from .._scoring.plain import AnyResult, as_result, case_of, results_to_store
from .._scoring.run import BaseRun, Result
from .._versions.version import file_name
from .current_version import CurrentVersion, Match


class VersionExtension(AbstractSyrupyExtension):
    """syrupy keeps all that it serializes, so it is handed short tokens, and the data stays with `current`."""

    current: ClassVar[CurrentVersion]
    write_immediately = True

    @classmethod
    def get_location(cls, *, test_location: PyTestLocation, index: Any) -> str:
        """To syrupy it is only a name. It has no folder, which syrupy would make."""
        return f"{cls.current.name} {index}"

    @classmethod
    def matches_test_location(cls, *, test_location: PyTestLocation, snapshot_location: str) -> bool:
        return True

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        return SnapshotCollections()

    def read_snapshot_collection(self, *, snapshot_location: str) -> SnapshotCollection:
        return SnapshotCollection(location=snapshot_location)

    def delete_snapshots(self, **_: Any) -> None:
        """The recorder decides what leaves a version."""

    def serialize(self, data: Any, **_: Any) -> str:
        return repr(data)

    def read_snapshot_data_from_location(self, **_: Any) -> str | None:
        return f"<version {self.current.name}>" if self.current.match != "new" else None

    def matches(self, **_: Any) -> bool:
        return self.current.match == "same"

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
        with collector_paused():
            results = results_to_store(other) if isinstance(other, BaseRun) else [other]
            broken = [one for one in results if isinstance(one, Result) and (one.error or _unusable(one))]
            left_out = set(map(id, broken))
            differing = self._compare([one for one in results if id(one) not in left_out])
        if broken or not results:
            _refuse(other, broken, len(results))
        self.mismatch = _mismatch(other, self._current.name, differing) if differing else None
        return not differing

    @property
    def _current(self) -> CurrentVersion:
        assert issubclass(self.extension_class, VersionExtension)
        return self.extension_class.current

    def _compare(self, results: Sequence[AnyResult]) -> dict[str, list[str]]:
        """Gives the differences of each request that does not match."""
        current = self._current
        by_match: dict[Match, dict[str, AnyResult]] = defaultdict(dict)
        differences = {}
        for result in results:
            case, stored = case_of(result), current.as_stored(result)
            match, differences[case] = current.compare(stored)
            by_match[match][case] = stored
        unmatched = {}
        for match, alike in by_match.items():
            if self._matches(match, list(alike.values())):
                continue
            what = "is not recorded in" if match == "new" else "differs from"
            for case, result in alike.items():
                unmatched[case] = [f"{result.set}/{case} {what} {current.name}", *differences[case]]
        return unmatched

    def _matches(self, match: Match, results: Sequence[AnyResult]) -> bool:
        """syrupy's options decide whether these are recorded. It is asked once for all, since that is slow."""
        self._current.match, self._current.results = match, results
        self(name=f"{file_name(results[0].set)} {file_name(case_of(results[0]))}")
        if super().__eq__(as_result(results[0])):
            return True
        if error := self.executions[self.num_executions - 1].exception:
            raise error
        return False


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


def _unusable(result: Result) -> list[Any]:
    return [(result, j) for j in result.judgments if j.status == "judge_failed" or j.fallback]


def _refuse(subject: Result | BaseRun, results: list[Result], requests: int) -> None:
    """A failure is never recorded, and never matches."""
    __tracebackhide__ = True
    failed = [entry for result in results for entry in _unusable(result)]
    without_list = {result.request.id: result for result in results if result.error}
    errors = []
    if without_list:
        # It loads numpy, which a snapshot of judges alone does without.
        from .._gates.regression.failures import recommender_errors

        causes = recommender_errors(BaseRun(subject.set, "", without_list), list(without_list), requests)
        errors = [causes, "Mend the recommender, and run again."]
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
