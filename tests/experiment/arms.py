"""A marketing experiment built from bare scores."""

import random

from tests.regression.runs import evaluator, result

MARKETING, QUALITY = evaluator("marketing", kind="goal"), evaluator("quality")
DIVERSITY = evaluator("diversity", scope="list")


def arm(name, n=60, *, clean=0.5, good=0.8, varied=0.9, features=None, seed=0, each=lambda n: {}):
    """`clean`, `good` and `varied` are the chances of the best score, by list or as a function of the position."""
    rng = random.Random(f"{name}{seed}")

    def scores(chance, length, worst=0):
        at = chance if callable(chance) else lambda _: chance
        return [2 if rng.random() < at(position) else worst for position in range(1, length + 1)]

    results = []
    for index in range(n):
        usual = {"top_category_share": 0.3, "top_author_share": 0.2, "near_duplicate_titles": 0.1}
        counted = {key: value + rng.random() / 10 for key, value in (usual | (features or {})).items()}
        judged = [(MARKETING, scores(clean, 6)), (QUALITY, scores(good, 6, 1)), (DIVERSITY, scores(varied, 1, 1))]
        items = [f"{index}-{place}" for place in range(6)]
        one = result(f"{name}-{index}", judged, items=items, arm=name, **each(index))
        one["diversity"].judgments[0].features = {**counted, "top_author_type_share": None}
        results.append(one)
    return results
