"""Where an import goes."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from .._files.sets import SET_SUFFIXES
from .._files.writing import write_text
from .._model.errors import InputError
from .._model.request import Item, sparse
from .._model.text import shown


def set_path(out: Path | None, golden: Path, name: str) -> Path:
    """A bare name is a set of the project, and a folder gets the default name."""
    if out is None or out.is_dir():
        return (out or golden / "sets") / f"{name}.jsonl"
    if out.suffix.lower() in SET_SUFFIXES:
        return out
    if out.suffix:
        raise InputError(f"--out {out}: a set ends in {', '.join(SET_SUFFIXES)}. Name it {out.stem}.jsonl.")
    return (golden / "sets" if len(out.parts) == 1 else out.parent) / f"{out.name}.jsonl"


def path_beside(set_file: Path, kind: str, suffix: str) -> Path:
    """golden/labels/feed.csv for golden/sets/feed.jsonl, and feed.labels.csv for a set that is elsewhere."""
    folder = set_file.absolute().parent
    if folder.name == "sets":
        return folder.parent / kind / f"{set_file.stem}{suffix}"
    return folder / f"{set_file.stem}.{kind}{suffix}"


def check_free(path: Path, force: bool, inputs: Sequence[Path]) -> None:
    if path.is_dir() or (path.exists() and any(source.exists() and path.samefile(source) for source in inputs)):
        raise InputError(f"{shown(path)}: this is a folder or an input of the import. Write to another place.")
    if path.exists() and not force:
        raise InputError(f"{shown(path)}: it exists. Replace it with --force, or name another set with --out.")


def write_catalog(path: Path, items: Iterable[Item]) -> None:
    write_text(path, "".join(json.dumps(sparse(item), ensure_ascii=False) + "\n" for item in items))
