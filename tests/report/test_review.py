"""`recjudge review`, from the page in real Chromium through to the gate that reads its file."""

import json
import re
import subprocess
from collections import Counter

import pytest

from pytest_recjudge._files.labels import load_labels
from pytest_recjudge._files.reviews import load_reviews
from pytest_recjudge._report.json_report import write_json
from pytest_recjudge._report.review import stratified_sample, write_labelling_page
from pytest_recjudge._scoring.report import Report
from tests.support.project import feed
from tests.support.server import by_hash

from .browser import in_both_browsers, save, start_as
from .feeds import QUALITY, evaluator, judged, request

pytestmark = pytest.mark.slow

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


def test_blind_labels_survive_a_reload_and_reach_the_kappa_gate(recorded, visit):
    assert recorded.cli("review", "--sample", 12) == 0
    tab = start_as(visit(recorded.root / "recjudge-review.html"), "model 甲")
    expect(tab.locator(".question")).to_contain_text("Judge the title alone.")
    for done in range(12):
        if done == 5:
            tab.reload()
        expect(tab.locator("#tally")).to_have_text(f"{done} of 12 answered")
        tab.keyboard.press(tab.locator("#card b.prose").inner_text()[-1])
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
    expect(shown.locator("#stage")).to_contain_text("12 labels by people")
    shown.locator(".matrix .agreed a").last.click()
    shown.locator('#stage a[href^="#/request?"]').first.click()
    expect(shown.get_by_role("dialog")).to_contain_text("Labelled 2 by model 甲")

    assert recorded.cli("review", "--unlabelled") == 0
    tab = start_as(visit(recorded.root / "recjudge-review.html"))
    expect(tab.locator("#tally")).to_have_text("0 of 6 answered")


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
    tab = start_as(visit(recorded.root / "recjudge-review.html"))
    expect(tab.locator(".side strong")).to_have_text(["0", "1"])
    tab.keyboard.press("n")
    tab.keyboard.type("is, as said; fine")
    for key in ["Enter", *"rrrrri"]:
        tab.keyboard.press(key)
    save(tab, recorded.golden / "reviews" / "v1..v2")
    assert load_reviews(recorded.golden, "v1", "v2")[0].note == "is, as said; fine"
    assert verdict() == "regressed"

    # On another machine, the same person changes their mind. The file replaces their own.
    tab.evaluate("localStorage.clear()")
    assert recorded.cli("review", "v1..v2") == 0
    tab = visit(recorded.root / "recjudge-review.html")
    tab.get_by_role("button", name="Continue as model (6 answered)").click()
    expect(tab.locator("#card")).to_contain_text("All answered")
    tab.keyboard.type("kkikkkikkkki")
    save(tab, recorded.golden / "reviews" / "v1..v2")
    marks = [review.mark for review in load_reviews(recorded.golden, "v1", "v2")]
    assert marks == ["regressed", "regressed", *["improved"] * 4]
    assert verdict() in ("held", "inconclusive")
    assert judge_server.take() == []


@in_both_browsers
def test_no_reviewer_loses_marks_to_one_who_saves_later(recorded, judge_server, visit):
    recorded.rubric("quality", guidance="Be kinder.")
    judge_server.reply = lambda call: max(1, by_position(call))
    page, folder = recorded.root / "recjudge-review.html", recorded.golden / "reviews" / "v1..v1"

    def gate():
        return recorded.report("-k", "no_regression")[1]["gates"][0]

    assert gate()["verdict"] == "unreviewed"
    assert recorded.cli("review", "v1", "v1") == 0
    early = start_as(visit(page), "model b")
    tab = start_as(visit(page), "model a")
    tab.keyboard.type("rr")
    first = save(tab, folder)
    early.bring_to_front()
    early.keyboard.type("iiiiii")
    assert save(early, folder) != first

    # Four improved scores outnumber the two, and still do not settle them.
    disputed = gate()
    assert disputed["verdict"] == "unreviewed"
    assert re.search(r"regressed by model a \(.+:2\), improved by model b", json.dumps(disputed))

    assert recorded.cli("review", "v1", "v1") == 0
    tab = start_as(visit(page), "model a")
    expect(tab.locator("#notices")).to_contain_text("Reviewers disagree on whether 2 scores regressed")
    tab.get_by_role("button", name="Show the next").first.click()
    expect(tab.locator(".question")).to_contain_text("Regressed, by model a; Improved, by model b")
    tab.keyboard.type("s")
    tab.get_by_role("button", name="Show the next").first.click()
    tab.keyboard.type("js")
    assert save(tab, folder) == first
    assert gate()["verdict"] == "held"


