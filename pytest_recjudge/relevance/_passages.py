"""Cuts a report into passages of whole sentences, which never cross a heading or a page."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sentencex import segment

from ._blocks import Block

#: In characters. The encoder reads a sentence of this length whole.
LONGEST_SENTENCE = 300
# A heading or a fragment on its own would match a question better than any answer does.
_SHORTEST_SENTENCE = 40


@dataclass(frozen=True)
class Passage:
    """`sentences` joined are the text. `section` is the last heading, which may be on an earlier page."""

    page: int
    line: int | None
    section: str | None
    sentences: Sequence[str]

    @property
    def text(self) -> str:
        return "".join(self.sentences).strip()


def _sentences(block: Block) -> list[str]:
    """Each with the white space that follows it."""
    pieces = [
        piece
        for sentence in segment("en", block.text)
        for piece in (
            textwrap.wrap(sentence, LONGEST_SENTENCE, drop_whitespace=False, break_on_hyphens=False)
            if len(sentence) > LONGEST_SENTENCE
            else [sentence]
        )
    ]
    return [*pieces[:-1], f"{pieces[-1]}\n"] if pieces else []


def _without_fragments(sentences: Iterable[str]) -> list[str]:
    joined: list[str] = []
    for sentence in sentences:
        # In bytes, since a Chinese character says about as much as three letters.
        if joined and len(joined[-1].encode()) < _SHORTEST_SENTENCE:
            joined[-1] += sentence
        else:
            joined.append(sentence)
    return joined


def passages(blocks: Iterable[Block], longest: int) -> Iterator[Passage]:
    """`longest` is in characters, and at least LONGEST_SENTENCE."""
    section: str | None = None
    first: Block | None = None
    gathered: list[str] = []
    size, after_heading = 0, False
    for block in blocks:
        begins = block.heading and not after_heading
        for sentence in _sentences(block):
            if first and (begins or block.page != first.page or size + len(sentence.rstrip()) > longest):
                yield Passage(first.page, first.line, section, _without_fragments(gathered))
                first, gathered, size = None, [], 0
            first, begins, size = first or block, False, size + len(sentence)
            section = block.text if block.heading else section
            gathered.append(sentence)
        after_heading = block.heading
    if first:
        yield Passage(first.page, first.line, section, _without_fragments(gathered))
