"""A user's function, and words for it and for its failure."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .secrets import blank_secrets

#: This package, and Python's standard library.
_LIBRARY_FOLDERS = (Path(__file__).parents[1], Path(traceback.__file__).parent)


def name_of(function: Callable[..., Any]) -> str:
    """Of a partial, the name of the function inside it."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def _is_own_code(filename: str) -> bool:
    path = Path(filename)
    # Compiled parts of libraries give names such as pandas/_libs/index.pyx, and Python's own such as <frozen os>.
    if path.suffix != ".py" or not {"site-packages", "dist-packages"}.isdisjoint(path.parts):
        return False
    return not any(map(path.is_relative_to, _LIBRARY_FOLDERS))


def raised(error: BaseException) -> str:
    """What follows the function's name. The place is the last in the user's own code, where there is one."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if _is_own_code(frame.filename)]
    frame = (own or frames)[-1]
    return f"raised {blank_secrets(repr(error))} at {frame.filename}:{frame.lineno}"


@dataclass(frozen=True)
class Function:
    """A rubric's rule or features, or a judge in Python, and the fingerprint of its source."""

    call: Callable[..., Any]
    fingerprint: str
