import pytest

from pytest_recjudge import RecjudgeError, assert_judges_agree, evaluate
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator
from pytest_recjudge._scoring.run import Result, Scores

from ..support import runs
from .conftest import failure, record, requests, truthful

pytestmark = pytest.mark.slow

BOTH = ["main", "other"]


@pytest.fixture
def with_other(feed, judge_server):
    def run(reply, dimension="interest_match"):
        judge_server.reply = lambda call: reply(call) if call.body["model"] == "other" else truthful(call)
        return evaluate("feed", [dimension])

    return run


def test_names_and_runs_give_the_same_figures(with_other):
    run = with_other(lambda call: 2 if "Near chess" in call.evidence else truthful(call))
    other = evaluate("feed", ["interest_match"], judge="other")
    forms = [(run, BOTH), (run, "other"), (run, other), ([run, other],)]
    found = [assert_judges_agree(*form, at_least=0.9).data for form in forms]
    assert all(data == found[0] for data in found)
    assert found[0]["comparisons"][0]["drift"]["value"] == 1 / 32
    assert assert_judges_agree(run, BOTH).passed


def test_a_kinder_judge_drifts(with_other):
    run = with_other(lambda call: min(2, truthful(call) + 1))
    assert assert_judges_agree(run, BOTH, at_least=0.5).passed
    assert "drift +0.500" in failure(assert_judges_agree, run, BOTH, at_least=0.5, max_drift=0.2).summary
    assert failure(assert_judges_agree, run, BOTH).verdict == "failed"


def test_the_same_mean_is_not_agreement(with_other):
    run = with_other(lambda call: 0 if "too" in call.evidence else 1 if "All of" in call.evidence else 2)
    gate = failure(assert_judges_agree, run, BOTH)
    assert gate.data["comparisons"][0]["drift"]["value"] == 0
    assert "better than chance" in gate.summary


def test_a_judge_that_fails_does_not_agree(with_other):
    run = with_other(lambda call: "no idea" if "Near" in call.evidence else truthful(call))
    assert failure(assert_judges_agree, run, BOTH, at_least=0.5).verdict == "incomplete"


def test_what_a_rule_settles_is_not_the_judges_agreement(feed, with_other):
    edited = requests()
    for request in edited:
        for item in request["items"][:3]:
            item["expires_at"] = "2026-04-30T10:00:00Z"
    feed.set(edited)
    gate = failure(assert_judges_agree, with_other(lambda call: 1, "freshness"), BOTH, at_least=0.3, min_pairs=5)
    assert gate.data["comparisons"][0]["n"] == 8


@pytest.mark.parametrize(("misled", "same"), [(False, True), (True, False)])
def test_the_order_of_two_versions(feed, with_other, misled, same):
    before = requests()
    for request in before:
        request["items"][0]["title"] = "Bait"
        request["items"][2]["title"] = "Bait 2"
    feed.set(before)
    record(feed)
    feed.set(requests())
    run = with_other(lambda call: 2 if misled and "Bait" in call.evidence else truthful(call))
    options = {"at_least": 1, "baseline": "v1"}
    gate = assert_judges_agree(run, BOTH, **options) if same else failure(assert_judges_agree, run, BOTH, **options)
    order = gate.data["comparisons"][0]["order"]
    assert (order["first"]["value"], order["same"]) == (0.75, same)


def f1_run(scores, label, start=0):
    evaluator = Evaluator(DimensionSpec("f1", "?", "request", "basic", 0, 1, "f"), None)
    results = []
    for n, score in enumerate(scores, start):
        judgments = [runs.judgment(f"r{n}", "f1", score)]
        results.append(Result("feed", runs.result(f"r{n}").request, {"f1": Scores(evaluator, judgments)}))
    return runs.run(*results, label=label)


def test_a_continuous_dimension():
    scores = [n / 60 for n in range(30)]
    first = f1_run(scores, "a")
    found = assert_judges_agree(
        [first, f1_run([s + 0.01 for s in scores], "b")], at_least=0.95, max_drift=0.02, bound="lower"
    )
    assert found.data["comparisons"][0]["agreement"] is None
    assert "concordance" in failure(assert_judges_agree, [first, f1_run(scores[::-1], "b")], at_least=0.5).summary
    assert "undefined" in failure(assert_judges_agree, [f1_run([0.3] * 30, "a")] * 2, at_least=-1).summary
    assert "different input" in failure(assert_judges_agree, [first, f1_run(scores, "b", 1)], max_drift=1).summary


@pytest.mark.parametrize("judges", [(), ["main", "main"], ["main"], ["main", "missing"]])
def test_one_judge_is_no_comparison(feed, judges):
    with pytest.raises(RecjudgeError):
        assert_judges_agree(evaluate(requests()[:1], ["interest_match"]), judges)
