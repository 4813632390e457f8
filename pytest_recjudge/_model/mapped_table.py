"""`MappedTable`: a table whose columns have names of their own."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError, suggest


@dataclass(frozen=True, init=False, repr=False)
class MappedTable:
    """A job's output or a catalogue, and the column for each field: `MappedTable("items.csv", title="prod_name")`."""

    path: Path
    columns: tuple[tuple[str, str], ...]

    def __init__(self, path: str | Path, **columns: str) -> None:
        if not isinstance(path, str | Path):
            raise InputError(f"MappedTable takes a path, not a {type(path).__name__}. Of a frame, rename the columns.")
        for field, column in columns.items():
            if not isinstance(column, str):
                raise InputError(f"MappedTable was given {field}={column!r}. Give the name of a column.")
        object.__setattr__(self, "path", Path(path))
        object.__setattr__(self, "columns", tuple(sorted(columns.items())))

    def __repr__(self) -> str:
        arguments = [repr(self.path.as_posix()), *(f"{field}={column!r}" for field, column in self.columns)]
        return f"MappedTable({', '.join(arguments)})"

    def check_fields(self, known: Collection[str]) -> None:
        for field, _ in self.columns:
            if field not in known:
                raise InputError(f"{self!r}: there is no field {field!r}. {suggest(field, known)}")


def located(root: Path, table: str | Path | MappedTable) -> MappedTable:
    """With a path that starts at `root`."""
    if isinstance(table, MappedTable):
        return MappedTable(root / table.path, **dict(table.columns))
    return MappedTable(root / table)
