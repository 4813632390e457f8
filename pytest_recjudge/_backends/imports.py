"""Loads a large library without the garbage collector's toll."""

import gc
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def import_for_good(name: str) -> ModuleType:
    """What is loaded by now lives until exit. Frozen, it is not scanned in each collection, or again at exit."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        if collecting:
            gc.enable()
