"""Reads recorded versions by name. Other layers come here, and know nothing of the files.

A name is a folder under `versions/`, or `git:REF`: the version `current` as it is at the merge base with REF.
`current` is by default the configured version.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from .._files.config import load_config
from .._files.sets import read_set, set_files
from .._model.collector import collector_paused
from .._model.errors import InputError, suggest
from .._model.request import Request
from .._model.settings import GIT
from .._model.text import count
from .._scoring.pairing import some
from .._scoring.run import BaseRun
from .._scoring.stored import natural_order
from .damage import Faults
from .format1 import Format1
from .git import GitTree, Repository, short
from .listed import ListedVersion
from .listing import LINES
from .manifest import MANIFEST, Manifest, read_manifest
from .privacy import revealed
from .trees import DiskTree, Tree
from .version import Version


def list_versions(golden: Path) -> list[str]:
    return _versions_in(DiskTree(golden))


def _versions_in(tree: Tree) -> list[str]:
    return sorted((name for name in tree.folders("") if MANIFEST in tree.files(name)), key=natural_order)


def find_version(tree: Tree, folder: str, *, salvage: bool = False) -> Version | None:
    """None where it is not recorded. With `salvage`, damage is noted in its `faults` and passed over."""
    path = f"{folder}/{MANIFEST}"
    content = tree.read(path)
    if content is None:
        return None
    faults = Faults(salvage=salvage)
    manifest = read_manifest(content, tree.place(path), faults)
    if manifest is None:
        manifest = Manifest(format=2 if has_listings(tree, folder) else 1)
    kind = Format1 if manifest.format == 1 else ListedVersion
    return kind(tree, folder, manifest, faults)


def find_current(golden: Path, version: str, *, salvage: bool) -> Version | None:
    return find_version(DiskTree(golden), version, salvage=salvage)


def has_listings(tree: Tree, folder: str) -> bool:
    return any(name.endswith(LINES) for name in tree.files(folder))


def open_version(golden: Path, version: str, current: str | None = None, *, salvage: bool = False) -> Version:
    if version.startswith(GIT):
        repository = Repository(golden, version.removeprefix(GIT))
        folder = current or load_config().settings.version
        return version_at(repository, repository.merge_base(), folder, salvage=salvage)
    tree = DiskTree(golden)
    known = _versions_in(tree)
    if version in known and (found := find_version(tree, version, salvage=salvage)):
        return found
    hint = f"{suggest(version, known)} " if known else ""
    raise InputError(f"{tree.place(version)}: version {version!r} is not recorded. {hint}{_how_to_record(version)}")


def version_at(repository: Repository, commit: str, folder: str, *, salvage: bool = False) -> Version:
    tree, name = GitTree(repository, commit), GIT + repository.ref
    if found := find_version(tree, folder, salvage=salvage):
        return found
    known = _versions_in(tree)
    others = f" It holds {', '.join(known)}: set `version` to one of those, or record {folder}." if known else ""
    raise InputError(
        f"{name}: version {folder!r} is not recorded at the merge base, {short(commit)}.{others} {_how_to_record(name)}"
    )


def _how_to_record(version: str) -> str:
    if version.startswith(GIT):
        return f"Record it with pytest --snapshot-update, and merge that into {version.removeprefix(GIT)} first."
    return f"To record it, run a test with rec_snapshot: pytest --snapshot-update --recjudge-version={version}"


def check_recorded(golden: Path, version: str) -> None:
    open_version(golden, version, salvage=True)


def is_sound(golden: Path, name: str, set_name: str) -> bool:
    """Whether the version holds a finished recording of the set, on one scale and with no damage."""
    try:
        version = open_version(golden, name)
        run = run_of(version, name, set_name)
        for dimension in run.dimensions:
            run.evaluator(dimension)
    except InputError:
        return False
    return not version.unrecorded(set_name)


def version_sets(golden: Path, version: str, current: str | None = None) -> list[str]:
    return open_version(golden, version, current).sets()


def read_run(golden: Path, version: str, set_name: str, current: str | None = None) -> BaseRun:
    return run_of(open_version(golden, version, current), version, set_name)


def run_of(version: Version, name: str, set_name: str, beside: Sequence[Request] | None = None) -> BaseRun:
    """`beside` are requests that it will be compared with, whose users and items need not be held twice."""
    with collector_paused():
        if version.is_private(set_name):
            today = _set_named(version.tree.golden, set_name) if beside is None else beside
            results = revealed(version.results(set_name), today)
            results.sort(key=lambda result: natural_order(result.request.id))
        else:
            results = version.results(set_name, beside or ())
    if not results:
        place = version.tree.place(version.folder)
        raise InputError(f"{place}: version {name!r} holds no set {set_name!r}. {_how_to_record(name)}")
    label = f"{name} ({short(version.tree.commit)})" if version.tree.commit else name
    return BaseRun(set_name, label, {result.request.id: result for result in results})


def _set_named(golden: Path, set_name: str) -> list[Request]:
    return [request for path in set_files(golden) if path.stem == set_name for request in read_set(path)]


def read_history(golden: Path, sets: Collection[str], skipped: Callable[[str], None] = lambda _: None) -> list[BaseRun]:
    """Every recording of these sets, oldest version first. `skipped` is told of each version that cannot be read."""
    runs = []
    for name in list_versions(golden):
        try:
            version = open_version(golden, name)
            runs += [run_of(version, name, set_name) for set_name in version.sets() if set_name in sets]
        except InputError as error:
            skipped(f"Version {name} is left out of the history. {error}")
    return runs


def unfinished(version: str, set_name: str, unrecorded: Mapping[str, Sequence[str]]) -> str:
    """What to say of a recording in which these requests lack these dimensions."""
    dimensions = sorted({name for names in unrecorded.values() for name in names})
    lacking = f"{some(dimensions)} for {count(len(unrecorded), 'request')} ({some(list(unrecorded))})"
    return f"The recording of {set_name} in {version} is unfinished: it lacks {lacking}. {_how_to_record(version)}"
