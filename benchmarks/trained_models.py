"""Real models trained on MovieLens, and each user's later likes dealt into two halves."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

SLOTS = 10
LIKED = 4
#: The share of each user's ratings, the newest, that no model sees.
LATER = 0.3
HISTORY = 50
FEWEST_RATINGS = 3


@dataclass(frozen=True)
class Split:
    """Matrices have a row for each user and a column for each film."""

    users: list
    films: list
    #: From 0 for a user's first rating to 1 for their last before the cut. NaN where there is none.
    age: np.ndarray
    likes: np.ndarray
    truth: np.ndarray
    hidden: np.ndarray

    def requests(self):
        requests = []
        for row, user in enumerate(self.users):
            rated = np.flatnonzero(~np.isnan(self.age[row]))
            newest = rated[np.argsort(self.age[row, rated])][-HISTORY:]
            history = [self.films[film] for film in newest]
            truth = [self.films[film] for film in np.flatnonzero(self.truth[row])]
            requests.append({"id": f"user-{user}", "user": {"id": user, "history": history}, "truth": truth})
        return requests

    def top(self, scores):
        """Each user's best films among those that they have not rated."""
        unseen = np.where(np.isnan(self.age), scores, -np.inf)
        return np.argsort(-unseen, axis=1, kind="stable")[:, :SLOTS]

    def recommender(self, lists):
        by_user = {user: [self.films[film] for film in row] for user, row in zip(self.users, lists, strict=True)}
        return lambda request: by_user[request.user.id]

    def hidden_ndcg(self, lists):
        discounts = 1 / np.log2(np.arange(SLOTS) + 2)
        ideal = np.cumsum(discounts)[np.minimum(self.hidden.sum(axis=1), SLOTS) - 1]
        return np.take_along_axis(self.hidden, lists, axis=1) @ discounts / ideal


def read_split(ratings, seed=0):
    by_user, counts = defaultdict(list), defaultdict(int)
    with ratings.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            by_user[row["userId"]].append((int(row["timestamp"]), row["movieId"], float(row["rating"]) >= LIKED))
            counts[row["movieId"]] += 1
    films = [film for film, count in counts.items() if count >= FEWEST_RATINGS]
    column = {film: place for place, film in enumerate(films)}
    rng = np.random.default_rng(seed)
    users, rows = [], []
    for user, events in by_user.items():
        events = [(column[film], liked) for _, film, liked in sorted(events) if film in column]
        cut = round(len(events) * (1 - LATER))
        later = rng.permutation([film for film, liked in events[cut:] if liked])
        if len(later) < 2:
            continue
        age, likes, truth, hidden = np.full(len(films), np.nan), *np.zeros((3, len(films)), dtype=bool)
        age[[film for film, _ in events[:cut]]] = np.linspace(0, 1, cut)
        likes[[film for film, liked in events[:cut] if liked]] = True
        truth[later[::2]] = hidden[later[1::2]] = True
        users.append(user)
        rows.append((age, likes, truth, hidden))
    return Split(users, films, *map(np.array, zip(*rows, strict=True)))


def write_catalog(movies, path):
    with movies.open(encoding="utf-8") as source, path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "title", "category"])
        writer.writerows([row["movieId"], row["title"], row["genres"].split("|")[0]] for row in csv.DictReader(source))


def _factorised(kind, likes, **settings):
    with threadpool_limits(1):
        model = kind(num_threads=1, **settings)
        model.fit(csr_matrix(likes, dtype=np.float32), show_progress=False)
    return model.user_factors @ model.item_factors.T


def als(likes, seed=0, *, factors, regularization=10):
    settings = {"factors": factors, "regularization": regularization, "alpha": 3, "iterations": 15}
    return _factorised(AlternatingLeastSquares, likes, random_state=seed, **settings)


def bpr(likes, seed=0, *, factors):
    return _factorised(BayesianPersonalizedRanking, likes, factors=factors, iterations=150, random_state=seed)


def neighbours(likes, *, k, shrink=0):
    liked = likes.astype(np.float32)
    norms = np.sqrt(liked.sum(axis=0))
    similar = liked.T @ liked / (np.outer(norms, norms) + shrink + 1e-9)
    np.fill_diagonal(similar, 0)
    least = np.partition(similar, -k, axis=1)[:, [-k]]
    return liked @ np.where(similar >= least, similar, 0)


def ease(likes, *, regularization):
    """The item matrix's inverse, by way of the far smaller users' one."""
    liked = likes.astype(float)
    solved = np.linalg.solve(liked @ liked.T + regularization * np.eye(len(liked)), liked)
    return liked - regularization * solved / (1 - (liked * solved).sum(axis=0))


def svd(likes, *, factors):
    _, _, directions = np.linalg.svd(likes.astype(np.float32), full_matrices=False)
    return likes @ directions[:factors].T @ directions[:factors]


def popularity(likes):
    return np.broadcast_to(likes.sum(axis=0), likes.shape).astype(float)


#: Those whose training is random.
SEEDED = {
    **{f"ALS, {n} factors": partial(als, factors=n) for n in (4, 8, 16, 32, 64)},
    **{f"ALS, {n} factors, unregularised": partial(als, factors=n, regularization=0.01) for n in (32, 128)},
    **{f"BPR, {n} factors": partial(bpr, factors=n) for n in (16, 64)},
}
FIXED = {
    **{f"{k} neighbours": partial(neighbours, k=k) for k in (3, 20, 200)},
    "100 neighbours, shrunk": partial(neighbours, k=100, shrink=20),
    **{f"EASE, λ {n}": partial(ease, regularization=n) for n in (5, 100, 1000)},
    **{f"SVD, {n} factors": partial(svd, factors=n) for n in (3, 12, 80)},
    "Popularity": popularity,
}


def all_models(split):
    """By name, each user's list."""
    scores = {name: train(split.likes) for name, train in (SEEDED | FIXED).items()}
    for share in (0.5, 0.75):
        stale = split.likes & (split.age <= share)
        scores[f"ALS on the oldest {share:.0%}"] = als(stale, factors=16)
        scores[f"EASE on the oldest {share:.0%}"] = ease(stale, regularization=100)
    return {name: split.top(found) for name, found in scores.items()}
