"""`recjudge review`, from the page in real Chromium through to the gate that reads its file."""

import json
import re
from collections import Counter

import pytest

from pytest_recjudge._files.labels import load_labels, load_reviews
from pytest_recjudge._report.review import stratified_sample, write_labelling_page
from tests.support.project import feed
from tests.support.server import by_hash

from .feeds import QUALITY, evaluator, judged, request

expect = pytest.importorskip("playwright.sync_api").expect

TESTS = """
    pytestmark = pytest.mark.recjudge("feed", dimensions=["quality"])

    def test_outputs(rec_result, rec_snapshot):
        assert rec_result == rec_snapshot

    def test_judge(rec_run):
        assert_kappa(rec_run, "quality", at_least=0.9, min_labels=12)

    def test_no_regression(rec_run):
        assert_no_regression(rec_run, baseline="v1")
"""


def by_position(call):
    return int(re.search(r"Post \d+-(\d)", call.evidence)[1]) % 3


@pytest.fixture
def recorded(project, judge_server):
    judge_server.reply = by_position
    project.use(judge_server)
    project.set(feed(6))
    project.rubric("quality", guidance="Judge the title alone.")
    project.tests(TESTS)
    project.pytest("-k", "outputs", "--snapshot-update").assert_outcomes(passed=6)
    return project


def save(tab, folder):
    with tab.expect_download() as download:
        tab.keyboard.press("d")
    download.value.save_as(folder / download.value.suggested_filename)
    return download.value.suggested_filename


def test_blind_labels_survive_a_reload_and_reach_the_kappa_gate(recorded, visit):
    assert recorded.cli("review", "--sample", 12) == 0
    tab = visit(recorded.root / "recjudge-review.html")
    expect(tab.locator(".question")).to_contain_text("Judge the title alone.")
    for done in range(12):
        if done == 5:
            tab.reload()
        expect(tab.locator("#tally")).to_have_text(f"{done} of 12 answered")
        tab.keyboard.press(tab.locator("#card b.prose").inner_text()[-1])
    tab.keyboard.press("d")
    expect(tab.locator("#message")).to_contain_text("Give your name first")
    tab.keyboard.type("model 甲")
    tab.keyboard.press("Enter")
    save(tab, recorded.golden / "labels" / "feed")

    labels = load_labels(recorded.golden, "feed")
    assert Counter(label.score for label in labels) == {0: 4, 1: 4, 2: 4}
    assert {(label.rater, label.source, bool(label.input)) for label in labels} == {("model 甲", "human", True)}
    outcome, report = recorded.report("-k", "test_judge")
    outcome.assert_outcomes(passed=1)
    assert (report["gates"][0]["data"]["n"], report["gates"][0]["data"]["value"]) == (12, 1)

    assert recorded.cli("report", "report.json") == 0
    shown = visit(recorded.root / "recjudge-report.html", "#/gate?n=0")
    expect(shown.locator(".matrix .agreed")).to_have_text(["4", "4", "4"])
    expect(shown.locator("#stage")).to_contain_text("12 comparisons with labels by people")

    assert recorded.cli("review", "--unlabelled") == 0
    expect(visit(recorded.root / "recjudge-review.html").locator("#tally")).to_have_text("0 of 6 answered")


