"""Who was hit: the search for groups, slices by attribute, and how far a change spreads."""

import json
from statistics import fmean

import pytest

from pytest_recjudge import RecjudgeError, assert_no_regression
from tests.regression.runs import gather, outcome, text

from .people import checks, diagnosis, feed, gate, names, next_step, people, usual, with_fields

CONTROL = people("control")


def android(n):
    return n % 4 == 0


def test_the_group_is_found_with_its_size_its_gap_and_its_feeds():
    new = people("new", hit=android)
    found = gate(CONTROL, new)
    [group] = diagnosis(found)["groups"]
    assert (group["name"], group["requests"], group["share"]) == ("platform = android", 24, 0.25)
    assert found.summary.endswith("Hit hardest: platform = android.")

    def mean(arm, inside):
        return fmean(one["quality"].score for n, one in enumerate(arm) if android(n) is inside)

    gap = (mean(new, True) - mean(CONTROL, True)) - (mean(new, False) - mean(CONTROL, False))
    [effect] = group["effects"]
    assert effect["gap"]["value"] == pytest.approx(gap)
    assert effect["gap"]["low"] < -1 < effect["gap"]["high"] < 0
    # Wider than the 1.96 standard errors of a group that was named beforehand.
    assert effect["gap"]["high"] - gap > 2.5 * effect["gap"]["se"]
    assert all(android(int(one["case"][-3:])) for one in group["feeds"] + group["control_feeds"])
    assert group["feeds"][0]["after"] == min(one["quality"].score for one in new)
    json.dumps(found.data, allow_nan=False)


