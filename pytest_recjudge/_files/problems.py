"""Collecting a file's faults, so that the user sees them all at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._model.errors import InputError
from .._tables import limits


class Problems:
    """As a context manager, it raises what was collected when the block ends."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, *problems: str) -> None:
        self.found += problems
        if len(self.found) >= limits.PROBLEMS:
            raise InputError(f"Stopped after {len(self.found):,} problems. Correct these first.")

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Collects a ValueError from the block, which is how cells are refused."""
        try:
            yield
        except ValueError as error:
            self.add(f"{place}: {error}")

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, InputError):
            raise InputError(*self.found, *error.problems) from None
        if error is None and self.found:
            raise InputError(*self.found)
