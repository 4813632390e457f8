"""Every file that the plugin writes and reads back carries a format number."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.growth import check_format
from .._model.text import one_line, shown
from .reading import read_text


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Around code that takes a stored file apart and trusts its shape."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{shown(path)}: the file is damaged, or was not written by recjudge ({one_line(repr(error), 160)}). "
            "Look for a merge conflict, or restore it from version control."
        ) from None


def read_stored(path: Path, newest: int = 1) -> dict[str, Any]:
    """`newest` is the highest format of this kind of file. Each kind has a number of its own."""
    with intact(path):
        data: dict[str, Any] = json.loads(read_text(path))
        check_format(data["format"], newest, shown(path))
    return data
