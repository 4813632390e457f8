"""RecIF-Bench's eight tasks, scored from the generations that a model has already made."""

from ._files import TASKS
from ._tasks import task

__all__ = ["TASKS", "task"]
