"""The report in real Chromium. `visit` fails a test on any console error or network request."""

from dataclasses import replace

import pytest

from pytest_recjudge import Run, assert_no_regression
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator
from pytest_recjudge._model.judgment import Judgment
from pytest_recjudge._report import evidence, page
from pytest_recjudge._report.html import write_html
from pytest_recjudge._rubrics.prompts import prompt_messages
from pytest_recjudge._scoring.report import Report, Usage
from pytest_recjudge._scoring.run import Result, Scores

from .browser import in_both_browsers
from .feeds import DIVERSITY, JUDGE, QUALITY, evaluator, gate, grade, judged, narrowed, report_of, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def red():
    baseline, run = narrowed()
    usage = Usage(JUDGE, calls=3, cost=None, latencies=[0.1, 0.2, 0.3])
    floors = [gate(case=case, passed=case != "r-005", test=f"test_feed.py::test_floor[{case}]") for case in run.results]
    report = report_of(lambda: assert_no_regression(run, baseline), usage=[usage])
    return replace(report, gates=[*report.gates, *floors])


@in_both_browsers
def test_three_clicks_lead_from_a_fall_to_the_reason(show, visit, red, tmp_path):
    tab = show(red)
    expect(tab.locator("h1")).to_have_text("Do not merge: 2 of 2 gates failed")
    expect(tab.locator("#changes .check", has_text="diversity")).to_contain_text("2.00 → 1.00 -1.00")

    tab.locator("#changes").get_by_role("link", name="diversity").click()
    tab.locator("#stage td a").first.click()
    before, after = (tab.locator(".items").nth(side).locator("bdi") for side in (0, 1))
    expect(before.nth(1)).to_have_text("Notes on baking, part 2")
    expect(after.nth(1)).to_have_text("Notes on camping, part 2")
    expect(tab.locator("#stage")).to_contain_text("Likes the outdoors.")
    tab.get_by_role("button", name="diversity: 0, v2").click()

    result = red.runs[0].results["r-001"]
    messages = prompt_messages(DIVERSITY.dimension, result.request, result["diversity"].judgments[0])
    for shown in (tab, visit(tmp_path / "report.html", "#" + tab.url.partition("#")[2])):
        panel = shown.get_by_role("dialog")
        expect(panel.locator(".reason")).to_have_text("1 topics in the list.")
        expect(panel).to_contain_text("In the old run, v1: 2")
        expect(panel).to_contain_text("categories1")
        expect(panel).to_contain_text("openai/stand-in")
        assert panel.locator(".prompt").text_content() == "\n\n".join(message["content"] for message in messages)


def test_requests_are_searched_filtered_sorted_and_walked_by_keyboard(show, red):
    tab = show(red, "#/requests")
    ids = tab.locator("a.request")
    expect(ids.first).to_have_text("r-005")
    tab.keyboard.press("/")
    tab.keyboard.type("摄影-14")
    expect(ids).to_have_text(["r-011"])
    tab.get_by_label("Search").fill("")
    tab.get_by_label("Filter").select_option("changed")
    tab.get_by_role("button", name="Request").click()
    tab.get_by_role("button", name="Request").click()
    expect(ids).to_have_text(["r-011", "r-009", "r-007", "r-005", "r-003", "r-001"])
    tab.reload()
    expect(ids).to_have_count(6)

    for key in ["j", "j", "Enter"]:
        tab.keyboard.press(key)
    expect(tab.locator("#stage h1")).to_have_text("r-009")
    tab.keyboard.press("j")
    expect(tab.locator("#stage h1")).to_have_text("r-007")
    tab.get_by_role("button", name="position 2").last.press("Enter")
    expect(tab.get_by_role("dialog")).to_contain_text("About Notes on camping, part 8.")
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("dialog")).to_have_count(0)


def test_every_page_has_its_figures_and_fits_a_phone(show, red):
    other_judge = replace(JUDGE, model="other", fingerprint="j2")
    old = judged("v0", [request(0), request(1)], [replace(QUALITY, judge=other_judge)])
    tab = show(red, history=[old, *red.baselines, *red.runs], width=360)
    for fragment, words in {
        "#/scores": "Mean by position",
        "#/gate?n=0": "share of lowest scores",
        "#/requests?show=failed": "1 of 12 requests",
        "#/request?id=r-005": "Every floor is met.",
        "#/trend": "The evaluator changed at v1.",
        "#/judges": "CostunknownLatencymedian 200 ms",
        "#/request?id=gone": "It holds no such request.",
        "#/": "scores failed on 1 of 12 requests.",
    }.items():
        tab.goto(tab.url.partition("#")[0] + fragment)
        expect(tab.locator("main")).to_contain_text(words)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, fragment


