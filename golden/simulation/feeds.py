"""Two ways to fill a short feed, refresh after refresh, from the example's catalogue and its scores."""

import random

from recommender import candidates, catalogue

SLOTS = 4


def best_first(request):
    """Every live post, those that the user has not met before the others."""
    user = request.user
    scores = catalogue().affinities(user)
    met = {*user.attributes["simulation"]["shown"], *(post.id for post in user.history or [])}
    anyone = request.model_copy(update={"user": user.model_copy(update={"history": None})})
    return sorted(candidates(anyone, catalogue().posts), key=lambda post: (post.id in met, -scores[post.id]))


def varied(request):
    """The best new post, then the best of three other categories, which are drawn by lot."""
    leaders = {}
    for post in best_first(request):
        leaders.setdefault(post.category, post)
    best, *others = leaders.values()
    return [best, *random.Random(request.id).sample(others, SLOTS - 1)]


def one_topic(request):
    """Only the category that the user likes best. When its new posts run out, the best ones come round again."""
    scores = catalogue().affinities(request.user)
    favourite = max(catalogue().posts, key=lambda post: scores[post.id]).category
    return [post for post in best_first(request) if post.category == favourite][:SLOTS]
