"""The numbers behind the diagnosis, against textbook tests and seeded draws."""

import numpy as np
import pytest
from scipy import stats

from pytest_recjudge._stats.balance import balance_p, split_p
from pytest_recjudge._stats.contrast import Change, Ratio, gap
from pytest_recjudge._stats.groups import CandidateGroups, search

pytestmark = pytest.mark.slow


def change_of(values, treated, users):
    before, after = (Ratio(values * side, side.astype(float)) for side in (~treated, treated))
    return Change(before, after, users, paired=False, worse=-1, margin=0.0)


def test_the_gap_is_the_interaction_of_a_two_way_table():
    rng = np.random.default_rng(0)
    rows = np.arange(80)
    treated, group, values = rows % 2 == 1, rows < 40, rng.normal(size=80)
    cells = [values[inside & side] for inside in (group, ~group) for side in (treated, ~treated)]
    found = gap(change_of(values, treated, rows), group, ~group, 0.025)
    assert found.value == pytest.approx(np.dot([1, -1, -1, 1], [cell.mean() for cell in cells]))
    assert found.se == pytest.approx(np.sqrt(sum(cell.var(ddof=1) / 20 for cell in cells)))

    def thrice(column):
        return np.repeat(column, 3)

    repeated = gap(change_of(thrice(values), thrice(treated), thrice(rows)), thrice(group), ~thrice(group), 0.025)
    assert (repeated.low, repeated.high) == pytest.approx((found.low, found.high))


def test_a_fall_that_is_the_same_for_all_seldom_names_a_group():
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(200), 2)
    treated = users % 2 == 1
    holds = (rng.random((200, 12)) < np.linspace(0.1, 0.6, 12))[users]
    candidates = CandidateGroups(holds, range(12), np.ones(12), users, [~treated, treated])
    assert candidates.shares.sum() == pytest.approx(1)
    named = 0
    for _ in range(300):
        values = rng.normal(size=200)[users] + holds[:, 0] - 0.5 * treated
        named += bool(search(candidates, [change_of(values, treated, users)], 0.2))
    assert 0.05 < named / 300 <= 0.2


@pytest.mark.parametrize(("control", "treated"), [(200, 73), (50, 50), (40, 62), (9, 1)])
def test_the_split_of_single_requests_is_the_binomial_test(control, treated):
    exact = stats.binomtest(treated, control + treated).pvalue
    assert split_p(np.ones(control), np.ones(treated), 0.5) == pytest.approx(exact)


@pytest.mark.parametrize("treated_share", [0.1, 0.5])
def test_fair_arms_are_seldom_said_to_differ(treated_share):
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(300), rng.integers(1, 5, 300))
    holds = (rng.random((300, 3000)) < rng.choice([0.03, 0.5, 0.95], 3000))[users]
    p_values = balance_p(holds, users, users < 300 * treated_share)
    assert 0 < np.mean(p_values <= 0.02) <= 0.025
