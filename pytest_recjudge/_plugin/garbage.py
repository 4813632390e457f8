"""Keeps Python's cycle collector from scanning a large session's requests and judgments again and again.

They are millions of objects without cycles that live until exit, and the scans took a fifth of a large gate's time.
"""

import atexit
import gc

from .._model.collector import large_sessions

_MANY_REQUESTS = 200
#: New objects between two collections of the young ones. Python's own figure is 700 or 2,000.
_YOUNG_OBJECTS = 100_000


class Collector:
    def __init__(self) -> None:
        self._thresholds: tuple[int, int, int] | None = None

    def loaded(self, requests: int) -> None:
        """Spares what is in memory by now. A small session is left as it is."""
        if requests < _MANY_REQUESTS or self._thresholds:
            return
        self._thresholds = gc.get_threshold()
        young, *older = self._thresholds
        gc.freeze()
        if young:
            gc.set_threshold(max(young, _YOUNG_OBJECTS), *older)
        large_sessions.append(self)
        atexit.register(gc.freeze)

    def restore(self) -> None:
        if self._thresholds:
            # pytest collects several times as it ends.
            gc.freeze()
            gc.set_threshold(*self._thresholds)
            large_sessions.remove(self)
            self._thresholds = None
