"""The regression gate on real users: MovieLens, the embedded judge, and real pytest.

A content-based recommender is recorded as the baseline. It must then pass, a random one must fail on
interest_match, and one that repeats a single genre must fail on diversity.

    python benchmarks/movielens_gate.py [--users N] [--data FOLDER]
"""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_recjudge import Item
from pytest_recjudge._cli import main as recjudge

SLOTS = 10
DIMENSIONS = ("interest_match", "diversity")
#: Each recommender, and the dimension on which it must regress.
EXPECTED = {"content_based": None, "at_random": "interest_match", "one_genre": "diversity"}
TESTS = f"""
import os, pytest, recommenders
from pytest_recjudge import assert_no_regression

recommender = getattr(recommenders, os.environ["RECOMMENDER"])
pytestmark = pytest.mark.recjudge("movielens", dimensions={DIMENSIONS}, recommender=recommender)

def test_record(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run, baseline="v1")
"""


@cache
def films_by_genres():
    shelves = {}
    for line in Path(__file__).with_name("films.jsonl").read_text(encoding="utf-8").splitlines():
        film = Item.model_validate_json(line)
        if genres := tuple(film.attributes["genres"]):
            shelves.setdefault(genres, []).append(film)
    return shelves


def unseen(request):
    """Genres to the films that had come out by the time of the request, and are not in the user's history."""
    seen, year = {film.id for film in request.user.history}, request.time.year
    shelves = (
        (genres, [film for film in films if film.attributes.get("year", year) < year and film.id not in seen])
        for genres, films in films_by_genres().items()
    )
    return {genres: films for genres, films in shelves if films}


def taste(user):
    weights = Counter(genre for film in user.history for genre in film.attributes["genres"])
    weights.update(dict.fromkeys(user.interests, len(user.history)))
    return weights


def content_based(request):
    """The sets of genres closest to the user's by cosine, with a discount for each repeat of a first genre."""
    shelves, likes, chance = unseen(request), taste(request.user), random.Random(request.id)
    fit = {genres: sum(likes[genre] for genre in genres) / math.sqrt(len(genres)) for genres in shelves}
    picked, taken = [], Counter()
    for _ in range(SLOTS):
        best = max(shelves, key=lambda genres: fit[genres] * 0.8 ** taken[genres[0]])
        picked.append(chance.choice(shelves.pop(best)))
        taken[best[0]] += 1
    return picked


def at_random(request):
    return random.Random(request.id).sample([film for films in unseen(request).values() for film in films], SLOTS)


def one_genre(request):
    """Only films of the user's favourite genre."""
    [(favourite, _)] = taste(request.user).most_common(1)
    fitting = [film for genres, films in unseen(request).items() if favourite in genres for film in films]
    return random.Random(request.id).sample(fitting, SLOTS)


def make_project(root, data, *import_options):
    (root / "golden").mkdir(exist_ok=True)
    (root / "pyproject.toml").write_text("[tool.pytest.ini_options]\n[tool.recjudge]\n")
    (root / "golden" / "test_movielens.py").write_text(TESTS)
    shutil.copy(__file__, root / "golden" / "recommenders.py")
    outputs = ["--out", root / "golden/sets/movielens.jsonl", "--catalog", root / "golden/films.jsonl"]
    if recjudge(["import", "movielens", *map(str, [data, *outputs, *import_options])]):
        raise SystemExit("The import failed.")


def regressed(gate):
    return [change["dimension"] for change in gate["data"]["dimensions"] if change["verdict"] == "regressed"]


def run_pytest(root, recommender, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "--recjudge-json=report.json", *arguments]
    (root / "report.json").unlink(missing_ok=True)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, env={**os.environ, "RECOMMENDER": recommender}, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode and ("--snapshot-update" in arguments or not (root / "report.json").exists()):
        raise SystemExit((done.stdout + done.stderr).decode())
    return done.returncode, json.loads((root / "report.json").read_bytes()), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data/movielens")
    parser.add_argument("--users", type=int, help="default: all")
    args = parser.parse_args()
    as_expected = True
    with TemporaryDirectory() as folder:
        root = Path(folder)
        make_project(root, args.data, *(["--sample", args.users] if args.users else []))
        *_, seconds = run_pytest(root, "content_based", "-k", "test_record", "--snapshot-update")
        print(f"\nRecorded content_based as v1 in {seconds:.0f} s.\n")
        print("| Recommender | pytest | " + " | ".join(DIMENSIONS) + " | Seconds |\n" + "| --- " * 5 + "|")
        for name, harmed in EXPECTED.items():
            status, report, seconds = run_pytest(root, name, "-k", "test_gate")
            [gate] = report["gates"]
            cells = [f"{c['before']:.2f} → {c['after']:.2f}, {c['verdict']}" for c in gate["data"]["dimensions"]]
            print(f"| {name} | {'fails' if status else 'passes'} | {' | '.join(cells)} | {seconds:.0f} |")
            as_expected &= (status == 1 and harmed in regressed(gate)) if harmed else status == 0
    return 0 if as_expected else "A verdict is not the expected one."


if __name__ == "__main__":
    sys.exit(main())
