"""A pause of Python's cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: The pytest sessions with large sets that are under way. While there is one, a long pause ends with a freeze.
large_sessions: list[object] = []
_MANY_OBJECTS = 10_000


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
        if freeze or gc.get_count()[0] > _MANY_OBJECTS:
            _spare(for_good=freeze or bool(large_sessions))
        if running:
            gc.enable()


def _spare(*, for_good: bool) -> None:
    if for_good:
        gc.freeze()
    elif not gc.get_freeze_count():
        # This makes all objects old without a scan, so only the rare full collection looks at them.
        gc.freeze()
        gc.unfreeze()
