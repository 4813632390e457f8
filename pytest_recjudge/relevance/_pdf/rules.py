"""The lines and boxes that are drawn on a page, which may mark the rows of a table."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from pdfminer.layout import LTLine, LTRect
from pdfplumber.page import Page
from pdfplumber.table import merge_edges
from pdfplumber.utils.geometry import obj_to_edges

from .geometry import Box
from .lines import drawn_on

#: A line or a rectangle, as pdfplumber describes it.
Rule = dict[str, Any]

# These are in points.
_TOLERANCE = 3
_SHORTEST_RULE = 100


def drawn_rules(page: Page) -> list[Rule]:
    # Left to itself, pdfplumber would also convert every character and curve, which takes twice as long as reading.
    return [page.process_object(thing) for thing in drawn_on(page.layout) if isinstance(thing, LTLine | LTRect)]


def ladders(rules: Iterable[Rule]) -> Iterator[list[Box]]:
    """For each set of level rules with the same ends, the bands between them from top to bottom."""
    level = [edge for rule in rules for edge in obj_to_edges(rule) if edge["orientation"] == "h"]
    # A rule is often drawn cell by cell.
    whole = merge_edges(level, _TOLERANCE, _TOLERANCE, _TOLERANCE, _TOLERANCE)
    sets: list[list[Rule]] = []
    for edge in sorted(whole, key=lambda edge: edge["top"]):
        if edge["x1"] - edge["x0"] < _SHORTEST_RULE:
            continue
        alike = next((edges for edges in sets if _has_same_ends(edges[0], edge)), None)
        if alike is None:
            sets.append([edge])
        else:
            alike.append(edge)
    for edges in sets:
        yield [Box(above["x0"], above["top"], above["x1"], below["top"]) for above, below in pairwise(edges)]


def _has_same_ends(one: Rule, other: Rule) -> bool:
    return all(abs(one[end] - other[end]) <= _TOLERANCE for end in ("x0", "x1"))
