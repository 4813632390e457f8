"""A data frame of pandas or Polars, or a table of Arrow. None of them is imported."""

from typing import Any, Protocol, TypeGuard


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


def is_frame(value: object) -> TypeGuard[Frame]:
    return hasattr(value, "columns") and any(hasattr(value, name) for name in ("to_dict", "to_pylist"))
