"""The text of a PDF in reading order, with its headings and tables, and without its running headers and footers."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import pdfplumber
import pypdfium2 as pdfium
from pdfminer.layout import LTImage
from pdfplumber.page import Page
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

from ..._model.errors import InputError
from ..._model.text import shown
from .._blocks import Block, Document, paragraphs
from .geometry import Box
from .hyphens import Dehyphenator
from .lines import PageCharacters, TextLine, drawn_on
from .margins import running_lines
from .prose import HEADING_SIZE, BodyStyle, page_blocks
from .tables import PrintedTable, find_tables

# A scan often carries a stamp or a page number as real text.
_STAMP_CHARACTERS = 40
# A running line that is shorter is a tab or a page number.
_FEWEST_RUNNING_WORDS = 4
_DAMAGED = "the file is damaged, or is not a PDF. Download or export it again."
_LOCKED = "the PDF is locked (encrypted with a password). Save an unlocked copy, and scan that."


@dataclass
class _PageLayout:
    """One page's layout."""

    box: Box
    paragraphs: list[list[TextLine]]
    tables: list[PrintedTable]
    sideways: list[TextLine]
    has_picture: bool
    garbled: bool
    #: The running lines that first appear here, which are read last.
    running: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[TextLine]:
        return [line for paragraph in self.paragraphs for line in paragraph]

    @property
    def characters(self) -> int:
        cells = [phrase for table in self.tables for phrase in table.phrases]
        return sum(len(line.text) for line in [*self.lines, *cells, *self.sideways]) + sum(map(len, self.running))


def read_pdf(path: Path) -> Document:
    layouts = _read_layouts(path)
    body = _body_style(layouts)
    _drop_running_lines(layouts, body)
    blocks, scanned = [], []
    for number, layout in enumerate(layouts, start=1):
        blocks += page_blocks(number, layout.paragraphs, layout.tables, layout.sideways, body)
        blocks += [Block(text, number) for text in paragraphs(layout.running)]
        if layout.garbled or (layout.has_picture and layout.characters < _STAMP_CHARACTERS):
            scanned.append(number)
    if all(block.page in scanned for block in blocks):
        raise InputError(
            f"{shown(path)}: the PDF has no text, so it is probably scanned. Run OCR on it, such as ocrmypdf."
        )
    return Document(blocks, len(layouts), scanned)


def _read_layouts(path: Path) -> list[_PageLayout]:
    content = path.read_bytes()
    # pdfminer warns of every oddity in a font or a colour, none of which a reader can mend.
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        # pdfminer reads what it can of half a file and says nothing, so PDFium counts the pages.
        with pdfium.PdfDocument(content) as whole:
            pages = len(whole)
        with pdfplumber.open(BytesIO(content)) as pdf:
            layouts = [_layout(page) for page in pdf.pages]
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise InputError(f"{shown(path)}: {_LOCKED if is_locked else _DAMAGED}") from None
    except (PdfminerException, MalformedPDFException):
        raise InputError(f"{shown(path)}: {_DAMAGED}") from None
    if len(layouts) != pages:
        raise InputError(f"{shown(path)}: {_DAMAGED}")
    return layouts


def _layout(page: Page) -> _PageLayout:
    characters = PageCharacters(page)
    tables = find_tables(page, characters.phrases())
    characters.claim(phrase for table in tables for phrase in table.phrases)
    has_picture = any(isinstance(thing, LTImage) for thing in drawn_on(page.layout))
    # Or every character of every page would stay in memory.
    page.close()
    return _PageLayout(
        Box(*page.bbox), characters.paragraphs(), tables, characters.sideways_lines(), has_picture, characters.garbled
    )


def _body_style(layouts: Sequence[_PageLayout]) -> BodyStyle:
    styles: Counter[tuple[float, bool]] = Counter()
    texts = []
    for layout in layouts:
        for paragraph in layout.paragraphs:
            texts.append([line.text for line in paragraph])
            for line in paragraph:
                styles[line.size, line.bold] += len(line.text)
    size, bold = max(styles, key=styles.__getitem__, default=(0.0, False))
    return BodyStyle(size, bold, Dehyphenator(texts))


def _drop_running_lines(layouts: Sequence[_PageLayout], body: BodyStyle) -> None:
    """One that says something is read once, and is a heading only if its type is large."""
    running = running_lines([(layout.box, layout.lines) for layout in layouts])
    for layout in layouts:
        dropped = set()
        for line in filter(running.__contains__, layout.lines):
            is_first = running[line]
            if line.size >= HEADING_SIZE * body.size and any(map(str.isalpha, line.text)) and is_first:
                continue
            dropped.add(line)
            if is_first and len(line.text.split()) >= _FEWEST_RUNNING_WORDS:
                layout.running.append(line.text)
        kept = [[line for line in paragraph if line not in dropped] for paragraph in layout.paragraphs]
        layout.paragraphs = [paragraph for paragraph in kept if paragraph]
