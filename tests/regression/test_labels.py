"""A changed evaluator against labels, where kappa is at its edges."""

import random

import pytest

from pytest_recjudge._gates.checks.verdicts import decide
from pytest_recjudge._gates.regression.evaluator_change import examine
from pytest_recjudge._model.labels import Label

from .runs import evaluator, run

pytestmark = pytest.mark.slow


def change(truth, old, new, users=None):
    """One request for each score. A truth of None is no label."""

    def each(n):
        return {"items": ["a"], "user": users and f"u{n % users}"}

    before, after = (
        run(by, [[s] for s in scores], evaluator(model=by), each) for by, scores in (("a", old), ("b", new))
    )
    labels = [Label(f"r{n}", "a", "quality", "x", score) for n, score in enumerate(truth) if score is not None]
    found, checks = examine("quality", before, after, run=after, labels=labels, reviews=[], margin=0.05, alpha=0.05)
    return found, decide(checks, 0.05)


def test_kappas_match_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    rng = random.Random(0)
    truth, old, new = (rng.choices([0, 1, 2], k=60) for _ in range(3))
    _, [check] = change(truth, old, new, users=12)
    expected = [metrics.cohen_kappa_score(truth, scores, weights="quadratic") for scores in (old, new)]
    assert [check.before, check.after] == pytest.approx(expected)


def test_a_constant_judge_is_worse_though_it_is_right_more_often():
    truth = [0] * 90 + [2] * 10
    _, [check] = change(truth, [2] * 12 + truth[12:], [0] * 100)
    assert (check.words, check.verdict) == ("quadratic kappa", "regressed")


def test_labels_of_one_level_are_tested_by_distance():
    _, [check] = change([2] * 20, [2] * 20, [1] * 10 + [2] * 10)
    assert (check.words, check.verdict) == ("distance from labels", "regressed")


def test_one_slip_among_many_labels_is_no_alarm():
    truth = [0, 1, 2] * 50
    found, [check] = change(truth, truth, [1, *truth[1:]])
    assert (found.verdict, check.verdict) == ("held", "held")


@pytest.mark.parametrize(
    ("truth", "verdict"), [([0, 0, 0], "held"), ([2, 2, 0], "regressed"), ([0, 0, None], "unreviewed")]
)
def test_a_few_labels_settle_only_their_own_scores(truth, verdict):
    found, checks = change(truth, [2, 2, 2], [0, 0, 0])
    assert (found.verdict, checks) == (verdict, [])


def test_two_judges_that_are_as_good_seldom_raise_an_alarm():
    rng = random.Random(1)

    def judged(truth):
        return [score if rng.random() < 0.7 else rng.randrange(3) for score in truth]

    truths = (rng.choices([0, 1, 2], k=60) for _ in range(200))
    verdicts = [change(truth, judged(truth), judged(truth), users=10)[1][0].verdict for truth in truths]
    assert verdicts.count("regressed") <= 16
