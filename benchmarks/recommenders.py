"""What a large catalogue costs, and what `samples=` does for a stochastic recommender.

python benchmarks/recommenders.py catalog [--items N]
python benchmarks/recommenders.py samples [--trials N]
"""

import argparse
import csv
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_recjudge import GateFailure, Item, Recommender, assert_no_regression, evaluate

USERS = 200
WAYS = {"none": "No catalogue", "indexed": "`catalog=`", "loaded": "Every row as an `Item` in a dict"}


def write_catalog(path, items):
    with path.open("w", encoding="utf-8") as file:
        file.write("item_id,title,text,category,author,year\n")
        for n in range(items):
            file.write(f"{n},The title of item {n},A sentence that says what item {n} is about.,c{n % 40},a{n % 9973},")
            file.write(f"{1950 + n % 70}\n")


def load_whole(path):
    with path.open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        items = (Item(id=row.pop("item_id"), attributes={"year": int(row.pop("year"))}, **row) for row in rows)
        return {item.id: item for item in items}


def run_one_way(way, path, items):
    """1,000 requests, each with 20 ids in its history and 10 from the recommender."""
    rng = random.Random(0)
    requests = [{"id": n, "user": {"id": n, "history": rng.sample(range(items), 20)}} for n in range(1000)]
    whole = load_whole(path) if way == "loaded" else {}

    def recommend(request):
        return [whole.get(str(item), item) for item in rng.sample(range(items), 10)]

    catalog = path if way == "indexed" else None
    run = evaluate(requests, ["personalization"], recommender=recommend, catalog=catalog, root=path.parent)
    assert run["personalization"].coverage == 1


def measure_catalog(items):
    print("| Items come from | CPU time | Peak memory |\n| --- | --- | --- |")
    with TemporaryDirectory() as folder:
        path = Path(folder, "items.csv")
        write_catalog(path, items)
        for way, name in WAYS.items():
            child = subprocess.Popen([sys.executable, __file__, way, f"--items={items}", f"--path={path}"])
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            print(f"| {name} | {usage.ru_utime + usage.ru_stime:.1f} s | {usage.ru_maxrss / 1024:,.0f} MB |")


def measure_samples(trials):
    """The recommender shows 10 of a user's 30 candidates, of which 10 are true, and never changes."""
    rng = random.Random(0)
    candidates = {str(user): rng.sample(range(2000), 30) for user in range(USERS)}
    requests = [{"id": user, "user": {"id": user}, "truth": items[:10]} for user, items in candidates.items()]

    def recommend(request):
        return rng.sample(candidates[request.id], 10)

    print("| `samples` | `held` | `inconclusive` | `regressed` |\n" + "| --- " * 4 + "|")
    with TemporaryDirectory() as folder:
        for samples in (1, 4, 16):
            live = Recommender(recommend, samples=samples)
            verdicts = Counter()
            for _ in range(trials):
                old, new = (evaluate(requests, ["ndcg@10"], recommender=live, root=folder) for _ in range(2))
                try:
                    verdicts[assert_no_regression(new, old).verdict] += 1
                except GateFailure as failure:
                    verdicts[failure.gate.verdict] += 1
            print(f"| {samples} | {verdicts['held']} | {verdicts['inconclusive']} | {verdicts['regressed']} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["catalog", "samples", *WAYS], metavar="{catalog,samples}")
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--path", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.what == "catalog":
        measure_catalog(args.items)
    elif args.what == "samples":
        measure_samples(args.trials)
    else:
        run_one_way(args.what, args.path, args.items)


if __name__ == "__main__":
    main()
