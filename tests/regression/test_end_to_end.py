"""Each kind of change, through real pytest, recorded versions and a judge on a socket."""

import csv
import re
import shutil

import pytest

from pytest_recjudge import assert_no_regression, evaluate, load_version
from pytest_recjudge._model.labels import Review, change_fingerprint
from pytest_recjudge._scoring.rescoring import moved_judgments
from tests.support.labels import write_reviews
from tests.support.server import Raw

from .runs import outcome, text

pytestmark = pytest.mark.slow

TESTS = """
pytestmark = pytest.mark.recjudge("feed", dimensions=["quality"])

def test_outputs(rec_result, rec_snapshot):
    assert rec_result == rec_snapshot

def test_no_regression(rec_run):
    assert_no_regression(rec_run)
"""
#: A title says what its post is truly worth.
WORTH = [0, 1, 2, 2]


def feed(worth=WORTH, users=8):
    def items(user):
        return [{"id": f"n{user}-{n}-{w}", "title": f"Post {user}-{n} worth {w}"} for n, w in enumerate(worth)]

    return [{"id": f"r{user}", "user": {"id": f"u{user}"}, "items": items(user)} for user in range(users)]


def judge(call):
    """Generous unless told otherwise: one level above the truth."""
    worth = int(re.search(r"worth (\d)", call.evidence)[1])
    if "Be strict" in call.instructions:
        return worth
    return 2 if "Be kind" in call.instructions else min(2, worth + 1)


def label(project, requests):
    rows = [f"{r['id']},{item['id']},quality,a,{item['title'][-1]},model\n" for r in requests for item in r["items"]]
    project.write("golden/labels/feed.csv", "case,item,dimension,rater,score,source\n" + "".join(rows))


def record(project, version):
    project.pytest("--snapshot-update", f"--recjudge-version={version}", "-k", "outputs").assert_outcomes(
        passed=len((project.golden / "sets/feed.jsonl").read_text().splitlines())
    )


@pytest.fixture
def recorded(project, judge_server):
    judge_server.reply = judge
    project.use(judge_server, {"version": "v2", "baseline": "v1"}, retries=0)
    project.rubric("quality")
    project.set(feed())
    project.tests(TESTS)
    record(project, "v1")
    judge_server.take()
    return project


def gate_in_pytest(project, *args):
    ran, report = project.report("-k", "no_regression", *args)
    [gate] = report["gates"]
    ran.assert_outcomes(**{"passed" if gate["passed"] else "failed": 1})
    return gate, ran.stdout.str()


def gate(dimensions=("quality",), **options):
    return outcome(assert_no_regression, evaluate("feed", dimensions), **options)


def test_worse_lists_fail(recorded):
    assert gate_in_pytest(recorded)[0]["verdict"] == "held"
    recorded.set(feed([0, 1, 2, 0]))
    found, output = gate_in_pytest(recorded)
    assert (found["verdict"], found["data"]["dimensions"][0]["evaluator_changes"]) == ("regressed", [])
    assert "quality fell from 1.75 to 1.50" in output
    assert "r0 #4 “Post 0-3 worth 0”  quality = 1 (model): stand-in says 1" in output


def test_a_stricter_rubric_lowers_every_mean_and_passes_once_labels_agree(recorded):
    recorded.rubric("quality", guidance="Be strict.")
    found, output = gate_in_pytest(recorded)
    assert found["verdict"] == "unreviewed"
    assert "recjudge review v1 v2" in output

    label(recorded, feed())
    found, output = gate_in_pytest(recorded)
    [quality] = found["data"]["dimensions"]
    assert (found["verdict"], quality["evaluator_changes"], quality["before"], quality["after"]) == (
        "held",
        ["rubric"],
        1.75,
        1.25,
    )
    assert quality["checks"][-1]["after"] == 1
    assert "labels by a model" in output


def test_a_kinder_rubric_raises_every_mean_and_fails(recorded):
    label(recorded, feed())
    recorded.rubric("quality", guidance="Be kind.")
    found, output = gate_in_pytest(recorded)
    assert found["verdict"] == "regressed"
    assert "quadratic kappa" in found["summary"]
    assert "was 1, label 0:" in output


