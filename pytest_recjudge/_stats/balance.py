"""Whether a random split could have given two arms such as these."""

import numpy as np
from numpy.typing import NDArray

from .contrast import Floats, Mask
from .interval import TINY


def split_p(first: NDArray[np.integer], second: NDArray[np.integer], share: float) -> float:
    """The two-sided p-value of the second arm's total, if each unit goes there with the chance `share`.

    The arms hold each unit's size. With sizes of 1, this is the exact binomial test.
    """
    sizes = np.concatenate([first, second])
    # A unit of several requests takes them all to one arm, so they count as fewer.
    lump = (sizes @ sizes) / sizes.sum()
    return float(_binomial_p(np.array(second.sum() / lump), np.array(sizes.sum() / lump), share))


def balance_p(holds: Mask, users: NDArray[np.intp], treated: Mask) -> Floats:
    """For each column of `holds`, the two-sided p-value of its being as common in one arm as in the other.

    Each user of an arm counts once, with the share of their requests of which the condition holds.
    """
    _, first_rows, units = np.unique(2 * users + treated, return_index=True, return_inverse=True)
    in_treatment = treated[first_rows]
    requests = np.bincount(units)
    p_values = np.ones(holds.shape[1])
    for index, column in enumerate(holds.T):
        parts = np.bincount(units, column) / requests
        # The arms' sizes are given, so a common condition varies less than a count of independent events would.
        dispersion = parts.var() / max(parts.mean(), TINY)
        if dispersion > TINY:
            counted = parts / dispersion
            p_values[index] = _binomial_p(counted[in_treatment].sum(), counted.sum(), in_treatment.mean())
    return p_values


def _binomial_p(hits: Floats, trials: Floats, chance: float) -> Floats:
    """The counts need not be whole."""
    from scipy.special import betainc

    misses = np.maximum(trials - hits, 0)
    as_many = betainc(np.maximum(hits, TINY), misses + 1, chance)
    as_few = betainc(np.maximum(misses, TINY), hits + 1, 1 - chance)
    p_value: Floats = np.minimum(1.0, 2 * np.minimum(as_many, as_few))
    return p_value
