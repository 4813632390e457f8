"""Writes sets/experiment.jsonl: an A/B/C test of two ways to cut marketing from the feed.

The users and their behaviour are synthetic. Each user has three interests drawn from those in sets/feed.jsonl, and
clicks by chance, more often on a post that is near the top, close to their interests and not sponsored.

Of a user's attributes, `focus` is the share of their taste that lies in one category. The others are drawn by chance,
and have nothing to do with the feed.
"""

import json
import random
from collections import Counter
from pathlib import Path

from recommender import REPEAT_DISCOUNT, catalogue, rank

from pytest_recjudge import Request, User

SETS = Path(__file__).parent / "sets"
USERS_PER_ARM = 60
ARMS = {
    "control": {"repeat_discount": REPEAT_DISCOUNT},
    "no-ads": {"repeat_discount": REPEAT_DISCOUNT, "sponsored": False},
    # Tries to win back the lost clicks with more of what each user likes best.
    "no-ads-narrow": {"repeat_discount": 1.0, "sponsored": False},
}


def behave(user, posts, chance):
    affinities = catalogue().affinities(user)
    behavior = {}
    for position, post in enumerate(posts):
        appeal = (0.1 + affinities[post.id]) * 0.9**position * (0.5 if post.attributes.get("sponsored") else 1)
        click = int(chance.random() < appeal)
        behavior[post.id] = {"click": click, "dwell_s": click * (10 + int(60 * chance.random()))}
    return behavior


def attributes(user_id, interests):
    affinities = catalogue().affinities(User(interests=interests))
    taste = Counter()
    for post in catalogue().posts:
        taste[post.category] += affinities[post.id]
    chance = random.Random(user_id)
    return {
        "slots": 8,
        "focus": round(max(taste.values()) / taste.total(), 2),
        "platform": chance.choice(["android", "ios", "web"]),
        "tenure_days": chance.randrange(1000),
    }


def requests():
    feed = [json.loads(line) for line in (SETS / "feed.jsonl").read_text(encoding="utf-8").splitlines()]
    interests = sorted({interest for request in feed for interest in request["user"].get("interests", [])})
    chance = random.Random(0)
    for number, arm in enumerate([*ARMS] * USERS_PER_ARM, start=1):
        user_id, liked = f"x{number:03}", chance.sample(interests, 3)
        user = {"id": user_id, "interests": liked, "attributes": attributes(user_id, liked)}
        fields = {"id": f"e-{number:03}", "time": "2026-05-18T12:00:00+01:00", "arm": arm, "user": user}
        request = Request(**fields)
        posts = rank(request, catalogue(), **ARMS[arm])
        items = [post.model_dump(exclude={"published_at", "expires_at"}, exclude_defaults=True) for post in posts]
        yield {**fields, "items": items, "behavior": behave(request.user, posts, chance)}


if __name__ == "__main__":
    lines = "".join(json.dumps(request, ensure_ascii=False) + "\n" for request in requests())
    (SETS / "experiment.jsonl").write_text(lines, encoding="utf-8", newline="\n")
