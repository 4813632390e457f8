"""Ordinary ways to write a test that must not end in a silent pass or a hang."""

import pytest

from pytest_recjudge._model.ports import Fault
from pytest_recjudge._rubrics.replies import parse_grade

from ..support.project import feed

pytestmark = pytest.mark.slow

RULE = 'def rule(evidence):\n    return 0 if evidence["item.title"] == "bad" else 2, "by its title"\n'
START = """
import sys
mark = pytest.mark.recjudge
def bad(request): return [{"id": "z", "title": "bad"}]
"""


@pytest.fixture
def run(project):
    project.set(feed(2))
    project.set([{"id": "s", "items": [{"id": "a", "title": "bad"}, {"id": "b", "title": "good"}]}], "search")
    project.rubric("taste", rule="taste_rules:rule")
    project.write("taste_rules.py", RULE)

    def run(source, *args):
        project.tests(START + source)
        return project.pytest(*args)

    return run


def test_the_most_specific_marker_applies(run):
    outcome = run("""
@mark("feed", ["taste"])
class TestFeed:
    def test_veto(self, rec_result): assert_scores(rec_result, veto="taste")
@mark("search", ["taste"])
class TestSearch(TestFeed): pass
@mark("feed", ["taste"])
@pytest.mark.parametrize("x", [1, pytest.param(2, marks=mark("feed", ["taste"], recommender=bad))])
def test_live(rec_result, x): assert_scores(rec_result, veto="taste")
""")
    outcome.assert_outcomes(passed=4, failed=3)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('@mark("search", ["taste"])\n@mark("feed", ["taste"])\ndef test_it(rec_run): pass', "two recjudge markers"),
        (
            'pytestmark = mark("feed", ["taste"])\n'
            '@pytest.mark.parametrize("x", [pytest.param(1, marks=mark("search", ["taste"]))])\n'
            "def test_it(rec_result, x): pass",
            "cannot change the requests",
        ),
        (
            'both = [pytest.param(1, marks=mark("feed", ["taste"], recommender=f)) for f in (None, bad)]\n'
            '@pytest.mark.parametrize("x", both)\n'
            "def test_it(rec_run, rec_snapshot, x): assert rec_run == rec_snapshot",
            "both snapshot 'feed'",
        ),
        (
            '@mark("search", ["taste"])\n'
            'def test_it(rec_run): assert_scores(rec_run, {"taste": 0.5}, max_zero_share=0)',
            "max_zero_share is 0. Give a number for each dimension",
        ),
    ],
)
def test_what_would_be_ignored_is_an_error(run, source, message):
    outcome = run(source, "--snapshot-update")
    assert outcome.ret != 0
    assert message in outcome.stdout.str() + outcome.stderr.str()


@pytest.mark.parametrize(
    ("function", "error"),
    [("def live(request): next(iter([]))", "StopIteration"), ("async def live(request): sys.exit(0)", "SystemExit")],
)
def test_a_recommender_that_stops_or_exits_fails(run, function, error):
    outcome = run(f'{function}\n@mark("feed", ["taste"], recommender=live)\ndef test_it(rec_result): pass')
    outcome.assert_outcomes(failed=2)
    outcome.stdout.fnmatch_lines([f"*raised*{error}*test_feed.py*"])


def test_evaluate_joins_a_session_that_was_started_elsewhere(run, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = 'def test_it(): assert_scores(evaluate("feed", ["taste"]), veto="taste")'
    run(source, project.golden, "--recjudge-mode=replay").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    "helpers", ["WORDS = ['{}']", "WORDS = []\nWORDS.append('{}')", "WORDS = {{}}\nWORDS['{}'] = 1"]
)
def test_an_edited_word_list_is_another_evaluator(run, project, helpers):
    project.write("taste_rules.py", "from taste_words import *\ndef rule(evidence): return min(2, len(WORDS)), ''\n")
    source = '@mark("feed", ["taste"])\ndef test_it(rec_run, rec_snapshot): assert rec_run == rec_snapshot'
    project.write("taste_words.py", helpers.format("buy"))
    run(source, "--snapshot-update").assert_outcomes(passed=1)
    project.write("taste_words.py", helpers.format("sale"))
    run(source).stdout.fnmatch_lines(["*changed: taste's rubric*"])


def test_notes_on_the_user_do_not_end_the_reply():
    reply = 'Let me compare them.\nUser: likes camping\nItem: a tent\n{"reason": "It fits.", "score": 2}'
    assert parse_grade(reply, [0, 1, 2])["score"] == 2
    with pytest.raises(Fault):
        parse_grade('I cannot say.\nUser: and this?\nAssistant: {"reason": "Fine.", "score": 2}', [0, 1, 2])


def test_each_call_of_evaluate_is_reported_with_its_own_lists(run, project):
    project.tests("""
        @pytest.mark.parametrize("title", ["good", "bad"])
        def test_it(title):
            live = lambda request: [{"id": "z", "title": title}]
            assert_scores(evaluate("feed", ["taste"], recommender=live), veto="taste")
    """)
    _, report = project.report()
    scores = {run["label"]: run["dimensions"]["taste"]["score"] for run in report["runs"]}
    assert [scores[gate["run"]] for gate in report["gates"]] == [2, 0]