def test_with_both_changed_the_difference_is_split_and_replays(recorded, judge_server):
    label(recorded, feed())
    recorded.rubric("quality", guidance="Be strict.")
    recorded.set(feed([0, 1, 2, 1]))
    recorded.pytest("--snapshot-update").assert_outcomes(passed=8, failed=1)
    found, output = gate_in_pytest(recorded)
    [quality] = found["data"]["dimensions"]
    assert (quality["lists_part"]["value"], quality["judge_part"]["value"]) == (-0.25, -0.5)
    assert (found["verdict"], quality["evaluator"]["verdict"]) == ("regressed", "held")
    assert re.search(r"from 1.75 as recorded to 1.00: the lists' part is -0.25.* judge's part -0.50", output)

    shutil.rmtree(recorded.root / ".recjudge")
    judge_server.take()
    assert gate_in_pytest(recorded, "--recjudge-mode=replay")[0]["data"] == found["data"]
    assert not judge_server.calls


def test_a_kinder_judge_cannot_hide_worse_lists_behind_the_same_mean(recorded):
    recorded.rubric("quality", guidance="Be strict.")
    record(recorded, "strict")
    recorded.rubric("quality")
    recorded.set(feed([0, 0, 0, 2]))
    found = gate(baseline="strict")
    [quality] = found.data["dimensions"]
    assert (quality["before"], quality["after"], found.verdict) == (1.25, 1.25, "regressed")


def test_a_logged_list_for_another_user_state_cannot_slip_out(recorded):
    requests = feed()
    requests[0] = {**feed([0, 0, 0, 0])[0], "time": "2026-05-01T09:00:00Z"}
    recorded.set(requests)
    found, output = gate_in_pytest(recorded)
    assert (found["verdict"], found["data"]["pairing"]["resampled"]) == ("incomplete", ["r0"])
    assert "1 with another user state, time or query (r0)" in output
    assert "recjudge accept" in output


def test_without_a_baseline_nothing_passes(recorded):
    ran = recorded.pytest("-k", "no_regression", "--recjudge-baseline=v0")
    ran.assert_outcomes(failed=1)
    assert "not recorded" in ran.stdout.str()


def test_marks_decide_without_labels_and_lapse(recorded):
    def mark(marks):
        moved = moved_judgments("quality", load_version("v1", "feed"), evaluate("feed", ["quality"]))
        reviews = [
            Review("feed", new.case, new.item, "quality", said, change_fingerprint(old, new))
            for (old, new), said in zip(moved, marks, strict=False)
        ]
        write_reviews(recorded.golden / "reviews" / "v1..v2.csv", reviews)
        return gate()

    recorded.rubric("quality", guidance="Be strict.")
    assert mark(["improved"] * 15).verdict == "unreviewed"
    assert mark(["same"] * 15 + ["regressed"]).verdict == "regressed"
    assert mark(["improved"] * 15 + ["regressed"]).verdict == "held"
    assert gate(must_pass="r7").verdict == "regressed"
    recorded.rubric("quality", guidance="Be kind.")
    lapsed = gate()
    assert (lapsed.verdict, lapsed.data["dimensions"][0]["evaluator"]["lapsed"]) == ("unreviewed", 8)


def test_a_live_recommender_reads_the_same_review_file(recorded):
    recorded.rubric("quality", guidance="Be kind.")
    rows = "".join(f"r{user},n{user}-0-0,quality,same\n" for user in range(8))
    recorded.write("golden/reviews/v1..v2.csv", "case,item,dimension,mark\n" + rows)
    found = assert_no_regression(evaluate("feed", ["quality"], recommender=lambda request: request.items))
    assert "8 marks cannot lapse" in text(found)


def test_labels_on_scores_that_stayed_say_nothing_of_those_that_moved(recorded):
    label(recorded, [{**request, "items": request["items"][2:]} for request in feed()])
    recorded.rubric("quality", guidance="Be strict.")
    assert gate().verdict == "unreviewed"


