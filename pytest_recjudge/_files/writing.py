"""Writing a file whole or not at all."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from .._model.errors import InputError
from .._model.text import shown
from .reading import reworded


@contextmanager
def _draft_of(path: Path, suffix: str = ".tmp") -> Iterator[Path]:
    """Where to write what takes the place of `path` only if the block finishes."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, is written to and never replaced.
            yield path
            return
        # A symbolic link stays, and the file that it names is replaced.
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid4().hex}{suffix}")
        try:
            yield draft
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{shown(path)}: cannot write it: {error.strerror}. Check the path and the disk.") from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file with LF line ends that takes the place of `path` only if the block finishes."""
    # A lone surrogate in a judge's reply becomes its JSON escape.
    with _draft_of(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def write_bytes(path: Path, content: bytes) -> None:
    with _draft_of(path) as draft:
        draft.write_bytes(content)


def write_together(writers: Mapping[Path, Callable[[Path], object]]) -> None:
    """All of the files or none. Each writer is given a draft with its file's suffix."""
    with ExitStack() as drafts:
        for path, write in writers.items():
            draft = drafts.enter_context(_draft_of(path, path.suffix))
            with reworded(draft.name, path.name):
                write(draft)


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{shown(path)}: cannot remove it: {error.strerror}. Check its permissions.") from None
