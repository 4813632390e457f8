"""What a backend may know of the project's versions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._model.evaluator import JudgeSpec


@dataclass(frozen=True)
class Recorded:
    """The judges of the current version and the baseline, and what this run does with them."""

    judges: Callable[[], Sequence[JudgeSpec]] = list
    replaying: bool = False
    recording: bool = False
