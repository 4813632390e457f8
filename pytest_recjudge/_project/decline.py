"""Today's run and the recordings before it, as a chain of paired steps.

A step leaves out the requests whose user or truth it changed, and the dimensions whose evaluator it changed. So a
refresh of the set neither counts as a drop nor hides the drops on both sides of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .._gates.checks.check import Check
from .._gates.checks.of_scores import TRUTH
from .._gates.checks.thresholds import ENOUGH_PAIRS
from .._model.request import cluster_of
from .._scoring.plain import case_of, results_to_store
from .._scoring.run import Result, requests_of
from .._stats.decline import Step
from .._stats.interval import TINY
from .._versions.damage import Damaged
from .._versions.git import Commit, Repository
from .._versions.history import PastRecording, RecordedScores, read_scores
from .._versions.lines import Line, truth_scores
from .._versions.privacy import concealed
from .project import ProjectRun

#: Of a longer history, recordings are read at even intervals.
_MOST_LINES = 200_000
_FEWEST_RECORDINGS = 4


@dataclass
class Chain:
    """One dimension's steps that moved it, newest first."""

    steps: list[Step] = field(default_factory=list)
    #: For each step, the commits before and after it. Today's run has none.
    commits: list[tuple[Commit, Commit | None]] = field(default_factory=list)


class Chains:
    """`figures` holds the check of each dimension to follow, by the name under which recordings hold it."""

    def __init__(self, run: ProjectRun, figures: Mapping[str, Check], top_k: int | None) -> None:
        self._run = run
        self._figures = figures
        self._top_k = top_k
        self._has_catalog = bool(run.plan and run.plan.catalog)
        self._is_part = bool(run.plan and run.plan.tags)
        #: Of each of today's requests.
        self._users: dict[str, str] = {}
        self._user_codes: dict[str, int] = {}

    def follow(self, repository: Repository, history: Sequence[PastRecording]) -> dict[str, Chain]:
        """Back to each dimension's last acceptance."""
        starts = {name: _last_acceptance(history, check.name) for name, check in self._figures.items()}
        chains: dict[str, Chain] = defaultdict(Chain)
        later: RecordedScores | None = None
        later_commit = None
        for index in _indexes_to_read(len(history), starts.values(), len(self._run)):
            try:
                earlier, commit = read_scores(repository, history[index]), history[index].commit
            except Damaged:
                continue
            later = later or self._today(private=earlier.private)
            pairs = list(self._pairs(earlier, later))
            for name, start in starts.items():
                if index >= start and (step := self._step(name, pairs, earlier, later)):
                    chains[name].steps.append(step)
                    chains[name].commits.append((commit, later_commit))
            later, later_commit = earlier, commit
        return chains

    def _today(self, *, private: bool) -> RecordedScores:
        requests = requests_of(self._run)
        truths = truth_scores(one for one in self._run if not one.error) if TRUTH in self._figures else {}
        lines = {}
        for result in results_to_store(self._run):
            if isinstance(result, Result) and result.error:
                continue
            case = case_of(result)
            line = Line.of(concealed(result) if private else result, truth=truths.get(case))
            lines[line.case] = line
            self._users[line.case] = cluster_of(requests[case])
        return RecordedScores(lines, {name: [self._run.evaluator(name)] for name in self._run.dimensions}, private)

    def _pairs(self, earlier: RecordedScores, later: RecordedScores) -> Iterator[tuple[Line, Line]]:
        for case, new in later.lines.items():
            old = earlier.lines.get(case)
            if old is None or old.context is None or old.context != new.context:
                continue
            if self._is_part and case not in self._users:
                continue
            # What an edit of the catalogue does to the scores of an unchanged list is not the recommender's doing.
            yield (new if self._has_catalog and old.items == new.items else old), new

    def _step(
        self, name: str, pairs: Sequence[tuple[Line, Line]], earlier: RecordedScores, later: RecordedScores
    ) -> Step | None:
        """None where it did not move, or too little can be compared."""
        evaluators = earlier.fingerprints(name)
        if name != TRUTH and (len(evaluators) != 1 or evaluators != later.fingerprints(name)):
            return None
        harms, users = [], []
        for old, new in pairs:
            before, after = self._value(old, name), self._value(new, name)
            if before is not None and after is not None:
                harms.append((after - before) * self._figures[name].worse)
                user = self._users.get(new.case, new.case)
                users.append(self._user_codes.setdefault(user, len(self._user_codes)))
        if len(pairs) < min(ENOUGH_PAIRS, len(self._users)) or not any(abs(harm) > TINY for harm in harms):
            return None
        return Step(np.array(harms), np.array(users))

    def _value(self, line: Line, name: str) -> float | None:
        return line.truth if name == TRUTH else line.score(name, self._top_k)


def _last_acceptance(history: Sequence[PastRecording], dimension: str) -> int:
    """The place of the last recording with which a cost to this dimension was accepted, or else of the first."""
    for index in reversed(range(len(history))):
        if any(cost.dimension == dimension for one in history[index].accepted for cost in one.costs):
            return index
    return 0


def _indexes_to_read(recordings: int, starts: Collection[int], requests: int) -> list[int]:
    """Newest first."""
    most = max(_FEWEST_RECORDINGS, _MOST_LINES // requests)
    spaced = np.linspace(min(starts), recordings - 1, most).round().astype(int)
    return sorted({*spaced.tolist(), *starts}, reverse=True)
