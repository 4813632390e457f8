"""The order in which a person reads a page: section by section, and within a section column by column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._blocks import ends_a_sentence
from .geometry import Box, around
from .lines import TextLine
from .tables import PrintedTable

# These are multiples of the size of running text.
TITLE_SIZE = 1.5
_SECTION_GAP = 2.5


@dataclass(frozen=True)
class LayoutBox:
    """A table, or lines in one style."""

    box: Box
    lines: Sequence[TextLine] = ()
    heading: bool = False
    table: PrintedTable | None = None


def in_reading_order(pieces: Sequence[LayoutBox], body_size: float) -> list[LayoutBox]:
    """Cuts the page along white space, again and again (the XY cut)."""
    ordered = []
    waiting = [list(pieces)]
    while waiting:
        region = waiting.pop()
        parts = _cut(region, body_size)
        if len(parts) > 1:
            waiting += reversed(parts)
        else:
            ordered += sorted(region, key=lambda piece: (piece.box.top, piece.box.left))
    return ordered


def _cut(region: Sequence[LayoutBox], body_size: float) -> list[list[LayoutBox]]:
    bands = _bands(region)
    if len(bands) > 1 and _is_lone_heading(bands[0]) and bands[0][0].lines[0].size >= TITLE_SIZE * body_size:
        return [bands[0], _flat(bands[1:])]
    columns = _columns(region)
    if len(columns) < 2:
        return _runs_of_columns(bands)
    for index in range(1, len(bands)):
        above, below = _flat(bands[:index]), _flat(bands[index:])
        # Where only one column goes on below, its text may still flow on to the top of the next.
        is_wide = sum(_reaches(below, column) for column in columns) > 1
        if is_wide and _begins_a_section(above, bands[index], body_size):
            return [above, below]
    return [columns[0], _flat(columns[1:])]


def _begins_a_section(above: Sequence[LayoutBox], band: Sequence[LayoutBox], body_size: float) -> bool:
    last = max(_columns(above)[-1], key=lambda piece: piece.box.bottom)
    if last.heading:
        return False
    if _is_lone_heading(band):
        return True
    gap = min(piece.box.top for piece in band) - max(piece.box.bottom for piece in above)
    # Columns that only make way for a picture stop in the middle of a sentence.
    is_finished = last.table is not None or ends_a_sentence(last.lines[-1].text)
    return gap > _SECTION_GAP * body_size and is_finished


def _runs_of_columns(bands: Sequence[list[LayoutBox]]) -> list[list[LayoutBox]]:
    """Something spans the columns. Bands that share a gutter stay together, though their paragraphs end level."""
    runs: list[list[list[LayoutBox]]] = []
    for band in bands:
        if runs and _continues_columns(_flat(runs[-1]), band):
            runs[-1].append(band)
            continue
        # A short heading fits into the columns above, but belongs to what spans them below.
        headings: list[list[LayoutBox]] = []
        while runs and len(runs[-1]) > 1 and _is_lone_heading(runs[-1][-1]):
            headings.insert(0, runs[-1].pop())
        runs += [[own] for own in [*headings, band]]
    return [_flat(run) for run in runs]


def _continues_columns(run: Sequence[LayoutBox], band: Sequence[LayoutBox]) -> bool:
    return len(_columns(run)) > 1 and len(_columns([*run, *band])) > 1


def _is_lone_heading(band: Sequence[LayoutBox]) -> bool:
    return len(band) == 1 and band[0].heading


def _reaches(pieces: Sequence[LayoutBox], column: Sequence[LayoutBox]) -> bool:
    extent = around(piece.box for piece in column)
    return any(piece.box.shares_column_with(extent) for piece in pieces)


def _bands(region: Sequence[LayoutBox]) -> list[list[LayoutBox]]:
    return _apart(region, lambda box: (box.top, box.bottom))


def _columns(region: Sequence[LayoutBox]) -> list[list[LayoutBox]]:
    return _apart(region, lambda box: (box.left, box.right))


def _apart(region: Sequence[LayoutBox], extent: Callable[[Box], tuple[float, float]]) -> list[list[LayoutBox]]:
    """Groups that have clear space between them along one axis."""
    groups: list[list[LayoutBox]] = []
    reached = float("-inf")
    for piece in sorted(region, key=lambda piece: extent(piece.box)):
        start, end = extent(piece.box)
        if start >= reached:
            groups.append([])
        groups[-1].append(piece)
        reached = max(reached, end)
    return groups


def _flat(groups: Sequence[Sequence[LayoutBox]]) -> list[LayoutBox]:
    return [piece for group in groups for piece in group]
