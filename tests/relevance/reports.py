"""PDFs made on the spot."""

from fpdf import FPDF
from PIL import Image

WATER = "In 2023 our plants withdrew 1,240 megalitres of water, 8% less than in 2022."
BOARD = "Four of the eleven directors on our board are women."
PAGES = [
    [("About Norvik", "Norvik makes ceramic tiles in three countries and sells them through builders' merchants.")],
    [("Water", f"Glazing and cooling both need a steady supply. {WATER} We aim to halve withdrawal by 2030.")],
    [("Governance", f"The audit committee met six times. {BOARD}"), ("Tax", "We pay tax where we make our profits.")],
]


def write_pdf(path, pages=PAGES, password=None):
    """A page is a list of (heading, text), or None for a picture."""
    pdf = FPDF()
    pdf.set_auto_page_break(False)
    if password:
        pdf.set_encryption(owner_password="owner", user_password=password)
    for number, sections in enumerate(pages, start=1):
        pdf.add_page()
        if sections is None:
            pdf.image(Image.new("L", (20, 20)), w=150)
        for heading, text in sections or ():
            pdf.set_font("helvetica", "B", 15)
            pdf.multi_cell(0, 9, heading, new_x="LMARGIN")
            pdf.set_font("helvetica", size=10)
            pdf.multi_cell(0, 5, text, new_x="LMARGIN", align="L")
        pdf.set_font("helvetica", size=8)
        pdf.text(10, 290, f"Norvik annual report, page {number}")
    pdf.output(path)
    return path
