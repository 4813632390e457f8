"""The page of several candidates, and their view in a notebook."""

import pytest

from pytest_recjudge import compare, evaluate
from pytest_recjudge._report import candidates_page

from .browser import in_both_browsers

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def served(hits, kinds):
    """The first `hits` users get their true item. More `kinds` of second items make the lists less alike."""
    requests = []
    for user in range(100):
        ids = [user if user < hits else 100 + user, 200 + user % kinds]
        items = [{"id": item, "title": f"{MARKUP} {item}"} for item in ids]
        requests.append({"id": f"r{user}", "user": {"id": user}, "truth": [user], "items": items})
    return evaluate(requests, ["hit@2", "personalization"])


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return compare({MARKUP: served(90, 20), "varied": served(70, 100), "beaten": served(60, 10)}, served(50, 20))


@in_both_browsers
def test_the_page_plots_the_unbeaten_and_opens_a_users_lists(found, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(candidates_page, "_LISTS", 80)
    found.write_html(tmp_path / "page.html")
    page = visit(tmp_path / "page.html", width=375)
    page.locator(".user-lists li").first.wait_for()
    assert page.locator("h1").inner_text() == found.summary
    assert page.locator("#ranking tbody tr").count() == 4
    assert sorted(page.locator(".scatter .unbeaten text").all_text_contents()) == ["1", "2"]
    page.locator("#plot select").select_option(index=1)
    assert "lower is better" in page.locator(".scatter > small").last.inner_text()
    assert page.locator(".scatter .unbeaten text").all_text_contents() == ["1"]

    assert page.locator("#user option").count() == 20
    page.locator("#user select").select_option("r62")
    firsts = page.locator(".user-lists li:first-child").all_text_contents()
    assert firsts == [f"{MARKUP} 162", f"✓ {MARKUP} 62", f"✓ {MARKUP} 62", f"{MARKUP} 162"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_notebook_shows_the_table_with_names_as_text(found):
    shown = found._repr_html_()
    assert (shown.count("<tr>"), "<img" in shown, "&lt;img" in shown) == (5, False, True)
