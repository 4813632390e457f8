"""The regression gate in the report: its decision for every verdict, its evidence, and the faults of a list."""

from dataclasses import replace
from pathlib import Path

import pytest

from pytest_recjudge import assert_no_regression, evaluate
from pytest_recjudge._gates.checks import check
from pytest_recjudge._report import terminal
from pytest_recjudge._report.json_report import read_json
from pytest_recjudge._report.markdown import write_markdown
from pytest_recjudge._scoring.report import Report
from pytest_recjudge._stats.digits import percent

from .browser import in_both_browsers
from .feeds import DIVERSITY, gate, item, judged, report_of, request
from .verdicts import GOOD, REPORTS, compared, run_of

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = 360
ACCEPT = 'recjudge accept --reason "…"'
NOT_BLOCKED = "This gate does not block the merge."


def markdown_of(report, folder):
    write_markdown(folder / "summary.md", report)
    return (folder / "summary.md").read_text(encoding="utf-8")


def go(tab, fragment):
    tab.goto(tab.url.partition("#")[0] + fragment)


def assert_on_the_first_screen(tab, *selectors):
    for selector in selectors:
        box = tab.locator(selector).first.bounding_box()
        assert box["y"] + box["height"] < 640, selector
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE


@in_both_browsers
@pytest.mark.parametrize(
    ("verdict", "tone", "headline", "step"),
    [
        ("held", "good", "OK to merge", None),
        ("inconclusive", "warn", "Nothing blocks the merge, but the result is inconclusive", "strict=True"),
        ("probably_worse", "bad", "Do not merge", "gate more users"),
        ("regressed", "bad", "Do not merge", ACCEPT),
        ("unreviewed", "bad", "Do not merge", "recjudge review v1 v2"),
        ("incomplete", "bad", "Do not merge", "run again"),
    ],
)
def test_every_output_opens_with_the_decision_its_reason_and_the_next_step(
    show, visit, tmp_path, verdict, tone, headline, step
):
    report = REPORTS[verdict]()
    [found] = report.gates
    assert found.verdict == verdict
    lines = [line for line, _ in terminal.summary(report)]
    markdown = markdown_of(report, tmp_path)
    assert lines[0] == f"{headline}."
    assert markdown.splitlines()[0].endswith(f" {headline}")

    tab = show(report, width=PHONE)
    expect(tab.locator(f".banner.{tone} h1")).to_have_text(headline)
    expect(tab.locator("#changes .card").first).to_be_visible()
    assert_on_the_first_screen(tab, ".why", ".next" if step else "h1")
    overview = tab.locator("main").inner_text()
    tab.get_by_role("link", name="Evidence").click()
    expect(tab.locator(".verdict h2")).to_have_text(NOT_BLOCKED if found.passed else "Do not merge.")
    assert_on_the_first_screen(tab, ".lead", "#stage .next" if step else ".lead")

    for text in ("\n".join(lines), markdown.replace("\\", ""), overview, tab.locator("main").inner_text()):
        assert found.data["why"] in text
        assert step in text if step else "Next:" not in text
        assert "allow=" not in text
        assert verdict == "held" or not any(word in text for word in ("passed", "pass ", "OK to merge"))


def test_a_gate_that_held_does_not_say_to_merge_a_run_that_failed(show, tmp_path):
    held = REPORTS["held"]()
    report = replace(held, gates=[*held.gates, gate(passed=False, summary="Too many ads.")])
    tab = show(report)
    expect(tab.locator(".banner")).to_contain_text("Do not merge: 1 of 2 gates failed Too many ads.")
    overview = tab.locator("main").inner_text()
    tab.get_by_role("link", name="no_regression").click()
    expect(tab.locator(".verdict h2")).to_have_text(NOT_BLOCKED)
    for text in (overview, str(terminal.summary(report)), markdown_of(report, tmp_path)):
        assert "OK to merge" not in text


RANKED = """
    @pytest.mark.recjudge("feed", dimensions=["ndcg@3"])
    def test_outputs(rec_run, rec_snapshot):
        assert rec_run == rec_snapshot

    @pytest.mark.recjudge("feed", dimensions=["ndcg@3"])
    def test_gate(rec_run):
        assert_no_regression(rec_run, baseline="v1")
"""


def ranked(items, truth="a", size=12):
    def one(n):
        own = [f"{letter}{n}" for letter in items]
        return {"id": f"r{n}", "user": {"id": f"u{n}"}, "items": own, "truth": [f"{truth}{n}"]}

    return [one(n) for n in range(size)]


