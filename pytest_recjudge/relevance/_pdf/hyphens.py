"""Does a hyphen at the end of a line belong to the word? The report's own spelling says."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_FIRST_HALF = re.compile(r"([^\W\d_]+)[-‐]$")
_SECOND_HALF = re.compile(r"[^\W\d_]+")
_SOFT_HYPHEN = "\xad"


class Dehyphenator:
    def __init__(self, paragraphs: Sequence[Sequence[str]]) -> None:
        self._words: set[str] = set()
        breaks = []
        for lines in paragraphs:
            for before, line in pairwise(["", *lines]):
                words = _WORD.findall(line.casefold())
                halves = _halves(before, line)
                if halves:
                    breaks.append(halves)
                    del words[:1]
                if _FIRST_HALF.search(line):
                    del words[-1:]
                self._words.update(words)
        # Most reports are set without hyphenation, and then every hyphen is real.
        proven = sum(first + second in self._words for first, second in breaks)
        self._hyphenates = 4 * proven > len(breaks)

    def mended(self, lines: Iterable[str]) -> list[str]:
        """The lines, where one that ends in a broken word is joined to the next."""
        mended: list[str] = []
        for line in lines:
            before = mended[-1] if mended else ""
            if before.endswith(_SOFT_HYPHEN) or self._is_broken_word(before, line):
                mended[-1] = before[:-1] + line
            elif re.search(r"\w[-‐–/]$", before) and not re.match(r"(?:and|or|to)\b|\W", line):
                mended[-1] = before + line
            else:
                mended.append(line)
        return [line.replace(_SOFT_HYPHEN, "") for line in mended]

    def _is_broken_word(self, before: str, line: str) -> bool:
        halves = _halves(before, line)
        if halves is None or (line[0].isupper() and not before.isupper()):
            return False
        first, second = halves
        if f"{first}-{second}" in self._words:
            return False
        if first + second in self._words:
            return True
        return self._hyphenates and not (first in self._words and second in self._words)


def _halves(before: str, line: str) -> tuple[str, str] | None:
    first = _FIRST_HALF.search(before[-40:])
    second = _SECOND_HALF.match(line)
    if first is None or second is None:
        return None
    return first[1].casefold(), second[0].casefold()
