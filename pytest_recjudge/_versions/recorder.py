"""Writes a version. It adds and replaces, and never deletes a request."""

import json
import tempfile
from collections.abc import Mapping
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

from filelock import FileLock

from .._files.formats import intact, read_stored
from .._files.writing import write_text
from .._judging.ports import Value
from .._model.fingerprint import digest
from .._model.request import same_context, same_list
from .._model.run import Result
from .._model.stored import evaluators_to_json, request_from_json, result_to_json
from . import versions

_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _layout(value: Any, depth: int = 0, *, key: str = "") -> str:
    """JSON with one item or judgment to a line, which is what a diff should show."""
    indent = "\n" + " " * (depth + 1)
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"[{indent}{f',{indent}'.join(map(_compact, value))}{indent[:-1]}]"
    if isinstance(value, dict) and value:
        inner = _compact if key in ("answers", "behavior", "attributes") else None
        fields = [
            f"{_compact(name)}: {inner(field) if inner else _layout(field, depth + 1, key=name)}"
            for name, field in value.items()
        ]
        return f"{{{indent}{f',{indent}'.join(fields)}{indent[:-1]}}}"
    return _compact(value)


def _write(path: Path, data: Mapping[str, Any]) -> None:
    write_text(path, _layout({"format": versions.VERSION_FORMAT, **data}) + "\n")


class Recorder:
    def __init__(self, golden: Path, version: str) -> None:
        self.folder = versions.version_folder(golden, version)
        # Against a second pytest that records the same version. The lock's file stays out of the project.
        self._lock = FileLock(Path(tempfile.gettempdir(), f"recjudge-{digest(str(self.folder))}.lock"))
        self._manifest: tuple[tuple[int, int], dict[str, Any]] | None = None

    def record(self, result: Result) -> None:
        """Dimensions that another test recorded for the same input are kept."""
        path = versions.case_path(self.folder, result.set, result.request.id)
        data = result_to_json(result)
        with self._lock:
            # First, so that no crash leaves a request whose evaluator is unknown.
            listed, sent = self._read_manifest()
            if any(scores.evaluator.fingerprint not in listed for scores in result.dimensions.values()):
                self._write_manifest(listed | evaluators_to_json([result]), sent)
            if path.is_file():
                with intact(path):
                    old = read_stored(path)
                    request = request_from_json(old["request"])
                    if same_context(request, result.request) and same_list(request, result.request):
                        data["dimensions"] = old["dimensions"] | data["dimensions"]
            _write(path, {**data, "dimensions": dict(sorted(data["dimensions"].items()))})

    def finish(
        self, answers: Mapping[str, Value], evaluators: Mapping[str, Any], parameters: Mapping[str, Any]
    ) -> None:
        """Add the run's answers that no request holds, and list just the evaluators that are in use.

        `parameters` are those that each judge was really sent, by its fingerprint.
        """
        if not (self.folder / versions.MANIFEST).is_file():
            return
        with self._lock:
            used, others = set[str](), versions.other_answers(self.folder)
            wanted = others | dict(answers)
            for path in versions.case_paths(self.folder):
                with intact(path):
                    stored = read_stored(path)
                    used.update(scores["evaluator"] for scores in stored["dimensions"].values())
                    for key, _ in versions.answers_in(stored):
                        wanted.pop(key, None)
            if wanted != others:
                _write(self.folder / versions.ANSWERS, {"answers": dict(sorted(wanted.items()))})
            listed, sent = self._read_manifest()
            current = {name: evaluators.get(name, stored) for name, stored in listed.items() if name in used}
            judges = {stored["judge"]["fingerprint"] for stored in current.values() if stored["judge"]}
            now_sent = {judge: given for judge, given in sorted({**sent, **parameters}.items()) if judge in judges}
            if (current, now_sent) != (listed, sent):
                self._write_manifest(current, now_sent)

    def _read_manifest(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its evaluators and its parameters."""
        path = self.folder / versions.MANIFEST
        if not path.is_file():
            return {}, {}
        status = path.stat()
        if self._manifest is None or self._manifest[0] != (status.st_mtime_ns, status.st_size):
            self._manifest = (status.st_mtime_ns, status.st_size), read_stored(path)
        with intact(path):
            return dict(self._manifest[1]["evaluators"]), dict(self._manifest[1].get("parameters", {}))

    def _write_manifest(self, evaluators: Mapping[str, Any], parameters: Mapping[str, Any]) -> None:
        ordered = dict(sorted(evaluators.items(), key=lambda entry: (entry[1]["dimension"]["name"], entry[0])))
        manifest = {"plugin": installed_version("pytest-recjudge"), "evaluators": ordered, "parameters": parameters}
        _write(self.folder / versions.MANIFEST, manifest)
