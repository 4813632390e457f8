import random

import pytest
from scipy import stats

from pytest_recjudge._stats.interval import holm
from pytest_recjudge._stats.means import jackknife, mean, paired_difference, unpaired_difference


def normal(seed, n, centre=0.0):
    rng = random.Random(seed)
    return [rng.gauss(centre, 1) for _ in range(n)]


@pytest.mark.parametrize("seed", range(5))
def test_equal_clusters_give_the_t_test_on_their_means(seed):
    before, after = normal(seed, 40), normal(seed + 100, 40, -0.3)
    found = paired_difference(before, after, [index // 4 for index in range(40)])
    by_user = [(sum(after[i : i + 4]) - sum(before[i : i + 4])) / 4 for i in range(0, 40, 4)]
    assert found.p(-1) == pytest.approx(stats.ttest_1samp(by_user, 0, alternative="less").pvalue)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(by_user, 0).confidence_interval()))


@pytest.mark.parametrize("seed", range(5))
def test_equal_arms_give_welchs_test(seed):
    before, after = normal(seed, 15), normal(seed + 100, 15, 0.5)
    found = unpaired_difference(before, range(15), after, range(15, 30))
    assert found.p(1) == pytest.approx(stats.ttest_ind(after, before, equal_var=False, alternative="greater").pvalue)


def test_users_in_both_arms_are_paired():
    before, after = normal(1, 12), normal(2, 12)
    found, paired = (
        unpaired_difference(before, range(12), after, range(12)),
        paired_difference(before, after, range(12)),
    )
    assert (found.low, found.high) == pytest.approx((paired.low, paired.high))


def test_a_small_arm_without_a_rare_score_is_not_taken_for_certain():
    found = unpaired_difference([0] * 20, range(20), [1] * 20 + [0] * 980, range(20, 1020))
    assert found.low < 0 < found.high


def test_copying_requests_adds_no_certainty():
    values = normal(3, 10)
    assert mean(values * 50, list(range(10)) * 50).low == pytest.approx(mean(values, range(10)).low)


def test_no_interval_without_spread():
    assert mean([], []).value is None
    alone = mean([1, 2, 0], "aaa")
    assert (alone.value, alone.low, alone.se, alone.p(1)) == (1, None, None, None)
    same = paired_difference([0.3, 0.7, 1.1], [0.2, 0.6, 1.0], "abc")
    assert (same.low, same.se, same.p(-1)) == (None, 0, 1 / 8)
    assert unpaired_difference([2, 2, 2], "abc", [1, 1, 1], "def").p(-1) == pytest.approx(1 / 20)
    assert unpaired_difference([2, 1], "aa", [1, 0], "de").p(-1) is None


def test_the_jackknife_of_a_mean_is_the_mean():
    values = normal(4, 9)
    without = [(sum(values) - value) / 8 for value in values]
    assert jackknife(sum(values) / 9, without, [1] * 9).low == pytest.approx(mean(values, range(9)).low)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([]) == []
