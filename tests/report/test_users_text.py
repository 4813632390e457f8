"""Text that looks like markup, a command or a formula stays text in every output of a real run."""

import csv
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from pytest_recjudge._files.labels import load_labels
from pytest_recjudge._model.text import printable
from pytest_recjudge._report.markdown import write_markdown
from pytest_recjudge._report.review import write_labelling_page
from pytest_recjudge._scoring.report import Report
from pytest_recjudge._tables.cells import guarded

from .feeds import QUALITY, gate, judged, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

TITLES = [
    "<img src=x onerror=alert(1)>&amp;",
    "</script><!--<script>]]>",
    "**b** [l](x) | ``` _i_ ~~s~~",
    "\x1b[31mred\x1b]0;t\x07\x9b2J\u202e",
    '=HYPERLINK("x","y")',
]
OUR_MARKUP = ("<details><summary>Evidence</summary>\n", "</details>\n")
CONTROLS = set("\x1b\x07\x9b\u202e")


def markdown_parts(text):
    """The kinds of token that a GitHub-style parser finds, and all the text in them."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    tokens = [token for block in blocks for token in block.children or [block] if token.content not in OUR_MARKUP]
    return {token.type for token in tokens}, "".join(token.content for token in tokens)


def test_in_every_output_of_a_run(project, judge_server, visit):
    judge_server.reply = lambda call: {
        "score": 0,
        "reason": json.loads(call.evidence.split("\n")[1].partition(": ")[2]),
    }
    project.use(judge_server)
    project.rubric("quality")
    project.set([{"id": title, "tags": [title], "items": [{"id": title, "title": title}]} for title in TITLES])
    project.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["quality"])

        def test_each(rec_result):
            assert_scores(rec_result, {"quality": 1})

        def test_all(rec_run):
            assert_scores(rec_run, {"quality": 1})
    """)
    outputs = ["--recjudge-html=r.html", "--recjudge-markdown=r.md", "--junitxml=r.xml", "--color=no", "-v"]
    outcome, report = project.report(*outputs)
    outcome.assert_outcomes(failed=6)
    files = {suffix: (project.root / f"r.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "md", "xml")}

    assert {judgment["reason"] for judgment in report["judgments"]} == set(TITLES)
    kinds, markdown = markdown_parts(files["md"])
    assert not kinds & {"html_inline", "html_block", "link_open", "image", "em_open", "s_open", "code_inline"}
    junit = "".join(ElementTree.fromstring(files["xml"]).itertext())
    for text in (outcome.stdout.str(), markdown, junit):
        assert not CONTROLS & set(text)
        assert all(printable(title) in text for title in TITLES)
    assert not CONTROLS & set(files["html"])

    tab = visit(project.root / "r.html")
    tab.get_by_role("link", name="test_each").click()
    for title in map(printable, TITLES):
        tab.get_by_role("link", name=title, exact=True).click()
        expect(tab.locator(".items bdi")).to_have_text(title)
        tab.locator(".items button.score").click()
        expect(tab.locator(".reason")).to_have_text(title)
        expect(tab.locator("img")).to_have_count(0)
        tab.go_back()
        tab.go_back()

    assert project.cli("review", "report.json", "--rater", "@model") == 0
    rows, seen = label_all(visit(project.root / "recjudge-review.html"), project.golden, len(TITLES))
    assert seen == set(map(printable, TITLES))
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row)
    labels = load_labels(project.golden, "feed")
    assert {(label.case, label.item, label.rater) for label in labels} == {(title, title, "@model") for title in TITLES}


def label_all(tab, golden, cards):
    """The rows of the saved file, and the titles that the page showed."""
    tab.get_by_role("button", name="Continue as").click()
    seen = set()
    for _ in range(cards):
        seen.add(tab.locator("#card b.prose").text_content())
        tab.keyboard.press("1")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Save CSV").click()
    path = golden / "labels" / "feed" / download.value.suggested_filename
    download.value.save_as(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file)), seen


def test_the_page_guards_cells_as_python_does_and_they_read_back(tmp_path, visit):
    ids = [
        "+1",
        "-2",
        "@a",
        "'q",
        "\tt",
        " lead",
        "trail ",
        "a\nb",
        'a,"b";c',
        "007",
        "12.0",
        "1.2E+7",
        "NA",
        "NULL",
        "1,234,567",
        "1-Mar",
        "1E+7",
        "１２",
        "#REF!",
        "np.int64(3)",
        "笔记\u3000",
        "\x85x",
    ]
    run = judged("v1", [request(0, items=[{"id": name, "title": "A title"} for name in ids])], [QUALITY])
    write_labelling_page(tmp_path / "page.html", run, run.judgments, folder="labels/feed", rater="model")
    rows, _ = label_all(visit(tmp_path / "page.html"), tmp_path, len(ids))
    assert [row[1] for row in rows[1:]] == [guarded(name) for name in ids]
    assert [label.item for label in load_labels(tmp_path, "feed")] == ids


@pytest.mark.parametrize(
    "text", [*TITLES, "a\\|b\\", "$x$ :smile: www.example.com https://example.com", "__init__ a_b"]
)
def test_markdown_cells_and_fences_hold_any_text(tmp_path, text):
    failed = gate(passed=False, set=text, summary=text, lines=[text, "````"], test=f"t.py::{text}")
    write_markdown(tmp_path / "r.md", Report(gates=[failed]))
    kinds, shown = markdown_parts((tmp_path / "r.md").read_text(encoding="utf-8"))
    assert not kinds & {"html_inline", "html_block", "link_open", "image", "em_open", "s_open", "code_inline"}
    assert shown.count(printable(text)) == 3


def test_markdown_notifies_nobody(tmp_path):
    write_markdown(tmp_path / "r.md", Report(gates=[gate(summary="by @someone, see #12; recall@10 held")]))
    assert "by @\u2060someone, see #\u206012; recall@10 held" in (tmp_path / "r.md").read_text(encoding="utf-8")
