import random

import pytest

from pytest_recjudge import RecjudgeError
from pytest_recjudge.relevance._blocks import Block
from pytest_recjudge.relevance._documents import read_document
from pytest_recjudge.relevance._passages import passages

from .reports import PAGES, WATER, write_pdf


def cut(path):
    return list(passages(read_document(path).blocks, 1200))


def test_a_pdf_is_cut_at_headings_and_pages_without_its_footer(tmp_path):
    found = cut(write_pdf(tmp_path / "report.PDF"))
    assert [(p.page, p.section) for p in found] == [(1, "About Norvik"), (2, "Water"), (3, "Governance"), (3, "Tax")]
    assert found[1].text == f"Water\n{PAGES[1][0][1]}"
    assert f"{WATER} " in found[1].sentences


def test_pictures_among_the_pages_are_named(tmp_path):
    assert read_document(write_pdf(tmp_path / "report.pdf", [PAGES[0], None, PAGES[1]])).scanned == [2]


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.pdf", lambda path: write_pdf(path, [None, None]), "scanned.*OCR"),
        ("a.pdf", lambda path: write_pdf(path, password="secret"), "locked"),
        ("a.pdf", lambda path: path.write_text("<html>Not found</html>"), "damaged"),
        ("a.pdf", lambda path: path.write_bytes(b""), "damaged"),
        ("a.pdf", lambda path: None, "no such file"),
        ("a.docx", lambda path: path.write_text("PK"), "Save it as PDF"),
        ("a.md", lambda path: path.write_text("\n \n"), "no text"),
        ("a.txt", lambda path: path.write_bytes("café".encode("cp1252")), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(RecjudgeError, match=f"{name}.*{message}"):
        read_document(tmp_path / name)


def test_markdown_loses_its_markup_and_keeps_its_lines(tmp_path):
    source = "# Climate\n\nWe cut **CO<sub>2</sub>** by\n[a tenth](x).\n\n"
    source += "Water\n---\n\n| Site | 2023 |\n|-|-|\n| Oslo | 41 |\n"
    (path := tmp_path / "a.md").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    expected = [(1, "Climate\nWe cut CO2 by a tenth."), (6, "Water\nSite | 2023\nOslo | 41")]
    assert [(passage.line, passage.text) for passage in cut(path)] == expected


def test_text_has_pages_at_form_feeds_and_rows_on_lines_of_their_own(tmp_path):
    source = "Energy\n======\n\nUse fell\nagain.\n\fOslo 41 38\nBergen 7 9\n\n用水量\n下降了。\n\f"
    (path := tmp_path / "a.txt").write_text(source, encoding="utf-8")
    expected = [(1, "Energy", "Energy\nUse fell again."), (2, "Energy", "Oslo 41 38\nBergen 7 9\n用水量下降了。")]
    assert [(passage.page, passage.section, passage.text) for passage in cut(path)] == expected


@pytest.mark.parametrize("seed", range(20))
def test_passages_fit_and_lose_nothing(seed):
    rng = random.Random(seed)
    words = ["water", "fell.", "U.S.", "3.5%", "排放。", "x" * 400, '"Quoted', "well-kept", "(see", "Then!"]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 80))) for _ in range(12)]
    blocks = [Block(text, 1 + n // 4, heading=rng.random() < 0.2) for n, text in enumerate(texts)]
    found = list(passages(blocks, 500))
    assert max(len(passage.text) for passage in found) <= 500
    for page in (1, 2, 3):
        given, kept = ("".join(part.text for part in parts if part.page == page) for parts in (blocks, found))
        assert "".join(kept.split()) == "".join(given.split())
