"""A report as paragraphs and headings, whatever file it came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

_CHINESE_GAP = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])")
_FIGURE = r"[-–(]?[$€£¥]?\d[\d.,]*[%)]?"
_ROW = re.compile(rf"(?:^|\s){_FIGURE}\s+{_FIGURE}(?<![.,])$")
_BULLET = re.compile(r"[•▪●■◦‣·*-]\s")


@dataclass(frozen=True)
class Block:
    """`page` counts from 1. Only a text file has a `line`."""

    text: str
    page: int
    line: int | None = None
    heading: bool = False


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    pages: int
    #: Pages that are pictures, whose words cannot be read.
    scanned: Sequence[int] = ()


def unwrapped(text: str) -> str:
    """On one line. A no-break space between digits stays, since it groups those of one figure."""
    return re.sub(r"(?!(?<=\d)[\xa0\u2009\u202f]\d)\s+", " ", _CHINESE_GAP.sub("", text)).strip()


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Wrapped lines are joined. A table row and a bullet begin a paragraph of their own."""
    gathered: list[str] = []
    for line in map(str.strip, lines):
        if gathered and (_BULLET.match(line) or _ROW.search(line) or _ROW.search(gathered[-1])):
            yield unwrapped("\n".join(gathered))
            gathered = []
        gathered.append(line)
    if gathered:
        yield unwrapped("\n".join(gathered))


def looks_like_a_title(line: str) -> bool:
    if len(line) > 80 or not any(map(str.isalpha, line)) or line[-1] in ".,;:!?。，；：！？":
        return False
    return not (_ROW.search(line) or _BULLET.match(line))
