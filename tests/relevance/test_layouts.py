"""Kinds of layout that the real report lacks, on PDFs made here."""

import pytest
from fpdf import FPDF

from pytest_recjudge.relevance._documents import read_document

PROSE = (
    "Our plants in Scandinavia and the Netherlands substantially decarbonised their manufacturing by electrification "
    "of kilns. Independent environmental consultants verified these reductions against internationally recognised "
    "methodologies."
)
FIGURES = [
    ["Indicator", "Unit", "2021", "2022"],
    ["Scope 1 emissions from stationary combustion and company vehicles", "tonnes", "1,204", "1,100"],
    ["Scope 2 emissions", "tonnes", "804", "700"],
    ["Scope 3 emissions from purchased goods, freight and business travel", "tonnes", "9,804", "9,700"],
]
WORDS = [
    ["Topic", "Target", "Status"],
    ["Water", "Halve the withdrawal of fresh water at every plant in a stressed basin", "On track"],
    ["Waste", "Send nothing to landfill", "Achieved"],
    ["Energy", "Buy only renewable electricity for offices, warehouses and showrooms", "Behind plan"],
]


@pytest.fixture
def pdf():
    pdf = FPDF(unit="pt")
    pdf.add_page()
    pdf.set_font("helvetica", size=10)
    return pdf


@pytest.fixture
def read(pdf, tmp_path):
    def texts():
        pdf.output(tmp_path / "report.pdf")
        return [block.text for block in read_document(tmp_path / "report.pdf").blocks]

    return texts


def write_lines(pdf, lines, left=40, top=100):
    for number, line in enumerate(lines):
        pdf.text(left, top + 13 * number, line)


def write_table(pdf, rows, borders):
    pdf.set_y(100)
    with pdf.table(rows, borders_layout=borders, text_align="LEFT", v_align="TOP", line_height=13, padding=4):
        pass


def test_words_bullets_are_bullets(tmp_path):
    """Word sets a bullet in Symbol, and tells a reader that it is the private character U+F0B7."""
    codes = "begincmap 1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfchar <b7> <f0b7> endbfchar endcmap"
    content = "".join(
        f"BT /S 10 Tf 72 {height} Td <b7> Tj /H 10 Tf 18 0 Td ({text}) Tj ET\n"
        for height, text in [(700, "We fitted heat pumps"), (686, "We closed two kilns")]
    )
    fonts = (
        "/S << /Type /Font /Subtype /Type1 /BaseFont /SymbolMT /FirstChar 183 /Widths [460] /ToUnicode 5 0 R >> "
        "/H << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << {fonts} >> >> >>",
        *(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream" for stream in (content, codes)),
    ]
    body = "".join(f"{number} 0 obj\n{source}\nendobj\n" for number, source in enumerate(objects, start=1))
    path = tmp_path / "word.pdf"
    path.write_bytes(f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode())
    assert [block.text for block in read_document(path).blocks] == ["• We fitted heat pumps", "• We closed two kilns"]


def test_narrow_justified_columns_keep_their_words_in_order(pdf, read):
    for left, word in [(40, "One"), (190, "Two"), (340, "Three")]:
        pdf.set_xy(left, 100)
        pdf.multi_cell(140, 13, f"{word}. {PROSE}", align="J")
    assert read() == [f"{word}. {PROSE}" for word in ("One", "Two", "Three")]


def test_a_hyphen_goes_where_the_report_spells_the_word_without_one(pdf, read):
    write_lines(pdf, ["Our emissions fell, as the emis-", "sions of our low-", "carbon kilns are small."])
    write_lines(pdf, ["We will build more low-carbon kilns."], top=200)
    assert read()[0] == "Our emissions fell, as the emissions of our low-carbon kilns are small."


@pytest.mark.parametrize("rows", [FIGURES, WORDS], ids=["figures", "words"])
@pytest.mark.parametrize("borders", ["ALL", "HORIZONTAL_LINES"])
def test_a_ruled_table_keeps_cells_that_wrap(pdf, read, rows, borders):
    write_table(pdf, rows, borders)
    assert read() == [" | ".join(row) for row in rows]


def test_a_table_with_no_rules_keeps_a_label_that_wraps(pdf, read):
    rows = [[row[0], *row[2:]] for row in [*FIGURES, ["Total", "tonnes", "11,812", "11,500"]]]
    write_table(pdf, rows, "NONE")
    assert read() == [" | ".join(row) for row in rows]


def test_columns_of_prose_between_rules_are_no_table(pdf, read):
    lines = ["Our plants in the north", "have cut their use of gas", "and oil by a third since"]
    more = ["they began to fire kilns", "with power from a wind", "farm on the coast."]
    for top in (100, 150, 200):
        pdf.line(40, top - 14, 400, top - 14)
        write_lines(pdf, lines, top=top)
        write_lines(pdf, more, left=220, top=top)
    pdf.line(40, 236, 400, 236)
    assert not any("|" in text for text in read())


def test_charts_one_above_the_other_each_keep_their_sideways_label(pdf, read):
    write_lines(pdf, [PROSE[:90]], top=40)
    for top, title, unit in ((100, "Water", "megalitres"), (400, "Waste", "tonnes")):
        pdf.set_font("helvetica", "B", 14)
        pdf.text(40, top, title)
        pdf.set_font("helvetica", size=10)
        pdf.text(70, top + 60, f"{top}")
        with pdf.rotation(90, 50, top + 90):
            pdf.text(50, top + 90, unit)
    assert read()[1:] == ["Water", "megalitres", "100", "Waste", "tonnes", "400"]
