"""Where an import goes. Its files are written together or not at all."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from uuid import uuid4

from .._files.labels import write_labels
from .._files.reading import shown
from .._files.sets import SET_SUFFIXES, write_set
from .._files.writing import write_text
from .._model.errors import InputError
from .._model.request import sparse
from .imported import Imported


def set_path(out: Path | None, golden: Path, name: str) -> Path:
    """A bare name is a set of the project, and a folder gets the default name."""
    if out is None or out.is_dir():
        return (out or golden / "sets") / f"{name}.jsonl"
    if out.suffix.lower() in SET_SUFFIXES:
        return out
    if out.suffix:
        raise InputError(f"--out {out}: a set ends in {', '.join(SET_SUFFIXES)}. Name it {out.stem}.jsonl.")
    return (golden / "sets" if len(out.parts) == 1 else out.parent) / f"{out.name}.jsonl"


def labels_path(set_file: Path) -> Path:
    folder = set_file.absolute().parent
    if folder.name == "sets":
        return folder.parent / "labels" / f"{set_file.stem}.csv"
    return folder / f"{set_file.stem}.labels.csv"


def check_free(path: Path, force: bool, inputs: Sequence[Path]) -> None:
    if path.is_dir() or (path.exists() and any(source.exists() and path.samefile(source) for source in inputs)):
        raise InputError(f"{shown(path)}: this is a folder or an input of the import. Write to another place.")
    if path.exists() and not force:
        raise InputError(f"{shown(path)}: it exists. Replace it with --force, or name another set with --out.")


def write_import(imported: Imported, set_file: Path, catalog: Path | None) -> None:
    writers: dict[Path, Callable[[Path], None]] = {set_file: lambda path: write_set(path, imported.requests)}
    if imported.labels:
        writers[labels_path(set_file)] = lambda path: write_labels(path, imported.labels)
    if catalog:
        lines = (json.dumps(sparse(item), ensure_ascii=False) + "\n" for item in imported.catalog)
        writers[catalog] = lambda path: write_text(path, "".join(lines))
    drafts: dict[Path, Path] = {}
    try:
        for path, write in writers.items():
            write(draft := path.with_name(f".{uuid4().hex}{path.suffix}"))
            drafts[path] = draft
        for path, draft in drafts.items():
            os.replace(draft, path)
    except InputError as error:
        raise InputError(*(problem.replace(draft.name, path.name) for problem in error.problems)) from None
    finally:
        for written in drafts.values():
            written.unlink(missing_ok=True)