@pytest.fixture
def recorded(project):
    project.set(ranked("abc"))
    project.tests(RANKED)
    project.pytest("-k", "outputs", "--snapshot-update", "--recjudge-version=v1").assert_outcomes(passed=1)
    return project


def gated(project):
    return project.pytest("-k", "gate", "--recjudge-version=v2", "--recjudge-html=r.html", "--recjudge-markdown=r.md")


@in_both_browsers
def test_an_accepted_cost_is_amber_and_shows_its_reason(recorded, visit):
    recorded.set(ranked("bac"))
    gated(recorded).stdout.fnmatch_lines(
        ["*= recjudge =*", "Do not merge.", "FAIL  feed: regressed*", "*Next:*accept*"]
    )
    assert recorded.cli("accept", "--reason", "The first place is sold.") == 0
    outcome = gated(recorded)
    outcome.assert_outcomes(passed=1)
    outcome.stdout.fnmatch_lines(["Nothing blocks the merge, but it has a cost that was accepted."])
    assert "❌" not in (recorded.root / "r.md").read_text(encoding="utf-8")

    tab = visit(recorded.root / "r.html", width=PHONE)
    expect(tab.locator(".banner.warn .why")).to_contain_text("The first place is sold.")
    expect(tab.locator("#changes .check.warn")).to_contain_text("accepted")
    assert_on_the_first_screen(tab, ".next")
    tab.get_by_role("link", name="Evidence").click()
    expect(tab.locator(".lists .items").last).to_contain_text("a0↓ was 1a0✓ in the truth")
    expect(tab.locator("main .bad")).to_have_count(0)


def test_under_new_truth_every_figure_is_the_gates(recorded, visit):
    """As recorded, the baseline scored 1. Under today's truth its lists score 0.5, and today's lists are better."""
    recorded.set(ranked("bca", truth="c"))
    gated(recorded).assert_outcomes(passed=1)
    markdown = (recorded.root / "r.md").read_text(encoding="utf-8")
    assert "| 0.50 | 0.63 |" in markdown
    assert "1.00" not in markdown

    tab = visit(recorded.root / "r.html")
    expect(tab.locator("#changes .check")).to_contain_text("0.50 → 0.63")
    assert "1.00" not in tab.locator("main").inner_text()
    tab.get_by_role("link", name="Requests", exact=True).click()
    expect(tab.locator(".requests td.numeric").first).to_have_text("0.63▲ 0.13")


def test_a_small_measure_keeps_its_digits(project, tmp_path):
    def run(hits):
        requests = ranked("abc", size=200)[:hits] + ranked("xyz", size=200)[hits:]
        return evaluate(requests, ["ndcg@3"], root=project.root)

    old, new = run(11), run(9)
    assert "| 0.055 | 0.045 | -0.010 " in markdown_of(report_of(lambda: assert_no_regression(new, old)), tmp_path)
    assert "| 0.055 | 0.045 | -0.010 " in markdown_of(Report([new], [old]), tmp_path)
    assert "ndcg@3     0.045" in "\n".join(terminal.run_lines(new))


@in_both_browsers
def test_a_reversed_ranking_is_said_to_be_one_and_shown(show, visit):
    report = compared(lambda n, items: items[::-1] if n else items)
    tab = show(report, "#/gate?n=0")
    expect(tab.locator(".lead")).to_contain_text("better items moved down")
    old, new = (tab.locator(".lists .items").nth(side) for side in (0, 1))
    expect(old.locator("button.score b")).to_have_text(list("222110"))
    expect(new.locator("button.score b")).to_have_text(list("011222"))
    expect(new.locator("li").last).to_contain_text("↓ was 1")
    new.locator("button.score").first.click()
    expect(tab.locator(".reason")).to_have_text("About chess.")
    tab.keyboard.press("Escape")

    tab.get_by_role("link", name="List all 11").click()
    expect(tab.locator("#stage td a")).to_have_text([f"r-{n:03}" for n in range(1, 12)])
    expect(tab.locator("#stage tbody tr").first.locator(".numeric")).to_have_text(["1.68", "0.84"])


