import numpy as np
import pytest

from pytest_recjudge import RecjudgeError
from pytest_recjudge._stats.agreement import Pair, kappa_difference, measure
from pytest_recjudge._training.fitting import _CLUSTER_VARIANCE, _decorrelated, _held_out, _ridge
from pytest_recjudge._training.uncertain import most_uncertain

from ..support import runs


@pytest.mark.parametrize("columns", [3, 40])
def test_the_shortcuts_equal_fitting_again_without_each_fold(columns):
    rng = np.random.default_rng(columns)
    features, targets = rng.normal(size=(30, columns)), rng.normal(size=30)
    clusters = np.sort(rng.permutation(np.r_[np.arange(9), rng.integers(0, 9, 21)]))
    folds = clusters % 3
    kernel = features @ features.T + _CLUSTER_VARIANCE * np.equal.outer(clusters, clusters)
    predicted = _held_out(kernel, targets, folds)
    independent = _decorrelated(np.column_stack([features, targets]), clusters)
    for fold in range(3):
        rest = independent[folds != fold]
        weights = _ridge(rest[:, :-1], rest[:, -1])
        assert predicted[folds == fold] == pytest.approx(features[folds == fold] @ weights)


def test_the_interval_of_a_lead_holds_the_truth():
    rng = np.random.default_rng(0)

    def pairs(truth, skill):
        judged = np.where(rng.random(len(truth)) < skill, truth, rng.integers(0, 3, len(truth)))
        return [Pair(int(a), int(b), str(n // 5)) for n, (a, b) in enumerate(zip(truth, judged, strict=True))]

    held = 0
    for _ in range(100):
        truth = rng.integers(0, 3, 200)
        before, after = pairs(truth, 0.5), pairs(truth, 0.7)
        lead = kappa_difference(before, after, [0, 1, 2])
        held += lead.low <= 0.2 <= lead.high
    assert held >= 90
    kappas = [measure(side, [0, 1, 2], intervals=False).kappa_quadratic.value for side in (before, after)]
    assert lead.value == pytest.approx(kappas[1] - kappas[0])


def test_the_most_uncertain_are_the_nearest_to_another_level():
    run = runs.run(runs.result(fit=[0, 0, 0, 2, 2, 2]))
    with pytest.raises(RecjudgeError, match="gives only a level"):
        most_uncertain(run, "fit", 2)
    for judgment, expected in zip(run.judgments, [0.1, 0.9, 0.9, 1.1, 1.4, 2], strict=True):
        judgment.detail, judgment.input = {"expected": expected}, str(expected)
    assert {judgment.item for judgment in most_uncertain(run, "fit", 3)} == {"n2", "n4", "n5"}
    assert [judgment.item for judgment in most_uncertain(run, "fit", 2, {("r1", "n3")})] == ["n4", "n5"]
