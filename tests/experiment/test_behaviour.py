"""Signals beside the scores, and guardrails."""

import pytest

from pytest_recjudge import RecjudgeError
from tests.regression.runs import text

from .people import diagnosis, gate, names, people, treatment, with_fields


def logged(arm, did):
    """`did` gives the signals of the nth request's item at each place."""
    feeds = []
    for n, one in enumerate(people(arm)):
        behavior = {item.id: did(n, place) for place, item in enumerate(one.request.items)}
        feeds.append(with_fields(one, behavior={item: signals for item, signals in behavior.items() if signals}))
    return feeds


def half(signal):
    return lambda n, place: {signal: place % 2}


def test_a_guardrail_makes_a_signal_decide():
    arms = logged("control", half("click")), logged("new", lambda n, place: {"click": 0})
    assert gate(*arms, margin=0.5, strict=True).passed
    found = gate(*arms, margin=0.5, guardrails=["click"])
    assert found.verdict == "regressed"
    assert "click fell from 0.50 to 0.00" in found.summary
    assert gate(*arms, margin={"quality": 0.5, "click": 0.6}, guardrails="click", strict=True).passed


def test_a_guardrail_that_may_have_fallen_fails_only_under_strict():
    def clicks(most):
        return lambda n, place: {"click": n < most}

    arms = logged("control", clicks(48)), logged("new", clicks(44))
    found = gate(*arms, margin=0.5, guardrails="click")
    assert (found.passed, found.verdict) == (True, "inconclusive")
    assert "click changed by" in "".join(found.notes)
    assert not gate(*arms, margin=0.5, guardrails="click", strict=True).passed


@pytest.mark.parametrize(("signal", "guardrails"), [("disliked", ["disliked"]), ("sent_back", {"sent_back": "lower"})])
def test_more_of_what_is_unwanted_is_harm(signal, guardrails):
    def none(n, place):
        return {signal: 0}

    options = {"margin": 0.5, "guardrails": guardrails}
    assert gate(logged("control", none), logged("new", half(signal)), **options).verdict == "regressed"
    assert gate(logged("control", half(signal)), logged("new", none), **options).verdict == "passed"


def test_a_guardrail_that_one_arm_did_not_log_never_passes():
    found = gate(logged("control", half("click")), people("new"), margin=0.5, guardrails="click")
    assert (found.passed, found.verdict) == (False, "incomplete")
    assert "click cannot be tested: it was not logged in new" in found.summary


@pytest.mark.parametrize(
    ("guardrails", "message"), [("clicks", "Did you mean 'click'"), ({"click": "up"}, "cannot be 'up'")]
)
def test_a_mistaken_guardrail_is_refused(guardrails, message):
    with pytest.raises(RecjudgeError, match=message):
        gate(logged("control", half("click")), logged("new", half("click")), guardrails=guardrails)


def test_an_absent_rating_is_unknown_and_an_absent_click_is_none():
    control = logged("control", lambda n, place: {"rating": 4, "click": 1} if place < 2 else {})
    new = logged("new", lambda n, place: {"rating": 5, "click": 1} if place < 1 else {})
    found = gate(control, new, margin=0.5, guardrails="rating")
    shifts = {one["name"]: (one["before"], one["after"]) for one in treatment(found)["behavior"]}
    assert shifts == {"click": (0.5, 0.25), "rating": (4, 5)}
    assert "rating rose, where one was given: 4 (on 192 items) to 5 (on 96)" in text(found)
    assert found.passed


def test_clicks_that_collapse_in_one_group_name_it_and_fail_its_slice():
    control = logged("control", half("click"))
    new = logged("new", lambda n, place: {"click": [0, place % 2, 1, place % 2][n % 4]})
    found = gate(control, new, margin=0.5)
    assert names(found) == ["platform = android"]
    click, quality = diagnosis(found)["groups"][0]["effects"]
    assert (click["name"], click["before"], click["after"], click["hit"]) == ("click", 0.5, 0, True)
    assert (quality["name"], quality["hit"]) == ("quality", False)
    sliced = gate(control, new, margin=0.5, guardrails="click", slices="platform")
    assert "click in 'platform=android' fell" in sliced.summary
    [regressed] = [check for check in treatment(sliced)["guardrails"] if check["verdict"] == "regressed"]
    assert [int(case[-3:]) % 4 for case in regressed["cases"]] == [0, 0, 0]
