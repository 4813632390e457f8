"""A scan as a page that an analyst can read."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from .._files.writing import write_text
from .._report.page import render_page
from . import _scan_output as words
from ._checking import quote_span
from ._scan import Scan
from ._scan_output import Entry

Span = tuple[int, int]

# A row's last cell may be empty, and then no space follows the bar.
_CELL_BORDER = re.compile(r"(?:^|(?<= ))\|(?= |$)")
_SHOWN_CAUSES = 3


class TextRun(NamedTuple):
    text: str
    marked: bool


class TextBlock(NamedTuple):
    """Paragraphs, or a table. Each of `lines` is a list of cells, of which a paragraph has one."""

    is_table: bool
    lines: list[list[list[TextRun]]]


def write_html(path: Path, scan: Scan, report: Path) -> None:
    failures = [failure for part in words.parts(scan) for failure in part["failures"]]
    page = render_page(
        "scan.html",
        title=f"Scan of {scan['report']['file']}",
        assets=["scan.css", "scan.js"],
        package=Path(__file__).parent,
        scan=scan,
        words=words,
        questions=[_question(scan, question) for question in scan["questions"]],
        connection=scan.get("connection"),
        failures=failures,
        causes=_causes(failures),
        pdf=_address(report, path) if report.suffix.lower() == ".pdf" else None,
    )
    write_text(path, page)


def _address(report: Path, page: Path) -> str:
    """Relative, so that the two files can be passed on together."""
    report, folder = report.resolve(), page.resolve().parent
    if report.drive != folder.drive:
        return report.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(report, folder)).as_posix()))


def _causes(failures: Sequence[str]) -> list[str]:
    """A failure says what is missing, and after a colon why. A judge that is down gives one cause for them all."""
    causes = Counter(failure.partition(": ")[2] or failure for failure in failures)
    return [cause for cause, _ in causes.most_common(_SHOWN_CAUSES)]


def _question(scan: Scan, question: Entry) -> Entry:
    points = words.entries_of(scan, "data_points", question)
    passages = words.entries_of(scan, "passages", question)
    return {
        **question,
        "passages": [{**passage, "body": _body(passage, points)} for passage in passages],
        "data_points": points,
        "rejected": words.entries_of(scan, "rejected", question),
    }


def _body(passage: Entry, points: Sequence[Entry]) -> list[TextBlock]:
    """With an LLM only its verified quotes are marked, and without one the search's closest sentences."""
    text = passage["text"]
    quotes = passage["sentences"]
    if passage["evidence"]:
        figures = [point["quote"] for point in points if point["page"] == passage["page"]]
        quotes = [*passage["evidence"]["quotes"], *figures]
    marks = [span for span in (quote_span(quote, text) for quote in quotes) if span]
    lines: list[list[list[TextRun]]] = []
    for line in re.finditer(r".+", text):
        cells = [_runs(text, cell, marks) for cell in _cells(line)]
        is_quoted = passage["evidence"] and any(run.marked for cell in cells for run in cell)
        # The headings that a passage begins with are shown above it.
        if lines or is_quoted or line[0] not in passage["headings"]:
            lines.append(cells)
    return [TextBlock(is_table, list(own)) for is_table, own in groupby(lines, key=lambda cells: len(cells) > 1)]


def _cells(line: re.Match[str]) -> Iterator[Span]:
    start = line.start()
    for border in _CELL_BORDER.finditer(line[0]):
        yield start, line.start() + border.start()
        start = line.start() + border.end()
    yield start, line.end()


def _runs(text: str, within: Span, marks: Sequence[Span]) -> list[TextRun]:
    """Marks may overlap, and run over several cells."""

    def is_marked(index: int) -> bool:
        return any(start <= index < end for start, end in marks)

    runs = []
    for marked, indexes in groupby(range(*within), is_marked):
        run = "".join(text[index] for index in indexes)
        runs.append(TextRun(run, marked and not run.isspace()))
    return runs