@in_both_browsers
def test_raters_take_turns_at_one_page_and_none_is_taken_for_another(recorded, visit):
    page, folder = recorded.root / "recjudge-review.html", recorded.golden / "labels" / "feed"
    assert recorded.cli("review", "--sample", 6, "--rater", "model a") == 0
    tab = visit(page)
    tab.get_by_role("button", name="Continue as model a (0 answered)").click()
    tab.keyboard.type("012")

    tab = visit(page)
    tab.get_by_role("heading", name="Who is labelling?").click()
    tab.keyboard.type("222")
    expect(tab.locator(".choice")).to_have_count(0)
    start_as(tab, "model b").keyboard.type("222000")
    save(tab, folder)

    tab.get_by_role("button", name="Not you?").click()
    start_as(tab, "Model A")
    expect(tab.locator("#tally")).to_have_text("3 of 6 answered")
    tab.keyboard.type("111")
    save(tab, folder)

    labels = load_labels(recorded.golden, "feed")
    first, second = ([label for label in labels if label.rater == rater] for rater in ("model a", "model b"))
    assert ["".join(str(label.score) for label in own) for own in (first, second)] == ["012111", "222000"]
    assert [(label.case, label.item) for label in first] == [(label.case, label.item) for label in second]


def test_newer_marks_win_and_an_input_that_many_requests_show_is_one_vote(project, judge_server, visit, capsys):
    requests = feed(5, 1)
    for one in requests[2:]:
        one["items"] = [{"id": "hit", "title": "Everyone's post"}]
    judge_server.reply = lambda call: 0
    project.use(judge_server)
    project.set(requests)
    project.rubric("quality")
    project.tests(TESTS)
    project.pytest("-k", "outputs", "--snapshot-update").assert_outcomes(passed=5)
    project.rubric("quality", guidance="Be kinder.")
    judge_server.reply = lambda call: 1

    def verdict():
        return project.report("-k", "no_regression")[1]["gates"][0]["verdict"]

    def review():
        # The gate runs under the configured name, v1, and must read this file all the same.
        assert project.cli("review", "v1", "v2", "--rater", "model") == 0
        assert "3 moved scores to mark" in capsys.readouterr().out
        return start_as(visit(project.root / "recjudge-review.html"))

    assert verdict() == "unreviewed"
    tab = review()
    expect(tab.locator("#tally")).to_have_text("0 of 3 answered")
    tab.keyboard.type("iii")
    marks = project.golden / "reviews" / save(tab, project.golden / "reviews")
    assert verdict() == "held"

    marks.write_text(marks.read_text(encoding="utf-8").replace("improved", "regressed", 2), encoding="utf-8")
    tab = review()
    expect(tab.locator("#notices")).to_contain_text("The project differs from 2 answers")
    tab.get_by_role("button", name="Show the next").click()
    expect(tab.locator(".question")).to_contain_text("Regressed, by model. Your earlier answer in this browser was Imp")
    save(tab, project.golden / "reviews")
    assert [mark.mark for mark in load_reviews(project.golden, "v1", "v2")] == ["regressed", "regressed", "improved"]
    assert verdict() == "regressed"

    # Nor does a file under the gate's own name hide them.
    project.write("golden/reviews/v1..v1.csv", "case,dimension,mark\n")
    assert verdict() == "regressed"


