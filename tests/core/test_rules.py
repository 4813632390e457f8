import sys

import pytest

from pytest_recjudge import evaluate
from tests.support.project import feed

RULES = """
from helpers import is_ad

SCORE = 0

def sponsored(evidence):
    return (SCORE, "sponsored") if is_ad(evidence["item.attributes"]) else None

def counts(evidence):
    return {"words": len(evidence["item.title"].split()), "paths": sorted(evidence)}

def unrelated():
    return 1
"""
HELPERS = "def is_ad(attributes):\n    return attributes.get('sponsored')\n"


@pytest.fixture
def project(project, judge_server):
    project.use(judge_server)
    project.write("golden/my_rules.py", RULES)
    project.write("helpers.py", HELPERS)
    project.rubric("ads", optional_evidence=["item.attributes"], rule="my_rules:sponsored", features="my_rules:counts")
    return project


def test_a_rule_settles_what_it_can_and_features_go_to_the_judge(project, judge_server):
    [request] = feed(1, 2)
    request["items"][0]["attributes"] = {"sponsored": True}
    run = evaluate([request], ["ads"])
    assert [(j.score, j.source) for j in run.judgments] == [(0, "rule"), (2, "model")]
    [call] = judge_server.calls
    assert 'features: {"paths":["item.attributes","item.title"],"words":2}' in call.evidence


def test_a_run_that_used_only_rules_mentions_no_judge(project):
    project.write("helpers.py", "def is_ad(attributes):\n    return True\n")
    project.set(feed())
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["ads"])
        def test_floor(rec_run):
            assert_scores(rec_run, {"ads": 1})
    """)
    outcome = project.pytest("--recjudge-markdown=report.md", "--recjudge-html=report.html")
    outcome.stdout.fnmatch_lines(["FAIL  feed: ads is 0.00*"])
    assert "stand-in" not in outcome.stdout.str()
    assert "stand-in" not in (project.root / "report.md").read_text(encoding="utf-8")
    assert '"judges":[]' in (project.root / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "text", "changes"),
    [
        ("golden/my_rules.py", RULES.replace("SCORE = 0", "SCORE = 1"), True),
        ("golden/my_rules.py", RULES.replace(".split()", ""), True),
        ("helpers.py", HELPERS.replace("sponsored", "paid"), True),
        ("golden/my_rules.py", RULES.replace("return 1", "return 2"), False),
        ("golden/my_rules.py", "\ufeff" + RULES.replace("\n", "\r\n"), False),
    ],
    ids=["constant", "features", "imported helper", "another function", "line ends"],
)
def test_the_fingerprint_follows_the_source_that_is_used(project, file, text, changes):
    before = evaluate(feed(1, 1), ["ads"]).evaluator("ads").fingerprint
    (project.root / file).write_bytes(text.encode())
    del sys.modules["my_rules"], sys.modules["helpers"]
    assert (evaluate(feed(1, 1), ["ads"]).evaluator("ads").fingerprint != before) == changes


@pytest.mark.parametrize(
    ("key", "body", "message"),
    [
        ("rule", "return 5, 'high'", "score in [0, 1, 2]"),
        ("rule", "return True, 'yes'", "a rule returns (score, reason)"),
        ("rule", "return 2", "a rule returns (score, reason)"),
        ("rule", "return 0", "a rule returns (score, reason)"),
        ("rule", "return float('nan'), 'hm'", "a rule returns (score, reason)"),
        ("rule", "return evidence['user.profile']", "is it listed in the rubric's evidence?"),
        ("features", "return {'share': float('nan')}", "finite JSON values"),
        ("features", "return [1]", "must return a dict"),
    ],
)
def test_a_broken_function_gives_no_score(project, judge_server, key, body, message):
    project.write("broken.py", f"def f(evidence):\n    {body}\n")
    project.rubric("odd", **{key: "broken:f"})
    [judgment] = evaluate(feed(1, 1), ["odd"]).judgments
    assert (judgment.status, judgment.cause, judge_server.calls) == ("judge_failed", "rule_error", [])
    assert message in judgment.reason


def test_a_file_named_like_a_built_in_replaces_it(project, judge_server):
    project.rubric("marketing", question="Our own question?")
    evaluate(feed(1, 1), ["marketing"])
    assert "Our own question?" in judge_server.calls[0].instructions
