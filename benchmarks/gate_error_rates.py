"""How often does assert_no_regression fail, with and without a true drop? Two naive rules see the same draws.

Five dimensions, ten items a request. A strategy change moves each user's feed by a random amount, whose mean is
zero, or negative on the first dimension. That also widens the scores, so the share of zeros truly rises a little.
`--more` adds harder shapes of set, where both versions are moved alike and nothing at all has changed.
"""

import argparse
import time
from collections import Counter

import numpy as np
from scipy import stats
from simulated_runs import ITEMS, even_users, gate_of, grade, print_header, print_row, requests, run, uneven_users

from pytest_recjudge import assert_no_regression

#: A shift of the latent quality by this much lowers the mean score by 0.12.
SHIFT = 0.18


def draw(rng, users, shift, dimensions, items, alike):
    shape, by_user = (len(users), dimensions, items), (users.max() + 1, dimensions, 1)
    truth = rng.normal(0, 0.5, by_user)[users] + rng.normal(0, 0.7, shape)
    change = rng.normal(0, 0.25, by_user)[users]
    change[:, 0] -= shift
    if alike:
        truth -= change / 2
    return grade(truth + rng.normal(0, 0.35, shape)), grade(truth + change + rng.normal(0, 0.35, shape))


def measure(title, users, trials, *, shift=0.0, dimensions=5, items=ITEMS, tags=0, alike=True):
    rng = np.random.default_rng(0)
    before, after = (requests(users.tolist(), listing, tags=tags) for listing in "ab")
    fired, drop, seconds = Counter(), 0.0, 0.0
    for _ in range(trials):
        old, new = draw(rng, users, shift, dimensions, items, alike)
        runs = run("v2", after, new), run("v1", before, old)
        start = time.process_time()
        gate = gate_of(assert_no_regression, *runs)
        seconds += time.process_time() - start
        checks = [check for dimension in gate.data["dimensions"] for check in dimension["checks"]]
        by_item = (new - old).swapaxes(0, 1).reshape(dimensions, -1)
        drop -= by_item[0].mean()
        fired["mean"] += (by_item.mean(1) < -0.02).any()
        fired["items"] += (stats.ttest_1samp(by_item, 0, axis=1, alternative="less").pvalue < 0.05).any()
        fired["gate"] += not gate.passed
        fired["significant"] += any(check["p_adjusted"] is not None and check["p_adjusted"] <= 0.05 for check in checks)
        fired["held"] += gate.verdict == "held"
    rates = (f"{fired[rule] / trials:.1%}" for rule in ("mean", "items", "gate", "significant", "held"))
    print_row(title, f"{drop / trials:.2f}" if shift else "none", *rates, f"{1000 * seconds / trials:.0f}")
    return fired


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--more", action="store_true")
    options = parser.parse_args()
    rules = "A mean fell by 0.02", "t-test over items", "The gate fails", "Significant, margin aside", "`held`"
    print_header("Requests", "True drop", *rules, "CPU ms a gate")
    for shift in (0.0, SHIFT):
        for users in (10, 50, 250):
            measure(f"{4 * users:,}", even_users(users), options.trials, shift=shift, alike=False)
    if options.more:
        measure("168, of 50 users, the busiest with 40", uneven_users(50), options.trials)
        measure("200, with ten tags", even_users(50), options.trials, tags=10)
        measure("10, of 10 users, one score each", even_users(10, 1), options.trials, items=1)
        fewer = max(1, options.trials // 5)
        measure(f"10,000, of 10,000 users, one dimension, {fewer} trials", even_users(10_000, 1), fewer, dimensions=1)


if __name__ == "__main__":
    main()
