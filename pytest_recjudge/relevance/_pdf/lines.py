"""A page's characters as lines and paragraphs, which pdfminer finds by their places."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from pdfminer.layout import LAParams, LTChar, LTComponent, LTFigure, LTLayoutContainer, LTTextLine
from pdfplumber.page import Page

from .geometry import Box, around

# With pdfminer's own margin of 0.5, each line of airy text is a paragraph.
_LAYOUT = LAParams(line_margin=0.8)
_BOLD = re.compile(r"bold|black|heavy|demi|medi|-bd|-md|cmbx", re.IGNORECASE)
# These are shares of the type's size.
_WORD_GAP = 0.12
_CELL_GAP = 0.6
_LABEL_GAP = 10
_MARK_SIZE = 0.85
_MARK_RISE = 0.15
_SIZE_NOISE = 0.02
_RAISED = str.maketrans("0123456789,-−", "⁰¹²³⁴⁵⁶⁷⁸⁹˒⁻⁻")
# Word sets its bullets in Symbol or Wingdings, whose characters have private codes.
_PRIVATE = re.compile(r"[\ue000-\uf8ff]")
_LIGATURE = re.compile(r"[\ufb00-\ufb06]")
_UNMAPPED = "(cid:"


@dataclass(frozen=True, eq=False)
class TextLine:
    """Or a part of one. `bold` is whether all of it is."""

    text: str
    box: Box
    size: float
    bold: bool


class PageCharacters:
    """The characters of one page."""

    def __init__(self, page: Page) -> None:
        self._left = page.mediabox[0]
        self._bottom = page.mediabox[1] + page.height
        self._container = LTLayoutContainer(page.layout.bbox)
        drawn = list(drawn_on(page.layout))
        characters = [thing for thing in drawn if isinstance(thing, LTChar)]
        readable = [character for character in characters if not character.get_text().startswith(_UNMAPPED)]
        #: Whether most characters are in a font that does not say which letters they are.
        self.garbled = 2 * len(readable) < len(characters)
        page_box = Box(*page.bbox)
        shown = [character for character in _once_each(readable) if page_box.holds_middle_of(self._box(character))]
        self._sideways = [character for character in shown if not character.upright]
        self._unclaimed = [character for character in shown if character.upright]
        self._characters_of: dict[TextLine, Sequence[LTChar]] = {}

    def phrases(self) -> list[TextLine]:
        """Lines cut at every gap that is wider than a space, as between the cells of a table."""
        phrases = []
        for line in self._lines():
            for run in _cut_at_gaps(_characters(line)):
                phrase = self._line(run)
                self._characters_of[phrase] = run
                phrases.append(phrase)
        return [phrase for phrase in phrases if phrase.text]

    def claim(self, phrases: Iterable[TextLine]) -> None:
        """Keeps these out of the paragraphs."""
        claimed = {id(character) for phrase in phrases for character in self._characters_of[phrase]}
        self._unclaimed = [character for character in self._unclaimed if id(character) not in claimed]

    def paragraphs(self) -> list[list[TextLine]]:
        lines = _rejoined([line for line in self._lines() if not line.is_empty()])
        paragraphs = []
        for group in self._container.group_textlines(_LAYOUT, lines):
            own = [self._line(_characters(line)) for line in group]
            paragraphs.append(_in_rows([line for line in own if line.text]))
        return [paragraph for paragraph in paragraphs if paragraph]

    def sideways_lines(self) -> list[TextLine]:
        """Such as a chart's axis, or a table that is turned to fit. They are in the order of drawing."""
        runs: list[list[LTChar]] = []
        for character in self._sideways:
            if runs and _continues_sideways(runs[-1][-1], character):
                runs[-1].append(character)
            else:
                runs.append([character])
        lines = [TextLine(_sideways_text(run), around(map(self._box, run)), run[0].width, bold=False) for run in runs]
        return [line for line in lines if line.text]

    def _lines(self) -> Iterable[LTTextLine]:
        if not self._unclaimed:
            return []
        return self._container.group_objects(_LAYOUT, self._unclaimed)

    def _box(self, thing: LTComponent) -> Box:
        return Box(self._left + thing.x0, self._bottom - thing.y1, self._left + thing.x1, self._bottom - thing.y0)

    def _line(self, characters: Sequence[LTChar]) -> TextLine:
        inked = [character for character in characters if character.get_text().strip()] or characters
        sizes = Counter(round(character.size, 1) for character in inked)
        # A short figure may have fewer digits than its footnote marks.
        size = max(size for size, number in sizes.items() if 3 * number >= max(sizes.values()))
        ordinary = [character for character in inked if round(character.size, 1) == size]
        lettered = [character for character in ordinary if character.get_text().isalnum()] or ordinary
        bold = all(_BOLD.search(str(character.fontname)) for character in lettered)
        across = around(map(self._box, inked))
        down = around(map(self._box, ordinary))
        box = Box(across.left, down.top, across.right, down.bottom)
        return TextLine(_text(characters, ordinary[0]), box, size, bold)


