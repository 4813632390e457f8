import json
import re
from ast import literal_eval
from dataclasses import replace

import pytest

from pytest_recjudge import RecjudgeError, assert_experiment
from tests.regression.runs import evaluator, gather, outcome, result, run, text

from .arms import arm


def gate(*arms, **options):
    return outcome(assert_experiment, gather("v1", (one for results in arms for one in results)), **options)


def findings(found):
    return [one["text"] for treatment in found.data["treatments"] for one in treatment["findings"]]


def scored(control, treatment, by=None, each=lambda n: {}):
    """Two arms of one dimension."""
    lists = control + treatment
    return run("v1", lists, by, lambda n: {"arm": "control" if n < len(control) else "new", **each(n)})


CONTROL = arm("control", good=1, varied=1)
CLEAN = arm("clean", clean=0.8, good=1, varied=1)
COSTLY = arm("costly", clean=0.8, good=1, varied=0.3, features={"top_author_share": 0.6})


def test_a_goal_met_cleanly_passes():
    found = gate(CONTROL, CLEAN, COSTLY, treatment="clean", strict=True)
    assert re.fullmatch(
        r"Ship clean: marketing got better \(1\.\d\d to 1\.\d\d, where 2 is best\), and the rest held\.",
        found.summary,
    )
    assert found.passed


def test_a_goal_met_at_a_cost_fails_and_names_the_feature():
    found = gate(CONTROL, CLEAN, COSTLY)
    answers = [(one["arm"], one["goal"], one["basic"]) for one in found.data["treatments"]]
    assert answers == [("costly", "met", "regressed"), ("clean", "met", "held")]
    assert (found.passed, found.verdict) == (False, "regressed")
    harmful, clean = found.data["decisions"]
    assert harmful["text"].startswith("Don't ship costly: diversity got worse (2.00 to 1.")
    assert (harmful["tone"], clean["tone"]) == ("bad", "good")
    [feature] = findings(found)
    assert "author concentration (top_author_share) rose" in feature
    [examples] = [one["examples"] for one in found.data["treatments"][0]["findings"]]
    assert [case.partition("-")[0] for case in examples] == ["costly"] * 3
    json.dumps(found.data, allow_nan=False)


def test_the_margin_that_is_advised_accepts_the_cost():
    advised = gate(CONTROL, COSTLY).data["decisions"][0]["next_step"].partition("margin=")[2]
    assert gate(CONTROL, COSTLY, margin=literal_eval(advised)).passed


def test_repeated_meaning_is_named_when_nothing_countable_moved():
    arms = arm("control", good=1, varied=1), arm("alike", clean=0.8, good=1, varied=0.3)
    for results, variety in zip(arms, (0.8, 0.4), strict=True):
        for n, one in enumerate(results):
            one["diversity"].judgments[0].detail = {"similarity": variety + n / 1000}
    assert "in meaning fell from 0.83 to 0.43" in findings(gate(*arms))[0]


def test_a_feature_that_improved_is_not_blamed():
    found = gate(CONTROL, arm("b", clean=0.8, good=1, varied=0.3, features={"top_category_share": 0.0}))
    assert (found.verdict, findings(found)) == ("regressed", [])


@pytest.mark.parametrize(
    ("clean", "goal", "words"),
    [
        (0.5, "missed", "No reason to ship b: it shows no gain in marketing"),
        (0.1, "worsened", "Don't ship b: marketing got worse"),
    ],
)
def test_a_goal_that_did_not_rise_fails_apart_from_the_basics(clean, goal, words):
    found = gate(CONTROL, arm("b", clean=clean, good=1, varied=1))
    assert found.summary.startswith(words)
    [treatment] = found.data["treatments"]
    assert (found.passed, found.verdict, treatment["goal"], treatment["basic"]) == (False, "missed", goal, "held")


def test_goals_can_be_named_or_left_out():
    assert gate(CONTROL, CLEAN, goals=["quality"]).verdict == "missed"
    assert gate(CONTROL, CLEAN, goals=[]).data["treatments"][0]["goal"] == "none"


def test_novelty_is_only_described_unless_it_is_the_goal():
    def arm_of(name, novelty):
        judged = [(evaluator(), [2]), (evaluator("novelty", kind="goal"), [novelty])]
        return [result(f"{name}{n}", judged, arm=name) for n in range(30)]

    arms = arm_of("control", 2), arm_of("new", 1)
    found = gate(*arms, strict=True)
    assert found.passed
    assert "novelty fell from 2.00 to 1.00 (-50%), which decides nothing." in found.lines
    assert gate(*arms, goals="novelty").verdict == "missed"


def test_an_undecided_basic_passes_visibly_unless_strict():
    arms = arm("control", 20), arm("b", 20, clean=0.95)
    found = gate(*arms)
    assert (found.passed, found.verdict) == (True, "inconclusive")
    assert found.summary.startswith("Look before you ship b: marketing got better")
    assert "This arm passes, and only strict=True would fail it." in text(found)
    assert not gate(*arms, strict=True).passed


def test_users_and_not_requests_are_the_sample():
    lists = [[2, 2]] * 40 + [[2, 1]] * 20, [[2, 2]] * 20 + [[2, 1]] * 40
    assert outcome(assert_experiment, scored(*lists)).verdict == "regressed"
    assert outcome(assert_experiment, scored(*lists, each=lambda n: {"user": f"u{n // 20}"})).verdict == "inconclusive"
    assert outcome(assert_experiment, scored(*lists, each=lambda n: {"user": f"u{n // 60}"})).verdict == "incomplete"


