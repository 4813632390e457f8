"""A set's figures at each of its recordings in git's history."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from .._model.collector import collector_paused
from .._model.errors import InputError
from .._scoring.run import BaseRun
from .acceptances import Acceptance
from .damage import Damaged
from .git import Commit, Repository, top_folder
from .history import PastRecording, RecordedScores, read_scores, recordings
from .lines import Line
from .listed import ListedVersion
from .store import PartStore
from .versions import version_at

#: The nDCG that the gate measures by itself, where no dimension reads the truth.
_TRUTH = "truth"
#: A report shows so many recordings, or fewer of a set so large that they would take long to read.
_RECENT = 20
_RECENT_LINES = 400_000


@dataclass(frozen=True)
class Point:
    commit: Commit
    requests: int
    #: By dimension. None where nothing was scored, or not on one scale. A damaged recording has none.
    figures: Mapping[str, float | None]
    #: Since the point before: requests came or went, or have another user or truth.
    set_changed: bool
    #: Dimensions whose evaluator is another than at the point before.
    evaluator_changed: Sequence[str]
    accepted: Sequence[Acceptance]


def read_trend(golden: Path, version: str, set_name: str, last: int | None = None) -> list[Point]:
    """Up to HEAD, oldest first. Empty outside a repository."""
    repository = Repository(golden)
    if top_folder(golden) is None or (head := repository.commit_of("HEAD")) is None:
        return []
    history = recordings(repository, head, version, set_name)
    # One more is read, to tell what the first one changed.
    with collector_paused():
        points = list(_TrendReader(repository, version).points(history[-last - 1 :] if last else history))
    return points[-last:] if last else points


def recent_trends(golden: Path, version: str, runs: Iterable[BaseRun]) -> dict[str, list[Point]]:
    """For a report: the last points of each set that has two. A report is written also where git fails."""
    trends = {}
    for set_name, requests in {run.set: len(run) for run in runs}.items():
        last = min(_RECENT, _RECENT_LINES // max(requests, 1))
        with suppress(InputError):
            if last > 1 and len(points := read_trend(golden, version, set_name, last)) > 1:
                trends[set_name] = points
    return trends


class _TrendReader:
    def __init__(self, repository: Repository, version: str) -> None:
        self._repository = repository
        self._version = version
        self._store: PartStore | None = None

    def points(self, history: Sequence[PastRecording]) -> Iterator[Point]:
        before: RecordedScores | None = None
        for recording in history:
            try:
                scores, figures = self._read(recording, history[-1])
            except Damaged:
                yield Point(recording.commit, 0, {}, False, [], recording.accepted)
                continue
            earlier = before or scores
            changed = [
                name for name in earlier.evaluators if scores.fingerprints(name) not in ([], earlier.fingerprints(name))
            ]
            set_changed = _contexts(earlier) != _contexts(scores)
            yield Point(recording.commit, len(scores.lines), figures, set_changed, changed, recording.accepted)
            before = scores

    def _read(self, recording: PastRecording, newest: PastRecording) -> tuple[RecordedScores, dict[str, float | None]]:
        scores = read_scores(self._repository, recording)
        statistics = {one.dimension.statistic for evaluators in scores.evaluators.values() for one in evaluators}
        # Format 2 does not name its evaluators, and a figure such as coverage is no mean of what the lines show.
        if statistics == {"mean"}:
            figures = {name: _mean([line.score(name) for line in scores.lines.values()]) for name in scores.evaluators}
        else:
            run = self._whole(recording, newest)
            scores = _scores_of(run, scores)
            figures = {name: run[name].score for name in run.dimensions}
        figures |= {name: None for name, evaluators in scores.evaluators.items() if len(evaluators) > 1}
        if (truth := _mean([line.truth for line in scores.lines.values()])) is not None:
            figures[_TRUTH] = truth
        return scores, dict(sorted(figures.items()))

    def _whole(self, recording: PastRecording, newest: PastRecording) -> BaseRun:
        """One commit's store serves for all since it was last pruned, and opening each would take much longer."""
        self._store = self._store or self._opened(newest).store
        version = self._opened(recording)
        version.store = self._store
        with suppress(InputError):
            return _run_in(version, recording.set)
        version = self._opened(recording)
        self._store = version.store
        return _run_in(version, recording.set)

    def _opened(self, recording: PastRecording) -> ListedVersion:
        version = version_at(self._repository, recording.commit.hash, self._version)
        if not isinstance(version, ListedVersion):
            raise Damaged(f"{version.tree.place(version.folder)}: its conversion did not finish.")
        return version


def _run_in(version: ListedVersion, set_name: str) -> BaseRun:
    return BaseRun(set_name, "", {result.request.id: result for result in version.results(set_name)})


def _scores_of(run: BaseRun, stored: RecordedScores) -> RecordedScores:
    lines = {case: line if line.context else _line_in(run, line) for case, line in stored.lines.items()}
    evaluators = {name: sorted(run[name].evaluators, key=lambda one: one.fingerprint) for name in run.dimensions}
    return RecordedScores(lines, evaluators, stored.private)


def _line_in(run: BaseRun, stored: Line) -> Line:
    return Line.of(run.results[stored.case]) if stored.record else stored


def _contexts(scores: RecordedScores) -> dict[str, str | None]:
    return {case: line.context for case, line in scores.lines.items()}


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
