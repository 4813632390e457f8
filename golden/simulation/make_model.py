"""Writes behavior.json, a fitted behaviour model, and synthetic_log.jsonl, the users that were held out of its fit.

Both are synthetic: the log is played by the simulator itself, from the weights below. So the checks on it show the
workflow, and say nothing about real people. Run it from golden/: python -m simulation.make_model
"""

import json
import random
from pathlib import Path

from recommender import candidates, catalogue

from pytest_recjudge import evaluate
from pytest_recjudge.simulation import BehaviorModel, fit_behavior, simulate

HERE = Path(__file__).parent
FITTED_USERS, HELD_OUT_USERS = 600, 60
TRUTH = BehaviorModel().assuming(click_appeal=4.0, click_position=-0.3, click_repetition=-1.5, leave_base=-2.0)


def users():
    feed = [json.loads(line) for line in (HERE.parent / "sets/feed.jsonl").read_text(encoding="utf-8").splitlines()]
    interests = sorted({interest for request in feed for interest in request["user"].get("interests", [])})
    chance = random.Random(0)
    for number in range(FITTED_USERS + HELD_OUT_USERS):
        user = {"id": f"s{number:03}", "interests": chance.sample(interests, 3)}
        yield {"id": user["id"], "time": "2026-05-18T12:00:00+01:00", "user": user}


def exploring(request):
    """Some users get a narrow feed and some a wide one, in random order, so that each weight can be told apart."""
    scores = catalogue().affinities(request.user.model_copy(update={"history": None}))
    ranked = sorted(candidates(request, catalogue().posts), key=lambda post: -scores[post.id])
    breadth = random.Random(request.user.id).choice([8, 20, 60])
    posts = random.Random(request.id).sample(ranked[:breadth], 3)
    return [post.model_dump(include={"id", "title", "text", "category"}) for post in posts]


def as_logged(request):
    """A real log knows nothing of the simulator's state."""
    left_out = {"tags": True, "user": {"attributes"}}
    return {**request.model_dump(mode="json", exclude=left_out, exclude_defaults=True), "tags": ["simulated"]}


if __name__ == "__main__":
    played = simulate(list(users()), exploring, model=TRUTH, rounds=5, root=HERE.parent)
    log = [as_logged(result.request) for result in played]
    fitted = [request for request in log if int(request["user"]["id"][1:]) < FITTED_USERS]
    judged = evaluate(fitted, ["interest_match"], name="synthetic_log", root=HERE.parent)
    fit_behavior(judged, holdout=0).save(HERE / "behavior.json")
    lines = "".join(json.dumps(request, separators=(",", ":")) + "\n" for request in log[len(fitted) :])
    (HERE / "synthetic_log.jsonl").write_text(lines, encoding="utf-8", newline="\n")
