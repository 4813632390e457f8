"""`label_pred`: a figure of the whole set, and its paired gate."""

import random
from statistics import variance

import pytest

from pytest_recjudge import assert_no_regression, assert_scores
from pytest_recjudge._stats.auc import Prediction, auc, pseudo_values
from pytest_recjudge._stats.means import paired_difference

from .files import prediction, sample, scored


def predictions(labels, probabilities):
    pairs = zip(labels, probabilities, strict=True)
    return [Prediction(*pair) for pair in pairs]


def model(labels, skill, rng):
    return [1 / (1 + 2 ** -rng.gauss(skill * label, 1)) for label in labels]


def run_of(root, name, labels, probabilities, **more):
    samples = [prediction(label, p, **more) for label, p in zip(labels, probabilities, strict=True)]
    return scored(root, "label_pred", samples, model=name)


def test_worked_case(tmp_path):
    samples = [
        prediction(1, 1, 0.5),  # 0.75: above all three
        sample("答案：是", '<think>{"是": 0, "否": 1}</think>{"是": 0.2, "否": 0.2}'),  # 0.5: above one, level with one
        prediction(0, 0.5),
        sample("否", '{"是": 5, "否": 3}'),
        prediction(0, 0.25),
    ]
    assert scored(tmp_path, "label_pred", samples)["auc"].score == pytest.approx((3 + 1.5) / 6)


@pytest.mark.parametrize("values", [[0.5], [0.2, 0.7], [n / 10 for n in range(11)], [0, 1e-30, 2e-30, 1], None])
def test_agrees_with_scikit_learn_ties_included(tmp_path, values):
    roc_auc_score = pytest.importorskip("sklearn.metrics").roc_auc_score
    rng = random.Random(1)
    labels = [rng.random() < 0.3 for _ in range(200)]
    probabilities = [rng.choice(values) if values else rng.random() for _ in labels]
    ours = run_of(tmp_path, "m", labels, probabilities)["auc"].score
    assert ours == pytest.approx(roc_auc_score(labels, probabilities), abs=1e-12)


def test_pseudo_values_are_the_jackknifes():
    rng = random.Random(2)
    labels = [n % 3 == 0 for n in range(15)]
    found = predictions(labels, [rng.randrange(5) / 4 for _ in labels])
    left_out = [auc(found[:n] + found[n + 1 :]) for n in range(15)]
    assert pseudo_values(found) == pytest.approx([15 * auc(found) - 14 * other for other in left_out])


def test_the_paired_interval_has_the_spread_that_repeated_sets_show():
    rng = random.Random(3)
    labels = [n % 5 == 0 for n in range(150)]
    differences = []
    for _ in range(300):
        old, new = (pseudo_values(predictions(labels, model(labels, 1, rng))) for _ in range(2))
        differences.append(paired_difference(old, new, range(150)))
    claimed = sum(one.se**2 for one in differences) / 300
    assert claimed == pytest.approx(variance(one.value for one in differences), rel=0.2)
    assert sum(one.low <= 0 <= one.high for one in differences) >= 0.92 * 300


@pytest.mark.parametrize(
    "broken",
    [
        sample("是", "是"),
        sample("是"),
        sample("是否", '{"是": 1, "否": 0}'),
        sample("", '{"是": 1, "否": 0}'),
        sample("是", '{"是": 0, "否": 0}'),
        sample("是", '{"是": -0.1, "否": -2.3}'),
        sample("是", '{"是": NaN, "否": 1}'),
        sample("是", '{"是": true, "否": false}'),
        sample("是", '{"是": 0.9}'),
        sample("是", '{"是": 0, "否": 1}', "[]"),
    ],
)
def test_an_unreadable_sample_lowers_coverage(tmp_path, broken):
    scores = scored(tmp_path, "label_pred", [prediction(1, 0.9), prediction(0, 0.1), broken])["auc"]
    assert (scores.score, scores.coverage) == (1, 2 / 3)


def test_one_class_has_no_auc_and_passes_no_gate(tmp_path):
    old, new = (run_of(tmp_path, name, [1] * 9, [0.9] * 9) for name in ("old", "new"))
    assert new["auc"].score is None
    with pytest.raises(AssertionError, match="undefined"):
        assert_scores(new, {"auc": 0.1})
    with pytest.raises(AssertionError, match="two scored negatives"):
        assert_no_regression(new, old)


def test_the_gates_see_order_and_not_confidence(tmp_path):
    rng = random.Random(4)
    labels = [n % 2 for n in range(300)]
    probabilities = model(labels, 2, rng)
    old = run_of(tmp_path, "old", labels, probabilities)
    timid = run_of(tmp_path, "timid", labels, [0.5 + p / 100 for p in probabilities])
    assert assert_no_regression(timid, old, strict=True).verdict == "held"
    assert_scores(timid, {"auc": 0.85})

    worse = run_of(tmp_path, "worse", labels, model(labels, 1, rng))
    with pytest.raises(AssertionError, match="auc fell") as failure:
        assert_no_regression(worse, old)
    (found,) = failure.value.gate.data["dimensions"]
    assert (found["before"], found["after"]) == pytest.approx((old["auc"].score, worse["auc"].score))


def test_samples_that_only_one_side_has_do_not_lift_the_comparison(tmp_path):
    rng = random.Random(5)
    labels = [n % 2 for n in range(60)]
    probabilities = model(labels, 1, rng)
    old = run_of(tmp_path, "old", labels, probabilities)
    padded = run_of(tmp_path, "new", labels + [0] * 30, probabilities + [0] * 30)
    (found,) = assert_no_regression(padded, old).data["dimensions"]
    assert found["after"] == pytest.approx(old["auc"].score)
    assert padded["auc"].score > found["after"]


def test_samples_of_one_user_are_one_cluster(tmp_path):
    samples = [prediction(n % 2, n / 20, metadata={"uid": n // 5}) for n in range(20)]
    old, new = (scored(tmp_path, "label_pred", samples, model=name) for name in ("old", "new"))
    assert assert_no_regression(new, old).data["dimensions"][0]["lists_part"]["clusters"] == 4
