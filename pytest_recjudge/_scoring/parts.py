"""Keeps the arrays of a large set few, and the work on its parts quick."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from .columns import Ints, Mask

Part = TypeVar("Part")
T = TypeVar("T")
Array = TypeVar("Array", bound=NDArray[Any])

#: Each holds one part in memory.
_THREADS = 2
_every_row: WeakValueDictionary[int, Ints] = WeakValueDictionary()


def of_each(work: Callable[[Part], T], parts: Iterable[Part]) -> Iterator[T]:
    """In order. numpy lets go of the interpreter while it works, so threads share the cores."""
    with ThreadPoolExecutor(_THREADS) as threads:
        yield from threads.map(work, parts)


def every_row(count: int) -> Ints:
    """0, 1, 2 and so on. All who ask share one array, which `taken` knows."""
    rows = _every_row.get(count)
    if rows is None:
        rows = _every_row[count] = np.arange(count, dtype=np.int32)
        rows.flags.writeable = False
    return rows


def taken(values: Array, rows: Ints) -> Array:
    """`values[rows]`, but no copy where that is all of them."""
    return values if rows is _every_row.get(len(values)) else cast(Array, values[rows])


def chosen(values: Array, holds: Mask) -> Array:
    """`values[holds]`, but no copy where that is all of them."""
    return values if holds.all() else cast(Array, values[holds])