def test_each_failed_check_lists_its_own_requests_and_says_where_the_list_ends(show, monkeypatch):
    def edit(n, items):
        return [*items[:5], items[0]] if n < 4 else items[:4] if n > 6 else items

    monkeypatch.setattr(check, "MOST_LISTED", 4)
    tab = show(compared(edit))
    tab.get_by_role("link", name="repeated items per list").click()
    expect(tab.locator("#stage td a")).to_have_text(["r-000", "r-001", "r-002", "r-003"])
    tab.go_back()
    tab.get_by_role("link", name="items per list", exact=True).click()
    expect(tab.locator("#stage td a")).to_have_text(["r-007", "r-008", "r-009", "r-010"])
    expect(tab.locator("#stage")).to_contain_text("worse on 5 requests and better on 0. The report lists the worst 4")


@in_both_browsers
def test_a_list_shows_its_own_faults_and_no_gain(show, visit):
    def edit(n, items):
        untitled = [one.model_copy(update={"author": None}) for one in items]
        return [[*items[:5], items[0]], [*items[:5], item(GOOD, 0)], items[:3], untitled][n % 4]

    tab = show(compared(edit), "#/requests?show=broken&sort=id", width=PHONE)
    faults = ["a repeat", "already seen", "3 items, was 6", "lost author"]
    expect(tab.locator(".requests .chip.bad")).to_have_text(faults * 3)
    expect(tab.locator(".requests .change")).to_have_count(9)
    expect(tab.locator(".requests .good")).to_have_count(0)
    for n, fault in enumerate(faults):
        go(tab, f"#/request?id=r-00{n}")
        expect(tab.locator(".lists h2").last).to_have_text(f"New: v2 {fault}")
        expect(tab.locator(".items").last.locator("li:nth-child(6) .chip")).to_have_text([fault] if n < 2 else [])
    go(tab, "#/")
    expect(tab.locator("#changes .check", has_text="quality").first).to_contain_text("1.33 → 1.67")
    expect(tab.locator("main .good")).to_have_count(0)


@in_both_browsers
def test_search_folds_full_width_letters_and_a_page_past_the_end_is_the_last(show, visit):
    def edit(n, items):
        return [items[0].model_copy(update={"title": {7: "新款ＧＰＳ１２评测", 8: "gps12 review"}.get(n, "Other")})]

    tab = show(Report([run_of("v2", 60, edit)]), "#/requests?page=99")
    expect(tab.locator(".pager")).to_contain_text("Page 2 of 2")
    expect(tab.locator("a.request")).to_have_count(10)
    for typed in ("GPS12", "ｇｐｓ１２"):
        tab.get_by_label("Search").fill(typed)
        expect(tab.locator(".matches mark")).to_have_text(["ＧＰＳ１２", "gps12"])


def test_a_share_is_written_one_way(show):
    def edit(n, items):
        return [item("chess", 10 * n + place) for place in range(1, 7)] if n < 5 else items

    tab = show(compared(edit, size=13), "#/gate?n=0")
    tab.get_by_text("checks", exact=False).last.click()
    expect(tab.locator(".check", has_text="share of lowest scores").first).to_contain_text("16.7% → 48.7%")
    go(tab, "#/scores")
    expect(tab.locator(".share").first).to_contain_text("48.7%")

    shares = [n / total for total in (7, 16, 400, 2001) for n in range(total + 1)]
    assert tab.evaluate("(shares) => shares.map(recjudge.percent)", shares) == list(map(percent, shares))


def test_a_feed_shows_its_items_attributes(show):
    attributes = [{"platform": "ios", "price": price} for price in (3, 4.5)]
    items = [item(GOOD, n).model_copy(update={"attributes": own}) for n, own in enumerate(attributes, start=1)]
    tab = show(Report([judged("v2", [request(0, items=items)], [DIVERSITY])]), "#/request?id=r-000")
    expect(tab.locator(".card", has_text="User state")).to_contain_text("Of every itemplatformios")
    expect(tab.locator(".items li")).to_contain_text(["price 3", "price 4.5"])


def test_a_report_of_format_1_shows_its_gate_by_its_lines(show):
    report = read_json(Path(__file__).parents[1] / "release/frozen/1/report.json")
    tab = show(report)
    expect(tab.locator(".banner.good")).to_contain_text("OK to merge: 2 gates passed feed: held against v1")
    go(tab, "#/gate?n=0")
    expect(tab.locator("#stage pre")).to_contain_text("calm  0.83  0.83")
    tab.get_by_text("Every figure").click()
    expect(tab.locator("#stage")).to_contain_text("lists_part")
    tab.get_by_role("link", name="All requests").click()
    expect(tab.locator("a.request")).to_have_count(3)
