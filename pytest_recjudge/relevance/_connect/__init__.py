"""Relevance by a path of evidence: checked facts as a graph, and the strongest ways from one thing to another."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..._judges.judge import Judge
from .._funnel import Funnel, RankedPassage
from .graph import WEIGHTS, Graph, build_graph, links_of, strongest_paths
from .reading import read_between

_PATHS = 5


async def connect(
    llm: Judge, funnel: Funnel, ends: Sequence[str], most: int, found: Sequence[RankedPassage]
) -> dict[str, Any]:
    """The scan's `connection`. With no `ends` it reads no further, and is only the graph of what was `found`."""
    search = await read_between(llm, funnel.passages, ends, most, found)
    graph = build_graph(search.links, search.names)
    paths = strongest_paths(graph, ends, search.names, _PATHS) if ends else []
    notes = search.notes
    if ends and search.names.key(ends[0]) == search.names.key(ends[1]):
        notes.append(f"“{ends[0]}” and “{ends[1]}” are taken for one thing")
    return {
        "ends": list(ends),
        "company": list(search.names.company),
        "read": len(search.asked) - search.unanswered,
        "score": paths[0].score if paths else None,
        "paths": [asdict(path) for path in paths],
        "links": _links(graph),
        "rejected": [{"page": page} | asdict(rejection) for page, rejection in search.rejected],
        "notes": notes,
        "failures": [*funnel.unreadable(), *search.failures],
    }


def _links(graph: Graph) -> list[dict[str, Any]]:
    """With one spelling for each thing."""
    links = []
    for subject, thing, link in links_of(graph):
        merged = {"subject": graph.nodes[subject]["label"], "object": graph.nodes[thing]["label"]}
        links.append(asdict(link) | merged | {"weight": WEIGHTS[link.strength]})
    return links