def drawn_on(container: Iterable[LTComponent]) -> Iterator[LTComponent]:
    for thing in container:
        if isinstance(thing, LTFigure):
            yield from drawn_on(thing)
        else:
            yield thing


def _once_each(characters: Iterable[LTChar]) -> Iterable[LTChar]:
    """Outlined type is drawn twice in one place."""
    places: dict[tuple[str, int, int], LTChar] = {}
    for character in characters:
        places.setdefault((character.get_text(), round(2 * character.x0), round(2 * character.y0)), character)
    return places.values()


def _characters(line: LTTextLine) -> list[LTChar]:
    return [character for character in line if isinstance(character, LTChar)]


def _rejoined(pieces: Sequence[LTTextLine]) -> list[LTTextLine]:
    """pdfminer cuts a justified line at each wide space, and would read the words beyond it out of order."""
    lines = list(pieces[:1])
    for before, piece in pairwise(pieces):
        if _is_only_a_space(before, piece, pieces):
            for character in _characters(piece):
                lines[-1].add(character)
        else:
            lines.append(piece)
    return lines


def _is_only_a_space(left: LTTextLine, right: LTTextLine, others: Iterable[LTTextLine]) -> bool:
    """The gutter between columns goes on above and below, while a space has words there."""
    size = _first_size(left)
    if abs(left.y0 - right.y0) > _MARK_RISE * size or left.x1 > right.x0:
        return False
    middle = (left.x1 + right.x0) / 2
    for other in others:
        is_adjacent = size / 2 < abs(other.y0 - right.y0) < (1 + _LAYOUT.line_margin) * size
        has_words_there = is_adjacent and other.x0 < middle < other.x1
        if has_words_there and abs(_first_size(other) - size) < _SIZE_NOISE * size:
            return True
    return False


def _first_size(line: LTTextLine) -> float:
    """The line's own height would count its footnote marks."""
    return _characters(line)[0].size


def _cut_at_gaps(characters: Sequence[LTChar]) -> list[list[LTChar]]:
    runs: list[list[LTChar]] = []
    last_inked = None
    for character in characters:
        if character.get_text().strip():
            if last_inked is None or last_inked.hdistance(character) > _CELL_GAP * last_inked.size:
                runs.append([])
            last_inked = character
        if runs:
            runs[-1].append(character)
    return runs


def _text(characters: Sequence[LTChar], ordinary: LTChar) -> str:
    """A small raised digit is written raised, so that 2022¹ is not 20221."""
    gaps = [character.x0 - before.x1 for before, character in pairwise(characters)]
    # Headings are often set with space between their letters.
    tracking = max(0.0, median_low(gaps)) if len(gaps) > 3 else 0.0
    text = ""
    for gap, character in zip([0.0, *gaps], characters, strict=True):
        if gap - tracking > _WORD_GAP * ordinary.size:
            text += " "
        is_small = character.size < _MARK_SIZE * ordinary.size
        is_raised = character.y0 - ordinary.y0 > _MARK_RISE * ordinary.size
        if is_small and is_raised:
            text += character.get_text().translate(_RAISED)
        else:
            text += character.get_text()
    return _cleaned(text)


def _continues_sideways(before: LTChar, character: LTChar) -> bool:
    # Two charts, one above the other, have their labels in one line.
    return before.is_hoverlap(character) and before.vdistance(character) < _LABEL_GAP * character.width


def _sideways_text(characters: Sequence[LTChar]) -> str:
    text = characters[0].get_text()
    for before, character in pairwise(characters):
        if before.vdistance(character) > _WORD_GAP * character.width:
            text += " "
        text += character.get_text()
    return _cleaned(text)


def _cleaned(text: str) -> str:
    text = text.strip()
    if _PRIVATE.match(text):
        text = f"• {text[1:]}"
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return re.sub(r"[ \t\x00]+", " ", _PRIVATE.sub(" ", text)).strip()


def _in_rows(lines: Iterable[TextLine]) -> list[TextLine]:
    """From top to bottom, with the pieces of one line joined."""
    return [joined(row) for row in level_groups(lines)]


def level_groups(lines: Iterable[TextLine]) -> list[list[TextLine]]:
    """Those that stand side by side, from top to bottom, and each group from left to right."""
    groups: list[list[TextLine]] = []
    for line in sorted(lines, key=lambda line: line.box.middle):
        if groups and groups[-1][0].box.is_level_with(line.box):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [sorted(group, key=lambda line: line.box.left) for group in groups]


def joined(pieces: Sequence[TextLine]) -> TextLine:
    longest = max(pieces, key=lambda piece: len(piece.text))
    text = " ".join(piece.text for piece in pieces)
    return TextLine(text, around(piece.box for piece in pieces), longest.size, all(piece.bold for piece in pieces))
