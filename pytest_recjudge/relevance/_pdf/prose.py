"""From a page's paragraphs and tables to its blocks: which are headings, and which run on in the next column."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from .._blocks import Block, begins_an_item, ends_a_sentence, looks_like_a_title, paragraphs, table_row, unwrapped
from .geometry import around
from .hyphens import Dehyphenator
from .lines import TextLine
from .order import TITLE_SIZE, LayoutBox, in_reading_order
from .tables import PrintedTable

HEADING_SIZE = 1.15
_LONGEST_LARGE_TITLE = 120
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_KEY_FIGURE = re.compile(r"[$€£¥<>~+]|\d+(?:[.,]\d+ ?[a-z%]|%)")
_CONTENTS_DOTS = re.compile(r"(?:\. ?){4}")
_BACK_MATTER = re.compile(
    r"(?:appendi(?:x|ces)|annex(?:es|ure)?|glossary|references|bibliography|endnotes)\b|附录|附錄|术语表", re.IGNORECASE
)
# A line that stops short of this share of its column ends its paragraph.
_FULL_LINE = 0.75
_FEWEST_WORDS_IN_PROSE = 5


@dataclass(frozen=True)
class BodyStyle:
    """How the report is set: the size and weight of its running text, and its spelling."""

    size: float
    bold: bool
    dehyphenator: Dehyphenator


def page_blocks(
    number: int,
    texts: Sequence[Sequence[TextLine]],
    tables: Sequence[PrintedTable],
    sideways: Sequence[TextLine],
    body: BodyStyle,
) -> list[Block]:
    pieces = [LayoutBox(table.box, table=table) for table in tables]
    for lines in texts:
        pieces += _pieces(lines, body)
    ordered = _run_on(in_reading_order(pieces, body.size))
    labels = _under_their_headings(sideways, ordered)
    blocks = [Block(text, number) for text in paragraphs(labels[None])]
    for index, piece in enumerate(ordered):
        if piece.table:
            own = _rows(piece.table, number, body)
        elif piece.heading:
            is_caption = index + 1 < len(ordered) and ordered[index + 1].table is not None
            own = [Block(_text(piece.lines, body), number, heading=True, rank=_rank(piece), caption=is_caption)]
        else:
            mended = body.dehyphenator.mended(line.text for line in piece.lines)
            own = [Block(text, number) for text in paragraphs(mended)]
        closes = -math.inf if _opens_back_matter(piece, body) else _rank_left_behind(piece, ordered[:index], body)
        blocks += [replace(own[0], closes=closes), *own[1:]]
        blocks += [Block(text, number) for text in paragraphs(labels[index])]
    return blocks


def _under_their_headings(
    sideways: Sequence[TextLine], ordered: Sequence[LayoutBox]
) -> defaultdict[int | None, list[str]]:
    """By the index of the heading over the nearest upright text. A unit then comes before the chart's figures."""
    labels: defaultdict[int | None, list[str]] = defaultdict(list)
    for line in sideways:
        distances = [line.box.distance_to(piece.box) for piece in ordered]
        nearest = distances.index(min(distances)) if distances else -1
        headings = [index for index in range(nearest + 1) if ordered[index].heading]
        labels[headings[-1] if headings else None].append(line.text)
    return labels


def _opens_back_matter(piece: LayoutBox, body: BodyStyle) -> bool:
    """An appendix is no part of the last chapter, even where its title is set smaller than the chapter's."""
    if not piece.heading or piece.lines[0].size < TITLE_SIZE * body.size:
        return False
    return _BACK_MATTER.match(piece.lines[0].text) is not None


def _rank(heading: LayoutBox) -> float:
    line = heading.lines[0]
    # Capitals look larger than lower case of the same size.
    if line.text.isupper():
        return -HEADING_SIZE * line.size
    return -line.size


