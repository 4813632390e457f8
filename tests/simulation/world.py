"""Synthetic users and posts. Appeal is settled by a rule, so that thousands of rounds need no judge."""

import random
import zlib

from pytest_recjudge import Item
from pytest_recjudge.simulation import BehaviorModel

TOPICS = "abcdef"
POSTS = [Item(id=f"{topic}{n}", title=f"Post {topic}{n}", category=topic) for topic in TOPICS for n in range(40)]
TRUTH = BehaviorModel(appeal="taste").assuming(
    click_base=-1.2,
    click_appeal=2.0,
    click_position=-0.9,
    click_interest=1.5,
    click_repetition=-3.0,
    click_seen=-0.7,
    click_consumed=-1.0,
    click_fatigue=-2.0,
    dislike_base=-2.0,
    dislike_appeal=-0.7,
    dislike_repetition=2.5,
    leave_base=-2.2,
    leave_clicks=-3.0,
    leave_dislikes=1.0,
    leave_repetition=0.5,
    leave_fatigue=2.5,
)
RUBRIC = """
question = "Does it suit the user?"
scope = "item"
evidence = ["item.id", "user.interests"]
rule = "tests.simulation.world:taste"
levels = {0 = "No.", 1 = "A little.", 2 = "Yes."}
"""


def taste(evidence):
    post, (interest,) = evidence["item.id"], evidence["user.interests"]
    return (post[0] == interest) + zlib.crc32(f"{post}{interest}".encode()) % 2, "by rule"


def users(n, prefix="u"):
    people = ({"id": f"{prefix}{k}", "interests": [TOPICS[k % len(TOPICS)]]} for k in range(n))
    return [{"id": user["id"], "time": "2026-05-01T09:00:00+08:00", "user": user} for user in people]


def exploring(request):
    """Feeds of several breadths, so that every weight can be told apart."""
    chance = random.Random(request.user.id)
    topics = chance.sample(TOPICS, chance.choice([1, 2, 6]))
    return random.Random(request.id).sample([post for post in POSTS if post.category in topics], 5)


def varied(request):
    return [POSTS[40 * topic + request.user.attributes["simulation"]["round"]] for topic in range(5)]


def one_topic(request):
    shown = request.user.attributes["simulation"]["shown"]
    return [post for post in POSTS if post.category == request.user.interests[0] and post.id not in shown][:5] or POSTS[
        :5
    ]


def stuck(request):
    return POSTS[:5]


def as_logged(simulation, change=lambda request: request):
    """Plain requests, without what only a simulator would know."""
    left_out = {"tags": True, "user": {"attributes", "history"}}
    return [change(result.request.model_dump(mode="json", exclude=left_out)) for result in simulation]
