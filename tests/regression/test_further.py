"""What a mean of levels cannot see: order, raw scores, and harm to a few."""

import math
import random
from dataclasses import replace

import pytest

from pytest_recjudge import RecjudgeError, assert_experiment, assert_no_regression

from .runs import evaluator, gather, outcome, result, run, text

pytestmark = pytest.mark.slow

RANKED = [2, 2, 2, 1, 1, 1, 0, 0]


def gate(old, new, by=None, each=lambda n: {}, **options):
    return outcome(assert_no_regression, run("v2", new, by, each), run("v1", old, by, each), **options)


def reordered(lists, order, **fields):
    """The same items with the same scores, on both sides."""

    def side(label, places):
        results = []
        for n, scores in enumerate(lists):
            items = [f"r{n}-{place}" for place in places(n)]
            results.append(result(f"r{n}", [(evaluator(), [scores[p] for p in places(n)])], items=items, **fields))
        return gather(label, results)

    return side("v2", order), side("v1", lambda n: range(len(lists[n])))


def order_checks(found):
    return [check for check in found.data["dimensions"][0]["checks"] if check["kind"] == "order"]


def backwards(n):
    return range(7, -1, -1)


@pytest.mark.parametrize("order", [backwards, lambda n: random.Random(n).sample(range(8), 8)])
def test_a_worse_order_of_the_same_items_is_red(order):
    found = outcome(assert_no_regression, *reordered([RANKED] * 30, order))
    assert "better items moved down (quality's rank-weighted mean fell" in found.summary
    assert assert_no_regression(*reordered([RANKED] * 30, order), allow="order").verdict == "held"


def test_position_n_weighs_one_over_n():
    found = outcome(assert_no_regression, *reordered([RANKED] * 30, backwards))
    order = order_checks(found)[0]
    weights = [1 / position for position in range(1, 9)]
    expected = [
        math.fsum(map(math.prod, zip(side, weights, strict=True))) / sum(weights) for side in (RANKED, RANKED[::-1])
    ]
    assert [order["before"], order["after"]] == pytest.approx(expected)


def test_a_ranking_of_good_items_that_lost_its_gain_is_red_within_the_margin():
    lists = [[2] * 7 + [1] if n % 10 == 0 else [2] * 8 for n in range(300)]
    found = outcome(assert_no_regression, *reordered(lists, backwards))
    assert order_checks(found)[0]["verdict"] != "regressed"
    assert "gain from its order fell" in found.summary


def test_a_better_end_of_the_list_is_no_loss_of_order():
    assert gate([RANKED] * 40, [[2] * 8] * 40, allow="sameness", strict=True).verdict == "held"


def test_order_means_nothing_in_a_shuffled_log():
    runs = reordered([RANKED] * 30, backwards, ordered=False)
    assert assert_no_regression(*runs, strict=True).verdict == "held"
    with pytest.raises(RecjudgeError, match="Positions mean nothing"):
        assert_no_regression(*runs, top_k=3)


def test_a_new_order_that_scores_cannot_judge_gets_a_line():
    found = assert_no_regression(*reordered([[2] * 8] * 30, backwards))
    assert "the lists of 30 of 30 requests" in text(found)
    assert "The judge is saturated: 100% of quality" in text(found)


def test_top_k_keeps_the_first_positions():
    old, new = [[2, 2, 2, 2]] * 20, [[2, 2, 0, 0]] * 20
    assert gate(old, new).verdict == "regressed"
    assert gate(old, new, top_k=2, strict=True).verdict == "held"
    with pytest.raises(RecjudgeError, match="top_k is 0"):
        gate(old, new, top_k=0)


def with_finer(label, name, level):
    rng = random.Random(label)
    judged = run(label, [[2] * 4] * 40, each=lambda n: {"items": [f"{label}{n}-{place}" for place in range(4)]})
    for judgment in judged.judgments:
        judgment.detail = {name: rng.gauss(level, 0.01)}
    return judged


@pytest.mark.parametrize("name", ["similarity", "expected"])
def test_the_finer_value_shows_what_the_levels_hide(name):
    old, same, worse = with_finer("a", name, 0.6), with_finer("b", name, 0.6), with_finer("c", name, 0.5)
    assert "The raw scores behind them were tested too" in text(assert_no_regression(same, old, strict=True))
    assert "quality's raw score fell from 0.60 to 0.50" in outcome(assert_no_regression, worse, old).summary
    assert assert_no_regression(worse, old, allow="finer_value").passed