def _rank_left_behind(piece: LayoutBox, earlier: Sequence[LayoutBox], body: BodyStyle) -> float | None:
    """A panel is read after the column beside it, but does not stand under that column's headings."""
    if not earlier or earlier[-1].heading:
        return None
    if piece.heading:
        # This one is at the upper right. A page's title is over all of the page, wherever it stands.
        lower_down = [other for other in earlier if other.heading and other.box.top > piece.box.bottom]
        left_behind = [other for other in lower_down if other.lines[0].size < TITLE_SIZE * body.size]
    else:
        # This one is at the lower left.
        to_the_right = takewhile(lambda other: other.box.left >= piece.box.right, reversed(earlier))
        left_behind = [other for other in to_the_right if other.heading]
    return min(map(_rank, left_behind), default=None)


def _text(lines: Sequence[TextLine], body: BodyStyle) -> str:
    return unwrapped("\n".join(body.dehyphenator.mended(line.text for line in lines)))


def _pieces(lines: Sequence[TextLine], body: BodyStyle) -> Iterator[LayoutBox]:
    """A heading may stand so close to its text that pdfminer takes them for one paragraph."""

    def style(line: TextLine) -> tuple[float, bool] | None:
        is_large = line.size >= HEADING_SIZE * body.size
        is_emphatic = line.bold and not body.bold and line.size >= body.size
        if is_large or is_emphatic:
            return line.size, line.bold
        return None

    prose: list[TextLine] = []
    for prominent, group in groupby(lines, style):
        run = list(group)
        # A link in bold may fill a line in the middle of a sentence.
        interrupts = bool(prose) and prose[-1].size == run[0].size and not ends_a_sentence(prose[-1].text)
        is_heading = prominent and not interrupts and _is_title(run, body)
        if prose and (is_heading or run[0].size >= HEADING_SIZE * prose[-1].size):
            yield _piece(prose)
            prose = []
        if is_heading:
            yield replace(_piece(run), heading=True)
        else:
            prose += run
    if prose:
        yield _piece(prose)


def _is_title(lines: Sequence[TextLine], body: BodyStyle) -> bool:
    text = _text(lines, body)
    # A key figure is set large, and so are the words that go with it.
    if (text[0].islower() and text.islower()) or _KEY_FIGURE.match(text):
        return False
    if _CONTENTS_DOTS.search(text):
        return False
    title = text.rstrip("?？")
    if lines[0].size >= HEADING_SIZE * body.size:
        return looks_like_a_title(title, _LONGEST_LARGE_TITLE)
    return looks_like_a_title(title)


def _piece(lines: Sequence[TextLine]) -> LayoutBox:
    return LayoutBox(around(line.box for line in lines), lines)


def _run_on(ordered: Sequence[LayoutBox]) -> list[LayoutBox]:
    """Joins the two parts of a paragraph that goes on in the next column, or that wide spacing has parted."""
    joined: list[LayoutBox] = []
    for piece in ordered:
        if joined and _goes_on(joined[-1], piece):
            joined[-1] = replace(piece, lines=[*joined[-1].lines, *piece.lines])
        else:
            joined.append(piece)
    return joined


def _goes_on(first: LayoutBox, second: LayoutBox) -> bool:
    if first.heading or second.heading or first.table or second.table:
        return False
    end, start = first.lines[-1], second.lines[0]
    if end.text == "•":
        return True
    if end.size != start.size or ends_a_sentence(end.text) or begins_an_item(start.text):
        return False
    is_next_line = end.box.shares_column_with(start.box) and 0 <= start.box.top - end.box.bottom < end.size * 0.8
    if is_next_line and any(begins_an_item(line.text) for line in first.lines):
        return True
    if end.box.width < _FULL_LINE * max(first.box.width, second.box.width):
        return False
    return (
        start.text[0].islower()
        or len(end.text.split()) >= _FEWEST_WORDS_IN_PROSE
        or _CHINESE.match(start.text) is not None
    )


def _rows(table: PrintedTable, page: int, body: BodyStyle) -> list[Block]:
    texts = [table_row(_text(cell, body) for cell in row) for row in table.rows]
    if not table.has_head:
        return [Block(text, page) for text in texts]
    head, *rows = texts
    return [Block(head, page), *(Block(text, page, head=head) for text in rows)]
