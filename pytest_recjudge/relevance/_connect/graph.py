"""Links as a graph, and the strongest paths through it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import networkx as nx

from .links import Link
from .names import COMPANY, Key, Names, holds

Graph: TypeAlias = "nx.MultiGraph[Key]"

LONGEST_PATH = 4
#: A path's score is the product of its steps', so that even the longest chain of facts outranks one promise.
WEIGHTS = {"concrete": 0.9, "commitment": 0.3}
# "Net zero stores" bear on "net zero", but are not it.
_PARTIAL_NAME = 0.5


@dataclass(frozen=True)
class Path:
    """`things` are one more than `steps`. A step is as the report states it, which may be against the path."""

    score: float
    things: Sequence[str]
    steps: Sequence[Link]


def build_graph(links: Iterable[Link], names: Names) -> "nx.MultiDiGraph[Key]":
    """A thing is labelled by its first spelling."""
    graph: nx.MultiDiGraph[Key] = nx.MultiDiGraph()
    for link in dict.fromkeys(links):
        subject, thing = names.key(link.subject), names.key(link.object)
        if link.figure:
            # It is found by its measure's words. Two things that share a figure are not linked by that.
            thing = (*names.key(f"{link.relation} {link.object}"), f"of {' '.join(subject)}")
        for key, spelling in ((subject, link.subject), (thing, link.object)):
            if key not in graph:
                graph.add_node(key, label=_label(key, spelling, names))
        graph.add_edge(subject, thing, link=link)
    return graph


def links_of(graph: Graph) -> list[tuple[Key, Key, Link]]:
    """Each with the keys of its subject and its object."""
    return [(subject, thing, data["link"]) for subject, thing, data in graph.edges(data=True)]


def _label(key: Key, spelling: str, names: Names) -> str:
    if key == COMPANY:
        return min(names.company, key=len, default="the company")
    return spelling


def nodes_named(graph: Graph, name: str, names: Names) -> dict[Key, float]:
    """Each thing that the name may mean, with how much it counts."""
    key = names.key(name)
    found = {}
    for node in graph:
        if node == key:
            found[node] = 1.0
        elif key != COMPANY and any(holds(node, spelling) for spelling in names.spellings(key)):
            found[node] = _PARTIAL_NAME
    return found


def strongest_paths(graph: Graph, ends: Sequence[str], names: Names, most: int) -> list[Path]:
    strongest = _strongest_links(graph)
    sources, targets = (nodes_named(graph, end, names) for end in ends)
    paths = []
    for source in sources:
        for nodes in nx.all_simple_paths(strongest, source, set(targets) - {source}, cutoff=LONGEST_PATH):
            # What goes on from an end has already arrived.
            if any(1.0 in (sources.get(node), targets.get(node)) for node in nodes[1:-1]):
                continue
            steps = [strongest.edges[pair]["link"] for pair in pairwise(nodes)]
            score = sources[source] * targets[nodes[-1]] * math.prod(WEIGHTS[step.strength] for step in steps)
            paths.append(Path(round(score, 4), [graph.nodes[node]["label"] for node in nodes], steps))
    return sorted(paths, key=lambda path: (-path.score, len(path.steps)))[:most]


def _strongest_links(graph: Graph) -> "nx.Graph[Key]":
    """One link for each pair of things, whichever way round it is stated."""
    strongest: nx.Graph[Key] = nx.Graph()
    strongest.add_nodes_from(graph)
    weakest_first = sorted(links_of(graph), key=lambda edge: WEIGHTS[edge[2].strength])
    for subject, thing, link in weakest_first:
        strongest.add_edge(subject, thing, link=link)
    return strongest
