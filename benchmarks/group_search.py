"""How often does the diagnosis name the group that was hit, and how often one that was not?

Each trial draws 500 users an arm, with ten attributes: seven categories of two to eight values, and three numbers.
Three of them also move the score in both arms. A user makes one request, whose score is the mean of ten grades of 0 to
2. The planted fall is 0.3 in the mean score of a group that holds 15% of the users. 'Named first' means that the first
group is made of exactly the planted attributes and values; for a number, a band at the same end of it.

Trials go through `diagnose`, as the gates' do. With --speed, one search of a million paired users is timed.
"""

import argparse
import time
import tracemalloc
from dataclasses import dataclass, field

import numpy as np
from simulated_runs import NAMES, grade, print_header, print_row

from pytest_recjudge._gates.checks.check import Measure, measured
from pytest_recjudge._gates.checks.sides import Side, Sides
from pytest_recjudge._gates.diagnosis.analysis import diagnose
from pytest_recjudge._scoring.columns import Columns, TraitColumn
from pytest_recjudge._scoring.lists import RequestLists

FALL = 0.3
CATEGORIES = {
    "platform": {"android": 0.15, "ios": 0.45, "web": 0.4},
    "plan": {"free": 0.5, "paid": 0.5},
    "region": {"north": 0.3, "south": 0.3, "east": 0.2, "west": 0.2},
    "gender": {"f": 0.48, "m": 0.48, "x": 0.04},
    "network": {"wifi": 0.6, "cell": 0.4},
    "language": dict.fromkeys(["en", "es", "de", "fr", "zh"], 0.2),
    "channel": dict.fromkeys("abcdefgh", 0.125),
}
#: Who is hit, and how the name of the first group must begin.
PLANTED = {
    "one": (lambda users: users["platform"] == "android", "platform = android"),
    "two": (lambda users: (users["plan"] == "free") & (users["region"] == "north"), "plan = free and region = north"),
    "number": (lambda users: users["tenure"] <= np.quantile(users["tenure"], 0.15), "tenure ≤"),
}


@dataclass
class World:
    planted: str | None = None
    #: A fall for everybody.
    common: float = 0.0
    #: How much users differ, on the latent scale. At 0.3, scores spread as those of the example's interest_match do.
    user_noise: float = 0.3
    users: int = 1000
    treated: float = 0.5
    dimensions: int = 1
    requests: int = 1
    items: int = 10
    level: float = 0.3
    paired: bool = False
    deviations: list[float] = field(default_factory=list)


def draw_users(rng, size):
    users = {name: rng.choice(list(shares), size, p=list(shares.values())) for name, shares in CATEGORIES.items()}
    users["age"] = rng.integers(18, 70, size)
    users["tenure"] = rng.exponential(400, size).round()
    users["screen"] = rng.normal(6, 1, size).round(2)
    return users


def lowered(rng, grades, falls):
    """Grades above 0 lose a level by chance, so that the mean of each request falls by `falls` on average."""
    can_fall = grades > 0
    chance = falls[:, None] / can_fall[falls > 0].mean() if falls.any() else 0
    return grades - (can_fall & (rng.random(grades.shape) < chance))


def draw(rng, world):
    """The requests as columns, whether each is treated, and the grades without and with the treatment."""
    users = draw_users(rng, world.users)
    owner = np.repeat(np.arange(world.users), world.requests)
    usual = world.level + 0.1 * (users["plan"] == "paid") - 0.1 * (users["network"] == "cell") + users["age"] / 500
    taste = usual[:, None] + rng.normal(0, world.user_noise, (world.users, world.dimensions))
    shape = (len(owner), world.dimensions, world.items)
    plain, changed = (grade(taste[owner][:, :, None] + rng.normal(0, 0.78, shape)) for _ in range(2))
    falls = np.full(world.users, world.common)
    if world.planted:
        falls += FALL * PLANTED[world.planted][0](users)
    changed[:, 0] = lowered(rng, changed[:, 0], falls[owner])
    treated = (rng.permutation(world.users) < world.treated * world.users)[owner]

    traits = {}
    for name, values in users.items():
        distinct, codes = np.unique(values if name in CATEGORIES else values.astype(float), return_inverse=True)
        traits[f"user.attributes.{name}"] = TraitColumn(codes[owner], distinct.tolist())
    ids, failed = np.arange(len(owner)).astype("S"), np.zeros(len(owner), dtype=bool)
    parts = [RequestLists([]).columns()]
    return (
        Columns(ids=ids, clusters=owner, failed=failed, list_hashes=owner, parts=parts, scores={}, traits=traits),
        treated,
        plain,
        changed,
    )


def compared(rng, world):
    """Both sides, and the check of each dimension's mean."""
    columns, treated, plain, changed = draw(rng, world)
    everyone = np.arange(len(columns))
    old, new = (everyone, everyone) if world.paired else (everyone[~treated], everyone[treated])
    sides = Sides(Side(columns, old), Side(columns, new), world.paired)
    world.deviations.append(plain[:, 0].mean(axis=1).std())
    checks = []
    for index, name in enumerate(NAMES[: world.dimensions]):
        values = sides.values(plain[old, index].mean(axis=1)[None], changed[new, index].mean(axis=1)[None])
        checks.append(measured(Measure(name=name, kind="mean", worse=-1, margin=0.05), values, 0.95))
    return sides, checks


def measure(title, trials, **options):
    rng, world = np.random.default_rng(0), World(**options)
    named = clear = first = 0
    for _ in range(trials):
        groups = diagnose(*compared(rng, world), 0.05).groups
        names = [group.name for group in groups]
        named += bool(names)
        clear += any(group.is_clear for group in groups)
        if names and world.planted:
            expected = PLANTED[world.planted][1]
            first += names[0].startswith(expected) and names[0].count(" and ") == expected.count(" and ")
    right = f"{first / trials:.1%}" if world.planted else ""
    print_row(title, f"{np.mean(world.deviations):.2f}", f"{named / trials:.1%}", f"{clear / trials:.1%}", right)


def speed():
    sides, checks = compared(np.random.default_rng(0), World("two", users=10**6, dimensions=3, items=1, paired=True))
    started = time.process_time()
    found = diagnose(sides, checks, 0.05)
    print(f"{time.process_time() - started:.2f} s of CPU for {found.candidates:,} groups:", found.groups[0].name)
    tracemalloc.start()
    diagnose(sides, checks, 0.05)
    print(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")


ROWS = {
    "A fall in one category": {"planted": "one"},
    "A fall in a pair of categories": {"planted": "two"},
    "No effect": {},
    "A fall of 0.3 for all": {"common": FALL},
    "A fall at one end of a number": {"planted": "number"},
    "One category, where users differ more": {"planted": "one", "user_noise": 0.5},
    "A pair, where users differ more": {"planted": "two", "user_noise": 0.5},
    "One category, with one grade a request": {"planted": "one", "items": 1},
    "For all: 100 users an arm, five requests each, three dimensions": {
        "common": FALL,
        "users": 200,
        "requests": 5,
        "dimensions": 3,
    },
    "For all: 100 users against 900, one grade, zeros rare": {"common": FALL, "treated": 0.9, "items": 1, "level": 1.2},
    "For all: 60 paired requests, one grade": {"common": FALL, "paired": True, "users": 60, "items": 1},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--only", default="", metavar="WORDS", help="only the rows whose title holds these")
    parser.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    if args.speed:
        speed()
        return
    print_header("Truth", "Deviation of scores", "Any group is named", "As a fact", "The planted one is named first")
    for title, options in ROWS.items():
        if args.only in title:
            measure(title, args.trials, **options)
    print(f"\n{time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
