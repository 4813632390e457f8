"""Changed lists under one evaluator."""

import json
import random
from dataclasses import replace

import pytest

from pytest_recjudge import RecjudgeError, assert_no_regression

from .runs import evaluator, gather, outcome, result, run, text

GOOD = [2, 2, 2, 2]


def gate(old, new, by=None, each=lambda n: {}, **options):
    return outcome(assert_no_regression, run("v2", new, by, each), run("v1", old, by, each), **options)


def noisy(seed, n, weights=(1, 3, 6)):
    rng = random.Random(seed)
    return [rng.choices([0, 1, 2], weights, k=8) for _ in range(n)]


def checks(found, **wanted):
    everything = [check for dimension in found.data["dimensions"] for check in dimension["checks"]]
    return [check for check in everything if wanted.items() <= check.items()]


def test_nothing_moved_is_held_even_when_strict():
    found = gate(noisy(0, 3), noisy(0, 3), strict=True)
    assert (found.passed, found.verdict, list(found.notes)) == (True, "held", [])


def test_gains_alone_are_held():
    assert gate([[1, 1]] * 4, [[1, 2], [1, 1], [1, 1], [1, 1]], strict=True).verdict == "held"


def test_a_drop_is_told_with_its_interval_and_worst_items():
    old, new = noisy(1, 60), noisy(2, 60, (3, 3, 3))
    old[7], new[7] = [2] * 8, [2, 0, 0, 0, 0, 0, 0, 0]
    with pytest.raises(AssertionError) as failure:
        assert_no_regression(run("v2", new), run("v1", old))
    message = str(failure.value).splitlines()
    [mean] = checks(failure.value.gate, kind="mean")
    assert mean["difference"]["value"] == pytest.approx((sum(map(sum, new)) - sum(map(sum, old))) / 480)
    assert message[0].startswith(
        f"Do not merge. feed: regressed against v1: quality fell from {mean['before']:.2f} to {mean['after']:.2f} (-"
    )
    assert f"[{mean['difference']['low']:+.2f}, {mean['difference']['high']:+.2f}]" in message[4]
    culprit = message[message.index("  r7: from 2.00 to 0.25") + 1]
    assert all(part in culprit for part in ("#2", "Title 2-0", "model", "It earns 0."))
    assert len(message) <= 24
    json.dumps(failure.value.gate.data, allow_nan=False)


def test_noise_is_inconclusive_and_says_what_the_set_can_show():
    found = gate(noisy(3, 12), noisy(4, 12))
    assert (found.passed, found.verdict) == (True, "inconclusive")
    assert found.summary.startswith("OK to merge.")
    assert "These 12 requests can show one of 0." in found.notes[0]
    assert not gate(noisy(3, 12), noisy(4, 12), strict=True).passed


def test_a_significant_drop_inside_the_margin_is_held():
    old, new = [GOOD] * 400, [[2, 2, 2, 1]] * 40 + [GOOD] * 360
    assert gate(old, new).verdict == "held"
    assert gate(old, new, margin=0.01).verdict == "regressed"
    assert gate(old, new, margin={"quality": 0.01}).verdict == "regressed"


@pytest.mark.parametrize(
    ("old", "new", "scale"),
    [
        ([[2]] * 3, [[0]] * 3, {}),
        ([[2]], [[0]], {}),
        ([[2]] * 3, [[0], [0], [2]], {}),
        ([[2]] * 3, [[1]] * 3, {"low": 1, "high": 5}),
        ([[0.1], [0.3], [0.02]], [[0.0]] * 3, {"high": 1, "levels": False}),
    ],
)
@pytest.mark.parametrize("user", [None, "the same"])
def test_a_collapse_fails_however_small_the_set(old, new, scale, user):
    found = gate(old, new, evaluator(**scale), lambda n: {"user": user})
    assert found.verdict == "regressed"
    assert "regressed (needs no test)" in text(found)


def test_the_same_fall_everywhere_is_neither_certain_nor_ignored():
    assert gate([[2, 2, 2]] * 5, [[2, 1, 1]] * 5).verdict == "regressed"
    assert gate([GOOD] * 2, [[2, 2, 2, 1]] * 2).verdict == "inconclusive"


