"""Reads the public relevance labels in ../shared/data, for the other relevance benchmarks."""

import csv
import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


class Labelled(NamedTuple):
    """`grade` is on the relevance rubric's scale. `row` holds what else the source has."""

    query: str
    passage: str
    grade: int
    row: dict[str, str]

    @property
    def cluster(self) -> str:
        return self.query.casefold()


def _file(name: str) -> Path:
    if not (DATA / name).is_file():
        sys.exit(f"This benchmark needs {DATA / name}. docs/relevance.md names its source.")
    return DATA / name


def _rows(name: str) -> list[dict[str, str]]:
    with _file(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def chatreport_grade(word: str) -> int:
    word = word.strip().lower()
    return 1 if word.startswith("partially") else {"no": 0, "yes": 2}[word]


def sns_bench() -> list[Labelled]:
    grades = {"-1": 0, "0": 0, "1": 1, "2": 1, "3": 2}
    pairs = []
    for record in json.loads(_file("sns-bench/Note-QueryCorr-topic.json").read_text(encoding="utf-8")):
        found = re.search(r"Query:(.*?)Notes?:(.*)", record["content"].strip("`\n "), re.DOTALL)
        pairs.append(Labelled(found[1].strip(), found[2].strip(), grades[record["answer"].strip()], {}))
    return pairs


def chatreport() -> list[Labelled]:
    rows = zip(_rows("chatreport/chatreport_test.csv"), _rows("chatreport/chatreport_test_results.csv"), strict=True)
    return [
        Labelled(row["Questions"], row["Paragraphs"], chatreport_grade(row["gold"]), row | more) for row, more in rows
    ]


def wands() -> list[Labelled]:
    """Two grades only: its "Relevant" is a partial match."""
    rows = _rows("wands-binary/wands_2800_test_partial.csv")
    return [Labelled(row["query"], row["name"], int(row["target"] == "Relevant"), row) for row in rows]


SETS = {"sns-bench": sns_bench, "chatreport": chatreport, "wands-binary": wands}


def requests(pairs: list[Labelled]) -> list[dict]:
    """One for each query. An item's id is its index in `pairs`."""
    items = defaultdict(list)
    for index, pair in enumerate(pairs):
        items[pair.query].append({"id": str(index), "text": pair.passage})
    return [{"id": f"q{n}", "query": query, "items": own} for n, (query, own) in enumerate(items.items())]


def project(judges: dict[str, dict[str, str]]) -> Path:
    """A project under the checkout's disposable cache, so that a second run encodes nothing."""
    root = Path(__file__).resolve().parents[1] / ".recjudge" / "relevance-benchmarks"
    root.mkdir(parents=True, exist_ok=True)
    lines = ["[tool.recjudge]"]
    for name, table in judges.items():
        lines += [f"[tool.recjudge.judges.{name}]", *(f'{key} = "{value}"' for key, value in table.items())]
    (root / "pyproject.toml").write_text("\n".join(lines), encoding="utf-8")
    return root
