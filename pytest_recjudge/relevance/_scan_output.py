"""A scan in words: for the terminal, and the phrases that the page shares with it."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from .._model.text import count, one_line, printable
from ._scan import Scan

Entry = Mapping[str, Any]

STRENGTHS = {
    "none": "no evidence",
    "commitment": "a bare commitment",
    "concrete": "concrete evidence",
    "unverified": "evidence not verified",
    "failed": "evidence not read",
}
#: What is said first of a question.
FINDINGS = {
    **STRENGTHS,
    "incomplete": "incomplete",
    "on_topic": "on topic",
    "off_topic": "nothing relevant",
    "unknown": "strongest evidence not known",
}
_SHOWN_FAILURES = 3
_SHOWN_OFF_TOPIC = 3
_WIDTH = 110


def headline(scan: Scan) -> str:
    report = scan["report"]
    facts = [count(report["pages"], "page"), count(report["passages"], "passage")]
    if scan["questions"]:
        facts.append(f"searched by BM25 and {scan['encoder']}")
    if scan["llm"]:
        facts.append(f"judged by {scan['llm']}")
    return ", ".join(facts)


def finding(scan: Scan, question: Entry) -> str:
    """A key of FINDINGS. Once an LLM has read passages, what it found there counts, and not its view of the topic."""
    if question["failures"]:
        return "incomplete"
    if question["evidence"]:
        return str(question["evidence"])
    read = [passage["evidence"] for passage in entries_of(scan, "passages", question) if passage["evidence"]]
    if any(evidence["strength"] == "unverified" for evidence in read):
        return "unverified"
    if read or question["on_topic"] is None:
        return "unknown"
    return "on_topic" if question["on_topic"] else "off_topic"


def outcome(scan: Scan, question: Entry) -> str:
    found, reason = finding(scan, question), question["reason"].rstrip(".")
    if found == "incomplete":
        sentences = ["Incomplete: what is missing here may still be in the report."]
    elif found == "unverified":
        sentences = ["Evidence not verified: the pages do not bear out the LLM's claims. Read them yourself."]
    elif found in ("on_topic", "off_topic") and reason:
        sentences = [f"{FINDINGS[found].capitalize()}: {reason}."]
    elif question["on_topic"] is None:
        sentences = ["Not known whether it is on topic."]
    else:
        sentences = [f"{FINDINGS[found].capitalize()}."]
    if question["shortlisted"] is not None:
        given = f"{question['shortlisted']:,} of {count(scan['report']['passages'], 'passage')}"
        sentences.append(f"The LLM was given the search's best {given}.")
    return " ".join(sentences)


def connection_title(connection: Entry) -> str:
    if not connection["ends"]:
        return "The graph"
    return "From “{}” to “{}”".format(*connection["ends"])


def connection_outcome(connection: Entry, passages: int) -> str:
    links = count(len(connection["links"]), "checked link")
    if not connection["ends"]:
        return f"It has {links}."
    if connection["paths"]:
        sentences = [f"Score {connection['score']:.2f}."]
    elif connection["failures"]:
        sentences = ["Not known whether they are connected, since the scan is incomplete."]
    else:
        sentences = ["No path: none found in what was read."]
    sentences.append(f"The LLM read {connection['read']:,} of {count(passages, 'passage')}, and the graph has {links}.")
    if connection["company"]:
        sentences.append(f"“We” and “the company” were taken to mean {' or '.join(connection['company'])}.")
    return " ".join(sentences)


def place(passage: Entry, pages: int) -> str:
    if not passage["line"]:
        return f"page {passage['page']}"
    if pages == 1:
        return f"line {passage['line']}"
    return f"page {passage['page']}, line {passage['line']}"


def entries_of(scan: Scan, key: str, question: Entry) -> list[Entry]:
    return [entry for entry in scan[key] if entry["question"] == question["question"]]


def parts(scan: Scan) -> list[Entry]:
    """Everything that has `notes` and `failures` of its own."""
    if "connection" in scan:
        return [*scan["questions"], scan["connection"]]
    return list(scan["questions"])


def problem_lines(part: Entry) -> Iterator[str]:
    failures = part["failures"]
    yield from (f"Note: {note}" for note in part["notes"])
    yield from (f"INCOMPLETE: {failure}" for failure in failures[:_SHOWN_FAILURES])
    if len(failures) > _SHOWN_FAILURES:
        yield f"INCOMPLETE: and {len(failures) - _SHOWN_FAILURES:,} more"


def terminal_lines(scan: Scan) -> list[str]:
    lines = [f"{scan['report']['file']}: {headline(scan)}", *(f"Note: {note}" for note in scan["notes"])]
    for question in scan["questions"]:
        lines += _question_lines(scan, question)
    if "connection" in scan:
        lines += _connection_lines(scan["connection"], scan["report"]["passages"])
    return [printable(line) for line in lines]


def _question_lines(scan: Scan, question: Entry) -> Iterator[str]:
    yield from ["", question["question"], *_wrapped(outcome(scan, question), "  ")]
    yield from (f"  {line}" for line in problem_lines(question))
    passages = entries_of(scan, "passages", question)
    if question["on_topic"] is False and passages:
        yield "  The closest, for what they are worth:"
        passages = passages[:_SHOWN_OFF_TOPIC]
    for rank, passage in enumerate(passages, start=1):
        facts = [place(passage, scan["report"]["pages"]), f"score {passage['score']:.2f}"]
        if passage["evidence"]:
            facts.append(STRENGTHS[passage["evidence"]["strength"]])
        elif passage["relevant"] is False:
            facts.append("weak match")
        if passage["section"]:
            facts.append(one_line(passage["section"], 80))
        yield f"  {rank:>2}. {'  '.join(facts)}"
        yield from _wrapped(" … ".join(_extracts(passage)), "      ")
    for point in entries_of(scan, "data_points", question):
        figure = " ".join(filter(None, [point["value"], point["unit"]]))
        year = f" ({point['year']})" if point["year"] else ""
        yield f"  data, page {point['page']}: {point['subject']}, {point['measure']}: {figure}{year}"
    yield from map(_rejection_line, entries_of(scan, "rejected", question))


def _extracts(passage: Entry) -> list[str]:
    """Without the headings that the passage begins with, since the line above names the section."""
    quotes = passage["evidence"]["quotes"] if passage["evidence"] else []
    extracts = []
    for text in quotes or passage["sentences"] or [passage["text"]]:
        for heading in passage["headings"]:
            text = text.removeprefix(f"{heading}\n")
        extracts.append(text)
    return extracts


def _connection_lines(connection: Entry, passages: int) -> Iterator[str]:
    yield from ["", connection_title(connection), *_wrapped(connection_outcome(connection, passages), "  ")]
    yield from (f"  {line}" for line in problem_lines(connection))
    for rank, path in enumerate(connection["paths"], start=1):
        yield f"  {rank:>2}. score {path['score']:.2f}  {' → '.join(path['things'])}"
        for step in path["steps"]:
            claim = f"{step['subject']} | {step['relation']} | {step['object']}"
            yield f"      page {step['page']}, {STRENGTHS[step['strength']]}: {claim}"
            yield from _wrapped(f"“{step['quote']}”", "        ")
    yield from map(_rejection_line, connection["rejected"])


def _rejection_line(rejected: Entry) -> str:
    return f"  rejected, page {rejected['page']}: “{one_line(rejected['claim'], 80)}”: {rejected['why']}"


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(one_line(text, 600), _WIDTH, initial_indent=indent, subsequent_indent=indent)