def test_marks_settle_an_unreviewed_gate_without_another_call(recorded, judge_server, visit):
    recorded.use(judge_server, {"version": "v2"})
    recorded.rubric("quality", guidance="Be kinder.")
    judge_server.reply = lambda call: max(1, by_position(call))
    # One list changes too, and the marks are still about the baseline's.
    requests = feed(6)
    requests[0]["items"][0] = {"id": "fresh", "title": "Post 9-0"}
    recorded.set(requests)

    def verdict():
        return recorded.report("-k", "no_regression")[1]["gates"][0]["verdict"]

    assert verdict() == "unreviewed"
    judge_server.take()
    assert recorded.cli("review", "v1", "v2", "--rater", "model") == 0
    tab = visit(recorded.root / "recjudge-review.html")
    expect(tab.locator(".side strong")).to_have_text(["0", "1"])
    tab.keyboard.press("n")
    tab.keyboard.type("is, as said; fine")
    for key in ["Enter", *"rrrrri"]:
        tab.keyboard.press(key)
    assert save(tab, recorded.golden / "reviews") == "v1..v2.csv"
    assert load_reviews(recorded.golden, "v1", "v2")[0].note == "is, as said; fine"
    assert verdict() == "regressed"

    tab.evaluate("localStorage.clear()")
    assert recorded.cli("review", "v1..v2", "--rater", "second model") == 0
    tab.reload()
    expect(tab.locator("#tally")).to_have_text("6 of 6 answered")
    for key in "jiiii":
        tab.keyboard.press(key)
    save(tab, recorded.golden / "reviews")
    reviewers = [review.reviewer for review in load_reviews(recorded.golden, "v1", "v2")]
    assert reviewers == ["model", *["second model"] * 4, "model"]
    assert verdict() in ("held", "inconclusive")
    assert judge_server.take() == []


def test_changes_between_two_recorded_versions(recorded, judge_server, capsys):
    assert recorded.cli("review", "v1", "v3") == 2
    assert "'v3' is not recorded" in capsys.readouterr().err
    judge_server.reply = by_hash
    recorded.rubric("quality", guidance="Otherwise.")
    recorded.pytest("-k", "outputs", "--snapshot-update", "--recjudge-version=v3").assert_outcomes(passed=6)
    moved = sum(by_hash(call) != by_position(call) for call in judge_server.take()[18:])
    recorded.rubric("quality", guidance="Changed again since.")
    assert recorded.cli("review", "v1", "v3") == 0
    assert f": {moved} moved scores to mark" in capsys.readouterr().out


def test_the_blind_page_is_the_same_whatever_the_judge_said(tmp_path):
    pages = []
    for said in ({"score": 0, "reason": "Awful.", "detail": {"similarity": 0.1}}, {"score": 2, "source": "rule"}):
        run = judged("v1", [request(n) for n in range(3)], [QUALITY], lambda *_, said=said: said)
        write_labelling_page(
            tmp_path / "page.html", run, stratified_sample(run, "quality", 99, 0), folder="f", rater=""
        )
        pages.append((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert pages[0] == pages[1]
    assert json.dumps("Notes on chess, part 2") in pages[0]


@pytest.mark.parametrize("seed", range(5))
def test_the_sample_keeps_each_score_in_proportion_and_hides_it_in_the_order(seed):
    def mostly_good(request, subject):
        return {"score": [0, 1, 1, *[2] * 7][subject.position - 1]}

    run = judged("v1", [request(n, ["chess"] * 10) for n in range(20)], [QUALITY], mostly_good)
    sample = stratified_sample(run, "quality", 30, seed)
    scores = [judgment.score for judgment in sample]
    assert Counter(scores) == {0: 3, 1: 6, 2: 21}
    assert scores != sorted(scores)
    assert len({(judgment.case, judgment.item) for judgment in sample}) == 30


def test_a_scale_that_digits_cannot_spell_is_answered_by_letters(tmp_path, visit):
    wide = evaluator("quality", "list", ["items.title"], levels={-1: "Unrelated.", 0: "Near.", 1: "Right."})
    run = judged("v1", [request(0)], [wide], lambda *_: {"score": 0})
    write_labelling_page(tmp_path / "page.html", run, run.judgments, folder="labels/feed", rater="model")
    tab = visit(tmp_path / "page.html", width=360)
    expect(tab.locator(".item-list > li")).to_have_count(4)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.keyboard.press("a")
    save(tab, tmp_path / "labels" / "feed")
    assert [(label.item, label.score) for label in load_labels(tmp_path, "feed")] == [(None, -1)]
