"""Words for a user's function, and for its failure."""

import traceback
from collections.abc import Callable
from typing import Any


def name_of(function: Callable[..., Any]) -> str:
    """Of a partial, the name of the function inside it."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def raised(error: BaseException) -> str:
    """What follows the function's name."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"raised {error!r} at {frame.filename}:{frame.lineno}"
