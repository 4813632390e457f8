"""A second reading of a PDF's page, by PDFium, which shares no code with the scan's."""

import unicodedata
from itertools import pairwise
from typing import NamedTuple

# A paragraph is drawn in a few stretches. One that takes more is not on the page.
MOST_STRETCHES = 4


class Letter(NamedTuple):
    """Heights count upward from the foot of the page."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def middle(self):
        return (self.bottom + self.top) / 2

    @property
    def height(self):
        return self.top - self.bottom


def letters_of(text):
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text).casefold()))


class PrintedPage:
    def __init__(self, page):
        text = page.get_textpage()
        self.drawn = ""
        self.places = []
        for index in range(text.count_chars()):
            letters = letters_of(text.get_text_range(index, 1))
            self.drawn += letters
            self.places += [Letter(*text.get_charbox(index, loose=True))] * len(letters)

    def fault(self, paragraphs):
        """Why a reader would not meet these paragraphs' letters in this order. None if they would."""
        located = [self._locate(paragraph) for paragraph in paragraphs]
        for paragraph, places in zip(paragraphs, located, strict=True):
            if places is None:
                return f"not on the page: {paragraph}"
            if not all(self._reads_on(*pair) for pair in pairwise(places)):
                return f"jumps about the page: {paragraph}"
        for paragraph, (before, places) in zip(paragraphs[1:], pairwise(located), strict=True):
            if not (self._is_next_below(before[-1], places[0]) or self._is_next_column(before[-1], places[0])):
                return f"does not follow the paragraph before: {paragraph}"
        return None

    def _locate(self, paragraph):
        """Takes the most words that are drawn in one go, again and again."""
        rest = [letters_of(word) for word in paragraph.split()]
        places = []
        for _ in range(MOST_STRETCHES):
            words = next(words for words in range(len(rest), -1, -1) if "".join(rest[:words]) in self.drawn)
            stretch = "".join(rest[:words])
            start = self.drawn.index(stretch)
            places += self.places[start : start + len(stretch)]
            rest = rest[words:]
        return None if rest else places

    def _reads_on(self, before, letter):
        if abs(before.middle - letter.middle) < before.height / 2:
            return before.left <= letter.left
        is_close = before.bottom - letter.top < 2 * before.height
        return (is_close and self._is_next_below(before, letter)) or self._is_next_column(before, letter)

    def _is_next_below(self, before, letter):
        if letter.middle >= before.bottom:
            return False
        left, right = sorted([letter.left, before.right])
        between = [other for other in self.places if letter.top < other.middle < before.bottom]
        return not any(left <= other.left <= right for other in between)

    def _is_next_column(self, before, letter):
        """It begins higher up and to the right, and no title stands between the two heights."""
        if letter.left <= before.right or letter.middle < before.bottom:
            return False
        between = [other for other in self.places if before.middle < other.middle < letter.middle]
        return not any(other.height > 2 * before.height for other in between if other.left < letter.left)
