"""Running headers, footers and navigation tabs."""

import re
from collections import Counter
from collections.abc import Sequence

from .geometry import Box
from .lines import TextLine

_MARGIN = 0.08
_FEWEST_PAGES = 3


def running_lines(pages: Sequence[tuple[Box, Sequence[TextLine]]]) -> dict[TextLine, bool]:
    """The lines that recur in the margins, and for each whether this is its first appearance."""
    shapes: dict[TextLine, str] = {}
    pages_with: Counter[str] = Counter()
    for number, (page_box, lines) in enumerate(pages, start=1):
        own = {line: _shape(line, number) for line in lines if _in_margin(line, page_box)}
        pages_with.update(set(own.values()))
        shapes |= own
    running = {}
    seen = set()
    for line, shape in shapes.items():
        if pages_with[shape] >= _FEWEST_PAGES:
            running[line] = shape not in seen
            seen.add(shape)
    return running


def _in_margin(line: TextLine, page_box: Box) -> bool:
    depth = (line.box.bottom - page_box.top) / max(page_box.height, 1)
    return not _MARGIN < depth < 1 - _MARGIN


def _shape(line: TextLine, page: int) -> str:
    """Without the page's number, which may not be the one that is printed."""
    return re.sub(rf"^\d{{1,3}}\b|\b{page}\b|(?<=[|·•] )\d{{1,3}}$|(?<=[Pp]age )\d+", "#", line.text)
