"""How many of the passages that experts cited from a real report does `recjudge scan` put in its top ten?

python benchmarks/scan_search.py
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import openpyxl
from relevance_data import DATA

from pytest_recjudge.relevance._documents import read_document
from pytest_recjudge.relevance._keywords import KeywordIndex
from pytest_recjudge.relevance._passages import passages

REPORT = "reports/ct-reit-2022-esg.pdf"
TOP = 10
LONGEST_PASSAGE = 1200
# A citation is found if the top passages hold this share of it, counted in runs of letters.
ENOUGH = 0.5
RUN_LETTERS = 20
RECJUDGE = [sys.executable, "-c", "import sys; from pytest_recjudge._cli import main; sys.exit(main())"]


class Citation(NamedTuple):
    question: str
    text: str


def data_file(name: str) -> Path:
    if not (DATA / name).is_file():
        sys.exit(f"This benchmark needs {DATA / name}. docs/scan.md names its source.")
    return DATA / name


def read_citations() -> tuple[list[Citation], dict[str, str]]:
    """With each question's definition. Of the source's two, it is the generic one."""
    sheet = openpyxl.load_workbook(data_file("climretrieve/climretrieve_relevant.xlsx")).active
    names, *records = sheet.values
    rows = [dict(zip(names, record, strict=True)) for record in records]
    own = [row for row in rows if "CT REIT" in row["report"]]
    # A citation that lies in two of the source's overlapping paragraphs has two rows.
    citations = dict.fromkeys(Citation(row["question"], row["relevant_text"].strip()) for row in own)
    return list(citations), {row["question"]: row["background_generic"] for row in own}


def runs(text: str) -> set[str]:
    """Only letters count, so that no reader loses by its spaces or hyphens."""
    letters = re.sub("[^a-z]", "", text.casefold())
    return {letters[start : start + RUN_LETTERS] for start in range(len(letters) - RUN_LETTERS + 1)}


def is_found(citation: Citation, texts: list[str]) -> bool:
    cited = set().union(*map(runs, citation.text.split("[...]")))
    given = set().union(*map(runs, texts))
    return len(cited & given) >= ENOUGH * len(cited)


def scanned(folder: Path, definitions: dict[str, str]) -> dict[str, list[str]]:
    with (folder / "questions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("question", "definition"), *definitions.items()])
    command = [*RECJUDGE, "scan", data_file(REPORT), "--questions", "questions.csv", "--top", str(TOP), "--json"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    found = json.loads(done.stdout)["passages"]
    return {question: [entry["text"] for entry in found if entry["question"] == question] for question in definitions}


def by_keywords(searched: list, definitions: dict[str, str]) -> dict[str, list[str]]:
    index = KeywordIndex([f"{passage.section or ''}\n{passage.text}" for passage in searched])
    best = {}
    for question, definition in definitions.items():
        scores = index.scores(f"{question}\n{definition}")
        order = sorted(range(len(searched)), key=scores.__getitem__, reverse=True)
        best[question] = [searched[number].text for number in order[:TOP]]
    return best


def main() -> None:
    citations, definitions = read_citations()
    bare = dict.fromkeys(definitions, "")
    searched = list(passages(read_document(data_file(REPORT)).blocks, LONGEST_PASSAGE))
    tops = {
        "BM25 alone": by_keywords(searched, bare),
        "BM25 alone, with definitions": by_keywords(searched, definitions),
    }
    with tempfile.TemporaryDirectory() as folder:
        tops["recjudge scan"] = scanned(Path(folder), bare)
        tops["recjudge scan, with definitions"] = scanned(Path(folder), definitions)
    print(f"{len(citations)} citations for {len(definitions)} questions, among {len(searched)} passages")
    for name, top in tops.items():
        found = sum(is_found(citation, top[citation.question]) for citation in citations)
        characters = sum(len(text) for texts in top.values() for text in texts) / len(top)
        print(f"{name:30} {found:2} ({found / len(citations):.0%}) in {characters:,.0f} characters a question")


if __name__ == "__main__":
    main()
