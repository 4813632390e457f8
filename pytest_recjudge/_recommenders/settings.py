"""`Recommender`: a recommender's function, and how to call it."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from typing import Any

from .._model.calls import name_of
from .._model.errors import InputError


@dataclass(frozen=True)
class Recommender:
    """A recommender's function, and how to call it.

    Args:
        function: From a request to its ordered items, sync or async.
        batch: The function takes a list of at most this many requests, and returns a list for each.
        concurrency: Calls at once, over all workers. Left out: in each process, one sync call or 16 async ones.
        timeout: Seconds after which a call is given up.
        retries: How often a call that raised or timed out is made again.
        samples: Lists to draw for each request. Their scores are averaged.
    """

    function: Callable[[Any], Any]
    _: KW_ONLY
    batch: int | None = None
    concurrency: int | None = None
    timeout: float | None = None
    retries: int = 0
    samples: int = 1

    def __post_init__(self) -> None:
        if not callable(self.function) or isinstance(self.function, Recommender):
            raise InputError(f"Recommender was given {self.function!r}. Give a function from a request to its items.")
        for name in ("batch", "concurrency"):
            if getattr(self, name) is not None:
                self._check_whole(name, least=1)
        self._check_whole("retries", least=0)
        self._check_whole("samples", least=1)
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise InputError(f"Recommender was given timeout={self.timeout!r}. Give seconds above 0, such as 30.")

    def _check_whole(self, name: str, least: int) -> None:
        value = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
            raise InputError(f"Recommender was given {name}={value!r}. Give a whole number from {least} up.")

    def __call__(self, asked: Any) -> Any:
        return self.function(asked)


@dataclass(frozen=True)
class LiveRecommender:
    """`key` is the same in every process of a run, and differs between recommenders."""

    settings: Recommender = field(compare=False)
    key: str

    @property
    def name(self) -> str:
        return name_of(self.settings.function)
