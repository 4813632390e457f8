"""The next state of a version: changed in memory, and then saved in format 2."""

import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from .._files.writing import remove, write_bytes
from .._model.evaluator import Evaluator
from .._model.fingerprint import digest
from .._model.ports import Value
from .._model.request import same_context, same_list
from .._scoring.run import Result
from .damage import VERSION_FORMAT, Faults
from .format1 import Format1
from .format2 import Format2
from .listing import IDS, LINES, Line, Listing, overview, unrecorded_line
from .manifest import MANIFEST, Manifest
from .records import RecordWriter
from .store import STORE, packed, utf8
from .trees import DiskTree
from .version import Version

#: For git and GitHub. They also undo a project's own rules for *.gz and *.jsonl, which would lose these files.
_GIT_FILES = {
    ".gitattributes": (
        f"{STORE}/*.gz binary !filter linguist-generated\n"
        f"*{LINES} text eol=lf !filter !diff !merge\n"
        f"*{IDS} text eol=lf linguist-generated\n"
        "answers-*.json linguist-generated\n"
    ),
    ".gitignore": f"!{STORE}/\n!*.gz\n!*{LINES}\n!*{IDS}\n.*.tmp\n",
}


def writing_lock(golden: Path) -> BaseFileLock:
    """Against a second process that writes this project's versions. The lock's file stays out of the project."""
    return FileLock(Path(tempfile.gettempdir(), f"recjudge-{digest(str(golden.resolve()))}.lock"))


