"""A report as paragraphs and headings, whatever file it came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

_CHINESE_GAP = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])")
_FIGURE = r"[-–(]?[$€£¥]?\d[\d.,]*[%)]?"
_ROW = re.compile(rf"(?:^|\s){_FIGURE}(?<!,)\s+{_FIGURE}(?<![.,])$")
_SENTENCE_END = re.compile(r"[.!?:。！？：][\"”’)\]⁰¹²³⁴-⁹˒*]*$")
_BULLET = re.compile(r"[•▪●■◦‣·*-]\s")


@dataclass(frozen=True)
class Block:
    """`page` counts from 1. Only a text file has a `line`."""

    text: str
    page: int
    line: int | None = None
    heading: bool = False
    #: Of a heading. It stands under the nearest earlier one of a lower rank.
    rank: float = 0
    #: Whether the heading is a table's, which may not say whose figures they are.
    caption: bool = False
    #: Where the layout ends a section: the rank from which headings no longer apply.
    closes: float | None = None
    #: Of a table's row: the row that names its columns.
    head: str | None = None


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    pages: int
    #: Pages whose words cannot be read, being pictures or in a font that does not name its letters.
    scanned: Sequence[int] = ()


def unwrapped(text: str) -> str:
    """On one line. A no-break space between digits stays, since it groups those of one figure."""
    return re.sub(r"(?!(?<=\d)[\xa0\u2009\u202f]\d)\s+", " ", _CHINESE_GAP.sub("", text)).strip()


def split_sentences(text: str) -> list[str]:
    from sentencex import segment

    return list(segment("en", text))


def table_row(cells: Iterable[str]) -> str:
    return " | ".join(cells).strip()


def begins_an_item(line: str) -> bool:
    return _BULLET.match(line) is not None


def ends_a_sentence(line: str) -> bool:
    return _SENTENCE_END.search(line) is not None


def paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Wrapped lines are joined. A table row and a bullet begin a paragraph of their own."""
    gathered: list[str] = []
    for line in map(str.strip, lines):
        if gathered and (begins_an_item(line) or _ROW.search(line) or _ROW.search(gathered[-1])):
            yield unwrapped("\n".join(gathered))
            gathered = []
        gathered.append(line)
    if gathered:
        yield unwrapped("\n".join(gathered))


def looks_like_a_title(line: str, longest: int = 80) -> bool:
    if len(line) > longest or not any(map(str.isalpha, line)) or line[-1] in ".,;:!?。，；：！？":
        return False
    return not (_ROW.search(line) or begins_an_item(line))
