"""Each gate's own page, drawn from the figures that the real assertion gave."""

import json

import pytest

from pytest_recjudge._model.text import number
from tests.support.project import feed
from tests.support.server import by_hash

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_gates_on_a_judge(project, judge_server, visit):
    judge_server.reply = by_hash
    judges = {name: {"model": f"openai/{name}", "api_base": judge_server.url} for name in ("main", "other")}
    project.configure(judges, judge="main")
    project.set(feed(8))
    project.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["interest_match"])

        def test_outputs(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot

        def test_agree(rec_run):
            assert_judges_agree(rec_run, "other", at_least=0.5)

        def test_sane(rec_run):
            assert_judge_sane(rec_run)

        @pytest.mark.recjudge("feed", dimensions=["interest_match"], judge="other")
        def test_changed(rec_run):
            assert_no_regression(rec_run, baseline="v1")
    """)
    project.pytest("-k", "outputs", "--snapshot-update").assert_outcomes(passed=1)
    judge_server.reply = lambda call: by_hash(call) if call.body["model"] == "main" else 2
    project.pytest("-k", "not outputs", "--recjudge-version=v2", "--recjudge-html=report.html").assert_outcomes(
        failed=3
    )

    tab = visit(project.root / "report.html")
    for test, words in {
        "test_agree": "Compared24",
        "test_sane": "interest_match should be lower",
        "test_changed": "The evaluator of interest_match changed ✕ unreviewed",
    }.items():
        tab.get_by_role("link", name="Overview", exact=True).click()
        tab.get_by_role("link", name=test).click()
        expect(tab.locator("#stage")).to_contain_text(words)
    tab.locator("#stage td a").first.click()
    expect(tab.get_by_role("dialog")).to_contain_text(": 2 (another evaluator)")


def test_a_simulation_opens_with_the_terminals_figures_and_keeps_its_place(project, judge_server, visit):
    judge_server.reply = by_hash
    project.use(judge_server)
    project.set(feed(3, 0))
    project.write(
        "golden/two_feeds.py",
        """
        def posts(request, topics):
            return [{"id": f"{request.id}-{t}{n}", "title": f"{request.id} {t}{n}", "category": t} for n, t in topics]

        def varied(request):
            return posts(request, enumerate("ab"))

        def narrow(request):
            return posts(request, enumerate("cc"))
        """,
    )
    sides = ["--recommender", "two_feeds:narrow", "--baseline", "two_feeds:varied"]
    project.cli("simulate", "feed", *sides, "--rounds", 4, "--html", "r.html", "--json", "r.json")
    data = json.loads((project.root / "r.json").read_text(encoding="utf-8"))["gates"][0]["data"]

    tab = visit(project.root / "r.html")
    expect(tab.locator("#changes .card")).to_have_count(1)
    score = data["totals"]["interest_match score"]
    figures = [number(score[side]["value"]) for side in ("candidate", "baseline")]
    expect(tab.locator("#changes tr", has_text="interest match").locator("td.numeric")).to_contain_text(figures)

    tab.get_by_role("link", name="Round by round").click()
    assert any((one["candidate"]["high"] or 0) > 2 for one in data["by_round"]["interest_match score"])
    ticks = tab.locator(".card", has_text="Interest match score by round").locator("text.y")
    expect(ticks).to_have_text(["0.0", "0.5", "1.0", "1.5", "2.0"])

    user = data["traces"][-1]["id"]
    tab.get_by_label("User").select_option(user)
    tab.get_by_role("button", name="Later").click()
    tab.get_by_role("link", name="The judge's reasons").first.click()
    tab.get_by_role("heading", name="-round-2").wait_for()
    tab.go_back()
    expect(tab.get_by_label("User")).to_have_value(user)
    expect(tab.get_by_text("Round 2 of")).to_be_in_viewport()
