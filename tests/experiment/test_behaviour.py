"""Signals beside the scores, and guardrails."""

import pytest

from pytest_recjudge import Item, RecjudgeError
from pytest_recjudge._gates.checks.check import FALL, RISE
from pytest_recjudge._gates.experiment.signals import usual_worse
from tests.regression.runs import text

from .people import checks, diagnosis, gate, names, people, with_fields


def logged(arm, did):
    """`did` gives the signals of the nth request's item at each place."""
    feeds = []
    for n, one in enumerate(people(arm)):
        behavior = {item.id: did(n, place) for place, item in enumerate(one.request.items)}
        feeds.append(with_fields(one, behavior={item: signals for item, signals in behavior.items() if signals}))
    return feeds


def half(signal):
    return lambda n, place: {signal: place % 2}


def test_a_signal_is_a_guardrail_by_default():
    arms = logged("control", half("click")), logged("new", lambda n, place: {"click": place == 1})
    found = gate(*arms, margin=0.5)
    assert (found.verdict, found.summary) == ("regressed", "Don't ship new: clicks fell 50% (0.50 to 0.25).")
    assert gate(*arms, margin={"quality": 0.5, "click": 0.3}, strict=True).passed
    assert gate(*arms, margin=0.5, guardrails={"click": "ignore"}, strict=True).passed
    assert not gate(*arms, margin=0.5, guardrails=[]).passed


@pytest.mark.parametrize(
    ("names", "worse"),
    [
        ("click is_clicked dwell_s watchTime add_to_cart purchases revenue rating 点赞", FALL),
        ("dislike not_interested hidden unfollow order_cancelled skipped 不感兴趣", RISE),
        ("time_to_click click_position click_ts order_returned no_click scroll_depth action score", None),
    ],
)
def test_which_way_is_worse_is_known_only_from_a_plain_name(names, worse):
    assert {name: usual_worse(name) for name in names.split()} == dict.fromkeys(names.split(), worse)


def test_a_signal_of_unknown_direction_is_shown_and_decides_nothing():
    found = gate(logged("control", half("scrolls")), logged("new", lambda n, place: {"scrolls": 0}), margin=0.5)
    assert found.verdict == "passed"
    assert "scrolls fell from 0.50 to 0.00 (-100%), which decides nothing" in text(found)
    assert "guardrails={'scrolls': 'higher'}" in text(found)


def test_a_signal_can_be_the_goal():
    fewer, more = (lambda n, place: {"click": place == 1}), half("click")
    found = gate(logged("control", fewer), logged("new", more), margin=0.5, goals="click")
    assert found.summary == "Ship new: clicks rose 100% (0.25 to 0.50), and the rest held."
    assert gate(logged("control", more), logged("new", more), margin=0.5, goals="click").verdict == "missed"
    assert gate(logged("control", more), logged("new", fewer), margin=0.5, goals="click").verdict == "missed"


@pytest.mark.parametrize(("clicked", "verdict"), [(1, "regressed"), (3, "passed")])
def test_a_style_is_a_trade_off_only_where_users_gained(clicked, verdict):
    def pinned(one):
        items = [Item(id="pinned", title="Pinned"), *one.request.items[1:]]
        return with_fields(one, items=items, behavior={item.id: {"click": 1} for item in items[:clicked]})

    found = gate(logged("control", lambda n, place: {"click": place == 1}), map(pinned, people("new")), margin=0.5)
    assert found.verdict == verdict
    assert "users get more alike lists" in found.summary


def test_a_guardrail_that_may_have_fallen_fails_only_under_strict():
    def clicks(most):
        return lambda n, place: {"click": n < most}

    arms = logged("control", clicks(48)), logged("new", clicks(44))
    found = gate(*arms, margin=0.5)
    assert (found.passed, found.verdict) == (True, "inconclusive")
    assert found.summary == "Look before you ship new: clicks fell 8% (0.50 to 0.46), which may be chance."
    assert not gate(*arms, margin=0.5, strict=True).passed

    # With no sign of harm, only one that is named must be shown to hold.
    alike = logged("control", clicks(48)), logged("new", clicks(48))
    assert gate(*alike, margin=0.5).verdict == "passed"
    assert gate(*alike, margin=0.5, guardrails="click").verdict == "inconclusive"


@pytest.mark.parametrize(("signal", "guardrails"), [("disliked", []), ("sent_back", {"sent_back": "lower"})])
def test_more_of_what_is_unwanted_is_harm(signal, guardrails):
    def none(n, place):
        return {signal: 0}

    options = {"margin": 0.5, "guardrails": guardrails}
    assert gate(logged("control", none), logged("new", half(signal)), **options).verdict == "regressed"
    assert gate(logged("control", half(signal)), logged("new", none), **options).verdict == "passed"


def test_a_guardrail_that_one_arm_did_not_log_never_passes():
    found = gate(logged("control", half("click")), people("new"), margin=0.5)
    assert (found.passed, found.verdict) == (False, "incomplete")
    assert "click cannot be tested: it was not logged in new" in found.summary


def test_a_column_that_one_log_lacks_is_not_taken_for_zeros():
    def with_dislikes(zeros):
        return lambda n, place: {"click": 1} | ({"dislike": n % 2} if zeros or n % 2 else {})

    new = logged("new", lambda n, place: {"click": 1})
    assert "dislike cannot be tested" in gate(logged("control", with_dislikes(True)), new, margin=0.5).summary
    assert "dislike fell 100%" in gate(logged("control", with_dislikes(False)), new, margin=0.5).summary


@pytest.mark.parametrize(
    ("guardrails", "message"), [("clicks", "Did you mean 'click'"), ({"click": "up"}, "cannot be 'up'")]
)
def test_a_mistaken_guardrail_is_refused(guardrails, message):
    with pytest.raises(RecjudgeError, match=message):
        gate(logged("control", half("click")), logged("new", half("click")), guardrails=guardrails)


def test_an_absent_rating_is_unknown_and_an_absent_click_is_none():
    control = logged("control", lambda n, place: {"rating": 4, "click": 1} if place < 2 else {})
    new = logged("new", lambda n, place: {"rating": 5, "click": 1} if place < 1 else {})
    found = gate(control, new, margin=0.5)
    shifts = {one["name"]: (one["before"], one["after"]) for one in checks(found, kind="signal")}
    assert shifts == {"click": (0.5, 0.25), "rating": (4, 5)}


def test_clicks_that_collapse_in_one_group_name_it_and_fail_its_slice():
    control = logged("control", half("click"))
    new = logged("new", lambda n, place: {"click": [0, place % 2, 1, place % 2][n % 4]})
    found = gate(control, new, margin=0.5)
    assert names(found) == ["platform = android"]
    click, quality = diagnosis(found)["groups"][0]["effects"]
    assert (click["name"], click["before"], click["after"], click["hit"]) == ("click", 0.5, 0, True)
    assert (quality["name"], quality["hit"]) == ("quality", False)
    assert (found.verdict, found.data["decisions"][0]["tone"]) == ("inconclusive", "warn")
    assert "where platform = android, clicks fell 100% (0.50 to 0.00)" in found.summary
    sliced = gate(control, new, margin=0.5, slices="platform")
    assert "clicks in 'platform=android' fell 100%" in sliced.summary
    [regressed] = checks(sliced, verdict="regressed")
    assert {int(case[-3:]) % 4 for case in regressed["examples"]} == {0}
