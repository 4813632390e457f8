"""Choosing whole requests. The choice depends on the seed and the requests' keys, and not on the order of rows."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal

from .._model.errors import InputError


@dataclass(frozen=True)
class Sampling:
    size: int | None = None
    seed: int = 0
    stratify: Literal["arm", "tag"] | None = None

    def choose(self, keys: Collection[str]) -> set[str]:
        return self._lowest(keys, len(keys) if self.size is None else self.size)

    def choose_by_stratum(self, stratum_of: Mapping[str, str]) -> set[str]:
        """Each stratum keeps its share of the log, and at least one request."""
        if self.size is None or self.size >= len(stratum_of):
            return set(stratum_of)
        strata: dict[str, list[str]] = defaultdict(list)
        for key, stratum in stratum_of.items():
            strata[stratum].append(key)
        if len(strata) > self.size:
            raise InputError(
                f"--sample {self.size} is fewer than the {len(strata):,} strata. Sample at least that many."
            )
        shares = _apportion({name: len(keys) for name, keys in strata.items()}, self.size)
        return {key for name, keys in strata.items() for key in self._lowest(keys, shares[name])}

    def _lowest(self, keys: Collection[str], size: int) -> set[str]:
        if size >= len(keys):
            return set(keys)
        return set(heapq.nsmallest(size, keys, key=lambda key: blake2b(f"{self.seed}:{key}".encode()).digest()))


def _apportion(sizes: Mapping[str, int], total: int) -> dict[str, int]:
    """Sainte-Laguë's method, after one seat each."""
    shares = dict.fromkeys(sizes, 1)
    queue = sorted((-size / 3, name) for name, size in sizes.items() if size > 1)
    for _ in range(total - len(sizes)):
        _, name = heapq.heappop(queue)
        shares[name] += 1
        if shares[name] < sizes[name]:
            heapq.heappush(queue, (-sizes[name] / (2 * shares[name] + 1), name))
    return shares