def test_a_finer_value_on_one_side_only_is_not_compared():
    old, new = with_finer("a", "other", 0.6), with_finer("b", "similarity", 0.1)
    assert "A stricter rubric would see more" in text(assert_no_regression(new, old))


def test_large_falls_fail_while_the_mean_holds():
    old = [[1] * 5 + [2] * 5] * 200
    new = [[1] * 9 + [0]] * 25 + [[1] * 4 + [2] * 6] * 175
    found = gate(old, new)
    assert found.data["dimensions"][0]["checks"][0]["verdict"] == "held"
    assert "far worse than the other side's rose from 0.0% to 12.5%" in found.summary
    assert gate(old, new, allow="few").passed


def test_large_falls_and_as_many_large_rises_are_noise():
    old = [[1] * 5 + [2] * 5] * 200
    assert gate(old, [[1] * 10] * 25 + [[2] * 10] * 25 + old[50:]).passed


def test_a_few_changed_lists_are_tested_by_themselves():
    old = [[2] * 10] * 400
    new = [[2] * 6 + [1] * 4] * 6 + [[2] * 7 + [1] * 3] * 6 + old[12:]
    assert "quality on the 12 changed lists fell from 2.00 to 1.65" in gate(old, new).summary


def test_a_few_replaced_lists_are_found_among_many_small_edits():
    def side(label, replaced):
        results = []
        for n in range(200):
            items = [f"{n}-{place}" for place in range(9)] + [f"{label}{n}"]
            scores = [2] * 10
            if n < replaced:
                items, scores = [f"other{item}" for item in items], [2] * (7 + n % 2) + [1] * (3 - n % 2)
            results.append(result(f"r{n}", [(evaluator(), scores)], items=items))
        return gather(label, results)

    found = outcome(assert_no_regression, side("v2", 10), side("v1", 0))
    assert "quality on the 10 replaced lists fell" in found.summary


def test_a_gain_is_said_aloud():
    ndcg = evaluator("ndcg", high=1, levels=False, scope="request")
    found = gate([[0.28]] * 40, [[0.42], [0.52]] * 20, ndcg, allow="sameness")
    assert found.verdict == "held"
    assert "ndcg rose from 0.280 to 0.470 (+68%)" in found.summary
    assert "+0.190 [+0.174, +0.206]" in text(found)
    assert found.data["dimensions"][0]["gained"]
    assert "1.000" not in text(found)


def test_a_small_fall_shows_enough_digits():
    recall = evaluator("recall", high=1, levels=False, scope="request")
    found = gate([[0.0204]] * 40, [[0.0201]] * 40, recall, margin=0.0001)
    assert "recall fell from 0.0204 to 0.0201" in found.summary


def test_on_a_sparse_metric_the_margin_decides():
    recall = evaluator("recall", high=1, levels=False, scope="request")
    old = [[0.2]] * 200 + [[0]] * 800
    within = gate(old, [[0]] * 6 + old[6:], recall)
    assert (within.passed, within.data["dimensions"][0]["after"]) == (True, pytest.approx(0.0388))
    assert "lowest scores" not in text(within)
    assert gate(old, [[0]] * 20 + old[20:], recall).verdict == "regressed"


def test_where_lower_is_better_a_rise_is_the_harm():
    price = evaluator("price", levels=False, scope="list")
    price = replace(price, dimension=replace(price.dimension, low=-math.inf, high=math.inf, lower_is_better=True))
    cheap, dear = ([[base + n % 3] for n in range(30)] for base in (10, 12))
    assert "price rose from 11.00 to 13.00" in gate(cheap, dear, price).summary
    assert "held (a gain)" in text(gate(dear, cheap, price))


def test_an_experiment_sees_order_between_its_arms():
    def arm(name, scores):
        return [result(f"{name}{n}", [(evaluator(), scores)], items=list("abcdefgh"), arm=name) for n in range(30)]

    both = gather("v1", arm("control", RANKED) + arm("new", RANKED[::-1]))
    assert "rank-weighted mean fell" in outcome(assert_experiment, both).summary
