"""A pause of Python's cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: The pytest sessions with large sets that are under way. While there is one, every pause ends with a freeze.
large_sessions: list[object] = []


@contextmanager
def collector_paused(*, freeze: bool = False) -> Iterator[None]:
    """For an import or a large file, whose many objects all stay: looking for cycles among them doubles the time.

    `freeze` keeps later collections from scanning them too. It holds for the whole process, so only for one of ours.
    """
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if freeze or large_sessions:
            gc.freeze()
        if running:
            gc.enable()
