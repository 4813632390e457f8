"""A user's function, and words for it and for its failure."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .secrets import blank_secrets


def name_of(function: Callable[..., Any]) -> str:
    """Of a partial, the name of the function inside it."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def raised(error: BaseException) -> str:
    """What follows the function's name."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"raised {blank_secrets(repr(error))} at {frame.filename}:{frame.lineno}"


@dataclass(frozen=True)
class Function:
    """A rubric's rule or features, or a judge in Python, and the fingerprint of its source."""

    call: Callable[..., Any]
    fingerprint: str