def test_what_has_no_score_or_no_list_is_shown_as_such(show):
    def failing(request, subject):
        if subject.position == 2:
            return {"status": "judge_failed", "cause": "invalid_reply", "reply": "Seven out of ten"}
        return grade(request, subject) | ({"fallback": "spare"} if subject.position == 3 else {})

    run = judged("v2", [request(0, ordered=False)], [QUALITY], failing)
    recall = Evaluator(DimensionSpec("recall", "How much was found?", "request", "basic", 0, 1, "f"), None)
    found = Judgment(set="feed", case="r-001", dimension="recall", status="scored", score=0.25, source="rule")
    results = {
        "r-001": Result("feed", request(1, [], generations=["<s_a_1><s_b_2>"]), {"recall": Scores(recall, [found])}),
        "r-002": Result("feed", request(2, []), {}, error="TimeoutError: no answer"),
    }
    tab = show(Report([Run("feed", "v2", run.results | results)], gates=[gate()]))
    expect(tab.locator(".banner.warn")).to_contain_text("scores are missing")

    tab.get_by_role("link", name="Scores", exact=True).click()
    expect(tab.locator("#stage")).to_contain_text("0.2 to 0.4100% (1)")
    expect(tab.get_by_text("Mean by position")).to_have_count(0)
    tab.get_by_role("link", name="Requests", exact=True).click()
    expect(tab.locator("tr", has_text="r-002")).to_contain_text("no list")
    tab.get_by_role("link", name="r-000").click()
    expect(tab.locator("button.score.warn")).to_have_text(
        ["quality judge failed: invalid reply", "quality 1 (fallback)"]
    )
    tab.locator("button.score.warn").first.click()
    expect(tab.get_by_role("dialog")).to_contain_text("Seven out of ten")
    tab.keyboard.press("Escape")
    for words in ("<s_a_1><s_b_2>", "TimeoutError: no answer"):
        tab.get_by_role("link", name="Next").click()
        expect(tab.locator("#stage")).to_contain_text(words)


def test_scores_of_two_evaluators_or_two_samples_are_not_compared(show):
    five = evaluator("quality", "item", ["item.title"], levels=dict(enumerate("abcde", start=1)))
    baseline = judged("v1", [request(0), request(1), request(2)])
    later = [request(0), request(1, query="tents"), request(3)]
    run = judged("v2", later, [five, DIVERSITY], lambda *_: {"score": 1})
    tab = show(Report([run], [baseline]))
    expect(tab.locator("#changes")).to_contain_text("quality: the rubric changed since v1")
    tab.get_by_role("link", name="Requests", exact=True).click()
    expect(tab.locator(".requests .change")).to_have_text(["▼ 1.00"])
    expect(tab.locator(".requests .chip")).to_have_text(["with other user state", "added", "dropped"])


def test_evidence_that_was_withheld_from_the_judge_is_not_shown_as_seen(show):
    match = evaluator("match", "item", ["item.title", "user.profile|user.interests"])
    run = judged("v2", [request(0, unavailable={"user.profile": "not_requested"})], [match])
    tab = show(Report([run]), "#/request?id=r-000&dimension=match&side=now&position=1")
    expect(tab.get_by_role("dialog")).to_contain_text("user.profilenot requesteduser.interestscamping")


def test_a_gate_of_unknown_name_shows_its_words_and_links_its_requests(show, red):
    mine = gate(
        name="mine", passed=False, summary="Too odd.", lines=["worst: feed/r-003, at 7"], notes=["A small set."]
    )
    tab = show(replace(red, gates=[replace(mine, data={"oddness": 0.75})]))
    tab.get_by_role("link", name="mine").click()
    tab.get_by_text("Every figure").click()
    for words in ("Too odd.", "A small set.", "oddness0.75"):
        expect(tab.locator("#stage")).to_contain_text(words)
    tab.locator("#stage").get_by_role("link", name="feed/r-003").click()
    expect(tab.locator("#stage h1")).to_have_text("r-003")


def test_a_large_report_is_compressed_and_keeps_the_prompts_of_its_worst_requests(show, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "_PLAIN_CHARACTERS", 0)
    monkeypatch.setattr(evidence, "MOST_PROMPTS", 20)
    run = judged("v2", [request(n, ["camping", "chess"] if n != 120 else ["chess"]) for n in range(130)], [DIVERSITY])
    tab = show(Report([run]), "#/request?id=r-120&dimension=diversity&side=now")
    assert "Notes on" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    expect(tab.locator(".prompt")).to_contain_text("Notes on chess, part 120")
    tab.goto(tab.url.replace("r-120", "r-129"))
    expect(tab.get_by_role("dialog")).to_contain_text("recjudge report --case r-129")
    tab.keyboard.press("Escape")
    tab.get_by_role("link", name="← Requests").click()
    for _ in range(2):
        tab.get_by_role("button", name="Next").click()
    expect(tab.locator("a.request")).to_have_count(30)


def test_verdicts_show_where_scripts_are_forbidden(browser, red, tmp_path):
    write_html(tmp_path / "report.html", red)
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto((tmp_path / "report.html").as_uri())
        assert red.gates[0].data["why"] in tab.locator("main").inner_text()
