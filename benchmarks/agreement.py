"""The interval of quadratic kappa: how often it holds the truth, and how long it takes.

Run: python benchmarks/agreement.py
"""

import os
import time

import numpy as np
from sklearn.metrics import cohen_kappa_score

from pytest_recjudge._stats.agreement import Pair, measure

LEVELS = [0, 1, 2]
TRIALS = 400


def labelled(rng: np.random.Generator, users: int, each: int) -> list[Pair]:
    """The judge reads some users well and others badly, so one user's labels are not independent."""
    truth = rng.integers(0, 3, (users, each))
    skill = rng.beta(3, 2, (users, 1))
    judged = np.where(rng.random(truth.shape) < skill, truth, rng.integers(0, 3, truth.shape))
    names = np.repeat(np.arange(users), each).astype(str)
    return list(map(Pair, truth.ravel().tolist(), judged.ravel().tolist(), names.tolist()))


def holds(pairs: list[Pair], truth: float) -> bool:
    kappa = measure(pairs, LEVELS).kappa_quadratic
    return kappa.low is not None and kappa.low <= truth <= kappa.high


def coverage(rng: np.random.Generator) -> None:
    print(f"95% intervals that hold the true kappa of 0.6, {TRIALS} trials each")
    print("users  labels each  by user  by label")
    for users, each in [(7, 60), (25, 40), (100, 10)]:
        samples = [labelled(rng, users, each) for _ in range(TRIALS)]
        by_user = np.mean([holds(pairs, 0.6) for pairs in samples])
        alone = ([Pair(a, b, str(n)) for n, (a, b, _) in enumerate(pairs)] for pairs in samples)
        print(f"{users:5}  {each:11}  {by_user:7.0%}  {np.mean([holds(pairs, 0.6) for pairs in alone]):8.0%}")


def speed(rng: np.random.Generator) -> None:
    print(f"\n100,000 labels, 2,000 resamples, CPU seconds (load {os.getloadavg()[0]:.1f})")
    print("users   six figures  scikit-learn in a loop, one figure (20 resamples timed, times 100)")
    for users in (100, 10_000, 100_000):
        pairs = labelled(rng, users, 100_000 // users)
        start = time.process_time()
        measure(pairs, LEVELS)
        ours = time.process_time() - start
        grades = np.array([pair[:2] for pair in pairs]).reshape(users, -1, 2)
        start = time.process_time()
        for _ in range(20):
            cohen_kappa_score(*grades[rng.integers(0, users, users)].reshape(-1, 2).T, weights="quadratic")
        print(f"{users:7,}  {ours:10.2f}  {(time.process_time() - start) * 100:6.1f}")


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    coverage(generator)
    speed(generator)
