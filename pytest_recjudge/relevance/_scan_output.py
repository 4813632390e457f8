"""A scan for the terminal, a browser, a spreadsheet and a graph tool."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._files.tables import write_csv
from .._files.writing import write_text
from .._model.text import count, one_line, printable
from .._report.page import render_page
from ._scan import Scan

Entry = Mapping[str, Any]

_POINT_COLUMNS = ("subject", "measure", "value", "unit", "year", "page", "quote", "question")
_TRIPLE_COLUMNS = ("subject", "relation", "object", "unit", "year", "page")
_SHOWN_FAILURES = 3
_SHOWN_OFF_TOPIC = 3
_WIDTH = 110
_STRENGTHS = {
    "none": "no evidence",
    "commitment": "a bare commitment",
    "concrete": "concrete evidence",
    "unverified": "evidence not verified",
    "failed": "evidence not read",
}


def _headline(scan: Scan) -> str:
    report = scan["report"]
    judges = f"searched by BM25 and {scan['encoder']}" + (f", judged by {scan['llm']}" if scan["llm"] else "")
    return f"{count(report['pages'], 'page')}, {count(report['passages'], 'passage')}, {judges}"


def _outcome(question: Entry, passages: int) -> str:
    topic = {True: "On topic", False: "Nothing relevant", None: "Not known whether it is on topic"}[
        question["on_topic"]
    ]
    parts = [f"{topic}: {question['reason'].rstrip('.')}." if question["reason"] else f"{topic}."]
    if question["shortlisted"] is not None:
        parts.append(
            f"The LLM was given the search's best {question['shortlisted']:,} of {count(passages, 'passage')}."
        )
    if question["evidence"]:
        parts.append(f"Strongest found: {_STRENGTHS[question['evidence']]}.")
    return " ".join(parts)


def _place(passage: Entry, pages: int) -> str:
    line = [f"line {passage['line']}"] if passage["line"] else []
    return ", ".join(([] if line and pages == 1 else [f"page {passage['page']}"]) + line)


def _extracts(passage: Entry) -> list[str]:
    return list((passage["evidence"] and passage["evidence"]["quotes"]) or passage["sentences"])


def _figure(point: Entry) -> str:
    return " ".join(filter(None, [point["value"], point["unit"]]))


def _of(scan: Scan, key: str, question: Entry) -> list[Entry]:
    return [entry for entry in scan[key] if entry["question"] == question["question"]]


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(one_line(text, 600), _WIDTH, initial_indent=indent, subsequent_indent=indent)


def problem_lines(question: Entry) -> Iterator[str]:
    failures = question["failures"]
    yield from (f"Note: {note}" for note in question["notes"])
    yield from (f"INCOMPLETE: {failure}" for failure in failures[:_SHOWN_FAILURES])
    if len(failures) > _SHOWN_FAILURES:
        yield f"INCOMPLETE: and {len(failures) - _SHOWN_FAILURES:,} more"


def terminal_lines(scan: Scan) -> list[str]:
    lines = [f"{scan['report']['file']}: {_headline(scan)}", *(f"Note: {note}" for note in scan["notes"])]
    for question in scan["questions"]:
        lines += ["", question["question"], *_wrapped(_outcome(question, scan["report"]["passages"]), "  ")]
        lines += [f"  {line}" for line in problem_lines(question)]
        passages = _of(scan, "passages", question)
        if question["on_topic"] is False and passages:
            lines.append("  The closest, for what they are worth:")
            passages = passages[:_SHOWN_OFF_TOPIC]
        for rank, passage in enumerate(passages, start=1):
            weak = "weak match" if passage["relevant"] is False else None
            strength = _STRENGTHS[passage["evidence"]["strength"]] if passage["evidence"] else weak
            facts = [_place(passage, scan["report"]["pages"]), f"score {passage['score']:.2f}", strength]
            lines.append(f"  {rank:>2}. {'  '.join(filter(None, [*facts, one_line(passage['section'] or '', 60)]))}")
            extracts = _extracts(passage) or [passage["text"]]
            lines += _wrapped(" … ".join(text.removeprefix(f"{passage['section']}\n") for text in extracts), "      ")
        for point in _of(scan, "data_points", question):
            year = f" ({point['year']})" if point["year"] else ""
            lines.append(
                f"  data, page {point['page']}: {point['subject']}, {point['measure']}: {_figure(point)}{year}"
            )
        for rejected in _of(scan, "rejected", question):
            lines.append(f"  rejected, page {rejected['page']}: “{one_line(rejected['claim'], 80)}”: {rejected['why']}")
    return [printable(line) for line in lines]


def _rows(scan: Scan, columns: Sequence[str]) -> list[tuple[Any, ...]]:
    """A value goes in as a number wherever it is plainly one."""
    points = [point if point["number"] is None else point | {"value": point["number"]} for point in scan["data_points"]]
    return list(dict.fromkeys(tuple(point[name] for name in columns) for point in points))


def write_table(path: Path, scan: Scan) -> None:
    write_csv(path, _POINT_COLUMNS, _rows(scan, _POINT_COLUMNS))


def write_triples(path: Path, scan: Scan) -> None:
    write_csv(path, _TRIPLE_COLUMNS, _rows(scan, _POINT_COLUMNS[: len(_TRIPLE_COLUMNS)]))


def _marked(passage: Entry) -> list[str]:
    """The text in pieces, of which every second is an extract."""
    patterns = [r"\s+".join(map(re.escape, extract.split())) for extract in _extracts(passage)]
    return re.split(f"({'|'.join(patterns)})", passage["text"], flags=re.I) if patterns else [passage["text"]]


def write_html(path: Path, scan: Scan) -> None:
    report = scan["report"]
    questions = [
        question
        | {key: _of(scan, key, question) for key in ("passages", "data_points", "rejected")}
        | {"outcome": _outcome(question, report["passages"])}
        for question in scan["questions"]
    ]
    page = render_page(
        "scan.html",
        title=f"Scan of {report['file']}",
        package=Path(__file__).parent,
        scan=scan,
        headline=_headline(scan),
        questions=questions,
        strengths=_STRENGTHS,
        marked=_marked,
        place=lambda passage: _place(passage, report["pages"]),
    )
    write_text(path, page)
