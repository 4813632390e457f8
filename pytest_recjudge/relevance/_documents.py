"""Reads a report: PDF, Markdown or text."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .._files.reading import read_text
from .._model.errors import InputError
from .._model.text import shown
from ._blocks import Block, Document, looks_like_a_title, paragraphs, table_row, unwrapped

_MARKDOWN = (".md", ".markdown")
_TEXT = (".txt", ".text", ".rst", "")


def read_document(path: Path) -> Document:
    """In Markdown and text, a form feed begins a new page, as pdftotext writes it."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{shown(path)}: there is no such file. Check the path.")
    if suffix == ".pdf":
        from ._pdf import read_pdf

        return read_pdf(path)
    if suffix not in (*_MARKDOWN, *_TEXT):
        raise InputError(
            f"{shown(path)}: {suffix} files cannot be read. Save it as PDF, Markdown (.md) or text (.txt)."
        )
    pages = read_text(path).rstrip().split("\f")
    blocks, lines_before = [], 0
    for number, text in enumerate(pages, start=1):
        found = _markdown(text, number) if suffix in _MARKDOWN else _plain(text, number)
        blocks += [replace(block, line=lines_before + (block.line or 0) + 1) for block in found if block.text]
        lines_before += text.count("\n")
    if not blocks:
        raise InputError(f"{shown(path)}: the file has no text. Check that it is the right one.")
    return Document(blocks, len(pages))


def _plain(text: str, page: int) -> Iterator[Block]:
    line, at = 0, 0
    for found in re.finditer(r"\S.*(?:\n.*\S.*)*", text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        lines = [part.strip() for part in found[0].split("\n") if part.strip("=-_ \t")]
        if len(lines) == 1 and looks_like_a_title(lines[0]):
            yield Block(unwrapped(lines[0]), page, line, heading=True)
        else:
            yield from (Block(paragraph, page, line) for paragraph in paragraphs(lines))


def _markdown(text: str, page: int) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    opened, line = "", 0
    cells: list[str] = []
    head: str | None = None
    for token in MarkdownIt().enable("table").parse(text):
        line = token.map[0] if token.map else line
        if token.type == "inline":
            parts = ("\n" if part.type.endswith("break") else part.content for part in token.children or ())
            words = _without_tags("".join(parts))
            if opened in ("th", "td"):
                cells.append(words)
            elif opened.startswith("h"):
                yield Block(words, page, line, heading=True, rank=int(opened[1]))
            else:
                yield Block(words, page, line)
        elif token.type == "tr_close":
            row = table_row(cells)
            yield Block(row, page, line, head=head)
            head = row if head is None else head
            cells = []
        elif token.type == "table_close":
            head = None
        elif token.type == "html_block":
            yield Block(html.unescape(_without_tags(token.content)), page, line)
        elif token.content:
            yield from (Block(paragraph, page, line) for paragraph in paragraphs(token.content.split("\n")))
        opened = token.tag


def _without_tags(text: str) -> str:
    # CO<sub>2</sub> is one word, while 12<sup>3</sup> is a figure and its footnote.
    return unwrapped(re.sub(r"<[/!A-Za-z][^<>]*>", " ", re.sub(r"</?sub>", "", text)))
