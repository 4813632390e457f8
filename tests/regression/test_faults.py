"""`assert_faults_caught`, with a judge that knows what each user likes."""

import re
import shutil

import pytest

from pytest_recjudge import RecjudgeError, assert_faults_caught, evaluate

from .runs import outcome, text

pytestmark = pytest.mark.slow


def feed(users=12):
    """Each list begins with its user's own topic, and ends in others'."""

    def post(topic, n):
        return {"id": f"t{topic % users}-{n}", "title": f"About topic{topic % users}.", "category": f"c{topic % users}"}

    return [
        {
            "id": f"r{user}",
            "user": {"id": f"u{user}", "interests": [f"topic{user}"], "history": [post(user, 9)]},
            "items": [post(user, 0), post(user + 1, 1), post(user, 2), post(user + 2, 3)],
        }
        for user in range(users)
    ]


def fair(call):
    return 2 * (len(set(re.findall(r"topic\d+", call.evidence))) == 1)


@pytest.fixture
def judged(project, judge_server):
    judge_server.reply = fair
    project.use(judge_server, retries=0)
    project.rubric("fit", evidence=["item.title", "user.interests"])
    project.set(feed())
    return project


def trials(gate, kind):
    return {trial["fault"]: trial["why"] for trial in gate.data["trials"] if trial["outcome"] == kind}


def test_it_says_what_is_caught_and_what_would_help_with_the_rest(judged):
    run = evaluate("feed", ["fit"])
    found = outcome(assert_faults_caught, run)
    caught, missed = trials(found, "caught"), trials(found, "missed")
    assert found.verdict == "failed"
    assert {"reversed", "other_users_list", "pinned_on_top", "seen_item", "cut_to_half"} <= caught.keys()
    assert "rank-weighted mean fell" in caught["reversed"]
    assert missed["other_users_list_for_few"].startswith("More users")
    assert "Missed other_users_list_for_few (5% of users get another user's list)" in text(found)
    assert assert_faults_caught(run, list(caught)).verdict == "passed"
    assert assert_faults_caught(run, at_least=0.5).verdict == "passed"


def test_it_runs_the_gate_with_the_users_arguments(judged):
    run = evaluate("feed", ["fit"])
    lenient = outcome(assert_faults_caught, run, ["reversed", "cut_to_half"], margin=1.5, allow=["length", "order"])
    assert trials(lenient, "missed").keys() == {"reversed", "cut_to_half"}
    assert assert_faults_caught(run, "other_users_list_for_few", strict=True, baseline="v1").passed
    with pytest.raises(RecjudgeError, match="margins"):
        assert_faults_caught(run, margins=1)
    with pytest.raises(RecjudgeError, match="Did you mean 'reversed'"):
        assert_faults_caught(run, "reverse")


def test_a_blind_judge_and_a_missing_dimension_are_told_apart(judged, judge_server):
    judge_server.reply = lambda call: 2
    blind = outcome(assert_faults_caught, evaluate("feed", ["fit"]), "other_users_list")
    assert "A better judge" in trials(blind, "missed")["other_users_list"]
    judged.rubric("variety", scope="list", evidence=["items.title"])
    unaware = outcome(assert_faults_caught, evaluate("feed", ["variety"]), "reversed")
    assert "Add another dimension: one that scores each item" in trials(unaware, "missed")["reversed"]


def test_faults_that_change_nothing_are_not_counted_as_caught(judged):
    run = evaluate([{**request, "ordered": False} for request in feed()], ["fit"])
    found = outcome(assert_faults_caught, run, ["reversed", "shuffled"], at_least=0)
    assert (found.verdict, list(trials(found, "not applicable"))) == ("incomplete", ["reversed", "shuffled"])


def test_a_gate_that_is_red_anyway_catches_nothing(judged, judge_server):
    judge_server.reply = lambda call: "no idea" if re.search(r"topic[1-5]\.", call.evidence) else fair(call)
    found = outcome(assert_faults_caught, evaluate("feed", ["fit"]), at_least=0)
    assert (found.verdict, trials(found, "caught")) == ("incomplete", {})
    assert "Too few pairs for fit" in text(found)


def test_it_replays_once_it_is_recorded_and_never_passes_before(judged, judge_server):
    judged.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["fit"])

        def test_outputs(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot

        def test_faults(rec_run):
            assert_faults_caught(rec_run, ["other_users_list", "reversed"])
    """)
    judged.pytest("--snapshot-update", "-k", "outputs").assert_outcomes(passed=1)
    unrecorded = judged.pytest("--recjudge-mode=replay", "-k", "faults")
    unrecorded.assert_outcomes(failed=1)
    assert "were not judged (not_recorded" in unrecorded.stdout.str()

    judged.pytest("--snapshot-update").assert_outcomes(passed=2)
    shutil.rmtree(judged.root / ".recjudge")
    judge_server.take()
    judged.pytest("--recjudge-mode=replay").assert_outcomes(passed=2)
    assert not judge_server.calls
