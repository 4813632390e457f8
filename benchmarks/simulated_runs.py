"""Runs of simulated 0/1/2 scores, for the benchmarks of the gates' error rates."""

from functools import cache

import numpy as np

from pytest_recjudge import Item, Judgment, Request, Result, Run, User
from pytest_recjudge._api.gate import GateFailure
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator
from pytest_recjudge._scoring.run import Scores

NAMES = ("first", "second", "third", "fourth", "fifth")
ITEMS = 10
LEVELS = {0: "bad", 1: "fair", 2: "good"}


def grade(latent):
    return (latent > -0.8).astype(int) + (latent > 0.5)


def requests(users, listing, *, arms=None, tags=0):
    """One request for each entry of `users`. Each `listing` shows other items."""
    items = [Item(id=f"{listing}{position}") for position in range(ITEMS)]
    return [
        Request(
            id=f"r{n}",
            user=User(id=f"u{user}"),
            items=items,
            arm=None if arms is None else arms[n],
            tags=[f"tag{user % tags}"] if tags else [],
        )
        for n, user in enumerate(users)
    ]


@cache
def _evaluator(name, scope):
    return Evaluator(DimensionSpec(name, "How good?", scope, "basic", 0, 2, name, LEVELS), None)


@cache
def _judgment(name, position, score):
    item = position and str(position)
    return Judgment(set="feed", case="", dimension=name, item=item, position=position, status="scored", score=score)


@cache
def _scores(name, grades):
    """Requests with the same grades share their judgments, which makes a thousand trials affordable."""
    if len(grades) == 1:
        return Scores(_evaluator(name, "list"), [_judgment(name, None, grades[0])])
    return Scores(_evaluator(name, "item"), [_judgment(name, n, score) for n, score in enumerate(grades, 1)])


def run(label, shown, grades):
    """`grades` is indexed by request, dimension and position."""
    results = {
        request.id: Result("feed", request, {n: _scores(n, tuple(row)) for n, row in zip(NAMES, rows, strict=False)})
        for request, rows in zip(shown, grades.tolist(), strict=True)
    }
    return Run("feed", label, results)


def even_users(users, each=4):
    return np.repeat(np.arange(users), each)


def uneven_users(users, most=40):
    """The nth busiest user makes 1/n as many requests as the busiest."""
    return np.repeat(np.arange(users), np.maximum(1, most // np.arange(1, users + 1)))


def gate_of(assertion, *args, **options):
    try:
        return assertion(*args, **options)
    except GateFailure as failure:
        return failure.gate


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
