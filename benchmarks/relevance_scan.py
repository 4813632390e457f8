"""`recjudge scan` with no key on a 100-page PDF: the first question, and a second one.

Run: python benchmarks/relevance_scan.py
The pages are ChatReport's paragraphs, real report prose, with one planted answer. The model must be downloaded.
"""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pypdfium2
from relevance_data import chatreport

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.relevance.reports import write_pdf

PAGES, WORDS_A_PAGE = 100, 500
PLANTED = {
    "How many beehives does the company keep?": (37, "Staff look after 48 colonies of honey bees on our roofs."),
    "Was anyone dismissed for bribery?": (81, "Two buyers lost their jobs after accepting kickbacks from a vendor."),
}


def pages() -> list[list[tuple[str, str]]]:
    """Once the source runs out, its sentences recur with a word added, so that they are encoded afresh."""
    prose = " ".join(dict.fromkeys(pair.passage for pair in chatreport())).encode("ascii", "ignore").decode()
    words = " ".join(prose.replace(". ", f"{word}. ") for word in ("", " too", " again")).split()
    texts = [" ".join(words[n * WORDS_A_PAGE : (n + 1) * WORDS_A_PAGE]) for n in range(PAGES)]
    for page, sentence in PLANTED.values():
        texts[page - 1] = texts[page - 1].replace(". ", f". {sentence} ", 1)
    return [[(textwrap.shorten(text, 40, placeholder=""), text)] for text in texts]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = write_pdf(Path(folder, "report.pdf"), pages())
        start = time.perf_counter()
        words = sum(len(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(report))
        print(f"{PAGES} pages, {words:,} words; PDFium alone reads them in {time.perf_counter() - start:.1f} s")
        for question, (page, _) in PLANTED.items():
            command = [Path(sys.executable).with_name("recjudge"), "scan", report, "--question", question, "--json"]
            start, before = time.perf_counter(), os.times()
            found = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
            cpu = sum(os.times()[2:4]) - sum(before[2:4])
            print(
                f"{time.perf_counter() - start:5.1f} s ({cpu:.1f} s of CPU, load {os.getloadavg()[0]:.1f}): planted on "
                f"page {page}, best pages {[passage['page'] for passage in found['passages'][:3]]}: {question}"
            )


if __name__ == "__main__":
    main()
