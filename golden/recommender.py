"""A small content-based recommender: the code that this example keeps under test.

It ranks posts by TF-IDF similarity to what is known of the user, and spreads each list over categories.
"""

import math
import random
import re
from collections import Counter
from functools import cache
from pathlib import Path

from pytest_recjudge import Item, Request

# Each post already picked from a category multiplies the score of the next one by this.
REPEAT_DISCOUNT = 0.6
# The most that chance adds to a score, which fills the end of a list with something new.
EXPLORATION = 0.02


def words(text):
    """English words cut to a rough stem, and Chinese as overlapping pairs of characters."""
    stems = [re.sub(r"(ing|ed|s)$", "", word)[:6] for word in re.findall(r"[a-z]{3,}", text.lower())]
    return stems + re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)


def describe(post):
    return f"{post.category or ''} {post.title or ''} {post.text or ''}"


class Catalogue:
    """Posts and their TF-IDF vectors."""

    def __init__(self, posts):
        self.posts = posts
        spread = Counter(word for post in posts for word in set(words(describe(post))))
        # A word in more than an eighth of the posts, such as "with", says nothing of the subject.
        self.weights = {word: math.log(len(posts) / n) for word, n in spread.items() if n <= len(posts) / 8}
        self.vectors = {post.id: self.vector(describe(post)) for post in posts}

    def vector(self, text):
        weighted = {word: n * self.weights[word] for word, n in Counter(words(text)).items() if word in self.weights}
        length = math.hypot(*weighted.values())
        return {word: weight / length for word, weight in weighted.items()}

    def affinities(self, user):
        """Post id to its similarity to the user, blended with that of its category's other posts."""
        taste = self.vector(" ".join([user.profile or "", *user.interests * 3, *map(describe, user.history or [])]))
        own = {id_: sum(w * taste.get(word, 0) for word, w in vector.items()) for id_, vector in self.vectors.items()}
        shelves = {}
        for post in self.posts:
            shelves.setdefault(post.category, []).append(own[post.id])
        return {
            post.id: own[post.id] + sum(shelves[post.category]) / len(shelves[post.category]) for post in self.posts
        }


@cache
def catalogue(name="posts"):
    lines = (Path(__file__).parent / "catalogue" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return Catalogue([Item.model_validate_json(line) for line in lines])


def candidates(request, posts):
    """What is live at the time of the request, and new to the user."""
    seen = {post.id for post in request.user.history or []}
    live = [p for p in posts if p.published_at <= request.time and (not p.expires_at or request.time < p.expires_at)]
    return [post for post in live if post.id not in seen]


def rank(request, source, *, repeat_discount, sponsored=True):
    chance = random.Random(request.id)
    scores = {id_: score + EXPLORATION * chance.random() for id_, score in source.affinities(request.user).items()}
    pool = [post for post in candidates(request, source.posts) if sponsored or not post.attributes.get("sponsored")]
    picked, taken = [], Counter()
    for _ in range(min(request.user.attributes.get("slots", 10), len(pool))):
        best = max(pool, key=lambda post: scores[post.id] * repeat_discount ** taken[post.category])
        pool.remove(best)
        picked.append(best)
        taken[best.category] += 1
    return picked


def recommend(request: Request) -> list[Item]:
    return rank(request, catalogue(), repeat_discount=REPEAT_DISCOUNT)


def recommend_zh(request: Request) -> list[Item]:
    return rank(request, catalogue("posts_zh"), repeat_discount=REPEAT_DISCOUNT)
