"""Arms of users with attributes, built from bare scores."""

import random

from pytest_recjudge import Item, User, assert_experiment
from tests.regression.runs import evaluator, gather, outcome, result

QUALITY = evaluator()
PLATFORMS = ["android", "ios", "web", "ios"]


def feed(case, scores, attributes=None, history=None, user=None, **fields):
    """Every list has four items of its own, so that no fact of the lists moves."""
    judged = result(case, [(QUALITY, scores)], items=[f"{case}-{place}" for place in range(4)], **fields)
    past = None if history is None else [Item(id=f"seen-{n}") for n in range(history)]
    person = User(id=user or f"user-{case}", attributes=attributes or {}, history=past)
    return with_fields(judged, user=person)


def with_fields(judged, **fields):
    return type(judged)(judged.set, judged.request.model_copy(update=fields), judged.dimensions)


def usual(n):
    return {"attributes": {"platform": PLATFORMS[n % 4], "plan": ["free", "paid"][n // 4 % 2], "age": 18 + n * 7 % 48}}


def people(arm, size=96, *, hit=lambda n: False, each=usual):
    """Grades are 1 or 2 by chance, and one lower for the requests that are `hit`."""
    chance = random.Random(arm)
    feeds = []
    for n in range(size):
        scores = [chance.choice([1, 2, 2]) - bool(hit(n)) for _ in range(4)]
        feeds.append(feed(f"{arm}-{n:03}", scores, arm=arm, **each(n)))
    return feeds


def gate(control, new, **options):
    return outcome(assert_experiment, gather("v1", [*control, *new]), **options)


def treatment(found):
    return found.data["treatments"][0]


def next_step(found):
    return found.data["decisions"][0]["next_step"]


def checks(found, **fields):
    return [one for one in treatment(found)["checks"] if fields.items() <= one.items()]


def diagnosis(found):
    return found.data.get("diagnosis") or treatment(found)["diagnosis"]


def names(found):
    return [group["name"] for group in diagnosis(found)["groups"]]
