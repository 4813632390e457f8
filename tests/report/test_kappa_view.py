"""From a kappa gate's matrix to one disagreement and its label."""

import pytest

from tests.conftest import CHECKOUT
from tests.support.project import feed

from .browser import in_both_browsers

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


@in_both_browsers
def test_a_cell_lists_its_judgments_and_each_shows_its_label(project, judge_server, visit):
    judge_server.reply = lambda call: 2
    project.use(judge_server)
    project.set(feed(15))
    rows = [f"r{r},n{r}-{n},interest_match,ann,{n}" for r in range(15) for n in range(3)]
    rows += [f"r{r},n{r}-1,interest_match,bo,1" for r in range(5)]
    project.write("golden/labels/feed.csv", "\n".join(["case,item,dimension,rater,score", *rows]))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["interest_match"])
        def test_kappa(rec_run):
            assert_kappa(rec_run, "interest_match", at_least=0.5)
    """)
    project.pytest("--recjudge-html=report.html").assert_outcomes(failed=1)

    tab = visit(project.root / "report.html", "#/gate?n=0")
    expect(tab.locator("#stage")).to_contain_text("The widest 20 of 30.")
    expect(tab.locator(".lead")).to_contain_text("Do not rely on the judge of interest_match")
    expect(tab.locator(".card", has_text="Largest disagreements").locator("tbody tr").first).to_contain_text("Post 0-0")
    expect(tab.locator(".matrix a")).to_have_text(["15", "20", "15"])
    tab.locator(".matrix a").nth(1).click()
    listed = tab.locator(".card", has_text="Labelled 1, judged 2")
    expect(listed).to_contain_text("20 labels on 15 judgments")
    expect(listed.locator("tbody tr")).to_have_count(15)
    listed.locator("tbody a").last.click()
    expect(tab.get_by_role("dialog")).to_contain_text("Post 14-1")
    expect(tab.get_by_role("dialog")).to_contain_text("Labelled 1 by ann")


def test_a_stored_report_still_shows_its_matrix(project, visit):
    assert project.cli("report", CHECKOUT / "tests/release/frozen/1/report.json") == 0
    tab = visit(project.root / "recjudge-report.html", "#/gate?n=1")
    expect(tab.locator(".matrix")).to_be_visible()
    expect(tab.locator("#stage")).to_contain_text("kappa quadratic")
