"""The scan's page in a real browser. `visit` fails a test whose page logs an error or asks the network for anything."""

import pytest

from tests.report.browser import in_both_browsers
from tests.support.server import Raw

from ..conftest import shown
from ..reports import PAGES, WATER, write_pdf

pytestmark = pytest.mark.slow

QUESTION = "How much water does the company use?"
MARKUP = '<img src="x.png" onerror="alert(1)">'


@pytest.fixture
def open_scan(project, visit):
    def scan_and_open(*arguments, pages=PAGES, status=0, width=1280):
        write_pdf(project.root / "annual report.pdf", pages)
        assert project.cli("scan", "annual report.pdf", "--html", "out/scan.html", *arguments) == status
        return visit(project.root / "out" / "scan.html", width=width)

    return scan_and_open


def answer_with(llm, **evidence):
    """The LLM finds only the page on water relevant, and gives this evidence from it."""

    def reply(call):
        if "data_points" in call.instructions:
            return {"reason": "A figure.", "score": 2, "quotes": [], "data_points": []} | evidence
        return 2 * ("megalitres" in shown(call, "item.text"))

    llm.reply = reply


def test_passages_stand_apart_link_to_their_page_and_can_be_searched(project, open_scan):
    page = open_scan("-q", QUESTION)
    passages = page.locator("article:visible")
    assert passages.count() == 4
    assert passages.first.inner_text().count("Water") == 1
    address = passages.first.get_by_role("link", name="Page 2").evaluate("link => link.href")
    assert address == (project.root / "annual report.pdf").resolve().as_uri() + "#page=2"
    assert "cuts" not in page.inner_text("main")

    page.get_by_role("searchbox").fill("WOMEN board")
    assert passages.locator("h3").all_inner_texts() == ["Governance"]
    assert page.get_by_role("status").inner_text() == "1 of 4 results"
    page.get_by_role("searchbox").fill("")
    assert passages.count() == 4


def test_a_verified_quote_is_marked_though_its_punctuation_differs(open_scan, llm):
    retyped = "in 2023, our plants withdrew 1240 megalitres of water – 8 % less than in 2022"
    answer_with(llm, quotes=[retyped, "We use no water at all."])
    page = open_scan("-q", QUESTION)
    assert page.locator("mark").all_inner_texts() == [WATER]
    assert "1 claim that the report does not bear out" in page.inner_text("main")


@in_both_browsers
def test_a_question_whose_quotes_were_invented_says_so_first(open_scan, llm, visit):
    answer_with(llm, quotes=["We use no water at all."])
    page = open_scan("-q", QUESTION, "-q", "How many megalitres of water?", width=360)
    assert page.locator("#contents .chip, h2 .chip").all_inner_texts() == ["evidence not verified"] * 4
    assert "on topic" not in page.inner_text("main").lower()


@in_both_browsers
def test_a_judge_that_is_down_makes_one_banner(open_scan, llm, visit):
    llm.reply = lambda call: Raw(503, {"error": {"message": "down for repairs"}})
    page = open_scan("-q", QUESTION, "-q", "Who is on the board?", "--connect", "Norvik", "water", status=1)
    assert page.get_by_role("alert").count() == 1
    text = page.inner_text("main")
    assert text.count("down for repairs") == 1
    assert "no evidence" not in text
    assert page.locator("#connection p").first.inner_text().startswith("Not known whether they are connected")


def test_users_text_stays_text_and_fits_a_phone(open_scan, llm):
    answer_with(llm, reason=MARKUP, quotes=[WATER, MARKUP])
    pages = [[(f"Water {MARKUP}", f"{WATER} {MARKUP} {'long' * 25}")]]
    page = open_scan("-q", f"Water {MARKUP}?", "-q", QUESTION, pages=pages, width=360)
    assert page.locator("main img").count() == 0
    assert MARKUP in page.locator("h2").first.inner_text()
    assert MARKUP in page.locator("article footer").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
