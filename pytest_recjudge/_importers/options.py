"""What the user said about an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._model.labels import LabelSource
from .._tables.table import ReadOptions
from .sampling import Sampling


@dataclass
class ImportOptions:
    """`mapped` is field to column. `used` gathers the names that some table had, so that a typo is caught."""

    mapped: Mapping[str, str] = field(default_factory=dict)
    dropped: Sequence[str] = ()
    labels: Sequence[str] = ()
    dimension: str | None = None
    levels: Mapping[str, int] = field(default_factory=dict)
    source: LabelSource = "unstated"
    sampling: Sampling = field(default_factory=Sampling)
    reading: ReadOptions = field(default_factory=ReadOptions)
    used: set[str] = field(default_factory=set)

    @property
    def columns(self) -> list[str]:
        """Those that are named as the source of a field or of labels."""
        mapped = [part for source in self.mapped.values() for part in (source, *source.split("+"))]
        return [*mapped, *self.labels]