def test_equal_means_do_not_hide_new_zeros():
    found = gate([[1, 1]] * 40, [[0, 0], [2, 2]] * 20)
    assert "share of lowest scores rose from 0.0% to 50.0%" in found.summary
    assert gate([[1, 1]] * 40, [[0, 0], [2, 2]] * 20, zero_margin=0.9).passed


def test_the_lowest_of_five_levels_is_the_zero():
    found = gate([[3, 3]] * 40, [[1, 5], [3, 3]] * 20, evaluator(low=1, high=5))
    assert [(c["margin"], c["verdict"]) for c in checks(found)[:2]] == [(0.1, "held"), (0.025, "regressed")]


def test_the_margin_shrinks_with_a_small_measure():
    recall = evaluator("recall", high=1, levels=False)
    found = gate([[0.03 + n / 1e4] for n in range(50)], [[0.02 + n / 2e4] for n in range(50)], recall)
    assert "recall fell from 0.032 to 0.021" in found.summary


def test_one_users_many_requests_are_not_many_witnesses():
    old, new = [GOOD] * 60, [[2, 2, 2, 1]] * 30 + [GOOD] * 30
    assert gate(old, new).verdict == "regressed"
    assert gate(old, new, each=lambda n: {"user": "busy" if n < 30 else None}).verdict == "inconclusive"


def test_a_fall_within_one_user_never_passes():
    found = gate([GOOD] * 9, [[2, 2, 2, 1]] * 9, each=lambda n: {"user": "only"})
    assert (found.passed, found.verdict) == (False, "incomplete")
    assert "one user" in found.summary


def tagged(n):
    return {"tags": ["new-user" if n < 10 else "regular"]}


def test_a_slice_regresses_though_the_set_holds():
    old, new = [[1, 1, 1]] * 100, [[1, 0, 0]] * 10 + [[1, 2, 2]] * 90
    options = {"each": tagged, "zero_margin": 0.2}
    assert "quality in 'new-user' fell" in gate(old, new, **options).summary
    assert gate(old, new, slices=False, **options).verdict == "held"


def test_only_a_named_slice_must_be_shown_to_hold():
    old, new = noisy(5, 10) + [GOOD] * 600, noisy(6, 10) + [GOOD] * 600
    assert gate(old, new, each=tagged).verdict == "held"
    assert gate(old, new, each=tagged, slices="new-user").verdict == "inconclusive"


def test_a_named_slice_cannot_pass_by_being_dropped():
    new = run("v2", [GOOD] * 100, each=tagged)
    options = {"slices": ["new-user"], "min_paired": 0.5}
    found = outcome(assert_no_regression, gather("v2", list(new)[9:]), replace(new, label="v1"), **options)
    assert not found.passed
    assert "Too few pairs in the slice 'new-user'" in text(found)


def test_a_named_slice_is_a_row_with_its_level():
    old, new = [[1, 1]] * 10 + [GOOD] * 90, [[1, 2]] * 10 + [GOOD] * 90
    [row] = [line.split() for line in gate(old, new, each=tagged, slices="new-user").lines if "new-user" in line]
    assert row[:5] == ["in", "'new-user'", "1.00", "1.50", "+0.50"]


@pytest.mark.parametrize("must_pass", ["r3", ["new-user"]])
def test_no_average_hides_a_must_pass_request(must_pass):
    old, new = [GOOD] * 200, [GOOD] * 3 + [[2, 2, 2, 1]] + [GOOD] * 196
    unguarded = gate(old, new, each=tagged)
    assert unguarded.passed
    assert "on the 1 changed list fell from 2.00 to 1.75" in unguarded.notes[0]
    found = gate(old, new, each=tagged, must_pass=must_pass)
    assert found.verdict == "regressed"
    assert "on must-pass r3, quality went from 2.00 to 1.75" in found.summary


@pytest.mark.parametrize("last", [[], [[2, 2, 2, "timeout"]]])
def test_a_must_pass_request_cannot_go_missing(last):
    assert gate([GOOD] * 20, [GOOD] * 19 + last, max_lost=0.5, min_paired=0.8).passed
    assert (
        gate([GOOD] * 20, [GOOD] * 19 + last, max_lost=0.5, min_paired=0.8, must_pass=["r19"]).verdict == "incomplete"
    )


