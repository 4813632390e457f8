"""The report, followed in a real browser from the verdict to a reason. Every figure is checked against the JSON."""

import json
import re

import pytest

from pytest_recjudge import assert_experiment, assert_no_regression
from pytest_recjudge._report.html import write_html
from pytest_recjudge._report.json_report import write_json
from tests.report.browser import in_both_browsers
from tests.report.feeds import TOPICS, judged, report_of, request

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


def assert_shows(locator, *figures):
    """Its numbers are these and no others, each rounded to the digits that it shows. Request ids are no numbers."""
    expect(locator).to_be_visible()
    words = re.sub(r"r-\d+", "", locator.inner_text()).replace("−", "-")
    shown = re.findall(r"[-+]?\d+(?:\.\d+)?", words)
    assert len(shown) == len(figures), words
    for number, figure in zip(shown, figures, strict=True):
        digits = len(number.partition(".")[2])
        assert float(number) == round(figure, digits), words


def movement(check):
    return [check["before"], check["after"], *(check["difference"][end] for end in ("value", "low", "high"))]


def assert_shows_group(part, group):
    assert_shows(part.locator("h3"), group["requests"], 100 * group["share"])
    expect(part.locator("tbody tr")).to_have_count(len(group["effects"]))
    for row, effect in zip(part.locator("tbody tr").all(), group["effects"], strict=True):
        before, after, gap = effect["before"], effect["after"], effect["gap"]
        others = effect["others_after"] - effect["others_before"]
        assert_shows(row, before, after, after - before, others, gap["value"], gap["low"], gap["high"])
    feeds = group["feeds"] + group["control_feeds"]
    expect(part.locator(".feed a")).to_have_text([one["case"] for one in feeds])
    for shown, one in zip(part.locator(".feed").all(), feeds, strict=True):
        assert_shows(shown, *(one[side] for side in ("before", "after") if one[side] is not None))


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    feeds = [feed(n, arm=["control", "new"][n % 2], broken=n % 2) for n in range(120)]
    run = judged("v2", feeds)
    options = {"goals": "quality", "guardrails": "click", "allow": "category_runs"}
    return written(tmp_path_factory.mktemp("experiment"), lambda: assert_experiment(run, **options))


@in_both_browsers
def test_from_the_verdict_to_the_group_a_feed_and_its_reason(visit, experiment):
    page, report = experiment
    [gate] = report["gates"]
    [treatment] = gate["data"]["treatments"]
    quality, diversity = treatment["dimensions"]
    [group] = treatment["diagnosis"]["groups"]
    leading, worst = group["effects"][0], group["feeds"][0]

    def assert_shows_answer(answer):
        goal, cost, who, feeds = (answer.locator("dd").nth(place) for place in range(4))
        expect(goal).to_contain_text(treatment["goal"])
        assert_shows(goal, *movement(quality["checks"][0]))
        expect(cost).to_contain_text("regressed")
        paid = [
            check for check in [diversity["checks"][0], *treatment["guardrails"]] if check["verdict"] == "regressed"
        ]
        assert_shows(cost, *(figure for check in paid for figure in movement(check)))
        others = leading["others_after"] - leading["others_before"]
        assert_shows(who, group["requests"], 100 * group["share"], leading["before"], leading["after"], others)
        assert_shows(feeds, *(one["after"] for one in group["feeds"][:3]))

    tab = visit(page)
    expect(tab.locator(".gate")).to_contain_text(gate["summary"])
    assert_shows_answer(tab.locator("#overview .answer"))

    tab.get_by_role("link", name=f"platform = {ANDROID}").click()
    expect(tab.locator("#stage .group")).to_be_in_viewport()
    assert_shows_answer(tab.locator("#stage .answer"))
    assert_shows_group(tab.locator("#stage .group"), group)

    tab.locator("#stage .group .feed a").first.click()
    expect(tab.locator("#stage h1")).to_have_text(worst["case"])
    expect(tab.locator("#stage .facts").first).to_contain_text(f"platform{ANDROID}")
    [judgment] = [one for one in report["judgments"] if (one["case"], one["dimension"]) == (worst["case"], "diversity")]
    assert judgment["score"] == worst["after"]
    assert_shows(tab.locator("button.score.chosen"), judgment["score"])

    tab.locator("button.score.chosen").click()
    assert_shows(tab.locator(".outcome strong"), judgment["score"])
    expect(tab.locator(".reason")).to_have_text(judgment["reason"])


def test_the_rest_is_folded_and_fits_a_phone(visit, experiment):
    page, report = experiment
    [treatment] = report["gates"][0]["data"]["treatments"]
    tab = visit(page, "#/gate?n=0", width=375)
    expect(tab.locator("#stage .answer a")).to_have_count(4)
    expect(tab.locator(".findings")).to_have_count(0)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375

    totals = [arm["behavior"]["click"]["total"] for arm in report["gates"][0]["data"]["arms"]]
    assert_shows(tab.locator("tr", has_text="click, in all"), *totals)
    tab.locator(".part > summary", has_text="diversity").click()
    assert_shows(tab.locator(".part tr", has_text="categories"), *movement(treatment["dimensions"][1]["features"][0]))
    tab.get_by_text("Every finding").click()
    expect(tab.locator(".findings li")).to_have_count(len(treatment["findings"]))
    tab.locator(".findings a").first.click()
    expect(tab.locator("#stage .facts").first).to_contain_text("Armnew")


def test_a_red_regression_shows_its_group_and_exposure(visit, tmp_path):
    old, new = (judged(label, [feed(n, broken=label == "v2") for n in range(48)]) for label in ("v1", "v2"))
    page, report = written(tmp_path, lambda: assert_no_regression(new, old))
    diagnosis = report["gates"][0]["data"]["diagnosis"]
    tab = visit(page, "#/gate?n=0")
    assert_shows_group(tab.locator(".group"), diagnosis["groups"][0])
    [chess] = diagnosis["exposure"][0]["gained"]
    before, after = 100 * chess["before"], 100 * chess["after"]
    assert_shows(tab.locator("tr", has_text="chess"), before, after, after - before)
