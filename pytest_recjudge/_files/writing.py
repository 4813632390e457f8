"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from .._model.errors import InputError
from .reading import shown


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file with LF line ends that takes the place of `path` only if the block finishes."""
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # A lone surrogate in a judge's reply becomes its JSON escape.
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                yield file
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{shown(path)}: cannot write it: {error.strerror}. Check the path and the disk.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)