@pytest.mark.parametrize("fault", ["timeout", "refused", "not_recorded", "fetch_failed", "fallback"])
def test_one_lost_score_never_passes_unless_allowed(fault):
    old, new = [GOOD] * 50, [GOOD] * 49 + [[2, 2, 2, fault]]
    found = gate(old, new)
    assert (found.passed, found.verdict) == (False, "incomplete")
    assert fault in found.summary
    assert {check["verdict"] for check in checks(found)} == {"incomplete"}
    assert "unscored part of 1 request (r49)" in text(gate(old, new, max_lost=0.01))


@pytest.mark.parametrize("last", [[], ["missing_input"] * 4])
def test_a_request_that_lost_every_score_never_passes(last):
    assert "lost scores" in gate([GOOD] * 200, [GOOD] * 199 + [last]).summary


def test_items_without_evidence_may_come_and_go_but_not_pile_up():
    gap = [2, 2, 2, "missing_input"]
    assert gate([gap] * 10 + [GOOD] * 30, [GOOD] * 28 + [gap] * 12).passed
    assert "lost scores" in gate([GOOD] * 40, [GOOD] * 28 + [gap] * 12).summary


def test_a_dimension_may_apply_to_part_of_the_set_but_not_to_none():
    blank = ["missing_input"]
    assert "no evidence on either side of 30 requests" in text(gate(*[[GOOD] * 5 + [blank] * 30] * 2))
    assert gate(*[[blank] * 30] * 2).verdict == "incomplete"


@pytest.mark.parametrize("new", [GOOD, [2, "timeout", "timeout", 2]])
def test_a_baseline_full_of_failures_never_passes(new):
    found = gate([[2, "timeout", "timeout", 2]] * 20, [new] * 20, each=lambda n: {"items": list("abcd")})
    assert "Too few pairs for quality: 50%" in found.summary


def test_an_item_that_the_baseline_failed_to_score_is_not_a_fall():
    old, new = [[2] * 9 + ["timeout"]] * 20, [[2] * 9 + [0]] * 20
    assert gate(old, new, each=lambda n: {"items": list("abcdefghij")}).verdict == "held"


@pytest.mark.parametrize("broken", [1, 30])
def test_a_recommender_error_never_passes(broken):
    old = run("v1", [GOOD] * 30)
    new = [replace(one, dimensions={}, error="KeyError: 'u7'") if n < broken else one for n, one in enumerate(old)]
    found = outcome(assert_no_regression, gather("v2", new), old, dimensions=["quality"], margin={"quality": 0.1})
    assert not found.passed
    assert f"failed on {broken} of 30 requests" in found.summary
    assert "KeyError: 'u7'" in found.summary


def test_other_samples_are_listed_and_left_unpaired():
    old = run("v1", [GOOD] * 20)
    new = run("v2", [[0, 0]] + [GOOD] * 20, each=lambda n: {"query": "tents"} if n == 0 else {})
    found = assert_no_regression(gather("v2", (one for one in new if one.request.id != "r1")), old, min_paired=0.9)
    assert found.notes == [
        "Not compared: 1 dropped (r1); 1 added (r20); 1 with another user state, time or query (r0)."
    ]


@pytest.mark.parametrize(("before", "after"), [(20, 19), (20, 15), (4, 20), (1, 1), (0, 5), (5, 0), (0, 0)])
def test_too_few_pairs_never_pass(before, after):
    assert gate([GOOD] * before, [GOOD] * after).verdict == "incomplete"


def test_a_dimension_on_one_side_only_never_passes_unless_left_out():
    one = run("one", [GOOD] * 5)
    two = gather("two", (result(f"r{n}", [(evaluator(), GOOD), (evaluator("novelty"), GOOD)]) for n in range(5)))
    assert "novelty is in two but was not judged now" in outcome(assert_no_regression, one, two).summary
    assert "one has no novelty scores" in outcome(assert_no_regression, two, run("one", [[1] * 4] * 5)).summary
    assert assert_no_regression(one, two, dimensions="quality").verdict == "held"


def test_scores_that_move_on_their_own_are_tested_and_called_out():
    found = gate([GOOD] * 20, [[2, 2, 1, 1]] * 20, each=lambda n: {"items": list("abcd")})
    assert found.verdict == "regressed"
    assert "the judge is not repeatable" in text(found)


