"""200 MovieLens users for 10 rounds of 10 films on the embedded judge. Nobody may leave, so all 20,000 are shown.

The baseline is the same 2,000 requests judged in one go by `evaluate`, also from an empty cache: what the rounds
would cost if none had to wait for the one before.

    python benchmarks/simulation_speed.py [--users N] [--data FOLDER]
"""

import argparse
import os
import random
import time
from collections import defaultdict
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_recjudge import Item, evaluate
from pytest_recjudge._cli import main as recjudge
from pytest_recjudge.simulation import BehaviorModel, simulate

ROUNDS, SLOTS, LIMIT_SECONDS = 10, 10, 120


def by_genre(films):
    """Draws on the whole catalogue, so that most films are new to the encoder."""
    shelves = defaultdict(list)
    for film in films:
        for genre in film.attributes["genres"]:
            shelves[genre].append(film)

    def recommend(request):
        chance = random.Random(request.id)
        genres = request.user.interests or sorted(shelves)
        return [chance.choice(shelves[chance.choice(genres)]) for _ in range(SLOTS)]

    return recommend


def timed(name, work):
    started, cpu = time.perf_counter(), time.process_time()
    run = work()
    seconds = time.perf_counter() - started
    scored = sum(judgment.status == "scored" for judgment in run.judgments)
    print(f"{name:<34}{seconds:6.1f} s  ({time.process_time() - cpu:.1f} s of CPU, {scored:,} items scored)")
    return run, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data/movielens")
    args = parser.parse_args()
    data = str(args.data.resolve())
    with TemporaryDirectory() as folder, chdir(folder):
        for root in ("golden", "other/golden"):
            Path(root).mkdir(parents=True)
        recjudge(["import", "movielens", data, "--out", "ml", "--sample", str(args.users), "--catalog", "films.jsonl"])
        lines = Path("films.jsonl").read_text(encoding="utf-8").splitlines()
        recommend = by_genre([Item.model_validate_json(line) for line in lines])
        model = BehaviorModel().assuming(leave_base=-100)

        def play():
            return simulate("ml", recommend, model=model, rounds=ROUNDS)

        run, seconds = timed("simulate, empty cache", play)
        timed("simulate, warm cache", play)
        requests = [result.request for result in run]
        timed("evaluate in one go, empty cache", lambda: evaluate(requests, ["interest_match"], root="other"))
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
    return int(seconds > LIMIT_SECONDS or len(run) < args.users * ROUNDS)


if __name__ == "__main__":
    raise SystemExit(main())
