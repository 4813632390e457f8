"""A scan's checked facts for a spreadsheet and a graph tool."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from .._files.spreadsheets import write_csv
from .._files.writing import write_bytes
from .._model.text import printable
from ._scan import SCAN_FORMAT, Scan

_POINT_COLUMNS = ("subject", "measure", "value", "unit", "year", "page", "quote", "question")
_TRIPLE_COLUMNS = ("subject", "relation", "object", "unit", "year", "page")


def _rows(scan: Scan, columns: Sequence[str]) -> list[tuple[Any, ...]]:
    """A value goes in as a number wherever it is plainly one."""
    rows = []
    for point in scan["data_points"]:
        if point["number"] is not None:
            point = point | {"value": point["number"]}
        rows.append(tuple(point[name] for name in columns))
    return list(dict.fromkeys(rows))


def write_table(path: Path, scan: Scan) -> None:
    write_csv(path, _POINT_COLUMNS, _rows(scan, _POINT_COLUMNS))


def write_triples(path: Path, scan: Scan) -> None:
    rows = _rows(scan, _POINT_COLUMNS[: len(_TRIPLE_COLUMNS)])
    for link in scan.get("connection", {}).get("links", ()):
        if not link["figure"]:
            rows.append((link["subject"], link["relation"], link["object"], None, None, link["page"]))
    write_csv(path, _TRIPLE_COLUMNS, dict.fromkeys(rows))


def write_graph(path: Path, scan: Scan) -> None:
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(
        format=SCAN_FORMAT, report=_for_xml(scan["report"]["file"]), complete=scan["complete"]
    )
    for number, link in enumerate(scan["connection"]["links"]):
        subject, label, relation, quote = (_for_xml(link[name]) for name in ("subject", "object", "relation", "quote"))
        # Equal figures of different things are different nodes.
        thing = f"{subject}, {relation}: {label}" if link["figure"] else label
        graph.add_node(subject, label=subject, figure=False)
        graph.add_node(thing, label=label, figure=link["figure"])
        facts = {name: link[name] for name in ("strength", "weight", "page")}
        graph.add_edge(subject, thing, key=number, relation=relation, quote=quote, **facts)
    content = BytesIO()
    nx.write_graphml(graph, content, named_key_ids=True)
    write_bytes(path, content.getvalue())


def _for_xml(text: str) -> str:
    """XML cannot hold most control characters, even escaped."""
    return printable(" ".join(text.split()))