def test_a_baseline_of_mixed_evaluators_is_refused():
    mixed = gather("v1", (result(f"r{n}", [(evaluator(model=model), GOOD)]) for n, model in enumerate("aab")))
    with pytest.raises(RecjudgeError, match="2 different evaluators"):
        assert_no_regression(run("v2", [GOOD] * 3), mixed)


def test_the_order_of_requests_changes_nothing():
    old, new = run("v1", noisy(7, 30)), run("v2", noisy(8, 30))
    shuffled = gather("v2", reversed(list(new)))
    assert text(outcome(assert_no_regression, shuffled, old)) == text(outcome(assert_no_regression, new, old))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({name: float("nan")}, "is nan") for name in ("margin", "zero_margin", "alpha", "min_paired", "max_lost")),
        ({"margin": 2}, "below 2"),
        ({"margin": -0.1}, "at least 0"),
        ({"margin": "0.1"}, "Give a number"),
        ({"margin": {"qualty": 0.1}}, "Did you mean 'quality'"),
        ({"alpha": 0}, "alpha is 0"),
        ({"alpha": 0.95}, "below 0.5"),
        ({"dimensions": []}, "nothing would be tested"),
        ({"dimensions": ["qualty"]}, "Did you mean 'quality'"),
        ({"slices": ["new-users"]}, "Did you mean 'new-user'"),
        ({"must_pass": ["r99"]}, "not a request id or tag"),
    ],
)
def test_mistaken_arguments_are_refused(options, message):
    with pytest.raises(RecjudgeError, match=message):
        gate([GOOD] * 3, [GOOD] * 3, each=tagged, **options)


def test_only_two_runs_can_be_compared():
    today = run("v2", [GOOD] * 3)
    with pytest.raises(RecjudgeError, match="own baseline"):
        assert_no_regression(today, today)
    with pytest.raises(RecjudgeError, match="rec_run"):
        assert_no_regression(today.results["r0"], today)


def test_dropping_bad_items_for_nothing_is_called_out():
    found = gate([[2, 1, 1, 0]] * 5, [[2]] * 5)
    assert found.verdict == "regressed"
    assert "the lists are shorter (items per list fell from 4.00 to 1.00)" in found.summary


def test_a_run_with_no_scores_never_passes():
    bare = [replace(one, dimensions={}) for one in run("v1", [GOOD] * 3)]
    assert "Nothing was judged" in outcome(assert_no_regression, gather("v2", bare), gather("v1", bare)).summary


def generated(label, answer, score, model="a"):
    by = evaluator("f1", high=1, levels=False, scope="request", model=model)
    results = (result(f"r{n}", [(by, [score + n / 100])], items=["x"]) for n in range(8))
    changes = {"items": [], "generations": [answer]}
    return gather(label, (replace(one, request=one.request.model_copy(update=changes)) for one in results))


def test_generations_are_lists_too():
    found = outcome(assert_no_regression, generated("v2", "b", 0.5), generated("v1", "a", 0.7))
    assert (found.verdict, found.data["pairing"]["counts"]["lists_changed"]) == ("regressed", 8)


@pytest.mark.parametrize(("answer", "verdict"), [("a", "unreviewed"), ("b", "incomplete")])
@pytest.mark.parametrize("score", [0.5, 0.9])
def test_a_continuous_measure_from_another_judge_is_not_the_same_scale(answer, verdict, score):
    found = outcome(assert_no_regression, generated("v2", answer, score, "b"), generated("v1", "a", 0.7))
    assert found.verdict == verdict


def test_a_hit_or_miss_measure_is_told_once():
    hit = evaluator("hit", high=1, levels=False, scope="list")
    swapped = gate([[1], [0]] * 20, [[0], [1]] * 20, hit)
    assert "hides" not in text(swapped)
    fallen = gate([[1]] * 40, [[0], [1], [1], [1]] * 10, hit)
    assert fallen.verdict == "regressed"
    assert "lowest scores" not in text(fallen)


def test_a_zero_margin_is_still_held_on_a_hit_or_miss_measure():
    hit = evaluator("hit", high=1, levels=False, scope="list")
    scores = [[1]] * 40, [[0], [1], [1], [1]] * 10
    assert gate(*scores, hit, margin=0.6).verdict == "held"
    assert gate(*scores, hit, margin=0.6, zero_margin=0.01).verdict == "regressed"
