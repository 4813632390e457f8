"""The review page under a person's hands: no slip invents an answer, and none loses one."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

import pytest_recjudge
from pytest_recjudge._files.labels import load_labels
from pytest_recjudge._files.reviews import load_reviews
from pytest_recjudge._model.labels import Label, Review, change_fingerprint
from pytest_recjudge._report.review import changes, write_changes_page, write_labelling_page

from .browser import in_both_browsers, save, start_as
from .feeds import DIVERSITY, QUALITY, judged, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

RUN = judged("v1", [request(0)], [QUALITY], lambda *_: {"score": 0})
MOVES = list(changes(RUN, judged("v2", [request(0)], [QUALITY], lambda *_: {"score": 2}), "quality"))


@pytest.fixture
def labelling(tmp_path, visit):
    def open_page(run=RUN, labels=(), **options):
        write_labelling_page(tmp_path / "page.html", run, run.judgments, folder="f", rater="model", labels=labels)
        return start_as(visit(tmp_path / "page.html", **options))

    return open_page


@pytest.fixture
def marking(tmp_path, visit):
    def open_page(marks=()):
        write_changes_page(tmp_path / "page.html", "v1", "v2", MOVES, marks, folder="f", rater="model")
        return start_as(visit(tmp_path / "page.html"))

    return open_page


@in_both_browsers
def test_a_double_click_answers_once(labelling, visit):
    tab = labelling()
    tab.locator(".choice").last.dblclick()
    expect(tab.locator("#tally")).to_have_text("1 of 4 answered")
    tab.locator(".choice").last.click()
    expect(tab.locator("#tally")).to_have_text("2 of 4 answered")


def test_unsaved_work_shows_and_outlasts_a_reload(labelling, tmp_path):
    tab = labelling()
    tally, unsaved = tab.locator("#tally"), tab.locator("#unsaved")
    tab.keyboard.press("2")
    expect(unsaved).to_have_text("1 change not saved")
    save(tab, tmp_path)
    expect(tab.locator("#message")).to_contain_text("Saved 1 answer")
    expect(unsaved).to_be_empty()

    tab.keyboard.press("1")
    expect(tab.locator("#message")).to_be_empty()
    expect(unsaved).to_have_text("1 change not saved")

    tab.reload()
    expect(tally).to_have_text("2 of 4 answered")


def test_a_note_goes_to_the_judgment_just_marked_even_under_caps_lock(marking, tmp_path):
    tab = marking()
    tab.keyboard.type("RNtoo kind\nI")
    save(tab, tmp_path / "reviews")
    marks = [(mark.item, mark.mark, mark.note) for mark in load_reviews(tmp_path, "v1", "v2")]
    assert marks == [("camping-0", "regressed", "too kind"), ("baking-1", "improved", "")]

    # The file never reached the project, or somebody took these marks out of it.
    tab = marking()
    expect(tab.locator("#notices")).to_contain_text("The project does not hold 2 answers that you saved earlier.")
    expect(tab.locator("#unsaved")).to_have_text("2 changes not saved")


def test_others_marks_are_shown_but_not_saved_and_a_lapsed_one_says_why(marking, tmp_path):
    def mark(move, word, **new):
        seen = change_fingerprint(move.old, replace(move.new, **new))
        return Review("feed", "r-000", move.new.item, "quality", word, seen, "ann")

    first, second, third, _ = MOVES
    marks = [mark(first, "improved"), mark(first, "regressed"), mark(second, "same", score=1)]
    tab = marking([*marks, mark(third, "same", input="other")])
    expect(tab.locator(".question")).to_contain_text("Regressed, by ann; Improved, by ann")
    expect(tab.locator("#notices")).to_contain_text("Nobody has marked 3 scores")
    tab.keyboard.press("s")
    expect(tab.locator(".question")).to_contain_text("(Same, by ann) has lapsed. It was about a move from 0 to 1.")
    tab.keyboard.press("j")
    expect(tab.locator(".question")).to_contain_text("The evidence or the scale has changed since.")
    save(tab, tmp_path / "reviews")
    saved = [(one.item, one.mark) for one in load_reviews(tmp_path, "v1", "v2")]
    assert saved == [("camping-0", "same")]


@in_both_browsers
def test_a_namesake_in_another_browser_replaces_no_file(marking, tmp_path, visit):
    for keys in ("rr", "ji"):
        tab = marking()
        tab.keyboard.type(keys)
        save(tab, tmp_path / "reviews")
        tab.evaluate("localStorage.clear()")
    assert sorted(mark.mark for mark in load_reviews(tmp_path, "v1", "v2")) == ["improved", "regressed", "regressed"]


def test_an_answer_never_leads_on_to_a_card_that_has_one(labelling, tmp_path):
    tab = labelling()
    tab.keyboard.type("j0kk222")
    save(tab, tmp_path / "labels" / "feed")
    assert [label.score for label in load_labels(tmp_path, "feed")] == [2, 0, 2, 2]


def test_a_change_to_a_mark_in_an_older_file_names_that_file(marking, tmp_path):
    marks = [
        Review(None, "r-000", move.new.item, "quality", "same", None, "model", "", "v1..v2.csv:2") for move in MOVES
    ]
    tab = marking(marks)
    tab.keyboard.type("kr")
    save(tab, tmp_path / "reviews")
    expect(tab.locator("#message")).to_contain_text("You answered otherwise in v1..v2.csv")
    assert [mark.mark for mark in load_reviews(tmp_path, "v1", "v2")] == ["regressed"]


def test_a_raters_corrected_label_wins_over_what_an_older_page_kept(labelling, tmp_path):
    tab = labelling()
    tab.keyboard.type("01")

    corrected = Label("r-000", "camping-0", "quality", "model", 2, "human", RUN.judgments[0].input)
    tab = labelling(labels=[corrected, replace(corrected, rater="somebody else")])
    assert "somebody else" not in (tmp_path / "page.html").read_text(encoding="utf-8")
    expect(tab.locator("#notices")).to_contain_text("The project differs from 1 answer")
    expect(tab.locator("#unsaved")).to_have_text("1 change not saved")
    tab.get_by_role("button", name="Use mine instead").click()
    save(tab, tmp_path / "labels" / "feed")
    assert [label.score for label in load_labels(tmp_path, "feed")] == [0, 1]


def test_a_chinese_rater_on_a_phone_sees_the_question_the_choices_and_no_code(labelling):
    built_in = Path(pytest_recjudge.__file__).parent / "rubrics/zh/diversity.toml"
    rubric = tomllib.loads(built_in.read_text(encoding="utf-8"))
    diversity = replace(DIVERSITY, dimension=replace(DIVERSITY.dimension, rubric=rubric))
    answer = {"score": 0, "features": {"top_category_share": 0.75, "top_author_share": None}}
    tab = labelling(judged("v1", [request(0, ["摄影"] * 20)], [diversity], lambda *_: answer), width=360)
    for part in (".question h2", ".item-list > li:first-child", ".choice:last-child"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=0.9)
    expect(tab.locator("#save")).to_have_text("保存 CSV")
    shown = tab.locator("main").text_content()
    assert "最多的类目的占比75%最多的作者的占比未知" in shown
    assert "只评多样性" in shown
    assert "share" not in shown
