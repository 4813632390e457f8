"""CT REIT's 2022 ESG report: three columns, panels, navigation tabs, tables and footnotes."""

import re
from collections import Counter
from itertools import groupby, pairwise

import pypdfium2
import pytest

from pytest_recjudge.relevance._checking import figure_fault, tokens
from pytest_recjudge.relevance._documents import read_document
from pytest_recjudge.relevance._passages import passages

from .printed_page import PrintedPage, letters_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def report(shared_data):
    return shared_data("reports") / "ct-reit-2022-esg.pdf"


@pytest.fixture(scope="session")
def document(report):
    return read_document(report)


@pytest.fixture(scope="session")
def cut(document):
    return list(passages(document.blocks, 1200))


@pytest.fixture(scope="session")
def printed(report):
    with pypdfium2.PdfDocument(report) as pdf:
        return {number: PrintedPage(page) for number, page in enumerate(pdf, start=1)}


def holding(cut, page, words):
    [passage] = [passage for passage in cut if passage.page == page and words in passage.text]
    return passage


def is_prose(paragraph):
    """Not a heading, a table's row or a chart's label."""
    return len(paragraph.split()) > 5 and " | " not in paragraph and paragraph.endswith((".", ":"))


def stretches_of_prose(passage):
    return [list(run) for prose, run in groupby(passage.text.split("\n"), is_prose) if prose]


def test_each_passages_sentences_stand_in_that_order_on_its_page(cut, printed):
    checked = [(passage.page, stretch) for passage in cut for stretch in stretches_of_prose(passage)]
    faults = [(page, printed[page].fault(stretch)) for page, stretch in checked]
    assert [(page, fault) for page, fault in faults if fault] == []
    assert len(checked) > 80


def test_the_second_reading_notices_joined_columns_and_swapped_sentences(cut, printed):
    [[risk, *later]] = stretches_of_prose(holding(cut, 27, "key priority"))
    [[privacy]] = stretches_of_prose(holding(cut, 27, "Risks and responsibilities"))
    first, _, others = risk.partition(". ")
    first_column = risk.partition(" reputation")[0]
    assert printed[27].fault([risk, *later]) is None
    assert "jumps" in printed[27].fault([f"{first_column} {privacy}"])
    assert "jumps" in printed[27].fault([f"{others} {first}"])
    assert "does not follow" in printed[27].fault([*later, risk])
    assert "not on the page" in printed[26].fault([risk])


def test_no_page_loses_more_than_its_running_header(document, printed):
    header = "CT REIT Environmental, Social and Governance Report Overview Environmental Social Governance"
    allowed = Counter(letters_of(f"{header} Glossary Appendix"))
    for number, page in printed.items():
        read = "".join(block.text for block in document.blocks if block.page == number)
        lost = Counter(page.drawn) - Counter(letters_of(read))
        assert lost <= allowed, f"page {number}"


def test_two_sections_that_share_a_pages_columns_are_not_joined(cut):
    page = [passage for passage in cut if passage.page == 27]
    chapters = [chapter for chapter, _ in groupby(passage.headings[1] for passage in page)]
    assert chapters == ["Risk Management", "Privacy & Data Security"]
    risk = " ".join(passage.text for passage in page if passage.section == "Risk Management")
    assert "privacy" not in risk.casefold()
    # These words end the first column and begin the second.
    assert "REIT’s reputation" in risk


def test_portfolio_and_controlled_emissions_stand_under_their_own_headings(cut):
    assert "Portfolio GHG Emissions" in holding(cut, 32, "91,577.2").section
    assert "Controlled GHG Emissions" in holding(cut, 31, "1,817.8").section
    assert not any("Controlled" in heading for passage in cut if passage.page == 32 for heading in passage.headings)


def test_a_panel_is_not_under_the_headings_of_the_column_beside_it(cut):
    assert "waste" not in " ".join(holding(cut, 14, "TOTAL WATER").headings).casefold()


def test_a_charts_sideways_unit_bears_out_its_figures(cut):
    water = holding(cut, 14, "TOTAL WATER")
    for quote in ("78.5", "78.5 2022", "58.0 2021 78.5 2022"):
        assert figure_fault("78.5", "Thousands m3", "2022", quote, water.text, water.section) is None
    assert "another scale" in figure_fault("78.5", "m3", "2022", "78.5 2022", water.text, water.section)
    assert "m3" not in holding(cut, 14, "43.9%").text
    for chart in ("TOTAL ENERGY", "LIKE-FOR-LIKE ENERGY"):
        assert holding(cut, 13, chart).text.count("(millions ekWh) GHG emissions (t CO2e)") == 1


def test_the_glossary_and_the_appendix_are_in_no_chapter(cut):
    outermost = {page: {passage.headings[0] for passage in cut if passage.page == page} for page in range(27, 35)}
    assert outermost == {27: {"Governance"}, 28: {"Glossary"}} | {page: {"Appendix"} for page in range(29, 35)}


def test_a_navigation_tab_is_no_heading(document):
    tabs = ["Overview", "Environmental", "Social", "Governance", "Glossary", "Appendix"]
    pages = {tab: [block.page for block in document.blocks if block.text == tab] for tab in tabs}
    # These are the pages that print the word in their body too.
    assert pages == {
        "Overview": [],
        "Environmental": [8, 9],
        "Social": [8, 15],
        "Governance": [8, 22, 23],
        "Glossary": [28],
        "Appendix": [29, 30, 31, 32, 33, 34],
    }


def test_a_real_hyphen_at_the_end_of_a_line_is_kept(cut):
    assert "Non-Landlord" in holding(cut, 32, "91,577.2").text
    assert any("WELL-BEING" in passage.section for passage in cut if passage.page == 21)
    assert not any(re.search(r"Non ?Landlord|Non- ", passage.text) for passage in cut)


def test_a_footnote_mark_is_no_part_of_a_figure(cut):
    assert "2022" in tokens(holding(cut, 13, "2022¹").text)
    assert not any("20221" in tokens(passage.text) for passage in cut)


def test_no_passage_breaks_in_the_middle_of_a_sentence(cut):
    assert [passage.text[:40] for passage in cut if passage.text[0].islower()] == []
    parted = [before for before, after in pairwise(cut) if before.headings == after.headings]
    endings = [(passage.page, passage.text.rpartition("\n")[2]) for passage in parted]
    prose = [(page, ending) for page, ending in endings if len(ending.split()) > 12 and " | " not in ending]
    # Page 18 has a diagram whose labels are printed with no full stop.
    assert {page for page, ending in prose if not ending.endswith((".", ":"))} <= {18}
    assert len(prose) > 10


def test_a_tables_rows_are_kept_with_their_heads(cut):
    rows = [line.split(" | ") for line in holding(cut, 32, "91,577.2").text.split("\n") if " | " in line]
    total = dict(zip(rows[0], rows[-1], strict=True))
    assert (total["Asset Class"], total["2022 Total"]) == ("Total", "91,577.2")
    assert total["2022 Landlord Controlled"] == "2,875.4"


def test_a_table_that_fills_two_passages_has_its_head_in_both(cut):
    tables = [passage.text for passage in cut if passage.page == 26]
    assert [text.count("| INVESTORS | TENANTS |") for text in tables] == [1, 1]
