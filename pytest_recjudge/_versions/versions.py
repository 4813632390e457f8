"""Reads recorded versions: `versions/<version>/manifest.json`, and `<set>/<case>.json` beside it."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._files.formats import intact, read_stored
from .._files.reading import shown
from .._judging.ports import Value
from .._model.errors import InputError, suggest
from .._model.evaluator import Evaluator
from .._model.fingerprint import digest
from .._model.run import Result, Run
from .._model.stored import evaluators_from_json, judgment_from_json, natural_order, result_from_json

VERSION_FORMAT = 1
MANIFEST = "manifest.json"
#: Answers that gates needed and that belong to no recorded request, such as a baseline judged again.
ANSWERS = "answers.json"

_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]{0,63}")
_DEVICE_NAME = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")


def file_name(name: str) -> str:
    """Distinct for distinct names, also where file names ignore case and some are reserved."""
    if _PLAIN_NAME.fullmatch(name) and not _DEVICE_NAME.fullmatch(name):
        return name
    return f"{re.sub('[^A-Za-z0-9_-]+', '_', name).lstrip('-')[:40]}~{digest(name)}"


def version_folder(golden: Path, version: str) -> Path:
    return golden / "versions" / version


def case_path(folder: Path, set_name: str, case: str) -> Path:
    return folder / file_name(set_name) / f"{file_name(case)}.json"


def case_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*/[!.]*.json"))


def list_versions(golden: Path) -> list[str]:
    return sorted((path.parent.name for path in golden.glob(f"versions/*/{MANIFEST}")), key=natural_order)


def check_recorded(golden: Path, version: str) -> Path:
    if version not in (known := list_versions(golden)):
        raise InputError(
            f"{shown(version_folder(golden, version))}: version {version!r} is not recorded. "
            f"{suggest(version, known) + ' ' if known else ''}{_how_to_record(version)}"
        )
    return version_folder(golden, version)


def _how_to_record(version: str) -> str:
    return f"To record it, run a test with rec_snapshot: pytest --snapshot-update --recjudge-version={version}"


def version_sets(golden: Path, version: str) -> list[str]:
    first_files = {path.parent: path for path in case_paths(check_recorded(golden, version))}
    return sorted(str(read_stored(path).get("set")) for path in first_files.values())


def read_evaluators(folder: Path) -> dict[str, Evaluator]:
    with intact(folder / MANIFEST):
        return evaluators_from_json(read_stored(folder / MANIFEST)["evaluators"])


def read_run(golden: Path, version: str, set_name: str) -> Run:
    folder = check_recorded(golden, version)
    paths = list((folder / file_name(set_name)).glob("[!.]*.json"))
    if not paths:
        raise InputError(f"{shown(folder)}: version {version!r} holds no set {set_name!r}. {_how_to_record(version)}")
    evaluators, results = read_evaluators(folder), {}
    for path in paths:
        with intact(path):
            result = result_from_json(read_stored(path), evaluators)
        if path != case_path(folder, result.set, result.request.id):
            raise InputError(f"{shown(path)}: this is a copy of {result.set}/{result.request.id}. Delete it.")
        results[result.request.id] = result
    return Run(set_name, version, {case: results[case] for case in sorted(results, key=natural_order)})


def read_history(golden: Path, sets: Collection[str]) -> list[Run]:
    """Every recording of these sets, oldest version first."""
    recorded = [(version, name) for version in list_versions(golden) for name in version_sets(golden, version)]
    return [read_run(golden, version, name) for version, name in recorded if name in sets]


@dataclass
class Inspection:
    """All that can be read of a project's versions, and what is wrong with the rest."""

    versions: list[str] = field(default_factory=list)
    evaluators: list[Evaluator] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def inspect_versions(golden: Path) -> Inspection:
    found = Inspection()
    for folder in sorted(golden.glob("versions/[!.]*/")):
        if not (folder / MANIFEST).is_file():
            if case_paths(folder):
                found.problems.append(f"{shown(folder)}: {MANIFEST} is missing. Restore it, or record again.")
            continue
        try:
            evaluators = read_evaluators(folder)
            other_answers(folder)
        except InputError as error:
            found.problems += error.problems
            continue
        found.versions.append(folder.name)
        found.evaluators += evaluators.values()
        for path in case_paths(folder):
            try:
                with intact(path):
                    found.results.append(result_from_json(read_stored(path), evaluators))
            except InputError as error:
                found.problems += error.problems
    return found


def answers_in(stored: Mapping[str, Any]) -> Iterator[tuple[str, Value]]:
    for scores in stored["dimensions"].values():
        for fields in scores["judgments"]:
            yield from judgment_from_json(fields, set="", case="", dimension="").answers().items()


def case_answers(path: Path) -> dict[str, Value]:
    with intact(path):
        return dict(answers_in(read_stored(path)))


def other_answers(folder: Path) -> dict[str, Value]:
    with intact(folder / ANSWERS):
        return dict(read_stored(folder / ANSWERS)["answers"]) if (folder / ANSWERS).is_file() else {}
