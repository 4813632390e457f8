"""Pictures in the report and on the review page. `visit` fails a test on any network request."""

import pytest
from PIL import Image

from pytest_recjudge._report import evidence
from pytest_recjudge._report.html import write_html
from pytest_recjudge._report.review import write_labelling_page
from pytest_recjudge._rubrics.pictures import Pictures
from pytest_recjudge._scoring.report import Report

from .browser import start_as
from .feeds import evaluator, judged, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

COVER = evaluator("cover", "item", ["item.images", "item.title"])
COVERS = evaluator("covers", "list", ["items.images", "items.title"])
ADDRESS = "https://pictures.invalid/a.jpg"


@pytest.fixture
def run(tmp_path):
    """The second request is the worse. Its first two files are alike, and its fourth changes after it is judged."""
    for name, colour in {"blue": "blue", "red": "red", "copy": "red", "edited": "green"}.items():
        Image.new("RGB", (900, 600), colour).save(tmp_path / f"{name}.png")
    lists = [["blue.png"], ["red.png", "copy.png", ADDRESS, "edited.png"]]
    requests = []
    for n, names in enumerate(lists):
        items = [{"id": f"n{k}", "title": f"Post {k}", "images": [name]} for k, name in enumerate(names)]
        requests.append(Pictures(tmp_path).pinned(request(n, items=items), lambda: None))
    Image.new("RGB", (900, 600), "black").save(tmp_path / "edited.png")
    return judged("v1", requests, [COVER, COVERS], lambda asked, _: {"score": 2 if asked.id == "r-000" else 0})


def test_a_list_shows_local_pictures_once_each_and_loads_no_address(run, tmp_path, visit):
    write_html(tmp_path / "r.html", Report([run]), root=tmp_path)
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("data:image/jpeg") == 2
    tab = visit(tmp_path / "r.html", "#/request?id=r-001", width=360)
    expect(tab.locator(".cover")).to_have_text(["", "", "On the web ↗", "File missing, unreadable or changed"])
    expect(tab.locator(".cover img").last).to_have_js_property("naturalWidth", 200)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("button", name="covers: 0").click()
    expect(tab.get_by_role("dialog").locator(".item-list img")).to_have_count(2)


def test_a_full_report_keeps_the_pictures_of_its_worst_requests(run, tmp_path, visit, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_PICTURE_CHARACTERS", 1)
    write_html(tmp_path / "r.html", Report([run]), root=tmp_path)
    tab = visit(tmp_path / "r.html", "#/request?id=r-000")
    expect(tab.locator(".cover")).to_contain_text("Left out")
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator(".cover img")).to_have_count(2)


def test_a_rater_sees_the_picture_large_or_is_told_that_it_is_lacking(run, tmp_path, visit):
    worse = run.results["r-001"]
    sample = [worse["cover"].judgments[0], *worse["covers"].judgments]
    write_labelling_page(tmp_path / "page.html", run, sample, folder="f", rater="model", root=tmp_path)
    tab = start_as(visit(tmp_path / "page.html"))
    expect(tab.locator(".evidence img")).to_have_js_property("naturalWidth", 720)
    assert "picture " not in tab.locator(".evidence").text_content()
    tab.keyboard.press("j")
    expect(tab.locator(".item-list img")).to_have_count(2)
    expect(tab.locator(".evidence")).to_contain_text("a picture that this page cannot show")
