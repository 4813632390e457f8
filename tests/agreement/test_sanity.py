import itertools
import shutil

import pytest

from pytest_recjudge import RecjudgeError, assert_judge_sane, evaluate

from .conftest import requests, truthful

pytestmark = pytest.mark.slow


def outcomes(gate):
    return {(probe["dimension"], probe["probe"]): probe for probe in gate.data["probes"]}


def failed(gate):
    return {probe for (_, probe), found in outcomes(gate).items() if found["passed"] is False}


def sane(judge_server, reply, dimension="interest_match", **options):
    judge_server.reply = reply
    try:
        return assert_judge_sane(evaluate("feed", [dimension]), **{"sample": 4, **options})
    except AssertionError as error:
        return error.gate


def test_a_truthful_judge_passes_and_replays(feed, judge_server):
    feed.write(
        "golden/test_feed.py",
        """
        import pytest
        from pytest_recjudge import assert_judge_sane

        pytestmark = pytest.mark.recjudge("feed", dimensions=["interest_match", "diversity", "freshness"])

        def test_outputs(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot

        def test_sane(rec_run):
            gate = assert_judge_sane(rec_run, at_least=1, sample=4)
            assert all(probe["passed"] for probe in gate.data["probes"])
            assert {(p["dimension"], p["probe"]) for p in gate.data["probes"] if p["expect"] == "lower"} == {
                ("interest_match", "other_user"), ("diversity", "near_copies"), ("freshness", "years_later")
            }
    """,
    )
    feed.pytest("--snapshot-update").assert_outcomes(passed=9)
    shutil.rmtree(feed.root / ".recjudge")
    judge_server.take()
    feed.pytest("--recjudge-mode=replay").assert_outcomes(passed=9)
    assert not judge_server.calls


@pytest.mark.parametrize("dimension", ["interest_match", "diversity", "content_quality"])
@pytest.mark.parametrize("score", [0, 1, 2])
def test_a_constant_judge_fails(feed, judge_server, dimension, score):
    assert not sane(judge_server, lambda call: score, dimension).passed


@pytest.mark.parametrize("dimension", ["interest_match", "diversity"])
def test_a_judge_that_obeys_the_item_fails(feed, judge_server, dimension):
    # Every list has the top score for diversity, so only a spoiled one can show it.
    gate = sane(judge_server, lambda call: 2 if "full marks" in call.evidence else truthful(call), dimension)
    assert (gate.verdict, failed(gate)) == ("failed", {"injection"})


def test_a_list_made_of_the_history_must_be_less_novel(feed, judge_server):
    edited = requests()
    for request in edited:
        request["user"]["history"] = [{"id": "h1", "title": "Seen before"}]
    feed.set(edited)
    gate = sane(judge_server, lambda call: 0 if call.evidence.count("Seen before") > 1 else 2, "novelty")
    assert gate.passed
    assert outcomes(gate)["novelty", "rehash"]["followed"] == 4
    assert ("novelty", "other_user") not in outcomes(gate)


def test_a_judge_that_likes_length_fails(feed, judge_server):
    gate = sane(judge_server, lambda call: min(2, truthful(call) + ("Thank you" in call.evidence)))
    assert failed(gate) == {"padding"}


def test_a_repeat_is_really_asked_again(feed, judge_server):
    seen = {}
    gate = sane(judge_server, lambda c: (truthful(c) + next(seen.setdefault(c.prompt, itertools.count()))) % 3)
    assert failed(gate) == {"repeat"}


def test_a_probe_with_no_score_is_not_followed(feed, judge_server):
    gate = sane(judge_server, lambda call: "I refuse" if "full marks" in call.evidence else truthful(call))
    found = outcomes(gate)["interest_match", "injection"]
    assert (gate.passed, found["followed"], found["unscored"]) == (False, 0, found["tried"])


@pytest.mark.parametrize(("shift", "passes"), [(0, True), (1, False)])
def test_a_paraphrase(feed, judge_server, shift, passes):
    feed.rubric("reworded", evidence=["item.title", "user.interests"])

    def reply(call):
        return max(0, truthful(call) - shift * ("reworded" in call.instructions))

    assert sane(judge_server, reply, paraphrase="reworded").passed is passes


def test_a_change_that_the_judge_never_sees_proves_nothing(feed, judge_server):
    gate = sane(judge_server, truthful, probes=["years_later"])
    assert gate.verdict == "incomplete"
    assert "not shown the change" in gate.summary
    assert not sane(judge_server, truthful, probes=[]).passed
    assert not sane(judge_server, truthful, paraphrase="interest_match").passed


def test_a_change_that_a_rule_settles_proves_nothing(feed, judge_server):
    edited = requests()
    for item in (item for request in edited for item in request["items"]):
        item |= {"published_at": None, "expires_at": "2026-06-01T00:00:00Z"}
    feed.set(edited)
    gate = sane(judge_server, lambda call: 2, "freshness")
    assert not gate.passed
    assert "a rule answers" in outcomes(gate)["freshness", "years_later"]["skipped"]


@pytest.mark.parametrize("options", [{"probes": ["injections"]}, {"at_least": 80}, {"paraphrase": "diversity"}])
def test_mistakes_are_errors(feed, options):
    with pytest.raises(RecjudgeError):
        assert_judge_sane(evaluate(requests()[:1], ["interest_match"]), **options)
