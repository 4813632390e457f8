import math

import pytest

from pytest_recjudge import Judgment, RecjudgeError, Result, assert_scores
from tests.support.runs import result, run


def failure(*args, **kwargs):
    with pytest.raises(AssertionError) as raised:
        assert_scores(*args, **kwargs)
    return raised.value


def test_a_floor_holds_at_its_value_and_fails_below():
    assert assert_scores(result(fit=[0, 1, 2]), {"fit": 1}).data["dimensions"]["fit"]["score"] == 1
    assert "fit is 1.00, below the floor of 1.01" in str(failure(result(fit=[0, 1, 2]), {"fit": 1.01}))


def test_a_failure_lists_the_worst_first_with_what_decided_it():
    assert str(failure(result(fit=[1, 2, 0]), {"fit": 1.5})).split("\n") == [
        "feed/r1: fit is 1.00, below the floor of 1.5",
        "  r1 #3 “Title 3”  fit = 0 (model): because 0",
        "  r1 #1 “Title 1”  fit = 1 (model): because 1",
    ]


def test_a_failure_fits_a_screen():
    message = str(failure(run(*(result(f"r{n}", fit=[0] * 10) for n in range(50))), {"fit": 1}))
    assert message.endswith("… and 488 more")
    assert message.count("\n") < 20


def test_a_veto_is_not_hidden_by_a_good_composite():
    subject = result(fit=[2, 2], variety=0)
    assert assert_scores(subject, weights={"fit": 3, "variety": 1}, composite=1.5).data["composite"] == 1.5
    assert "veto: variety" in str(failure(subject, weights={"fit": 3, "variety": 1}, composite=1.5, veto="variety"))
    assert "composite is 1.000" in str(failure(subject, weights={"fit": 1, "variety": 1}, composite=1.5))


def test_share_of_zeros():
    assert assert_scores(result(fit=[0, 2, 2, 2]), max_zero_share={"fit": 0.25}).passed
    assert "25.0% of fit" in str(failure(result(fit=[0, 2, 2, 2]), max_zero_share={"fit": 0.2}))


def test_top_k_looks_only_at_the_first_positions():
    assert assert_scores(result(fit=[2, 2, 0, None]), {"fit": 2}, veto=["fit"], top_k=2).passed
    failure(result(fit=[0, 2, 2, 2]), {"fit": 1.5}, top_k=2)
    with pytest.raises(RecjudgeError, match="Positions mean nothing"):
        assert_scores(result(request={"ordered": False}, fit=[2]), {"fit": 1}, top_k=1)


def test_a_run_weighs_requests_equally():
    assert assert_scores(run(result("a", fit=[0] * 9), result("b", fit=[2])), {"fit": 1}).passed


def test_an_outage_is_not_reported_as_a_low_score():
    error = failure(result(fit=[2, None, None]), {"fit": 1})
    assert error.gate.verdict == "incomplete"
    assert "not a low score: the judge failed on 2 of 3" in str(error)
    assert "judge_failed (timeout): no reply [and 1 other alike]" in str(error)
    assert "below the floor" not in str(error)


def test_coverage_can_be_relaxed_but_nothing_never_passes():
    assert assert_scores(result(fit=[2, "missing_input"]), {"fit": 2}, min_coverage=0.5).passed
    assert "evidence is absent for 1" in str(failure(result(fit=[2, "missing_input"]), {"fit": 2}))
    for check in ({"floors": {"fit": 0}}, {"veto": ["fit"]}, {"weights": {"fit": 1}, "composite": 0}):
        failure(result(fit=[None]), min_coverage=0, **check)
        failure(run(), min_coverage=0, **check)


def test_a_request_without_a_list_fails_the_run():
    broken = Result("feed", result("b").request, {}, "the recommender returned an empty list")
    assert "b: the recommender returned an empty list" in str(failure(run(result(fit=[2]), broken), {"fit": 1}))
    failure(broken, {"fit": 0}, min_coverage=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to check"),
        ({"floors": {"fti": 1}}, "Did you mean 'fit'"),
        ({"floors": {"fit": math.nan}}, "finite"),
        ({"floors": {"fit": None}}, "finite"),
        ({"floors": [("fit", 1)], "top_k": 0}, "above 0"),
        ({"floors": {"fit": 1}, "min_coverage": 95}, "between 0 and 1"),
        ({"weights": {"fit": 1}}, "go together"),
    ],
)
def test_a_check_that_could_not_fail_is_refused(arguments, message):
    with pytest.raises(RecjudgeError, match=message):
        assert_scores(result(fit=[2]), **arguments)


@pytest.mark.parametrize(
    ("status", "score"), [("judge_failed", 0), ("scored", None), ("scored", math.nan), ("?", None)]
)
def test_a_score_and_a_status_cannot_contradict(status, score):
    with pytest.raises(ValueError, match="score"):
        Judgment(set="s", case="c", dimension="d", status=status, score=score)
