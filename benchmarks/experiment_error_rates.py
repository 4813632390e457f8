"""How often does assert_experiment report a change between two arms of one population? A t-test sees the same draws.

Five dimensions, of which the first is the goal, and five items a request. Users are split between the arms at random.
A false alarm is any check that 'regressed'. The last row has true effects.
"""

import argparse
from collections import Counter

import numpy as np
from scipy import stats
from simulated_runs import (
    NAMES,
    even_users,
    gate_of,
    grade,
    print_header,
    print_row,
    requests,
    run,
    uneven_users,
)

from pytest_recjudge import assert_experiment


def measure(title, users, trials, *, treated=0.5, level=0.0, effects=(0, 0, 0, 0, 0), items=5, tags=0):
    rng = np.random.default_rng(0)
    everyone = users.max() + 1
    in_arm = {arm: requests(users.tolist(), "a", arms=[arm] * len(users), tags=tags) for arm in ("control", "new")}
    fired = Counter()
    for _ in range(trials):
        new = (rng.permutation(everyone) < everyone * treated)[users]
        latent = rng.normal(level, 0.5, (everyone, len(NAMES), 1))[users]
        latent = latent + rng.normal(0, 0.78, (len(users), len(NAMES), items))
        latent[new] += np.array(effects)[:, None]
        grades = grade(latent)
        shown = [in_arm["new" if treat else "control"][n] for n, treat in enumerate(new)]
        [found] = gate_of(assert_experiment, run("v1", shown, grades), goals=NAMES[0]).data["treatments"]
        by_item = (grades[side, 1:].swapaxes(0, 1).reshape(len(NAMES) - 1, -1) for side in (new, ~new))
        fired["items"] += (stats.ttest_ind(*by_item, axis=1, alternative="less").pvalue < 0.05).any()
        fired["alarm"] += found["basic"] == "regressed"
        fired["met"] += found["goal"] == "met"
    print_row(title, *(f"{fired[rule] / trials:.1%}" for rule in ("items", "alarm", "met")))
    return fired


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print_header("Split", "t-test over items fires", "The gate says regressed", "It says that the goal is met")
    measure("A/A, 10 users an arm", even_users(20, 2), trials)
    measure("A/A, 50 users an arm", even_users(100, 2), trials)
    measure("A/A, 40 users an arm, five tags", even_users(80, 1), trials, tags=5)
    measure("A/A, 60 users, the busiest with 20 requests", uneven_users(60, 20), trials)
    measure("A/A, 10 users against 90, zeros rare", even_users(100, 1), trials, treated=0.9, level=1.0)
    measure("A/A, 20 users an arm, one score each", even_users(40, 1), trials, items=1)
    effects = (0.4, -0.4, 0, 0, 0)
    measure("Goal up 0.26, one basic down 0.27, 50 users an arm", even_users(100, 1), trials, effects=effects)


if __name__ == "__main__":
    main()
