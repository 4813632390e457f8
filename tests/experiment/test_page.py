"""The report, followed in a real browser from the verdict to a reason. Every figure is checked against the JSON."""

import json
from functools import partial

import pytest

from pytest_recjudge import assert_experiment, assert_no_regression
from pytest_recjudge._report.html import write_html
from pytest_recjudge._report.json_report import write_json
from pytest_recjudge._scoring.report import Report
from tests.report.browser import in_both_browsers
from tests.report.feeds import DIVERSITY, TOPICS, gate, judged, report_of, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

ANDROID = "<i>android</i>"


def feed(n, *, arm=None, broken=False):
    platform = [ANDROID, "ios", "web"][n // 2 % 3]
    topics = TOPICS[: 2 + (n % 5 > 0)] + TOPICS[:1]
    if broken and platform == ANDROID:
        topics = ["chess"] * 3 + ["chess" if n % 7 else "baking"]
    one = request(n, topics, arm=arm)
    user = one.user.model_copy(update={"attributes": {"platform": platform}})
    clicks = {one.items[0].id: {"click": float(len(set(topics)) > 1 and n % 5 > 1)}}
    return one.model_copy(update={"user": user, "behavior": clicks})


def written(folder, assertion):
    report = report_of(assertion)
    write_html(folder / "report.html", report)
    write_json(folder / "report.json", report)
    return folder / "report.html", json.loads((folder / "report.json").read_text(encoding="utf-8"))


def assert_shows_group(part, group):
    expect(part.locator("h3")).to_have_text(group["text"])
    for row, effect in zip(part.locator("tbody tr").all(), group["effects"], strict=True):
        figures = [cell.split()[0] for cell in row.locator("td").all_inner_texts()[1:]]
        figures = [float(one[:-1]) / 100 if one.endswith("%") else float(one) for one in figures]
        before, after = effect["before"], effect["after"]
        expected = [before, after, after - before, effect["others_change"], effect["gap"]["value"]]
        assert figures == pytest.approx(expected, abs=0.005)
    expect(part.locator(".worst a")).to_have_text([one["case"] for one in group["feeds"][:5]])


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    feeds = [feed(n, arm=["control", "new"][n % 2], broken=n % 2) for n in range(120)]
    run = judged("v2", feeds)
    options = {"goals": "quality", "allow": "category_runs"}
    return written(tmp_path_factory.mktemp("experiment"), lambda: assert_experiment(run, **options))


@in_both_browsers
def test_from_the_verdict_to_the_group_a_feed_and_its_reason(visit, experiment):
    page, report = experiment
    [found] = report["gates"]
    [treatment] = found["data"]["treatments"]
    [group] = treatment["diagnosis"]["groups"]
    worst = group["feeds"][0]

    tab = visit(page)
    expect(tab.locator("#overview")).to_contain_text(found["summary"])
    expect(tab.locator("#overview .who")).to_contain_text(f"Hit hardest: platform = {ANDROID}")
    expect(tab.locator("#overview")).to_contain_text("On diversity, 2 is best: Good.")
    tab.get_by_role("link", name="All of the diagnosis").click()
    assert_shows_group(tab.locator("#stage .group"), group)

    tab.get_by_text("All of its 20 requests").click()
    expect(tab.locator(".members a")).to_have_count(20)
    assert {int(case[2:]) % 6 for case in tab.locator(".members a").all_inner_texts()} == {1}

    tab.locator("#stage .group .feed a").first.click()
    expect(tab.locator("#stage h1")).to_have_text(worst["case"])
    expect(tab.locator("#stage .facts").first).to_contain_text(f"platform{ANDROID}")
    [judgment] = [one for one in report["judgments"] if (one["case"], one["dimension"]) == (worst["case"], "diversity")]
    assert judgment["score"] == worst["after"]

    tab.locator("button.score.chosen").click()
    expect(tab.locator(".reason")).to_have_text(judgment["reason"])


def clicked(arm, size, clicks):
    """`clicks` gives the number of the nth request's clicks. A log's `platform` column is with each item."""
    for n in range(size):
        one = request(2 * n + (arm == "new"), arm=arm)
        items = [
            item.model_copy(update={"attributes": {"platform": "tv" if n % 4 == 0 else "web"}}) for item in one.items
        ]
        behavior = {item.id: {"click": float(place < clicks(n))} for place, item in enumerate(items)}
        yield one.model_copy(update={"items": items, "behavior": behavior})


FIRST_SCREENS = [
    (80, lambda n: 1, {}, "bad", "Don't ship new: clicks fell 50%"),
    (80, lambda n: 3, {"goals": "click"}, "good", "Ship new: clicks rose 50%"),
    (80, lambda n: 2, {"goals": "click"}, "bad", "No reason to ship new"),
    (40, lambda n: 1, {"split": 0.5}, "bad", "Don't ship new: the split is broken."),
    (40, lambda n: 2, {}, "warn", "Check the split before you ship new"),
    (80, lambda n: 3 * (n % 4 > 0), {}, "warn", "Look before you ship new: where platform = tv, clicks fell"),
]


@in_both_browsers
def test_a_phones_first_screen_says_what_to_do(visit, tmp_path):
    for size, clicks, options, tone, words in FIRST_SCREENS:
        run = judged("v2", [*clicked("control", 80, lambda n: 2), *clicked("new", size, clicks)], [DIVERSITY])
        page, report = written(tmp_path, partial(assert_experiment, run, **options))
        [decision] = report["gates"][0]["data"]["decisions"]
        tab = visit(page, width=375)
        expect(tab.locator(f"#overview .{tone} h1")).to_contain_text(words)
        if tone != "good":
            expect(tab.get_by_text(decision["next_step"])).to_be_in_viewport()
        expect(tab.locator("#changes .check").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375

    tab.locator(".who a").first.click()
    expect(tab.locator("#stage .facts").first).to_contain_text("platformtv")


def test_a_finding_leads_to_a_feed_of_the_treatment(visit, experiment):
    tab = visit(experiment[0], "#/gate?n=0", width=375)
    expect(tab.locator(".findings li").first).to_contain_text("In diversity, categories fell")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    tab.locator(".findings a").first.click()
    expect(tab.locator("#stage .facts").first).to_contain_text("Armnew")


def test_a_gate_that_stored_no_decisions_is_shown_by_its_lines(visit, tmp_path):
    data = {"control": "A", "treatments": [{"arm": "B", "diagnosis": {"groups": []}}]}
    stored = gate(name="experiment", summary="B met its goal.", lines=["B: passed"], data=data)
    write_html(tmp_path / "report.html", Report([judged("v2", [feed(0, arm="A"), feed(1, arm="B")])], gates=[stored]))
    tab = visit(tmp_path / "report.html")
    expect(tab.locator("#changes")).to_contain_text("diversity")
    tab.locator("a[href^='#/gate']").first.click()
    expect(tab.locator("#stage pre")).to_contain_text("B: passed")


def test_a_red_regression_shows_its_group_and_exposure(visit, tmp_path):
    old, new = (judged(label, [feed(n, broken=label == "v2") for n in range(48)]) for label in ("v1", "v2"))
    page, report = written(tmp_path, lambda: assert_no_regression(new, old))
    diagnosis = report["gates"][0]["data"]["diagnosis"]
    tab = visit(page, "#/gate?n=0")
    assert_shows_group(tab.locator(".group"), diagnosis["groups"][0])
    chess = diagnosis["exposure"]["category"][0]
    expect(tab.locator("tr", has_text="chess").locator("td")).to_have_text(
        ["chess", f"{chess['before']:.1%}", f"{chess['after']:.1%}"]
    )