def test_a_reworded_rubric_that_moves_nothing_needs_no_review(recorded):
    recorded.rubric("quality", guidance="Reworded.")
    assert gate(strict=True).verdict == "held"


def test_another_scale_is_never_the_same_scores(recorded):
    label(recorded, feed())
    recorded.rubric("quality", levels=["Bad.", "Poor.", "Fair.", "Good.", "Best."])
    found = gate()
    assert (found.verdict, found.data["dimensions"][0]["judge_part"]) == ("unreviewed", None)


def test_a_new_dimension_is_judged_on_the_baselines_lists(recorded):
    recorded.rubric("depth", guidance="Be strict.")
    recorded.set(feed([0, 1, 1, 1]))
    found = gate(["quality", "depth"])
    assert [(one["dimension"], one["verdict"]) for one in found.data["dimensions"]] == [
        ("quality", "held"),
        ("depth", "regressed"),
    ]


def test_a_baseline_that_cannot_be_judged_again_never_passes(recorded, judge_server):
    label(recorded, feed())
    recorded.rubric("quality", guidance="Be strict.")
    recorded.set(feed([2, 1, 2, 2]))
    judge_server.reply = lambda call: Raw(400, "no") if "0-0 worth 0" in call.evidence else judge(call)
    found = gate()
    assert found.verdict == "incomplete"
    assert "Post 0-0 worth 0" in text(found)


def test_a_ranking_metric_is_gated_like_any_score(project):
    def requests(hits):
        truth = [f"n{n}" for n in range(4)]
        shown = [{"id": name} for name in truth[:hits] + [f"x{n}" for n in range(4 - hits)]]
        return [{"id": f"r{n}", "items": shown, "truth": truth} for n in range(6)]

    before, after = (evaluate(requests(hits), ["recall@4"]) for hits in (3, 2))
    assert "recall@4 fell from 0.75 to 0.50" in outcome(assert_no_regression, after, before).summary


def test_on_chatreport_the_verdict_follows_the_experts(project, judge_server, shared_data):
    def table(name):
        with (shared_data("chatreport") / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def grade(word):
        return "npy".index(word[0].lower())

    pairs, recorded = table("chatreport_test.csv"), table("chatreport_test_results.csv")
    by_question = {}
    for row, pair in enumerate(pairs):
        by_question.setdefault(pair["Questions"], []).append({"id": row, "title": f"row {row}"})
    project.set({"id": f"q{n}", "query": query, "items": items} for n, (query, items) in enumerate(by_question.items()))
    rows = [
        f"q{n},{item['id']},relevance,gold,{grade(pairs[item['id']]['gold'])},human\n"
        for n, items in enumerate(by_question.values())
        for item in items
    ]
    project.write("golden/labels/feed.csv", "case,item,dimension,rater,score,source\n" + "".join(rows))
    project.rubric("relevance")
    names = "gpt4", "gpt35", "yes"
    project.configure({name: {"model": f"openai/{name}", "api_base": judge_server.url} for name in names})
    judge_server.reply = lambda call: grade(
        recorded[int(re.search(r"row (\d+)", call.evidence)[1])].get(f"{call.body['model']}_guess", "yes")
    )
    runs = {name: evaluate("feed", ["relevance"], judge=name) for name in names}

    def change(old, new):
        found = outcome(assert_no_regression, runs[new], runs[old])
        [relevance] = found.data["dimensions"]
        kappa = relevance["checks"][-1]
        assert "labels by people" in text(found)
        return found.verdict, round(kappa["before"], 2), round(kappa["after"], 2), relevance["judge_part"]["value"] > 0

    assert change("gpt4", "gpt35") == ("regressed", 0.82, 0.52, False)
    assert change("gpt35", "gpt4") == ("held", 0.52, 0.82, True)
    # GPT-3.5 is lower in both mean and agreement. A judge that always says yes sets the two against each other.
    assert change("gpt4", "yes") == ("regressed", 0.82, 0, True)
    assert change("yes", "gpt4") == ("held", 0, 0.82, False)
