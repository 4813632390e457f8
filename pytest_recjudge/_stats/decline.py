"""Small steps that add up. Each step is a paired change from one recording to the next, and they are chained."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .interval import TINY, student
from .means import Floats, Ints

#: A short history will grow, and must not use up the chance of a false alarm.
_FEWEST_TRIES = 20
#: It takes this many steps to tell how much one retrain differs from the next.
_STEPS_FOR_NOISE = 8
#: A normal distribution's standard deviation, in median absolute deviations.
_SPREAD_PER_MAD = 1.4826


class Step(NamedTuple):
    """For each request that can be compared: how much worse it got, and a code from 0 for its user."""

    harms: Floats
    users: Ints

    @property
    def harm(self) -> float:
        return float(self.harms.mean())


class Decline(NamedTuple):
    #: How many steps it spans, counted back from the last.
    steps: int
    harm: float


def clear_decline(steps: Sequence[Step], margin: float, alpha: float) -> Decline | None:
    """The largest harm over the last two steps or more that is clearly past the margin. `steps` come newest first.

    The best of many equal recordings is a lucky one, and every new recording is another try. So the test for harm
    grows stricter with their number. In simulation, fifty equal ones then raise any alarm less often than alpha.
    """
    tries = max(_FEWEST_TRIES, len(steps) ** 3 / 4)
    noise = _noise_between_recordings(steps)
    size = max((int(step.users.max()) + 1 for step in steps), default=0)
    pulls, is_seen = np.zeros(size), np.zeros(size, dtype=bool)
    harm, found = 0.0, []
    for spanned, step in enumerate(steps, start=1):
        harm += step.harm
        pulls += np.bincount(step.users, step.harms - step.harm, size) / len(step.harms)
        is_seen[step.users] = True
        users = int(is_seen.sum())
        if spanned < 2 or users < 2 or harm <= margin + TINY:
            continue
        se = max(noise, math.sqrt(float(np.square(pulls).sum()) * users / (users - 1)))
        if _chance(harm, se, users) * tries <= alpha and _chance(harm - margin, se, users) <= alpha:
            found.append(Decline(spanned, harm))
    return max(found, key=lambda decline: decline.harm, default=None)


def _noise_between_recordings(steps: Sequence[Step]) -> float:
    """The luck of a seed, which more users do not average out. A steady slide or a few real gains do not raise it."""
    if len(steps) < _STEPS_FOR_NOISE:
        return 0.0
    harms = np.array([step.harm for step in steps])
    return _SPREAD_PER_MAD * float(np.median(np.abs(harms - np.median(harms))))


def _chance(harm: float, se: float, users: int) -> float:
    """Of so much harm where there is none. With no spread, it is that of every user falling by luck."""
    if se < TINY:
        return 0.5**users
    return student(harm, se, users - 1, users, users, 0.95).tail or 0.0