def test_a_collapse_fails_in_tiny_arms():
    assert outcome(assert_experiment, scored([[2]] * 2, [[0]] * 2)).verdict == "regressed"


@pytest.mark.parametrize(
    ("hit", "spread"), [([[0] * 4] * 10 + [[2] * 4] * 90, "concentrated"), ([[2, 2, 2, 1]] * 100, "broad")]
)
def test_the_change_is_broad_or_sits_in_a_few(hit, spread):
    found = outcome(assert_experiment, scored([[2] * 4] * 100, hit))
    assert f"The change in quality is {spread}" in text(found)


def test_the_change_by_position():
    def good(position):
        return 0.3 if position <= 3 else 0.9

    [finding] = findings(gate(arm("control", good=0.9), arm("b", good=good)))
    assert "The change in quality depends on position: -0." in finding
    assert not findings(gate(arm("control", good=0.9), arm("b", good=good, each=lambda n: {"ordered": False})))


def test_a_tag_can_regress_by_itself():
    lists = [[2, 2], [2, 1]] * 20, [[1, 1], [1, 0]] * 5 + [[2, 2]] * 30
    found = outcome(assert_experiment, scored(*lists, each=lambda n: {"tags": ["new" if n % 40 < 10 else "old"]}))
    assert "quality in 'new' got worse (1.75 to 0.75, where 2 is best)" in found.summary


@pytest.mark.parametrize("gap", ["refused", "fallback", "missing_input"])
def test_failures_that_differ_warn_and_then_fail(gap):
    some = outcome(assert_experiment, scored([[2, 2]] * 50, [[2, gap]] * 10 + [[2, 2]] * 40))
    assert some.verdict == "inconclusive"
    assert "quality lacks 10.0% of its scores in new and 0.0% in control" in some.summary
    many = outcome(assert_experiment, scored([[2, 2]] * 50, [[2, gap]] * 50))
    assert (many.passed, many.verdict) == (False, "incomplete")
    assert "only 50% of new has a score on quality (50 " in many.summary


@pytest.mark.parametrize("lists", [[["timeout"]] * 9, [["missing_input"]] * 9, [[]] * 9, [[2, "timeout"]] * 9])
def test_arms_that_are_both_unscored_never_pass(lists):
    assert outcome(assert_experiment, scored([[2], *lists], [*lists, [2]])).verdict == "incomplete"


@pytest.mark.parametrize("control_too", [False, True])
def test_a_broken_recommender_never_passes(control_too):
    def broken(results):
        return [replace(one, dimensions={}, error="boom") for one in results]

    found = gate(broken(CONTROL) if control_too else CONTROL, broken(CLEAN))
    assert found.verdict == "incomplete"
    assert "boom" in text(found)


def test_empty_lists_that_only_the_treatment_shows_never_pass():
    found = outcome(assert_experiment, scored([[2]] * 100, [[2]] * 97 + [[]] * 3))
    assert (found.verdict, found.summary) == (
        "incomplete",
        "Don't ship new yet: new shows an empty list on 3 of 100 requests.",
    )


def test_longer_lists_in_the_larger_arm_are_not_more_alike():
    assert assert_experiment(scored([[2] * 5] * 30, [[2] * 10] * 60), split=2 / 3).verdict == "passed"


def test_arms_that_other_models_graded_are_not_one_scale():
    arms = scored([[1]] * 30, [[2]] * 30)
    for one in arms:
        one["quality"].judgments[0].detail = {"served_model": f"judge-{one.request.arm}"}
    found = outcome(assert_experiment, arms, goals="quality")
    assert found.verdict == "incomplete"
    assert "judge-control in control and by judge-new in new" in found.summary


def test_two_versions_are_paired():
    old = [[n % 3] * 9 + [1] for n in range(30)]
    goal = evaluator(kind="goal")
    found = assert_experiment(run("v2", [[*scores[:9], 2] for scores in old], goal), baseline=run("v1", old, goal))
    assert (found.baseline, found.data["paired"], found.data["treatments"][0]["goal"]) == ("v1", True, "met")


@pytest.mark.parametrize("kept", [0, 5])
def test_versions_with_too_few_pairs_never_pass(kept):
    found = outcome(assert_experiment, run("v2", [[2]] * kept), baseline=run("v1", [[2]] * 20))
    assert found.verdict == "incomplete"


def test_versions_of_two_evaluators_are_not_one_scale():
    with pytest.raises(RecjudgeError, match="different evaluators"):
        assert_experiment(run("v2", [[2]] * 9, evaluator(model="b")), baseline=run("v1", [[1]] * 9))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "contrl"}, "Did you mean 'control'"),
        ({"treatment": "control"}, "not another arm"),
        ({"treatment": []}, "nothing would be tested"),
        ({"goals": "marketting"}, "Did you mean 'marketing'"),
        ({"min_coverage": float("nan")}, "is nan"),
        ({"treatment": "clean", "baseline": "v0"}, "not both"),
    ],
)
def test_mistaken_arguments_are_refused(options, message):
    with pytest.raises(RecjudgeError, match=message):
        gate(CONTROL, CLEAN, **options)


def test_one_arm_is_no_experiment():
    with pytest.raises(RecjudgeError, match="has only 'control'"):
        gate(CONTROL)


def test_a_goal_is_not_met_by_losing_the_bad_scores():
    arms = scored([[2] * 9 + [0]] * 50, [[2] * 9 + ["refused"]] * 50)
    found = outcome(assert_experiment, arms, goals="quality", strict=True)
    assert (found.passed, found.verdict) == (False, "inconclusive")
    assert "but quality lacks 10.0% of its scores in new" in found.summary
