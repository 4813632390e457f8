"""Back, Next and search lead where a reader expects."""

import pytest

from pytest_recjudge import assert_no_regression

from .feeds import narrowed, report_of

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def red():
    baseline, run = narrowed()
    return report_of(lambda: assert_no_regression(run, baseline, dimensions=["diversity"]))


def test_next_keeps_to_the_list_and_back_closes_the_panel(show, red):
    tab = show(red, "#/gate?n=0&check=diversity", width=360)
    fell_most = tab.locator("#stage td a")
    expect(fell_most).to_have_count(6)
    assert tab.evaluate("[...document.querySelectorAll('.scroll')].every((box) => box.scrollWidth <= box.clientWidth)")
    listed = fell_most.all_inner_texts()
    fell_most.first.click()
    for case in listed[1:3]:
        tab.get_by_role("link", name="Next").click()
        expect(tab.locator("#stage h1")).to_have_text(case)

    panel = tab.get_by_role("dialog")
    for close in (tab.go_back, lambda: tab.keyboard.press("Escape")):
        tab.locator(".items button.score").last.click()
        expect(panel).to_be_visible()
        place = tab.evaluate("scrollY")
        close()
        expect(panel).to_have_count(0)
        assert place > 0
        assert tab.evaluate("scrollY") == pytest.approx(place, abs=1)
    # Closing the panel left no step behind.
    tab.go_back()
    expect(tab.locator("#stage h1")).to_have_text(listed[1])
    tab.get_by_role("link", name="← The gate").click()
    expect(fell_most).to_have_count(6)


def test_a_search_shows_what_matched(show, red):
    tab = show(red, "#/requests")
    tab.get_by_label("Search").fill("ON 摄影, 14")
    expect(tab.locator(".matches div").first).to_have_text("title Notes on 摄影, part 14")
    expect(tab.locator(".matches div").first.locator("mark")).to_have_text(["on", "摄影,", "14"])
