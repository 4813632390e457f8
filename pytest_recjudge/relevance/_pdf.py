"""The text of a PDF, with its headings and without its running headers and footers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from .._files.reading import shown
from .._model.errors import InputError
from ._blocks import Block, Document, looks_like_a_title, paragraphs, unwrapped

_HEADING_SIZE = 1.15
_MARGIN = 0.08
# A scan often carries a stamp or a page number as real text.
_STAMP_CHARACTERS = 40
# PDFium's marks for a hyphen that broke a word at the end of a line, and the soft hyphen.
_BREAKS = dict.fromkeys(map(ord, "\x02\ufffe\xad"))


class _Line(NamedTuple):
    text: str
    size: float
    bold: bool
    in_margin: bool


def read_pdf(path: Path) -> Document:
    try:
        with pdfium.PdfDocument(path.read_bytes()) as pdf:
            pages = _without_running_lines([list(_lines(page)) for page in pdf])
            bare = [at for at, lines in enumerate(pages) if sum(len(line.text) for line in lines) < _STAMP_CHARACTERS]
            scanned = [at + 1 for at in bare if any(pdf[at].get_objects([raw.FPDF_PAGEOBJ_IMAGE]))]
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(
                f"{shown(path)}: the PDF is locked (encrypted with a password). Save an unlocked copy, and scan that."
            ) from None
        raise InputError(f"{shown(path)}: the file is damaged, or is not a PDF. Download or export it again.") from None
    if not any(lines for number, lines in enumerate(pages, start=1) if number not in scanned):
        raise InputError(
            f"{shown(path)}: the PDF has no text, so it is probably scanned. Run OCR on it, such as ocrmypdf."
        )
    sizes: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines):
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    blocks = [block for number, lines in enumerate(pages, start=1) for block in _blocks(lines, number, body)]
    return Document(blocks, len(pages), scanned)


def _lines(page: pdfium.PdfPage) -> Iterator[_Line]:
    text_page, (_, floor, _, ceiling) = page.get_textpage(), page.get_bbox()
    for found in re.finditer(r"\S[^\r\n]*", text_page.get_text_range()):
        if text := found[0].translate(_BREAKS).strip():
            # A line that only begins in large or bold type is no heading, so both its ends are looked at.
            ends = [found.start(), found.start() + len(found[0].rstrip()) - 1]
            indexes = [max(0, raw.FPDFText_GetCharIndexFromTextIndex(text_page, end)) for end in ends]
            boxes = [text_page.get_charbox(index, loose=True) for index in indexes]
            height = (boxes[0][1] - floor) / max(ceiling - floor, 1)
            size = round(min(top - bottom for _, bottom, _, top in boxes), 1)
            bold = all(_is_bold(text_page, index) for index in indexes)
            yield _Line(text, size, bold, not _MARGIN < height < 1 - _MARGIN)
    page.close()


def _is_bold(text_page: pdfium.PdfTextPage, index: int) -> bool:
    drawn = text_page.get_textobj(index)
    return drawn is not None and "bold" in drawn.get_font().get_base_name().lower()


def _without_running_lines(pages: Sequence[list[_Line]]) -> list[list[_Line]]:
    """A line that recurs in the margin stays where it first appears, unless it is a bare page number."""

    def shape(line: _Line, number: int) -> str:
        return re.sub(rf"^\d{{1,3}}\b|\b{number}\b", "#", line.text)

    shapes = [[shape(line, number) for line in lines] for number, lines in enumerate(pages, start=1)]
    margins = [
        {name for line, name in zip(lines, names, strict=True) if line.in_margin}
        for lines, names in zip(pages, shapes, strict=True)
    ]
    counts = Counter(name for names in margins for name in names)
    running = {name for name, n in counts.items() if n >= max(3, len(pages) / 3)}
    kept, seen = [], running & {"#"}
    for lines, names, margin in zip(pages, shapes, margins, strict=True):
        kept.append([line for line, name in zip(lines, names, strict=True) if not (line.in_margin and name in seen)])
        seen |= margin & running
    return kept


def _blocks(lines: Sequence[_Line], page: int, body: float) -> Iterator[Block]:
    def style(line: _Line) -> tuple[float, bool] | None:
        return (line.size, line.bold) if line.size >= body * _HEADING_SIZE or line.bold else None

    for prominent, run in groupby(lines, style):
        texts = [line.text for line in run]
        if prominent and looks_like_a_title(title := unwrapped("\n".join(texts))):
            yield Block(title, page, heading=True)
        else:
            yield from (Block(text, page) for text in paragraphs(texts))