@pytest.mark.parametrize(
    ("each", "hit", "name"),
    [
        (usual, lambda n: n % 8 in (1, 3), "plan = free and platform = ios"),
        (usual, lambda n: usual(n)["attributes"]["age"] < 34, "age ≤ 33"),
        (lambda n: {"history": n % 4 * (n % 7 + 1)}, android, "history_length = 0"),
        (lambda n: {"tags": ["home"] + ["new"] * android(n)}, android, "tagged 'new'"),
        (lambda n: {"tags": ["a"] * (n % 2) + ["b"] * (n // 2 % 2)}, lambda n: n % 4 == 3, "tagged 'a' and tagged 'b'"),
        (lambda n: {"attributes": {"favourite": "abcd"[n % 4]}}, android, "favourite = a"),
        (lambda n: {"attributes": {"app": {"beta": android(n)}}}, android, "app.beta = true"),
        (lambda n: {"attributes": {"speaks": ["en", "de"][: 1 + android(n)]}}, android, "speaks has 'de'"),
        (lambda n: {"attributes": {"city": [None, "Oslo", 7, 7][n % 4]}}, android, "city is unknown"),
        (lambda n: {"attributes": {"topic": ["a and b", "a", "b", "c"][n % 4]}}, android, "topic = a and b"),
        (lambda n: {"attributes": {"focus": n % 48 / 49}}, lambda n: n % 48 >= 32, "focus ≥ 0.653061"),
    ],
)
def test_what_a_group_can_be_made_of(each, hit, name):
    arms = people("control", each=each), people("new", hit=hit, each=each)
    found = gate(*arms)
    assert names(found) == [name]

    [effect] = diagnosis(found)["groups"][0]["effects"]
    [sliced] = checks(gate(*arms, slices=name), slice=name, kind="mean")
    assert (sliced["before"], sliced["after"]) == pytest.approx((effect["before"], effect["after"]))


def test_groups_do_not_overlap():
    found = gate(CONTROL, people("new", hit=lambda n: android(n) or usual(n)["attributes"]["age"] < 26))
    first, second = diagnosis(found)["groups"]
    assert (first["name"], second["name"], second["outside"]) == ("platform = android", "age ≤ 25", [first["name"]])
    assert (first["requests"], second["requests"]) == (24, 12)
    assert "age ≤ 25, but not platform = android" in text(found)


def test_a_column_that_was_imported_with_each_item_is_a_group_but_an_items_own_attribute_is_not():
    def with_columns(arm):
        for n, one in enumerate(arm):
            platform = usual(n)["attributes"]["platform"]
            items = [
                item.model_copy(update={"attributes": {"platform": platform, "price": place + android(n)}})
                for place, item in enumerate(one.request.items)
            ]
            yield with_fields(one, items=items, user=None)

    found = gate(with_columns(CONTROL), with_columns(people("new", hit=android)), slices="platform")
    assert (names(found), diagnosis(found)["searched"]) == (["platform = android"], ["item.attributes.platform"])
    assert checks(found, slice="item.platform=android", kind="mean")[0]["verdict"] == "regressed"


@pytest.mark.parametrize(
    ("each", "words"), [(usual, "No group stands out, of"), (lambda n: {}, "There was nothing to group by")]
)
def test_a_fall_for_everybody_names_no_group_and_says_so(each, words):
    found = gate(people("control", each=each), people("new", hit=lambda n: True, each=each))
    assert (found.verdict, names(found)) == ("regressed", [])
    assert words in text(found)


def test_a_group_that_stood_still_while_the_others_gained_was_not_hit():
    assert names(gate(people("control", hit=lambda n: True), people("new", hit=android))) == []


def test_a_green_gate_warns_of_a_group_and_a_slice_makes_it_decide():
    control = people("control", hit=lambda n: n % 4 == 2)
    found = gate(control, people("new", hit=android), margin=0.3, allow=["few"])
    assert (found.passed, found.verdict) == (True, "inconclusive")
    assert found.summary.startswith("Look before you ship new: where platform = android, quality got worse")
    assert "Add slices=['platform = android']" in next_step(found)
    for slices in ("user.attributes.platform", "platform", ["platform=android"]):
        sliced = gate(control, people("new", hit=android), margin=0.3, allow=["few"], slices=slices)
        assert sliced.verdict == "regressed"
        assert "quality in 'platform=android' got worse" in sliced.summary


def test_a_group_that_may_be_chance_is_not_stated_as_fact():
    def each(n):
        return {"attributes": {"beta": android(n)}}

    found = gate(
        people("control", each=each), people("new", hit=lambda n: n % 4 == 0 and n < 36, each=each), margin=0.3
    )
    [group] = diagnosis(found)["groups"]
    assert 0.01 < group["p"] <= 0.05
    assert "Possibly hit: beta = true (24 requests, 25%). That may be chance" in text(found)
    assert "Hit hardest" not in text(found)


def test_past_a_size_a_sample_of_the_users_is_searched(monkeypatch):
    monkeypatch.setattr("pytest_recjudge._gates.diagnosis.population._MOST_ROWS", 200)
    found = gate(people("control", 300), people("new", 300, hit=android))
    assert names(found) == ["platform = android"]
    assert 150 < diagnosis(found)["sample"] < 250
    assert "in a random sample of" in text(found)


def test_a_number_is_sliced_into_bands_that_hold_everybody():
    slices = checks(gate(CONTROL, people("new"), slices="user.attributes.age"), kind="mean")[1:]
    assert [(one["slice"], one["difference"]["n"]) for one in slices] == [
        (f"age={low}..{low + 11}", 48) for low in (18, 30, 42, 54)
    ]


@pytest.mark.parametrize(
    ("slices", "message"),
    [("user.attributes.platfrom", "Did you mean 'user.attributes.platform'"), ("platform=andriod", "mean 'android'")],
)
def test_a_misspelt_slice_is_refused(slices, message):
    with pytest.raises(RecjudgeError, match=message):
        gate(CONTROL, people("new"), slices=slices)


def test_what_the_treatment_changed_is_never_a_group():
    def each(churns):
        return lambda n: {"attributes": {"state": "idle" if churns(n) else "busy", "clicks_today": n % 4}}

    def churns(n):
        return n % 2 == 0

    found = gate(people("control", each=each(lambda n: n % 12 == 0)), people("new", hit=churns, each=each(churns)))
    assert names(found) == []
    assert list(diagnosis(found)["left_out"]) == ["clicks_today", "state"]


def test_a_history_counts_as_it_was_at_the_users_first_request():
    """Users who are hit stop reading, so on their later visits a short history would seem to explain the harm."""

    def visits(arm, hit):
        def each(n):
            return {"user": f"{arm}{n // 4}", "history": 5 + n % 4 * (not hit(n))}

        return people(arm, 160, hit=hit, each=each)

    found = gate(visits("control", lambda n: False), visits("new", lambda n: n < 40))
    assert (diagnosis(found)["searched"], diagnosis(found)["left_out"]) == ([], {})


@pytest.mark.parametrize(
    ("old", "new", "spread"),
    [
        ([[2]] * 100, [[0]] * 30 + [[2]] * 70, "concentrated"),
        ([[2] * 4] * 100, [[0] * 4] * 30 + [[2] * 4] * 70, "concentrated"),
        ([[2]] * 100, [[1]] * 80 + [[2]] * 20, "broad"),
        # Everybody is a little worse off, so some cross each border between levels.
        ([[0]] * 20 + [[1]] * 80 + [[2]] * 100, [[0]] * 50 + [[1]] * 90 + [[2]] * 60, "broad"),
    ],
)
def test_broad_or_concentrated(old, new, spread):
    def arm(name, lists):
        return [feed(f"{name}{n}", scores, arm=name) for n, scores in enumerate(lists)]

    assert f"The change in quality is {spread}" in text(gate(arm("control", old), arm("new", new)))


def version(label, change=lambda n, one: one):
    return gather(label, [change(n, with_fields(one, arm=None)) for n, one in enumerate(CONTROL)])


def shelved(one, categories):
    items = [
        item.model_copy(update={"category": category, "author": f"{category} desk"})
        for item, category in zip(one.request.items, categories, strict=False)
    ]
    return with_fields(one, items=items)


def test_a_red_regression_says_who_was_hit_and_what_gained_exposure():
    def ruined(n, one):
        if not android(n):
            return shelved(one, "abcd")
        return shelved(feed(one.request.id, [0] * 4, **usual(n)), "aaab")

    old = version("v1", lambda n, one: shelved(one, "abcd"))
    found = outcome(assert_no_regression, version("v2", ruined), old)
    assert names(found) == ["platform = android"]
    assert "The change in quality is concentrated" in text(found)
    assert "Exposure by category, gained: a 25.0% to 37.5%; lost: c 25.0% to 18.8%, d 25.0% to 18.8%." in found.lines
    assert "Exposure by author, gained: a desk 25.0% to 37.5%" in text(found)
    assert assert_no_regression(version("v2"), version("v1")).data["diagnosis"] is None


def test_a_collapse_for_everybody_is_not_blamed_on_those_who_had_most():
    old = version("v1", lambda n, one: feed(one.request.id, [1 + android(n)] * 4, **usual(n)))
    new = version("v2", lambda n, one: shelved(feed(one.request.id, [0] * 4, **usual(n)), "abcd"))
    found = outcome(assert_no_regression, new, old)
    assert names(found) == []
    assert "The change in quality is broad" in text(found)


def test_a_broken_fact_has_its_group_too():
    def with_repeats(n, one):
        return with_fields(one, items=one.request.items[:2] * 2) if android(n) else one

    paired = outcome(assert_no_regression, version("v2", with_repeats), version("v1"))
    unpaired = gate(CONTROL, [with_repeats(n, one) for n, one in enumerate(people("new"))])
    for found in (paired, unpaired):
        [group] = diagnosis(found)["groups"]
        assert (group["name"], group["effects"][0]["name"]) == ("platform = android", "repeated items per list")
