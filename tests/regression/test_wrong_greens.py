"""Feeds and judges that got worse in ways that a mean, a fingerprint or a count of users hides."""

import re
import sys
from dataclasses import replace

import pytest

from pytest_recjudge import assert_experiment, assert_no_regression, evaluate, metric

from .runs import evaluator, gather, outcome, run, text


def gate(old, new, by=None, each=lambda n: {}, **options):
    return outcome(assert_no_regression, run("v2", new, by, each), run("v1", old, by, each), **options)


def posts(worths):
    def items(user):
        return [{"id": f"n{user}-{n}-{w}", "title": f"Post {user}-{n} worth {w}"} for n, w in enumerate(worths)]

    return [{"id": f"r{user}", "user": {"id": f"u{user}"}, "items": items(user)} for user in range(20)]


@pytest.mark.parametrize(
    "labels",
    [
        # The old judge agrees with these moderately: too few to prove that the new one, at kappa 0, is worse.
        [(0, 0), (1, 1), (2, 2), (0, 2), (2, 0), (1, 2), (2, 2), (0, 1), (1, 1), (2, 1)] * 2,
        # Labels of one level, which a judge that always gives that level meets perfectly.
        [(0, 2), (1, 2), (2, 2), (2, 2)] * 5,
    ],
)
def test_labels_that_cannot_decide_do_not_clear_a_judge_that_likes_everything(project, judge_server, labels):
    def reply(call):
        return 2 if call.body["model"] == "kind" else int(re.search(r"worth (\d)", call.evidence)[1])

    judge_server.reply = reply
    project.configure({name: {"model": f"openai/{name}", "api_base": judge_server.url} for name in ("fair", "kind")})
    project.rubric("quality")
    rows = [f"r{n // 10},n{n // 10}-{n % 10}-{w},quality,a,{label},model\n" for n, (w, label) in enumerate(labels)]
    project.write("golden/labels/feed.csv", "case,item,dimension,rater,score,source\n" + "".join(rows))
    requests = posts([worth for worth, _ in labels[:10]])[:1] + posts([worth for worth, _ in labels[10:]])[1:6]
    old = evaluate(requests, ["quality"], judge="fair", name="feed")
    found = outcome(assert_no_regression, evaluate(requests, ["quality"], judge="kind", name="feed"), old)
    assert found.data["dimensions"][0]["evaluator"]["basis"] == "labels"
    assert found.verdict in ("unreviewed", "regressed")
    assert "It gives every subject the same score" in text(found)


@pytest.mark.parametrize("now", [[0] * 10, [1] * 10])
def test_a_crowd_behind_one_user_id_cannot_fall_unseen(now):
    old = [[2] * 9 + [1]] * 200
    found = gate(old, [now] * 100 + old[100:], each=lambda n: {"user": "guest" if n < 100 else None})
    assert found.verdict == "regressed"
    assert "the 100 requests of one user" in text(found)


@pytest.mark.parametrize("scores", [[2] * 9 + [1], [2]])
def test_three_users_of_ten_cannot_fall_to_zero_unseen(scores):
    old = [scores] * 10
    found = gate(old, [[0] * len(scores)] * 3 + old[3:])
    assert "lists with only the lowest score rose from 0.0% to 30.0%" in found.summary


@pytest.mark.parametrize("now", [[2] + ["missing_input"] * 19, [2]])
def test_a_must_pass_request_cannot_lose_most_of_its_list(now):
    old = [[2] * 20] * 400
    assert gate(old, [now, *old[1:]]).passed
    assert not gate(old, [now, *old[1:]], must_pass="r0").passed


def test_a_must_pass_request_cannot_be_turned_upside_down():
    old = [[2, 2, 1, 1]] * 400
    assert gate(old, [[1, 1, 2, 2], *old[1:]], must_pass="r0").verdict == "regressed"


def arms(control, treatment):
    return run("v1", control + treatment, each=lambda n: {"arm": "control" if n < len(control) else "new"})


