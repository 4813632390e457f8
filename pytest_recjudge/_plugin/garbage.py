"""Keeps Python's cycle collector from scanning a large session's requests and judgments again and again.

They are millions of objects without cycles that live until exit, and the scans took a fifth of a large gate's time.
"""

import atexit
import gc
from collections.abc import Callable

_MANY_REQUESTS = 200
#: New objects between two collections of the young ones. Python's own figure is 700 or 2,000.
_YOUNG_OBJECTS = 100_000


def collect_less_often(requests: int) -> Callable[[], None]:
    """Gives what to call when the session ends. A small session is left as it is."""
    if requests < _MANY_REQUESTS:
        return lambda: None
    thresholds = gc.get_threshold()
    gc.freeze()
    if thresholds[0]:
        gc.set_threshold(max(thresholds[0], _YOUNG_OBJECTS), *thresholds[1:])
    atexit.register(gc.freeze)

    def restore() -> None:
        # pytest collects several times as it ends.
        gc.freeze()
        gc.set_threshold(*thresholds)

    return restore
