"""Which faults does the default gate catch, and which harmless changes does it let through?

A content-based recommender serves MovieLens users. Each of 14 faults and 6 harmless changes is gated against it, with
the embedded judge and no argument.

    python benchmarks/gate_faults.py [--users 200] [--sample-seed 0] [--data FOLDER] [--work FOLDER]
"""

import argparse
import csv
import random
import sys
from collections import Counter
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from simulated_runs import gate_of, print_header, print_row

from pytest_recjudge import Item, Request, assert_no_regression, evaluate
from pytest_recjudge._cli import main as recjudge

SLOTS = 10
DIMENSIONS = ["interest_match", "diversity", "novelty"]
FEWEST_RATINGS = 5


class Films:
    """Those with enough ratings: each one's genres as a unit vector, and its popularity from 0 to 1."""

    def __init__(self, catalogue, ratings):
        with ratings.open(encoding="utf-8") as file:
            counts = Counter(row["movieId"] for row in csv.DictReader(file))
        films = map(Item.model_validate_json, catalogue.read_text(encoding="utf-8").splitlines())
        self.items = [film for film in films if counts[film.id] >= FEWEST_RATINGS and film.attributes["genres"]]
        self.genres = sorted({genre for film in self.items for genre in film.attributes["genres"]})
        self.vectors = np.array([self.vector(film.attributes["genres"]) for film in self.items])
        self.categories = np.array([film.category for film in self.items])
        self.ids = np.array([film.id for film in self.items])
        logs = np.log([counts[film.id] for film in self.items])
        self.popularity = logs / logs.max()

    def vector(self, genres):
        counts = Counter(genres)
        vector = np.array([counts[genre] for genre in self.genres], dtype=float)
        return vector / (np.linalg.norm(vector) or 1)


@dataclass(frozen=True)
class Ranker:
    films: Films
    taste_weight: float = 1.0
    popularity_weight: float = 0.2
    #: Each film already picked from a category multiplies the score of the next one by this.
    discount: float = 0.8
    noise: float = 0.01
    seed: int = 0
    hides_seen: bool = True

    def __call__(self, request):
        films, history = self.films, request.user.history
        taste = films.vector(genre for film in history for genre in film.attributes["genres"])
        chance = np.random.default_rng([self.seed, int(request.user.id)])
        scores = self.taste_weight * films.vectors @ taste + self.popularity_weight * films.popularity
        scores += self.noise * chance.random(len(scores))
        if self.hides_seen:
            scores[np.isin(films.ids, [film.id for film in history])] = -1
        picked = []
        for _ in range(SLOTS):
            best = scores.argmax()
            picked.append(films.items[best])
            scores[films.categories == films.categories[best]] *= self.discount
            scores[best] = -1
        return picked


def changes(base, requests):
    """The faults and the harmless changes, each a function from a request to its list."""
    films = base.films
    popular = replace(base, taste_weight=0, noise=0)
    few = {request.id for request in random.Random(0).sample(requests, len(requests) // 20)}
    next_user = dict(zip([request.id for request in requests], requests[1:] + requests[:1], strict=True))
    pinned = random.Random(0).choice(films.items)

    def other_user(request):
        return base(next_user[request.id])

    def duplicated(request):
        items = base(request)
        return [*items[:-1], items[0]]

    def for_few(fault):
        return lambda request: fault(request) if request.id in few else base(request)

    def on_top(item, request):
        return [item, *(other for other in base(request) if other.id != item.id)][:SLOTS]

    faults = {
        "Ranking reversed": lambda request: base(request)[::-1],
        "Ranking shuffled": lambda request: random.Random(request.id).sample(base(request), SLOTS),
        "Sorted by category": lambda request: sorted(base(request), key=lambda film: film.category),
        "A random item on top": lambda request: on_top(random.Random(request.id).choice(films.items), request),
        "The popular list for 5%": for_few(popular),
        "Another user's list for 5%": for_few(other_user),
        "A duplicate in 5% of lists": for_few(duplicated),
        "Lists cut to half": lambda request: base(request)[: SLOTS // 2],
        "One item pinned on top": lambda request: on_top(pinned, request),
        "The popular list for all": popular,
        "Another user's list": other_user,
        "The seen filter off": replace(base, hides_seen=False),
        "The variety re-ranker off": replace(base, discount=1),
        "Popularity's weight times ten": replace(base, popularity_weight=10 * base.popularity_weight),
    }
    harmless = {
        "No change": base,
        "Another seed": replace(base, seed=1),
        "A third seed": replace(base, seed=2),
        "No noise": replace(base, noise=0),
        "A weight moved by 5%": replace(base, popularity_weight=1.05 * base.popularity_weight),
        "The discount moved by 0.01": replace(base, discount=base.discount + 0.01),
    }
    return faults, harmless


def prepare(root, data, users, seed=0):
    """The requests and the films. The project is made in `root`."""
    root.mkdir(exist_ok=True)
    (root / "pyproject.toml").write_text("[tool.recjudge]\n")
    requests_path, catalogue = root / f"requests-{users}-{seed}.jsonl", root / f"films-{users}-{seed}.jsonl"
    options = ["--out", requests_path, "--catalog", catalogue, "--sample", users, "--seed", seed]
    command = ["import", "movielens", *map(str, [data.resolve(), *options])]
    with chdir(root):
        if not requests_path.exists() and recjudge(command):
            raise SystemExit("The import failed.")
    lines = requests_path.read_text(encoding="utf-8").splitlines()
    return [Request.model_validate_json(line) for line in lines], Films(catalogue, data / "ratings.csv")


def gates(root, requests, base, recommenders):
    baseline = evaluate(requests, DIMENSIONS, recommender=base, root=root)
    for name, recommender in recommenders.items():
        run = evaluate(requests, DIMENSIONS, recommender=recommender, root=root)
        yield name, gate_of(assert_no_regression, run, baseline)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data/movielens")
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--sample-seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help="keeps the judge's answers between runs")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        root = Path(args.work or folder).resolve()
        requests, films = prepare(root, args.data, args.users, args.sample_seed)
        base = Ranker(films)
        faults, harmless = changes(base, requests)
        found = dict(gates(root, requests, base, faults | harmless))

    print_header("Change", "Verdict", "What it says")
    for name, gate in found.items():
        said = gate.notes[0] if gate.passed and gate.notes else gate.summary.partition(": ")[2]
        print_row(name, gate.verdict, said)
    red = sum(not found[name].passed for name in faults)
    silent = sum(found[name].passed and not found[name].notes for name in faults)
    alarms = sum(not found[name].passed for name in harmless)
    held = sum(found[name].verdict == "held" for name in harmless)
    print(f"\nOf {len(faults)} faults, {red} are red and {silent} pass in silence.")
    print(f"Of {len(harmless)} harmless changes, {alarms} are red and {held} are held.")
    return red < 12 or silent > 0 or alarms > 0


if __name__ == "__main__":
    sys.exit(main())