def test_a_treatment_cannot_pass_by_showing_one_item_of_ten():
    found = outcome(assert_experiment, arms([[2] * 10] * 50, [[2]] * 50), strict=True)
    assert "the lists are shorter" in found.summary


@pytest.mark.parametrize("paired", [False, True])
def test_a_treatment_cannot_pass_while_its_recommender_raises(paired):
    def broken(results):
        return [replace(one, dimensions={}, error="boom") if n < 4 else one for n, one in enumerate(results)]

    if paired:
        options = {"baseline": run("v0", [[2]] * 100)}
        today = gather("v1", broken(run("v1", [[2]] * 100)))
    else:
        options, results = {}, list(arms([[2]] * 100, [[2]] * 100))
        today = gather("v1", results[:100] + broken(results[100:]))
    assert "failed on 4 of 100 requests" in outcome(assert_experiment, today, **options).summary
    assert assert_experiment(today, max_lost=0.05, **options).passed


RULES = {
    "imported inside": "def rule(evidence):\n    from limits import LIMIT\n    return grade(evidence, LIMIT)\n",
    "class attribute": "import limits\nclass Rules: pass\nRules.limit = limits.LIMIT\n"
    "def rule(evidence):\n    return grade(evidence, Rules.limit)\n",
    "decorator": "import limits\nHELPERS = []\ndef helper(f):\n    HELPERS.append(f)\n"
    "@helper\ndef least():\n    return limits.LIMIT\ndef rule(evidence):\n    return grade(evidence, HELPERS[0]())\n",
    "data file": "def rule(evidence):\n    return grade(evidence, int(open('golden/limits.py').read().split()[-1]))\n",
}
GRADE = "def grade(evidence, limit):\n    return 2 * (int(evidence['item.title'][-1]) >= limit), 'by its worth'\n"


@pytest.mark.parametrize("lists", [[0, 1, 2], [1, 1, 1]], ids=["same lists", "other lists"])
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_an_edited_helper_of_a_rule_is_a_change_of_evaluator(project, rule, lists):
    def judged(limit, worths):
        project.write("golden/limits.py", f"LIMIT = {limit}\n")
        for module in ("limits", "rules"):
            sys.modules.pop(module, None)
        return evaluate(posts(worths), ["quality"])

    project.write("golden/rules.py", GRADE + rule)
    project.rubric("quality", rule="rules:rule")
    old = judged(2, [0, 1, 2])
    assert "The evaluator is the same" in text(outcome(assert_no_regression, judged(2, [2, 2, 2]), old))
    found = outcome(assert_no_regression, judged(1, lists), old)
    assert found.verdict == "unreviewed"
    assert "the evaluator of quality (what its code answers)" in text(found)


def test_a_baseline_that_holds_only_half_of_the_set_is_not_held():
    found = gate([[2]] * 50, [[2]] * 50 + [[0]] * 50)
    assert found.verdict == "inconclusive"
    assert "50 of today's requests are not in the baseline" in found.summary


def test_requests_with_no_list_lower_the_coverage(project):
    def recommend(request):
        if request.id != "r0":
            raise KeyError(request.id)
        return request.items

    requests = [{"id": f"r{n}", "items": [{"id": "a"}], "truth": ["a"]} for n in range(10)]
    assert evaluate(requests, ["recall@1"], recommender=recommend)["recall@1"].coverage == pytest.approx(0.1)


def test_a_crowd_is_seen_on_a_small_measure_too():
    recall = evaluator("recall", high=1, levels=False, scope="request")
    old = [[0.2], [0], [0], [0]] * 50
    found = gate(old, [[0]] * 100 + old[100:], recall, lambda n: {"user": "guest" if n < 100 else None})
    assert found.verdict == "regressed"


def test_a_sparse_metric_with_no_bounds_cannot_lose_a_third(project):
    @metric
    def revenue(request):
        return 50.0 * (request.items[0].id == "bought")

    def shop(buyers):
        return evaluate([{"id": n, "items": ["bought" if n < buyers else "left"]} for n in range(1000)], [revenue])

    assert outcome(assert_no_regression, shop(20), shop(30)).verdict == "regressed"
