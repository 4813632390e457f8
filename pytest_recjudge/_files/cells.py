from .._tables.cells import *  # noqa: F403
