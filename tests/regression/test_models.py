"""Better, worse and retrained models: the primary measure, and what may be traded for it."""

import random

import pytest

from pytest_recjudge import Item, assert_no_regression, evaluate

from .runs import outcome, text

pytestmark = pytest.mark.usefixtures("project")

USERS = 100


def requests(users=USERS):
    return [{"id": f"r{n}", "user": {"id": n, "history": [f"old{n}"]}, "truth": [f"liked{n}"]} for n in range(users)]


def model(hits, *, filler=lambda user, place: f"{user}-{place}"):
    """Shows the users in `hits` what they went on to like."""

    def recommend(request):
        user = int(request.user.id)
        first = f"liked{user}" if user in hits else f"miss{user}"
        return [Item(id=item, attributes={"popularity": 5}) for item in [first, filler(user, 1), filler(user, 2)]]

    return recommend


def gate(old, new, dimensions=("hit@3",), users=USERS, **options):
    before, after = (evaluate(requests(users), list(dimensions), recommender=one) for one in (old, new))
    return outcome(assert_no_regression, after, before, **options)


def same_for_all(user, place):
    return f"hit-song-{place}"


BASE = model(range(30))
#: 18 users lose their hit, and 10 gain one.
WORSE = model(range(18, 40))


def test_a_likely_drop_of_the_primary_measure_fails():
    found = gate(BASE, WORSE)
    assert (found.passed, found.verdict) == (False, "probably_worse")
    assert "hit@3 fell from 0.300 to 0.220 (-27%)" in found.summary
    assert "recjudge accept" in found.lines[0]
    assert gate(WORSE, BASE).passed


def test_as_many_hits_won_as_lost_are_no_sign_of_harm():
    assert gate(BASE, model(range(14, 44))).verdict == "inconclusive"


def test_two_lost_hits_are_no_trend():
    found = gate(model(range(4)), model(range(2)))
    assert found.passed
    assert "must_pass" not in text(found)


def test_the_first_metric_against_truth_leads_and_the_others_need_clear_evidence():
    found = gate(BASE, WORSE, ["popularity", "recall@3", "hit@3"])
    verdicts = {one["dimension"]: one["verdict"] for one in found.data["dimensions"]}
    assert verdicts == {"popularity": "held", "recall@3": "probably_worse", "hit@3": "inconclusive"}
    assert found.data["table"][0]["name"] == found.data["primary"] == "recall@3"


def test_the_truth_is_checked_though_the_test_does_not_name_it():
    found = gate(BASE, WORSE, ["popularity"])
    assert (found.verdict, found.data["primary"]) == ("probably_worse", "truth")
    assert "truth (ndcg@3) fell from 0.300 to 0.220" in found.summary
    assert not gate(BASE, WORSE, ["popularity"], margin=0.5).passed
    assert gate(BASE, WORSE, ["popularity"], margin={"truth": 0.1}).passed
    assert "switched off: truth" in text(gate(BASE, WORSE, ["popularity"], allow="truth"))


def test_a_style_is_the_trade_off_of_a_better_model_and_blocks_any_other():
    better = gate(BASE, model(range(60), filler=same_for_all))
    assert better.verdict == "held"
    assert "(+100%). Its trade-off: users get more alike lists." in better.summary
    assert gate(BASE, model(range(30), filler=same_for_all)).verdict == "regressed"


def test_a_bug_or_a_named_dimension_blocks_a_better_model():
    repeating = gate(BASE, model(range(60), filler=lambda user, place: f"{user}-again"))
    assert "hit@3 rose from 0.30 to 0.60 (+100%), but the lists repeat items" in repeating.summary
    assert not repeating.passed
    assert not gate(BASE, model(range(60), filler=same_for_all), ["hit@3", "personalization"]).passed


def test_a_proxy_is_no_gain_beside_a_fall_in_the_primary_measure():
    found = gate(model(range(30), filler=same_for_all), model(range(1, 30)), ["hit@3", "personalization"])
    assert found.passed
    assert found.data["dimensions"][1]["after"] > found.data["dimensions"][1]["before"]
    assert "a gain" not in text(found).lower()


def trained(*shares, users=500):
    """A training run for each share of users with a hit."""
    return [model(set(random.Random(share).sample(range(users), round(share * users)))) for share in shares]


def test_the_luck_of_a_seed_is_neither_a_regression_nor_a_gain():
    lucky, unlucky = trained(0.62, 0.4, 0.51), trained(0.36, 0.58, 0.44)
    assert gate(lucky[0], unlucky[0], users=500).verdict == "regressed"
    assert gate(lucky, unlucky, users=500).verdict == "inconclusive"
    assert "a gain" not in text(gate(unlucky, lucky, users=500))


def test_one_side_with_several_training_runs_lends_the_other_its_spread():
    assert gate(trained(0.55), trained(0.36, 0.62, 0.52), users=500).verdict == "inconclusive"


def test_a_worse_recipe_fails_through_the_spread_of_its_training_runs():
    old, new = trained(0.52, 0.48, 0.5), trained(0.32, 0.28, 0.3)
    assert gate(old, new, users=500).verdict == "regressed"


def test_a_bug_in_any_training_run_is_red():
    broken = model(range(30), filler=lambda user, place: f"old{user}" if place == 1 else "other")
    assert "what users have seen" in gate(BASE, [model(range(30)), broken]).summary


@pytest.mark.parametrize("old", [(0.5,), (0.52, 0.48, 0.5)])
def test_a_training_run_that_failed_cannot_hide_in_the_spread_that_it_makes(old):
    found = gate(trained(*old), trained(0.51, 0.02, 0.49), users=500)
    assert found.verdict == "regressed"
    assert "hit@3 in the worst training run fell from" in found.summary
    assert gate(trained(0.51, 0.02, 0.49), trained(*old), users=500).passed
