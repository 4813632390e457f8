"""Checks 1 and 2 of the simulator on real users: MovieLens, with the embedded judge.

MovieLens logs ratings and no impressions, so exposures have to be built. Each user gives up to three lists, and each
list starts from the ten films that they rated next. A list's order means nothing, and 30% of users are held out.

    liked    those ten films; a click is a rating of 4 or more
    random   the first five, mixed with 15 drawn evenly from films the user never rated; a click is a rating
    popular  the same, with the 15 drawn in proportion to their number of ratings

    python benchmarks/simulation_movielens.py [--data FOLDER]
"""

import argparse
import csv
import random
from collections import Counter, defaultdict
from contextlib import chdir
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_recjudge import Item, Request
from pytest_recjudge._cli import main as recjudge
from pytest_recjudge.simulation import assert_actions, assert_population, fit_behavior

RATED, UNRATED = 5, 15


def read(path, model):
    return [model.model_validate_json(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def with_unrated(request, films, rated, weights):
    """Only films that had a rating by the time of the request are drawn. All are shown without tags, alike."""
    chance, moment = random.Random(request.id), request.time.timestamp()
    pool = [film for film, (first, _) in weights.items() if first < moment and film not in rated[request.user.id]]
    running, drawn = list(accumulate(weights[film][1] for film in pool)), {}
    while len(drawn) < min(UNRATED, len(pool)):
        drawn[chance.choices(pool, cum_weights=running)[0]] = 0
    clicks = {item.id: 1 for item in request.items[:RATED]} | drawn
    shown = chance.sample(list(clicks), len(clicks))
    behavior = {film: {"click": click} for film, click in clicks.items()}
    return request.model_copy(update={"items": [films[film] for film in shown], "behavior": behavior, "truth": None})


def logs(data):
    recjudge(["import", "movielens", str(data), "--out", "ml.jsonl", "--catalog", "films.jsonl", "--per-user", "3"])
    requests = read(next(Path().rglob("ml.jsonl")), Request)
    requests = [request for request in requests if request.user.history]
    films = {film.id: film for film in read("films.jsonl", Item)}
    rated, ratings, first = defaultdict(set), Counter(), {}
    with (data / "ratings.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            film, moment = row["movieId"], int(row["timestamp"])
            rated[row["userId"]].add(film)
            ratings[film] += 1
            first[film] = min(moment, first.get(film, moment))
    yield "liked", requests, "like"
    for name, weight in (("random", lambda film: 1), ("popular", ratings.get)):
        weights = {film: (first[film], weight(film)) for film in ratings}
        yield name, [with_unrated(request, films, rated, weights) for request in requests], "click"


def show(check, *arguments):
    try:
        gate = check(*arguments)
    except AssertionError as failure:
        gate = failure.gate
    print(gate.summary, *gate.lines, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data/movielens")
    data = parser.parse_args().data.resolve()
    with TemporaryDirectory() as folder, chdir(folder):
        Path("golden").mkdir()
        for name, log, signal in logs(data):
            model = fit_behavior(log, click=signal)
            print(f"\n== {name}: {len(log):,} lists, {len(model.fit.users)} users in the fit")
            fitted = {key: one for key, one in model.parameters.items() if not one.assumed}
            print(", ".join(f"{key} {one.value:.2f} ± {one.standard_error:.2f}" for key, one in fitted.items()))
            show(assert_actions, model, log)
            show(assert_population, model, log)


if __name__ == "__main__":
    main()
