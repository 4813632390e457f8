"""Cuts a report into passages of whole sentences, which never cross a heading or a page."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ._blocks import Block, split_sentences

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
    #: Every heading that it stands under, the outermost first.
    headings: Sequence[str] = ()

    @property
    def text(self) -> str:
        return "".join(self.sentences).strip()


def passages(blocks: Iterable[Block], longest: int) -> Iterator[Passage]:
    """`longest` is in characters, and at least LONGEST_SENTENCE."""
    outline: list[Block] = []
    for run in _runs(blocks):
        for block in run:
            if block.closes is not None:
                outline = [outer for outer in outline if outer.rank < block.closes]
            if block.heading:
                outline = [*(outer for outer in outline if outer.rank < block.rank), block]
        headings = [heading.text for heading in outline]
        for first, sentences in _filled(run, longest):
            yield Passage(first.page, first.line, _section(outline), _without_fragments(sentences), headings)


def _runs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Each is one or more headings with what follows them on their page, or what a page begins with."""
    run: list[Block] = []
    for block in blocks:
        if run and _parts(run[-1], block):
            yield run
            run = []
        run.append(block)
    if run:
        yield run


def _parts(before: Block, block: Block) -> bool:
    is_first_heading = block.heading and not before.heading
    return block.page != before.page or is_first_heading or block.closes is not None


def _section(outline: Sequence[Block]) -> str | None:
    if not outline:
        return None
    last = outline[-1]
    # "Total emissions" may head two tables, of which only the headings above say whose they are.
    if last.caption and len(outline) > 1 and outline[-2].page == last.page:
        return f"{outline[-2].text}: {last.text}"
    return last.text


def _filled(run: Sequence[Block], longest: int) -> Iterator[tuple[Block, list[str]]]:
    """The sentences of each passage, with the block that it begins in. A table's head is given again in each."""
    first = run[0]
    gathered: list[str] = []
    for block in run:
        for pieces in _sentences(block, longest):
            size = len("".join(pieces).rstrip())
            if gathered and sum(map(len, gathered)) + size > longest:
                # A head is no use without a row.
                if block.head and gathered[-1] == f"{block.head}\n" and len(gathered) > 1:
                    gathered.pop()
                yield first, gathered
                first, gathered = block, []
                if block.head and len(block.head) + size < longest:
                    gathered.append(f"{block.head}\n")
            gathered += pieces
    if gathered:
        yield first, gathered


def _sentences(block: Block, longest: int) -> list[list[str]]:
    """What must stay together, in pieces that the encoder reads whole, each with the white space that follows it."""
    sentences = split_sentences(block.text)
    if block.head and len(block.text) <= longest:
        sentences = [block.text]
    units = []
    for sentence in sentences:
        pieces = [sentence]
        if len(sentence) > LONGEST_SENTENCE:
            pieces = textwrap.wrap(sentence, LONGEST_SENTENCE, drop_whitespace=False, break_on_hyphens=False)
        if len(sentence) <= longest:
            units.append(pieces)
        else:
            units += [[piece] for piece in pieces]
    if units:
        units[-1][-1] += "\n"
    return units


def _without_fragments(sentences: Iterable[str]) -> list[str]:
    joined: list[str] = []
    for sentence in sentences:
        # In bytes, since a Chinese character says about as much as three letters.
        if joined and len(joined[-1].encode()) < _SHORTEST_SENTENCE:
            joined[-1] += sentence
        else:
            joined.append(sentence)
    return joined
