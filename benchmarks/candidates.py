"""Ranks a sweep of six ALS models on MovieLens in one command, and counts false claims among 20 equal candidates.

python benchmarks/candidates.py sweep FOLDER [--data FOLDER]
python benchmarks/candidates.py equal [--trials 300] [--users 200]
"""

import argparse
import csv
import os
import sys
from pathlib import Path

import numpy as np
from simulated_runs import grade, requests, run

from pytest_recjudge import compare
from pytest_recjudge._cli import main as recjudge

FACTORS = (2, 4, 8, 16, 32, 64)
CANDIDATES = 20


def write_table(path, heading, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([heading, *rows])


def sweep(data, folder):
    from trained_models import als, popularity, read_split, write_catalog

    split = read_split(data / "ratings.csv")
    folder.mkdir(parents=True, exist_ok=True)
    write_catalog(data / "movies.csv", folder / "movies.csv")
    later = np.argwhere(split.truth | split.hidden)
    write_table(folder / "truth.csv", ["user_id", "item_id"], [(split.users[u], split.films[f]) for u, f in later])
    models = {"popular.csv": popularity(split.likes)} | {f"als-{n}.csv": als(split.likes, factors=n) for n in FACTORS}
    for name, scores in models.items():
        lists = zip(split.users, split.top(scores), strict=True)
        rows = [(user, split.films[film], rank) for user, films in lists for rank, film in enumerate(films, 1)]
        write_table(folder / name, ["user_id", "item_id", "rank"], rows)
    os.chdir(folder)
    options = "--truth truth.csv --catalog movies.csv --dimension ndcg@10,recall@10,coverage --html sweep.html"
    return recjudge(["compare", *models, *options.split()])


def equal(trials, users):
    """The shares of sweeps that claim a gain, that tell any candidate from the best, and that the gate alone would."""
    rng = np.random.default_rng(0)
    old, new = requests(range(users), "old"), requests(range(users), "new")
    claims = np.zeros(3)
    for _ in range(trials):
        taste = rng.normal(size=(users, 1, 1))
        baseline, *others = (grade(taste + rng.normal(size=taste.shape)) for _ in range(CANDIDATES + 1))
        runs = {f"model {n}": run("new", new, grades) for n, grades in enumerate(others)}
        rows = compare(runs, run("old", old, baseline)).rows()
        claims += [
            any(row["gained"] for row in rows),
            not all(row["like_best"] for row in rows),
            any(row["first low"] > 0 for row in rows),
        ]
    return claims / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sweep", "equal"])
    parser.add_argument("folder", nargs="?", type=Path, default="sweep")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data/movielens")
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--users", type=int, default=200)
    args = parser.parse_args()
    if args.what == "sweep":
        return sweep(args.data, args.folder)
    gains, told_apart, uncorrected = equal(args.trials, args.users)
    print(f"A gain is claimed in {gains:.1%} of {args.trials} sweeps; with no correction, in {uncorrected:.1%}.")
    print(f"A candidate is told from the best in {told_apart:.1%}.")
    return int(max(gains, told_apart) > 0.05)


if __name__ == "__main__":
    sys.exit(main())
