"""The one definition of a percentile."""

import math
from collections.abc import Collection


def percentile(values: Collection[float], percent: float) -> float | None:
    """By nearest rank, so it is a value that really occurred. None without values."""
    if not values:
        return None
    rank = math.ceil(len(values) * percent / 100)
    return sorted(values)[max(rank, 1) - 1]
