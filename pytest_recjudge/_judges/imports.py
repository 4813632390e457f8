"""Loads a large library, and leaves the process as it found it: it may be a user's server."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def environment(defaults: Mapping[str, str], *, also_restore: tuple[str, ...] = ()) -> Iterator[None]:
    """Sets the variables that are unset, until the block ends."""
    before = {name: os.environ.get(name) for name in [*defaults, *also_restore]}
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    try:
        yield
    finally:
        for name, earlier in before.items():
            if earlier is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = earlier
