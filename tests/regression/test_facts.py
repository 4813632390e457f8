"""Facts of the lists, under a judge that likes everything."""

import random
import shutil
import subprocess
import sys

import pytest

from pytest_recjudge import Item, RecjudgeError, Request, Result, User, assert_experiment, assert_no_regression
from pytest_recjudge._scoring.run import Scores

from ..conftest import CHECKOUT
from .runs import evaluator, gather, judgment, outcome, text

CATALOGUE = [
    Item(id=f"i{n}", title=f"Post {n}", category=f"c{n % 12}", author=f"a{n % 40}", attributes={"price": n})
    for n in range(600)
]
QUALITY = evaluator()


def feeds(label, change=None, *, users=range(100), seed=0, arm=None):
    results = []
    for user in users:
        history, pool = CATALOGUE[user : user + 5], CATALOGUE[:user] + CATALOGUE[user + 5 :]
        items = random.Random(f"{seed}:{user}").sample(pool, 10)
        request = Request(id=f"r{user}", user=User(id=f"u{user}", history=history), items=items, arm=arm)
        if change:
            request = request.model_copy(update={"items": change(user, request)})
        judgments = [judgment(request.id, QUALITY.dimension, item, n, 2) for n, item in enumerate(request.items, 1)]
        results.append(Result("feed", request, {"quality": Scores(QUALITY, judgments)}))
    return gather(label, results)


def unseen(items, request):
    return [item for item in dict.fromkeys(one.id for one in items) if item not in {h.id for h in request.user.history}]


def from_ids(ids):
    return [CATALOGUE[int(id_[1:])] for id_ in ids][:10]


def without(**fields):
    return lambda user, request: [item.model_copy(update=fields) for item in request.items]


FAULTS = {
    "cut to half": (lambda user, r: r.items[:5], "length", "the lists are shorter"),
    "a few cut short": (lambda user, r: r.items[:1] if user % 5 == 0 else r.items, "length", "the lists are shorter"),
    "repeats": (lambda user, r: [*r.items[:9], r.items[0]] if user % 5 == 0 else r.items, "repeats", "repeat items"),
    "seen": (lambda user, r: [*r.items[:9], r.user.history[0]], "seen", "what users have seen"),
    "no author": (without(author=None), "fields", "items with author"),
    "blank titles": (without(title=" "), "fields", "items with title"),
    "no price": (without(attributes={}), "fields", "items with attributes.price"),
    "sorted": (lambda user, r: sorted(r.items, key=lambda item: item.category), "category_runs", "bunched"),
    "pinned": (lambda user, r: from_ids(unseen([CATALOGUE[-1], *r.items], r)), "sameness", "more alike lists"),
    "small pool": (lambda user, r: random.Random(user).sample(CATALOGUE[300:400], 10), "sameness", "more alike"),
}


@pytest.mark.parametrize(("change", "fact", "words"), FAULTS.values(), ids=FAULTS)
def test_a_broken_list_is_red_and_can_be_allowed(change, fact, words):
    old, new = feeds("v1"), feeds("v2", change)
    found = outcome(assert_no_regression, new, old)
    assert found.verdict == "regressed"
    assert words in found.summary
    assert "recjudge accept" in found.lines[0]
    assert "allow" not in text(found)
    allowed = assert_no_regression(new, old, allow=[fact], strict=True)
    assert (allowed.verdict, allowed.notes[-1]) == ("held", f"These checks are switched off: {fact}.")


@pytest.mark.parametrize(("change", "fact", "words"), FAULTS.values(), ids=FAULTS)
def test_an_experiment_checks_the_same_facts_between_arms(change, fact, words):
    control = feeds("v1", arm="control", users=range(100))
    treatment = feeds("v1", change, arm="new", users=range(100, 200))
    both = gather("v1", [*control, *treatment])
    assert words in outcome(assert_experiment, both).summary
    assert assert_experiment(both, allow=[fact]).passed


@pytest.mark.parametrize("users", [6, 20, 100])
def test_other_random_lists_seldom_break_a_fact(users):
    old = feeds("v1", users=range(users))
    gates = [outcome(assert_no_regression, feeds("v2", users=range(users), seed=seed), old) for seed in range(1, 21)]
    assert sum(not gate.passed for gate in gates) <= 1


def test_longer_lists_are_not_more_alike():
    def longer(user, request):
        return request.items + [item for item in CATALOGUE[400:420] if item not in request.items]

    assert assert_no_regression(feeds("v2", longer), feeds("v1"), strict=True).verdict == "held"


def test_an_attribute_that_few_items_had_may_vanish():
    def sponsored(user, request):
        return [request.items[0].model_copy(update={"attributes": {"price": 1, "sponsored": True}}), *request.items[1:]]

    assert assert_no_regression(feeds("v2"), feeds("v1", sponsored), strict=True).verdict == "held"


def repeating(users):
    return lambda user, request: [*request.items[:9], request.items[0]] if user < users else request.items


@pytest.mark.parametrize(("users", "verdict"), [(1, "held"), (2, "inconclusive"), (3, "regressed")])
def test_a_flaw_that_the_baseline_never_had_is_never_passed_in_silence(users, verdict):
    found = outcome(assert_no_regression, feeds("v2", repeating(users)), feeds("v1"))
    assert found.verdict == verdict
    assert "the lists repeat items" in text(found)
    assert "r0 (#10 “Post 591”)" in text(found)
    assert "needed" not in text(found)


@pytest.mark.slow
def test_a_new_check_is_the_one_file_that_the_manual_shows(tmp_path):
    package = shutil.copytree(CHECKOUT / "pytest_recjudge", tmp_path / "pytest_recjudge")
    manual = (CHECKOUT / "docs/architecture.md").read_text(encoding="utf-8")
    (package / "_gates/checks/lists/seen_on_top.py").write_text(manual.split("```python\n")[1].split("```")[0])
    script = """
from pytest_recjudge import assert_no_regression, evaluate
requests = [{"id": n, "user": {"id": n, "history": [f"a{n}"]}, "items": [f"b{n}", f"a{n}"]} for n in range(9)]
requests = [request | {"truth": request["items"]} for request in requests]
old, new = (evaluate(requests, ["hit@2"], recommender=lambda r: r.items[::step]) for step in (1, -1))
assert_no_regression(new, old, allow=["seen_on_top"])
assert_no_regression(new, old)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "but the lists open with a seen item (seen first items rose from 0.00 to 1.00)" in done.stderr


def test_only_known_changes_can_be_allowed():
    with pytest.raises(RecjudgeError, match="Did you mean 'length'"):
        assert_no_regression(feeds("v2"), feeds("v1"), allow=["lenght"])
