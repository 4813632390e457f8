"""Which recording `git:REF` means to a gate.

It is the one at the merge base. On the base branch that is the run's own recording, and then it is the one before.
"""

from collections.abc import Callable

from .._model.errors import InputError
from .._scoring.run import BaseRun
from .._versions.acceptances import change_between
from .._versions.damage import Damaged
from .._versions.git import Repository, short
from .._versions.history import PastRecording, recordings
from .._versions.version import Version
from .._versions.versions import version_at
from .recorded import Choice, repeats


class GitBaselines:
    """`read` gives a version's part of `run`'s set."""

    def __init__(self, repository: Repository, folder: str, run: BaseRun, read: Callable[[Version], BaseRun]) -> None:
        self._repository = repository
        self._folder = folder
        self._run = run
        self._read = read
        self._base = repository.merge_base()

    def choose(self, *, is_whole: bool) -> Choice:
        try:
            version = version_at(self._repository, self._base, self._folder)
            if self._is_on_base_branch() and repeats(self._run, version, is_whole=is_whole):
                return self._before_own_recording(version)
            return Choice(version, self._read(version))
        except Damaged:
            # Or no pull request that mends it could pass.
            earlier = self._earlier(self._history())
            if earlier is None:
                raise
            return earlier._replace(note=f"The recording at {short(self._base)} is damaged, so an earlier one is used.")

    def _is_on_base_branch(self) -> bool:
        return self._base == self._repository.commit_of("HEAD")

    def _history(self) -> list[PastRecording]:
        return recordings(self._repository, self._base, self._folder, self._run.set)

    def _before_own_recording(self, own: Version) -> Choice:
        history = self._history()
        # A branch that was merged commit by commit may have recorded several times, and was accepted as a whole.
        for acceptance in history[-1].accepted if history else ():
            accepted = self._at(acceptance.commit) if acceptance.commit else None
            if accepted and change_between(accepted.run, self._run) == acceptance.change:
                return accepted
        if earlier := self._earlier(history):
            return earlier
        note = "This is the first recording, so it was compared with itself."
        if self._repository.is_shallow():
            note = "This shallow clone has no earlier recording, so it was compared with itself: git fetch --unshallow"
        return Choice(own, self._read(own), note)

    def _earlier(self, history: list[PastRecording]) -> Choice | None:
        """The newest sound recording before the last, at the last commit that had it."""
        parents = (recording.commit.parent for recording in reversed(history))
        choices = (self._at(parent) for parent in parents if parent)
        return next(filter(None, choices), None)

    def _at(self, commit: str) -> Choice | None:
        if (found := self._repository.commit_of(commit)) is None:
            return None
        try:
            version = version_at(self._repository, found, self._folder)
            return None if version.unrecorded(self._run.set) else Choice(version, self._read(version))
        except InputError:
            return None