def test_a_rule_that_changed_with_its_data_file_is_reviewed_against_a_git_baseline(project, visit):
    project.set(feed(3, 1))
    project.write("worth.txt", "2")
    project.write(
        "golden/worth_rules.py",
        """
        def rule(evidence):
            with open("worth.txt") as file:
                return int(file.read()), "As the file says."
        """,
    )
    project.rubric("quality", rule="worth_rules:rule")
    project.tests(TESTS.replace('"v1"', '"git:HEAD"'))
    project.pytest("-k", "outputs", "--snapshot-update").assert_outcomes(passed=3)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "golden"], [*author, "commit", "-qm", "Record v1"]):
        subprocess.run(["git", *command], cwd=project.root, check=True)

    project.write("worth.txt", "1")
    assert project.report("-k", "no_regression")[1]["gates"][0]["verdict"] == "unreviewed"
    assert project.cli("review", "git:HEAD", "v1", "--rater", "model") == 0
    tab = start_as(visit(project.root / "recjudge-review.html"))
    expect(tab.locator("#tally")).to_have_text("0 of 3 answered")
    tab.keyboard.type("iii")
    assert save(tab, project.golden / "reviews").startswith("git-HEAD..v1-model-")
    project.pytest("-k", "no_regression").assert_outcomes(passed=1)
    assert project.cli("report", "git:HEAD", "v1") == 0


def test_uncertain_labels_are_saved_for_training_alone(project, visit):
    def unsure_of_the_middle(request, subject):
        return {"score": subject.position // 3, "detail": {"similarity": subject.position / 10}}

    write_json(project.root / "r.json", Report([judged("v1", [request(0)], [QUALITY], unsure_of_the_middle)]))
    assert project.cli("review", "r.json", "--uncertain", "--sample", 2, "--rater", "model") == 0
    tab = start_as(visit(project.root / "recjudge-review.html"))
    expect(tab.locator("#tally")).to_have_text("0 of 2 answered")
    tab.keyboard.type("11")
    assert save(tab, project.golden / "labels" / "feed").startswith("feed-uncertain-model-")
    labels = load_labels(project.golden, "feed")
    assert {(label.item, label.train_only) for label in labels} == {("baking-1", True), ("chess-2", True)}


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

    run = judged("v1", [request(10 * n, ["chess"] * 10) for n in range(20)], [QUALITY], mostly_good)
    sample = stratified_sample(run, "quality", 30, seed)
    scores = [judgment.score for judgment in sample]
    assert Counter(scores) == {0: 3, 1: 6, 2: 21}
    assert scores != sorted(scores)
    assert len({(judgment.case, judgment.item) for judgment in sample}) == 30


def test_the_sample_holds_an_input_once_and_not_at_all_if_it_is_labelled_anywhere():
    run = judged("v1", [request(0, id=f"r{n}") for n in range(50)], [QUALITY])
    assert len(stratified_sample(run, "quality", 50, 0)) == 4
    left = stratified_sample(run, "quality", 50, 0, skip={("r49", "chess-2")})
    assert {judgment.item for judgment in left} == {"camping-0", "baking-1", "摄影-3"}


def test_a_scale_that_digits_cannot_spell_is_answered_by_letters(tmp_path, visit):
    wide = evaluator("quality", "list", ["items.title"], levels={-1: "Unrelated.", 0: "Near.", 1: "Right."})
    run = judged("v1", [request(0)], [wide], lambda *_: {"score": 0})
    write_labelling_page(tmp_path / "page.html", run, run.judgments, folder="labels/feed", rater="model")
    tab = start_as(visit(tmp_path / "page.html", width=360))
    expect(tab.locator(".item-list > li")).to_have_count(4)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.keyboard.press("a")
    save(tab, tmp_path / "labels" / "feed")
    assert [(label.item, label.score) for label in load_labels(tmp_path, "feed")] == [(None, -1)]
