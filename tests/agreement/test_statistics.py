import json
import random
from itertools import combinations_with_replacement, permutations

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, precision_recall_fscore_support

from pytest_recjudge._gates.agreement.data import agreement_data, ends
from pytest_recjudge._stats.agreement import KAPPAS, Pair, concordance, measure
from pytest_recjudge._stats.cuts import Graded, fit_and_test, fit_cuts, grade


def noisy(rng, levels, n, cluster_size=1):
    truths = [rng.choice(levels) for _ in range(n)]
    return [
        Pair(truth, truth if rng.random() < 0.6 else rng.choice(levels), str(i // cluster_size))
        for i, truth in enumerate(truths)
    ]


def alpha_by_definition(pairs):
    grades = [grade for pair in pairs for grade in pair[:2]]

    def distance(a, b):
        a, b = sorted((a, b))
        return (sum(a <= grade <= b for grade in grades) - (grades.count(a) + grades.count(b)) / 2) ** 2

    within = sum(distance(a, b) for a, b, _ in pairs) / len(pairs)
    anywhere = sum(distance(a, b) for a, b in permutations(grades, 2)) / (len(grades) * (len(grades) - 1))
    return 1 - within / anywhere


@pytest.mark.parametrize("levels", [[0, 1], [0, 1, 2], [-1, 0, 1, 2, 3], [1, 2, 3, 4, 5]])
def test_figures_match_independent_ones(levels):
    pairs = noisy(random.Random(len(levels)), levels, 40)
    truth, judged, _ = zip(*pairs, strict=True)
    found = measure(pairs, levels, intervals=False)
    for ours, theirs in [("unweighted", None), ("linear", "linear"), ("quadratic", "quadratic")]:
        expected = cohen_kappa_score(truth, judged, labels=levels, weights=theirs)
        assert found.figure(KAPPAS[ours]).value == pytest.approx(expected)
    assert found.alpha_ordinal.value == pytest.approx(alpha_by_definition(pairs))
    assert found.confusion == confusion_matrix(truth, judged, labels=levels).tolist()
    precision, recall, f1, _ = precision_recall_fscore_support(truth, judged, labels=levels)
    for level, *expected in zip(found.per_level, precision, recall, f1, strict=True):
        assert [level.precision, level.recall, level.f1] == pytest.approx(expected)
    assert found.zero_recall.value == pytest.approx(recall[0])


@pytest.mark.parametrize("n", [0, 50])
def test_undefined_is_none(n):
    found = agreement_data(measure([Pair(2, 2, str(i)) for i in range(n)], [0, 1, 2]))
    assert found["kappa"] is found["kappa_quadratic"] is found["alpha_ordinal"] is found["zero_recall"] is None
    assert found["intervals"]["kappa"] is found["per_level"][0]["f1"] is None
    json.dumps(found, allow_nan=False)


def test_a_constant_judge_has_no_agreement():
    assert measure([Pair(i % 3, 2, str(i)) for i in range(30)], [0, 1, 2]).kappa_quadratic.value == 0


def test_copies_within_a_user_do_not_narrow_the_interval():
    pairs = noisy(random.Random(1), [0, 1, 2], 100)

    def width(pairs):
        low, high = ends(measure(pairs, [0, 1, 2]).kappa)
        return high - low

    assert width(pairs * 25) == pytest.approx(width(pairs), rel=0.15)
    assert width([Pair(a, b, str(i)) for i, (a, b, _) in enumerate(pairs * 25)]) < width(pairs) / 4


def test_row_order_changes_nothing():
    pairs = noisy(random.Random(2), [0, 1, 2], 1500, cluster_size=5)
    assert measure(pairs, [0, 1, 2]) == measure(pairs[::-1], [2, 1, 0])


def test_few_clusters_give_no_interval_and_few_matches_no_certainty():
    assert measure(noisy(random.Random(3), [0, 1], 400, cluster_size=100), [0, 1]).kappa.low is None
    low, high = ends(measure([Pair(i % 3, i % 3, str(i)) for i in range(30)], [0, 1, 2]).kappa)
    assert low < 0.9
    assert high == 1


@pytest.mark.parametrize("seed", range(25))
def test_fitted_cuts_are_the_best_of_all(seed):
    rng = random.Random(seed)
    levels = rng.choice([[0, 1], [0, 1, 2], [-1, 0, 1, 2]])
    scores = [*levels, *rng.choices(levels, k=20)]
    values = [round(rng.choice([0, 0.4]) * score + rng.gauss(0, 1)) / 10 for score in scores]

    def kappa(cuts):
        pairs = [Pair(score, grade(value, cuts, levels), "") for value, score in zip(values, scores, strict=True)]
        return measure(pairs, levels).kappa_quadratic.value

    cuts = fit_cuts(values, scores, levels)
    assert cuts == sorted(cuts)
    every = combinations_with_replacement([*sorted(set(values)), 9], len(levels) - 1)
    assert kappa(cuts) == pytest.approx(max(map(kappa, every)))


def test_a_fit_is_tested_on_clusters_that_it_never_saw():
    # Within each query the similarity is perfect, and between them it means nothing.
    points = [Graded(query + score / 10, score, str(query)) for query in range(2) for score in [0, 1] * 20]
    assert fit_and_test(points, [0, 1]).held_out.kappa.value == 0
    assert fit_and_test(points[:40], [0, 1]) is None


def test_concordance_is_quadratic_kappa():
    rng = random.Random(0)
    rows = [(a := rng.randint(1, 5), rng.randint(1, a), str(n // 3)) for n in range(90)]
    kappa = measure([Pair(*row) for row in rows], range(1, 6)).kappa_quadratic
    assert concordance(*zip(*rows, strict=True)).value == pytest.approx(kappa.value)
