"""Reads every version for `recjudge check`."""

from dataclasses import dataclass, field
from pathlib import Path

from .._model.errors import InputError
from .._model.evaluator import Evaluator
from .._scoring.run import Result
from .acceptances import read_acceptances
from .manifest import MANIFEST
from .trees import DiskTree, Tree
from .versions import find_version, has_listings, unfinished


@dataclass
class Inspection:
    """All that can be read of a project's versions, and what is wrong with the rest."""

    versions: list[str] = field(default_factory=list)
    evaluators: list[Evaluator] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def inspect_versions(golden: Path) -> Inspection:
    found, tree = Inspection(), DiskTree(golden)
    for name in tree.folders(""):
        try:
            _inspect(tree, name, found)
        except InputError as error:
            found.problems += error.problems
    try:
        read_acceptances(golden)
    except InputError as error:
        found.problems += error.problems
    found.problems = list(dict.fromkeys(found.problems))
    return found


def _inspect(tree: Tree, name: str, found: Inspection) -> None:
    version = find_version(tree, name, salvage=True)
    if version is None:
        if has_listings(tree, name) or any(tree.files(f"{name}/{folder}") for folder in tree.folders(name)):
            raise InputError(f"{tree.place(name)}: {MANIFEST} is missing. Restore it, or record again.")
        return
    if not version.manifest.evaluators and version.faults.found:
        raise InputError(*version.faults.found)
    found.evaluators += version.manifest.evaluators.values()
    for set_name in version.sets():
        found.results += version.results(set_name)
        if unrecorded := version.unrecorded(set_name):
            found.warnings.append(unfinished(name, set_name, unrecorded))
    version.other_answers()
    found.problems += version.faults.found
    found.versions.append(name)
