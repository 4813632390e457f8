"""Is the sample sound?"""

import pytest

from pytest_recjudge import RecjudgeError

from .people import feed, gate, next_step, people, treatment, with_fields

CONTROL = people("control", 200)


def test_a_treatment_of_which_only_the_best_was_logged_does_not_meet_its_goal():
    worse = people("new", 200, hit=lambda n: n % 10 == 0)
    best = sorted(worse, key=lambda one: -one["quality"].score)[:73]
    unplanned = gate(CONTROL, best, goals="quality")
    assert unplanned.verdict == "inconclusive"
    assert unplanned.summary == "Check the split before you ship new: new has 73 requests and control has 200."
    assert "split={'control': 73.3, 'new': 26.7}" in next_step(unplanned)
    for split in (0.5, {"control": 50, "new": 50}):
        found = gate(CONTROL, best, goals="quality", split=split)
        assert (found.passed, found.verdict, treatment(found)["goal"]) == (False, "incomplete", "incomplete")
        assert "27% of the two where 50% was planned" in found.summary


@pytest.mark.parametrize(
    ("split", "verdict", "start"),
    [(0.5, "incomplete", "Don't ship new: the split is broken."), (None, "regressed", "Check the split first:")],
)
def test_a_broken_split_leads_whatever_else_failed(split, verdict, start):
    found = gate(CONTROL, people("new", 90, hit=lambda n: True), split=split)
    assert found.verdict == verdict
    assert found.summary.startswith(start)


def test_a_dozen_requests_that_all_score_alike_are_no_plain_pass():
    found = gate(*([feed(f"{arm}{n}", [2] * 4, arm=arm) for n in range(6)] for arm in ("control", "new")))
    assert (found.verdict, found.summary) == ("inconclusive", "Look before you ship new: control has only 6 users.")


@pytest.mark.parametrize(("size", "split"), [(185, None), (185, 0.5), (24, {"control": 9, "new": 1}), (24, 0.1)])
def test_sizes_that_fit_pass_in_silence(size, split):
    found = gate(CONTROL, people("new", size), split=split, margin=0.5)
    assert (found.verdict, list(found.notes)) == ("passed", [])


def test_users_who_fit_the_split_while_their_requests_do_not_are_inconclusive():
    def visits(arm, each):
        return people(arm, 100 * each, each=lambda n: {"user": f"{arm}{n // each}"})

    found = gate(visits("control", 3), visits("new", 1), split=0.5, margin=0.5)
    assert found.verdict == "inconclusive"
    assert next_step(found).startswith("The users fit the split.")


def test_where_users_are_in_both_arms_the_requests_were_split():
    def each(n):
        return {"user": f"u{n % 20}"}

    arms = people("control", 180, each=each), people("new", 20, each=each)
    assert gate(*arms, split=0.1, margin=0.5).verdict == "passed"
    assert gate(*arms, split=0.5, margin=0.5).verdict == "incomplete"


def test_arms_whose_users_differ_are_warned_of():
    def arm(name, newcomers):
        return people(name, 100, each=lambda n: {"history": 0 if n < newcomers else 9})

    found = gate(arm("control", 10), arm("new", 50), margin=0.5)
    assert "the arms' users differ: history_length = 0 in 50% of new's requests and 10% of control's" in found.summary


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (50, "is 50"),
        ({"control": 1}, "no share for the arm 'new'"),
        ({"control": 1, "new": 0}, "The split of new is 0"),
        ({"control": 1, "new": 1, "lost": 1}, "'lost' is not an arm that has requests"),
    ],
)
def test_a_mistaken_split_is_refused(split, message):
    with pytest.raises(RecjudgeError, match=message):
        gate(CONTROL[:9], people("new", 9), split=split)


def test_what_every_item_of_one_arm_carries_is_no_difference_between_its_users():
    def stamped(arm):
        for one in people(arm):
            items = [item.model_copy(update={"attributes": {"build": arm}}) for item in one.request.items]
            yield with_fields(one, items=items)

    found = gate(stamped("control"), stamped("new"), margin=0.5)
    assert list(found.notes) == []
    assert treatment(found)["diagnosis"]["left_out"] == {"build": "the arms differ in it"}
