"""One scan of one report, as the JSON from which every output is written."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._model.judge_settings import EMBEDDED
from .._model.text import count, one_line
from .._project.project import Project
from ._cascade import embedded_judge
from ._checking import as_number, has_decimal_commas
from ._documents import read_document
from ._evidence import STRENGTHS
from ._funnel import Funnel, QuestionResult, RankedPassage
from ._questions import ScanQuestion

Scan = dict[str, Any]

SCAN_FORMAT = 1


def scan(
    project: Project,
    path: Path,
    asked: Sequence[ScanQuestion],
    *,
    judge: str | None,
    encoder: str | None,
    top: int,
    shortlist: int,
    ends: Sequence[str] | None = None,
) -> Scan:
    """With `ends`, which may be empty, it has a `connection`: the graph, and the paths between them."""
    main = project.judge(judge)
    if main.abilities.prompted:
        llm, searcher = main, embedded_judge(project, encoder or EMBEDDED)
    else:
        llm, searcher = None, embedded_judge(project, encoder or main.spec.name)
    document = read_document(path)
    funnel = Funnel(project, document, searcher, llm)
    answered = []
    connection = None
    with project:
        for number, question in enumerate(asked, start=1):
            doing = f"{count(len(funnel.passages), 'passage')}, question {number} of {len(asked)}"
            work = project.engine.submit(funnel.run(question, top, shortlist))
            answered.append(project.engine.wait(work, doing.__str__))
        if llm and ends is not None:
            # networkx is loaded only for this.
            from ._connect import connect

            entries = [entry for findings in answered for entry in findings.found]
            reading = project.engine.submit(connect(llm, funnel, ends, shortlist, entries))
            connection = project.engine.wait(reading, lambda: "reading links")
    pictures = one_line(", ".join(map(str, document.scanned)), 80)
    found = [(findings.question, entry) for findings in answered for entry in findings.found]
    read = [({"question": question, "page": e.passage.page}, e.evidence) for question, e in found if e.evidence]
    commas = any(has_decimal_commas(block.text) for block in document.blocks)
    points = [place | asdict(point) for place, evidence in read for point in evidence.data_points]
    result: Scan = {
        "format": SCAN_FORMAT,
        "report": {"file": path.name, "pages": document.pages, "passages": len(funnel.passages)},
        "encoder": searcher.spec.model,
        "llm": llm and llm.spec.model,
        "complete": not any(findings.failures for findings in answered),
        "notes": [f"not searched, being scanned pictures that need OCR: page {pictures}"] if pictures else [],
        "questions": [_question(findings) for findings in answered],
        "passages": [_passage(question, entry) for question, entry in found],
        "data_points": [point | {"number": as_number(str(point["value"]), decimal_commas=commas)} for point in points],
        "rejected": [place | asdict(rejection) for place, evidence in read for rejection in evidence.rejected],
    }
    if connection:
        result["connection"] = connection
        result["complete"] = result["complete"] and not connection["failures"]
    return result


def _question(findings: QuestionResult) -> dict[str, Any]:
    return {
        "question": findings.question,
        "on_topic": findings.on_topic,
        "reason": findings.reason,
        "shortlisted": findings.shortlisted,
        "evidence": _strongest(findings),
        "notes": findings.notes,
        "failures": findings.failures,
    }


def _strongest(findings: QuestionResult) -> str | None:
    """None where no passage was read, or where one that went unjudged, unread or unverified might be stronger."""
    strengths = {found.evidence.strength for found in findings.found if found.evidence}
    if STRENGTHS[-1] in strengths:
        return STRENGTHS[-1]
    if findings.shortlisted is None or findings.failures or findings.unread or not strengths <= set(STRENGTHS):
        return None
    return max(strengths, key=STRENGTHS.index, default=STRENGTHS[0])


def _passage(question: str, found: RankedPassage) -> dict[str, Any]:
    passage, evidence = found.passage, found.evidence
    return {
        "question": question,
        "page": passage.page,
        "line": passage.line,
        "section": passage.section,
        "headings": list(passage.headings),
        "text": passage.text,
        "score": found.score,
        "stage": found.stage,
        "relevant": found.relevant,
        "grade": found.grade,
        "confidence": found.confidence,
        "reason": found.reason,
        "sentences": list(found.sentences),
        "evidence": evidence and {"strength": evidence.strength, "reason": evidence.reason, "quotes": evidence.quotes},
    }
