"""How often the regression gate goes red on the metrics of a whole set, with no true change and with one.

    python benchmarks/set_metrics.py [--trials N]

Every margin is 0, so that only the test stands between chance and an alarm. A metric's own column is its test at 5%
before any correction, and `gate` is the verdict on all four. Each trial draws new users.
"""

import argparse
import random
from collections import Counter
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pytest_recjudge import GateFailure, assert_no_regression, evaluate

METRICS = ["coverage@10", "gini@10", "author_gini@10", "personalization@10"]
ITEMS = 2000
AUTHORS = 200
TASTES = 8


class Change(NamedTuple):
    name: str
    users: int
    #: The most requests of one user, whose lists overlap.
    requests: int = 1
    #: The share of users whose lists are drawn again.
    redrawn: float = 1.0
    #: Other items are popular, by the same law, as after training again.
    retrained: bool = False
    #: The exponent of Zipf's law after the change. Before, it is 1.
    skew: float = 1.0


CHANGES = [
    Change("None: drawn again", 20),
    Change("None: drawn again", 200),
    Change("None: drawn again, 1 to 5 requests a user", 60, requests=5),
    Change("None: a tenth of the lists drawn again", 200, redrawn=0.1),
    Change("None: other items are popular", 100, retrained=True),
    Change("Popular items are shown more (exponent 1 to 1.15)", 200, skew=1.15),
]


def write_catalog(folder):
    rows = "".join(f"{item},a{item // (ITEMS // AUTHORS)}\n" for item in range(ITEMS))
    Path(folder, "items.csv").write_text(f"item_id,author\n{rows}", encoding="utf-8")


def lists_of(rng, taste, requests, weights, shift):
    """One user's lists, from a dozen items that their taste makes likely."""
    liked = {}
    while len(liked) < 12:
        [rank] = rng.choices(range(ITEMS), cum_weights=weights)
        liked[str((rank + taste * 50 + shift) % ITEMS)] = None
    return [rng.sample(list(liked), 10) for _ in range(requests)]


def sides(change, rng):
    before, after = (list(accumulate(rank**-skew for rank in range(1, ITEMS + 1))) for skew in (1, change.skew))
    old, new = [], []
    for user in range(change.users):
        taste, requests = rng.randrange(TASTES), rng.randint(1, change.requests)
        then = now = lists_of(rng, taste, requests, before, 0)
        if rng.random() < change.redrawn:
            now = lists_of(rng, taste, requests, after, ITEMS // 2 if change.retrained else 0)
        for side, lists in ((old, then), (new, now)):
            side += [{"id": f"{user}-{n}", "user": {"id": user}, "items": items} for n, items in enumerate(lists)]
    return old, new


def alarms(change, trials, folder):
    """The number of trials in which each metric, and the gate, took the change for harm."""
    rng = random.Random(change.name + str(change.users))
    found = Counter()
    for _ in range(trials):
        old, new = (evaluate(side, METRICS, catalog="items.csv", root=folder) for side in sides(change, rng))
        try:
            gate = assert_no_regression(new, old, margin=0)
        except GateFailure as failure:
            gate = failure.gate
        found["gate"] += gate.verdict == "regressed"
        for dimension in gate.data["dimensions"]:
            p = dimension["checks"][0]["p"]
            found[dimension["dimension"]] += p is not None and p <= 0.05
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    columns = [*METRICS, "gate"]
    print(f"| True change | Users | {' | '.join(columns)} |\n" + "| --- " * (2 + len(columns)) + "|")
    with TemporaryDirectory() as folder:
        write_catalog(folder)
        for change in CHANGES:
            found = alarms(change, trials, folder)
            shares = " | ".join(f"{found[column] / trials:.1%}" for column in columns)
            print(f"| {change.name} | {change.users} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
