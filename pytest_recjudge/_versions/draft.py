"""The next state of a version: changed in memory, and then saved in the newest format.

Git may merge a recording with a branch that has pruned the store. That branch keeps what its own lines need, so a
new line relies on nothing but new packs, and on the user of the line that it replaces.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from .._files.writing import remove, write_bytes
from .._model.evaluator import Evaluator
from .._model.fingerprint import digest
from .._model.ports import Value
from .._model.request import same_context, same_list
from .._scoring.plain import AnyResult, as_plain, as_result, case_of
from .._scoring.run import Result
from .damage import VERSION_FORMAT, Damaged, Faults
from .lines import Line, truth_scores, unrecorded_line
from .listed import ListedVersion
from .listing import IDS, LINES, Listing
from .manifest import MANIFEST, Manifest
from .privacy import concealed_answers
from .records import RecordWriter, WrittenRecord
from .store import STORE, put, utf8
from .trees import DiskTree
from .version import Version

#: For git and GitHub. They also undo a project's own rules, as for LFS or *.gz, which would lose these files.
_GIT_RULES = {
    ".gitattributes": [
        f"{STORE}/*.gz binary !filter linguist-generated",
        f"*{LINES} text eol=lf !filter !diff !merge",
        f"*{IDS} text eol=lf linguist-generated",
        "answers-*.json linguist-generated",
        f"{MANIFEST} text eol=lf !filter !diff !merge",
        "answers-*.json text eol=lf !filter !diff !merge",
    ],
    ".gitignore": [f"!{STORE}/", "!*.gz", f"!*{LINES}", f"!*{IDS}", ".*.tmp", f"!{MANIFEST}", "!answers-*.json"],
}


def writing_lock(golden: Path) -> BaseFileLock:
    """Against a second process that writes this project's versions. The lock's file stays out of the project."""
    return FileLock(Path(tempfile.gettempdir(), f"recjudge-{digest(str(golden.resolve()))}.lock"))


class Draft:
    """Starts with all that can be read of `old`. Use it under `writing_lock`."""

    def __init__(self, tree: DiskTree, folder: str, old: Version | None) -> None:
        self._tree = tree
        self._is_new = not isinstance(old, ListedVersion)
        if isinstance(old, ListedVersion):
            self.version = old
        else:
            self.version = ListedVersion(tree, folder, Manifest(), Faults(salvage=True))
        self._old_manifest = self.version.manifest.to_json()
        self._writer = RecordWriter(self.version.store.added)
        self._changed: dict[str, Listing] = {}
        #: Of the records that it has written.
        self._evaluators_of: dict[str, list[str]] = {}
        #: By set and request, those whose lines still lack their `truth`.
        self._unmeasured: dict[str, dict[str, Result]] = defaultdict(dict)
        self._new_files: dict[str, bytes] = {}
        self._outdated_files: list[str] = []
        if old and self._is_new:
            self._copy(old)

    def _copy(self, old: Version) -> None:
        self.version.manifest.parameters.update(old.manifest.parameters)
        for set_name in old.sets():
            for result in old.results(set_name):
                self.add(result)
            for case, dimensions in old.unrecorded(set_name).items():
                self.expect(set_name, [case], dimensions)
        self.keep_answers(old.other_answers())
        self._outdated_files += old.own_files()

    def start_again(self, set_name: str, *, private: bool) -> None:
        self._changed[set_name] = self.version.listings[set_name] = Listing(set_name, private=private)
        # The ids go first here, so that they never name a line that is gone.
        self._new_files[self.version.stem(set_name) + IDS] = self._changed[set_name].files()[IDS]

    def upgrade(self, set_name: str) -> Listing:
        """The set's listing, which will be written in the newest format."""
        if set_name in self._changed:
            return self._changed[set_name]
        listing = self.version.listing(set_name) or Listing(set_name)
        self._changed[set_name] = self.version.listings[set_name] = listing
        for line in [line for line in listing.lines.values() if line.record and not line.context]:
            if result := self.version.result_of(set_name, line):
                self._replace(listing, result)
            else:
                listing.lines[line.case] = unrecorded_line(line.case, {*line.scores, *line.unrecorded})
        return listing

    def add(self, result: AnyResult) -> None:
        """Dimensions that were recorded for the same input are kept."""
        listing = self.upgrade(result.set)
        for line in listing.candidates(case_of(result)):
            if line.scores.keys() <= result.dimensions.keys():
                continue
            old, new = self.version.result_of(result.set, line), as_result(result)
            if old and same_context(old.request, new.request) and same_list(old.request, new.request):
                result = replace(new, dimensions={**old.dimensions, **new.dimensions})
        self._replace(listing, result)

    def _replace(self, listing: Listing, result: AnyResult) -> None:
        plain = as_plain(result)
        record = self._writer.write(plain)
        line = Line.of(plain, record.name)
        fingerprints = self._evaluators_of[record.name] = []
        for evaluator, _ in plain.dimensions.values():
            fingerprints.append(evaluator.fingerprint)
            self.version.manifest.evaluators.setdefault(evaluator.fingerprint, evaluator)
        if not self._has_user_of(record, listing.lines.get(line.case)):
            for name in record.user_parts:
                self.version.store.added[name] = self._writer.of_users[name]
        for old in listing.candidates(line.case):
            if old.unrecorded:
                line = line.lacking(old.unrecorded)
        listing.lines[line.case] = line
        listing.unresolved.pop(line.case, None)
        if plain.request.get("truth") and _lacks_ndcg(*plain.dimensions):
            self._unmeasured[listing.set][line.case] = as_result(result)

    def _has_user_of(self, record: WrittenRecord, replaced: Line | None) -> bool:
        if record.user_parts and replaced and replaced.record and self.version.store.has(record.user_parts):
            with suppress(Damaged):
                return self.version.reader.names_user(replaced.record, record.user_parts[0])
        return False

    def expect(self, set_name: str, cases: Iterable[str], dimensions: Sequence[str]) -> None:
        """Mark what these requests lack. It follows every `add`."""
        listing = self.version.listing(set_name)
        if not dimensions or listing is None:
            return
        if self.version.faults.found:
            self.upgrade(set_name)
        wanted = set(dimensions)
        for case in cases:
            line = listing.lines.get(case)
            if line is None:
                self.upgrade(set_name).lines[case] = unrecorded_line(case, wanted)
                listing.unresolved.pop(case, None)
            elif not wanted <= line.scores.keys() and line.lacking(wanted) != line:
                lines = self.upgrade(set_name).lines
                lines[case] = lines[case].lacking(wanted)

    def drop(self, set_name: str, cases: Collection[str]) -> None:
        if not cases:
            return
        listing = self.upgrade(set_name)
        for case in cases:
            listing.lines.pop(case, None)
            listing.unresolved.pop(case, None)
        # Empty until the lines are written, so that the ids never name a line that is not there.
        self._new_files[self.version.stem(set_name) + IDS] = Listing(set_name).files()[IDS]

    def drop_dimensions(self, set_name: str, case: str, dimensions: Collection[str]) -> None:
        line = self.version.lines(set_name).get(case)
        if line is None or line.scores.keys().isdisjoint(dimensions):
            return
        if result := self.version.result_of(set_name, line):
            kept = {name: scores for name, scores in result.dimensions.items() if name not in dimensions}
            self._replace(self.upgrade(set_name), replace(result, dimensions=kept))

    def describe(self, evaluators: Mapping[str, Evaluator], parameters: Mapping[str, Any]) -> None:
        """Today's descriptions of the evaluators that it has, and what each judge was really sent."""
        manifest = self.version.manifest
        manifest.evaluators.update({name: evaluators[name] for name in manifest.evaluators if name in evaluators})
        manifest.parameters.update(parameters)

    def keep_answers(self, answers: Mapping[str, Value], *, private: bool = False) -> None:
        """Those that no request holds go in a file of their own, so that two branches can each add one."""
        if not answers and not private:
            return
        version = self.version
        recorded = version.recorded_answers()
        faults = len(version.faults.found)
        kept = version.other_answers()
        wanted = kept | {key: answer for key, answer in answers.items() if key not in recorded}
        if private:
            wanted = concealed_answers(wanted)
        if len(version.faults.found) > faults or any(wanted.get(key) != answer for key, answer in kept.items()):
            self._outdated_files += version.answer_paths()
            kept = {}
        if new := sorted(wanted.keys() - kept.keys()):
            entries = [put(version.store.added, {"key": key, "answer": wanted[key]}) for key in new]
            name = put(version.store.added, {"answers": entries})
            self._new_files[f"{version.folder}/answers-{name}.json"] = _json({"answers": name})

    def save(self) -> None:
        """Each file is replaced whole, and after all that it names, so every set can be read at every moment."""
        for listing in self._changed.values():
            self._finish(listing)
        is_described = self.version.manifest.to_json() == self._old_manifest and not self.version.faults.found
        if is_described and not (self._changed or self._new_files or self._outdated_files):
            return
        self._add_git_rules()
        for path, content in self.version.store.new_packs():
            self._write(path, content)
        # Until its manifest says so, a new or converted version's files mean nothing.
        if not self._is_new:
            self._save_manifest()
        for path, content in self._new_files.items():
            self._write(path, content)
        for set_name, listing in self._changed.items():
            for suffix, content in listing.files().items():
                self._write(self.version.stem(set_name) + suffix, content)
        self._forget_unused_evaluators()
        self._save_manifest()
        remove_files(self._tree, [path for path in self._outdated_files if path not in self._new_files])

    def _finish(self, listing: Listing) -> None:
        """Neither side of a conflict is chosen for a request that was not recorded again."""
        dimensions = {evaluator.dimension.name for evaluator in self.version.manifest.evaluators.values()}
        for case in listing.unresolved:
            listing.lines[case] = unrecorded_line(case, dimensions)
        listing.unresolved.clear()
        for case, score in truth_scores(self._unmeasured[listing.set].values()).items():
            if case in listing.lines:
                listing.lines[case] = listing.lines[case]._replace(truth=score)
        listing.format = VERSION_FORMAT
        listing.evaluators = sorted(self._evaluators_in(listing))

    def _evaluators_in(self, listing: Listing) -> set[str]:
        used = set()
        for line in listing.lines.values():
            if line.record in self._evaluators_of:
                used.update(self._evaluators_of[line.record])
            elif line.record:
                with self.version.faults.reading(self.version.place(listing.set)):
                    used.update(self.version.reader.evaluators_of(line.record))
        return used

    def _forget_unused_evaluators(self) -> None:
        version = self.version
        used: set[str] = set()
        faults = len(version.faults.found)
        for listing in filter(None, map(version.listing, version.sets())):
            used.update(listing.evaluators or self._evaluators_in(listing))
            if listing.unresolved:
                return
        if len(version.faults.found) == faults:
            for fingerprint in version.manifest.evaluators.keys() - used:
                del version.manifest.evaluators[fingerprint]

    def _add_git_rules(self) -> None:
        for name, rules in _GIT_RULES.items():
            present = (self._tree.read(name) or b"").splitlines()
            if missing := [rule.encode() for rule in rules if rule.encode() not in present]:
                self._write(name, b"\n".join([*present, *missing, b""]))

    def _save_manifest(self) -> None:
        manifest = self.version.manifest
        judges = {evaluator.judge.fingerprint for evaluator in manifest.evaluators.values() if evaluator.judge}
        manifest.parameters = {judge: sent for judge, sent in manifest.parameters.items() if judge in judges}
        data = manifest.to_json()
        is_sound = not self._is_new and manifest.format == VERSION_FORMAT and not self.version.faults.found
        if data != self._old_manifest or not is_sound:
            content = _json({"plugin": installed_version("pytest-recjudge"), **data})
            self._write(f"{self.version.folder}/{MANIFEST}", content)
            self._old_manifest = data

    def _write(self, path: str, content: bytes) -> None:
        if self._tree.read(path) != content:
            write_bytes(self._tree.root / path, content)


@cache
def _lacks_ndcg(*dimensions: str) -> bool:
    return not any(name.startswith("ndcg@") for name in dimensions)


def _json(data: Mapping[str, Any]) -> bytes:
    return utf8(json.dumps({"format": VERSION_FORMAT, **data}, ensure_ascii=False, allow_nan=False, indent=1) + "\n")


def remove_files(tree: DiskTree, paths: Iterable[str]) -> None:
    """And the folders that this empties."""
    folders = set()
    for path in paths:
        remove(tree.root / path)
        folders.add((tree.root / path).parent)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
