"""What an importer gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .._model.labels import Label
from .._model.request import Item, Request


@dataclass
class Imported:
    """`available` counts the requests before sampling. `notes` tell the user what was matched, kept and left out."""

    requests: list[Request] = field(default_factory=list)
    available: int = 0
    labels: list[Label] = field(default_factory=list)
    catalog: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Columns of the log and its user table that no request holds, with words to follow 'left out': 'by --drop'.
    left_out: dict[str, str] = field(default_factory=dict)
    #: Of a log that was cut by time. It takes the path and `pseudonym`, and gives the number of rows.
    write_training: Callable[[Path, Callable[[str], str] | None], int] | None = None
    #: What stands for a user's id, once the requests are pseudonymised.
    pseudonym: Callable[[str], str] | None = None
