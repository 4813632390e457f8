"""How one run goes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from .._model.settings import Mode


@dataclass(frozen=True)
class Options:
    """How one run goes, as opposed to the project's settings."""

    mode: Mode = "auto"
    dry_run: bool = False
    max_calls: int | None = None
    max_cost: float | None = None
    #: The current version is being written, so it cannot also be a baseline.
    recording: bool = False
    run_id: str = field(default_factory=lambda: uuid4().hex)
    #: Other processes take part in this run.
    distributed: bool = False
    #: Seconds after which a cached answer expires.
    ttl: float | None = None
    #: The process is ours, as pytest's is, so what a library loads may be kept from the garbage collector.
    own_process: bool = False
    progress: Callable[[str], None] = lambda line: None