class Draft:
    """Starts from `old` if that has format 2, and otherwise empty. Use it under `writing_lock`."""

    def __init__(self, tree: DiskTree, folder: str, old: Version | None) -> None:
        self._tree = tree
        self._is_new = not isinstance(old, Format2)
        if isinstance(old, Format2):
            self.version = old
        else:
            parameters = dict(old.manifest.parameters) if old else {}
            self.version = Format2(tree, folder, Manifest(parameters=parameters), Faults(salvage=True))
        manifest = self.version.manifest
        #: What the manifest on disk says, or None where it has to be written whatever changes.
        self._saved_manifest = None if self._is_new or self.version.faults.found else manifest.to_json()
        self._writer = RecordWriter(self.version.store.put)
        self._changed: dict[str, Listing] = {}
        self._new_files: dict[str, bytes] = {}
        self._outdated_files: list[str] = []
        self._has_new_lines = False

    def add(self, result: Result) -> None:
        """Dimensions that were recorded for the same input are kept."""
        lines = self._listing(result.set).lines
        earlier = lines.get(result.request.id, [])
        dimensions = dict(result.dimensions)
        for line in earlier:
            old = self.version.result_of(result.set, line)
            if old and same_context(old.request, result.request) and same_list(old.request, result.request):
                dimensions = {**old.dimensions, **dimensions}
        result = replace(result, dimensions=dimensions)
        for scores in dimensions.values():
            self.version.manifest.evaluators.setdefault(scores.evaluator.fingerprint, scores.evaluator)
        line = Line.of({**overview(result), "record": self._writer.write(result)})
        if unrecorded := [name for old_line in earlier for name in old_line.unrecorded]:
            line = line.lacking(unrecorded)
        lines[line.case] = [line]
        self._has_new_lines = True

    def expect(self, set_name: str, cases: Iterable[str], dimensions: Sequence[str]) -> None:
        """Mark what these requests lack. It follows every `add`."""
        if not dimensions or self.version.listing(set_name) is None:
            return
        lines = self._listing(set_name).lines
        for case in cases:
            if len(lines.get(case, [])) == 1:
                lines[case] = [lines[case][0].lacking(dimensions)]
            else:
                lines[case] = [unrecorded_line(case, dimensions)]

    def drop(self, set_name: str, cases: Iterable[str]) -> None:
        listing = self._listing(set_name)
        for case in cases:
            del listing.lines[case]
        # The ids go first here, so that they never name a line that is gone.
        self._new_files[self.version.stem(set_name) + IDS] = listing.files()[IDS]
        self._has_new_lines = True

    def describe(self, evaluators: Mapping[str, Evaluator], parameters: Mapping[str, Any]) -> None:
        """Today's descriptions of the evaluators that it has, and what each judge was really sent."""
        manifest = self.version.manifest
        manifest.evaluators.update({name: evaluators[name] for name in manifest.evaluators if name in evaluators})
        manifest.parameters.update(parameters)

    def keep_answers(self, answers: Mapping[str, Value]) -> None:
        """Those that no request holds go in a file of their own, so that two branches can each add one."""
        if not answers:
            return
        version = self.version
        recorded = version.recorded_answers()
        faults = len(version.faults.found)
        kept = version.other_answers()
        new = {key: answer for key, answer in answers.items() if key not in recorded and kept.get(key) != answer}
        if len(version.faults.found) > faults or not kept.keys().isdisjoint(new):
            self._outdated_files = version.answer_paths()
            new = kept | new
        if new:
            entries = [version.store.put({"key": key, "answer": new[key]}) for key in sorted(new)]
            name = version.store.put({"answers": entries})
            self._new_files[f"{version.folder}/answers-{name}.json"] = _json({"answers": name})

    def save(self) -> None:
        """Each file is replaced whole, and after all that it names, so every set can be read at every moment."""
        for listing in self._changed.values():
            self._mark_unresolved(listing)
        for name, text in _GIT_FILES.items():
            if self._tree.read(name) is None:
                self._write(name, text.encode())
        for path, content in packed(self.version.store.added.items()):
            self._write(path, content)
        # Until its manifest says so, a new or converted version's files mean nothing.
        if not self._is_new:
            self._save_manifest()
        for path, content in self._new_files.items():
            self._write(path, content)
        for set_name, listing in self._changed.items():
            for suffix, content in listing.files().items():
                self._write(self.version.stem(set_name) + suffix, content)
        if self._has_new_lines:
            self._forget_unused_evaluators()
        self._save_manifest()
        outdated = [path for path in self._outdated_files if path not in self._new_files]
        remove_files(self._tree, outdated + files_of_format_1(self.version))

    def _listing(self, set_name: str) -> Listing:
        if set_name not in self._changed:
            on_disk = None if self._is_new else self.version.listing(set_name)
            self._changed[set_name] = self.version.listings[set_name] = on_disk or Listing(set_name)
        return self._changed[set_name]

    def _mark_unresolved(self, listing: Listing) -> None:
        """Neither side of a conflict is chosen for a request that was not recorded again."""
        dimensions = {evaluator.dimension.name for evaluator in self.version.manifest.evaluators.values()}
        for case, lines in listing.lines.items():
            if len(lines) != 1:
                listing.lines[case] = [unrecorded_line(case, sorted(dimensions))]

    def _forget_unused_evaluators(self) -> None:
        faults = len(self.version.faults.found)
        used = self.version.evaluators_in_use()
        if len(self.version.faults.found) == faults:
            evaluators = self.version.manifest.evaluators
            for fingerprint in evaluators.keys() - used:
                del evaluators[fingerprint]

    def _save_manifest(self) -> None:
        manifest = self.version.manifest
        judges = {evaluator.judge.fingerprint for evaluator in manifest.evaluators.values() if evaluator.judge}
        manifest.parameters = {judge: sent for judge, sent in manifest.parameters.items() if judge in judges}
        data = manifest.to_json()
        if data != self._saved_manifest:
            content = _json({"plugin": installed_version("pytest-recjudge"), **data})
            self._write(f"{self.version.folder}/{MANIFEST}", content)
            self._saved_manifest = data

    def _write(self, path: str, content: bytes) -> None:
        if self._tree.read(path) != content:
            write_bytes(self._tree.root / path, content)


def _json(data: Mapping[str, Any]) -> bytes:
    return utf8(json.dumps({"format": VERSION_FORMAT, **data}, ensure_ascii=False, allow_nan=False, indent=1) + "\n")


def files_of_format_1(version: Format2) -> list[str]:
    """Those that a conversion leaves behind."""
    return Format1(version.tree, version.folder, version.manifest, version.faults).paths()


def remove_files(tree: DiskTree, paths: Iterable[str]) -> None:
    """And the folders that this empties."""
    folders = set()
    for path in paths:
        remove(tree.root / path)
        folders.add((tree.root / path).parent)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def converted(tree: DiskTree, old: Format1) -> Draft:
    """A draft with all that can be read of a version of format 1."""
    draft = Draft(tree, old.folder, old)
    for set_name in old.sets():
        for result in old.results(set_name):
            draft.add(result)
        for case, dimensions in old.unrecorded(set_name).items():
            draft.expect(set_name, [case], dimensions)
    return draft
