"""A set's recordings in git's history. Only their lines are read, so hundreds take seconds."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from .._model.errors import InputError
from .._model.evaluator import Evaluator
from .acceptances import ACCEPTED, Acceptance, is_acceptance, parse_acceptance
from .damage import Faults
from .git import Commit, Repository, short
from .lines import Line
from .listing import LINES, parse_listing
from .manifest import MANIFEST, read_manifest
from .version import file_name


@dataclass(frozen=True)
class PastRecording:
    set: str
    #: The one that changed it.
    commit: Commit
    #: The object ids of its listing and its manifest.
    objects: tuple[str, str]
    #: What was accepted with it, or before the next.
    accepted: list[Acceptance] = field(default_factory=list)


class RecordedScores(NamedTuple):
    """A recording without what the store holds."""

    lines: Mapping[str, Line]
    #: By dimension. One that was recorded again only in part has several, and in format 2 none is known.
    evaluators: Mapping[str, list[Evaluator]]
    private: bool

    def fingerprints(self, dimension: str) -> list[str]:
        return [evaluator.fingerprint for evaluator in self.evaluators.get(dimension, ())]


def recordings(repository: Repository, start: str, version: str, set_name: str) -> list[PastRecording]:
    """Up to the commit `start`, oldest first."""
    listing, manifest = f"versions/{version}/{file_name(set_name)}{LINES}", f"versions/{version}/{MANIFEST}"
    commits = repository.log(start, [listing, manifest, f"{ACCEPTED}/"])
    found: list[PastRecording] = []
    files: dict[str, str] = {}
    for commit in reversed(commits):
        added = [path for path in commit.files if is_acceptance(path) and path not in files]
        files.update(commit.files)
        if listing in commit.files and manifest in files:
            found.append(PastRecording(set_name, commit, (files[listing], files[manifest])))
        # The oldest commit of a shallow clone seems to add every file.
        if found and added and commit.parent:
            found[-1].accepted.extend(_acceptances(repository, [files[path] for path in added], set_name))
    return found


def _acceptances(repository: Repository, objects: list[str], set_name: str) -> list[Acceptance]:
    found = []
    for content in repository.read(objects):
        # History cannot be mended, and an acceptance that cannot be read excuses nothing.
        with suppress(InputError):
            found.append(parse_acceptance(content.decode("utf-8-sig", errors="replace"), ""))
    return [acceptance for acceptance in found if acceptance.set == set_name]


def read_scores(repository: Repository, recording: PastRecording) -> RecordedScores:
    lines, described = repository.read(recording.objects)
    place, faults = f"{short(recording.commit.hash)}:{recording.set}", Faults(salvage=False)
    listing = parse_listing(lines, place, recording.set, faults)
    manifest = read_manifest(described, place, faults)
    assert manifest is not None
    evaluators = defaultdict(list)
    for fingerprint in listing.evaluators:
        if evaluator := manifest.evaluators.get(fingerprint):
            evaluators[evaluator.dimension.name].append(evaluator)
    return RecordedScores(listing.lines, dict(evaluators), listing.private)
