"""A page's tables. pdfplumber finds those with a ruled grid, and the rest are known by their columns of figures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pdfminer.layout import LTLine, LTRect
from pdfplumber.page import Page

from .geometry import Box, around
from .lines import Line, drawn_on, joined, level_groups

_FIGURE = re.compile(r"[-–−+<>~(]*[$€£¥]? ?\d[\d.,'’\s]*[%)kmx]*[*†⁰¹²³⁴-⁹˒]*|n/?a|n\.a\.|[-–—]", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d[*†⁰¹²³⁴-⁹˒]*")
_FEWEST_GRID_ROWS = 3
_FEWEST_FIGURES = 4
# These are multiples of the type's size.
_ROW_GAP = 3.5
_HEAD_GAP = 2.0
_LONGEST_UNIT = 16


@dataclass(frozen=True)
class Table:
    """The first row is the head, if it `has_head`. A cell is the pieces of text that stand in it."""

    rows: Sequence[Sequence[Sequence[Line]]]
    has_head: bool

    @property
    def phrases(self) -> set[Line]:
        return {phrase for row in self.rows for cell in row for phrase in cell}

    @property
    def box(self) -> Box:
        return around(phrase.box for phrase in self.phrases)


def find_tables(page: Page, phrases: Sequence[Line]) -> list[Table]:
    tables = list(_ruled_tables(page, phrases))
    taken = {phrase for table in tables for phrase in table.phrases}
    free = [phrase for phrase in phrases if phrase not in taken]
    bodies = _stacks(_figure_rows(free))
    taken = {phrase for body in bodies for row in body for phrase in row}
    for body in bodies:
        table = _figure_table(body, [phrase for phrase in free if phrase not in taken])
        taken |= table.phrases
        tables.append(table)
    return tables


def _ruled_tables(page: Page, phrases: Sequence[Line]) -> Iterator[Table]:
    # Left to itself, pdfplumber would also convert every character and curve, which takes twice as long as reading.
    rules = [page.process_object(thing) for thing in drawn_on(page.layout) if isinstance(thing, LTLine | LTRect)]
    if len(rules) < _FEWEST_GRID_ROWS:
        return
    settings = {
        "vertical_strategy": "explicit",
        "horizontal_strategy": "explicit",
        "explicit_vertical_lines": rules,
        "explicit_horizontal_lines": rules,
    }
    free = set(phrases)
    for grid in page.find_tables(settings):
        inside = [phrase for phrase in phrases if phrase in free and Box(*grid.bbox).holds_middle_of(phrase.box)]
        rows = [[_within(cell, inside) for cell in row.cells] for row in grid.rows]
        rows = [row for row in rows if any(row)]
        full_rows = [row for row in rows if sum(map(bool, row)) > 1]
        # Charts, panels and navigation bars are boxes too.
        if len(full_rows) >= _FEWEST_GRID_ROWS and 2 * len(full_rows) > len(rows) and not _rows_share_cells(rows):
            table = Table(_without_empty_columns(rows), has_head=not _is_data(rows[0]))
            free -= table.phrases
            yield table


def _within(cell: tuple[float, float, float, float] | None, phrases: Iterable[Line]) -> list[Line]:
    if cell is None:
        return []
    inside = [phrase for phrase in phrases if Box(*cell).holds_middle_of(phrase.box)]
    return [phrase for level in level_groups(inside) for phrase in level]


def _rows_share_cells(rows: Sequence[Sequence[Sequence[Line]]]) -> bool:
    """Whether the rules only frame groups of rows or columns, so that one cell holds several figures."""
    return any(sum(map(_is_figure, cell)) > 1 for row in rows for cell in row)


def _without_empty_columns(rows: Sequence[Sequence[list[Line]]]) -> list[list[list[Line]]]:
    used = [any(column) for column in zip(*rows, strict=True)]
    return [[cell for cell, is_used in zip(row, used, strict=True) if is_used] for row in rows]


def _is_figure(phrase: Line) -> bool:
    return _FIGURE.fullmatch(phrase.text) is not None


def _is_data(row: Iterable[Sequence[Line]]) -> bool:
    """Years head columns, and other figures do not."""
    return any(_is_figure(phrase) and not _YEAR.fullmatch(phrase.text) for cell in row for phrase in cell)


def _figure_rows(phrases: Iterable[Line]) -> Iterator[list[Line]]:
    """Each is a label, perhaps a unit, and the figures to their right. A further label begins another table's row."""
    for level in level_groups(phrases):
        words: list[Line] = []
        figures: list[Line] = []
        for phrase in level:
            if not _is_figure(phrase):
                if figures:
                    yield [*_label(words), *figures]
                    words, figures = [], []
                words.append(phrase)
            elif words and abs(phrase.size - words[-1].size) < 1:
                figures.append(phrase)
        if figures:
            yield [*_label(words), *figures]


def _label(words: Sequence[Line]) -> Sequence[Line]:
    """What stands further to the left may be another column of the page."""
    has_unit = len(words) > 1 and len(words[-1].text) <= _LONGEST_UNIT and words[-2].size == words[-1].size
    if has_unit and len(words[-2].text.split()) < 8:
        return words[-2:]
    return words[-1:]


def _stacks(rows: Iterable[list[Line]]) -> list[list[list[Line]]]:
    """Rows that follow each other closely, with their figures in the same columns."""
    stacks: list[list[list[Line]]] = []
    for row in rows:
        # A row of years is a head, and is found as one.
        if not _is_data([row]):
            continue
        above = next((stack for stack in reversed(stacks) if _follows(row, stack[-1])), None)
        if above is None:
            stacks.append([row])
        else:
            above.append(row)
    return [stack for stack in stacks if len(stack) > 1 and len(_figures(stack)) >= _FEWEST_FIGURES]


def _figures(rows: Iterable[Sequence[Line]]) -> list[Line]:
    return [phrase for row in rows for phrase in row if _is_figure(phrase)]


def _follows(row: Sequence[Line], above: Sequence[Line]) -> bool:
    if not 0 < row[0].box.middle - above[0].box.middle < (1 + _ROW_GAP) * row[0].size:
        return False
    return any(figure.box.shares_column_with(other.box) for figure in _figures([row]) for other in _figures([above]))


def _figure_table(body: Sequence[Sequence[Line]], free: Sequence[Line]) -> Table:
    """`free` holds what may be its head, or a row with no figures."""
    frame = around(phrase.box for row in body for phrase in row)
    columns = _columns(_figures(body))
    labels = Box(frame.left, frame.top, columns[0].left, frame.bottom)
    within = [phrase for phrase in free if frame.holds_middle_of(phrase.box)]
    rows = []
    for level in level_groups([*within, *(phrase for row in body for phrase in row)]):
        cells: list[list[Line]] = [[] for _ in range(1 + len(columns))]
        for phrase in level:
            cells[_nearest(phrase, [labels, *columns])].append(phrase)
        rows.append(cells)
    head = _head(frame, [labels, *columns], free, body[0][0].size)
    if any(head):
        return Table([head, *rows], has_head=True)
    return Table(rows, has_head=False)


def _columns(figures: Iterable[Line]) -> list[Box]:
    columns: list[Box] = []
    for box in sorted(figure.box for figure in figures):
        if columns and box.shares_column_with(columns[-1]):
            columns[-1] = around([columns[-1], box])
        else:
            columns.append(box)
    return columns


def _nearest(phrase: Line, columns: Sequence[Box]) -> int:
    """The first column is the labels', and reaches as far as the figures. A head may be wider than its figures."""
    if phrase.box.right <= columns[1].left or phrase.box.left <= columns[0].left + phrase.size:
        return 0
    return min(range(1, len(columns)), key=lambda index: abs(columns[index].centre - phrase.box.centre))


def _head(frame: Box, columns: Sequence[Box], free: Iterable[Line], size: float) -> list[list[Line]]:
    """Each column's head, from the lines above it. These end at a gap, a title or running text."""
    above = [phrase for phrase in free if phrase.box.middle < frame.top and phrase.box.shares_column_with(frame)]
    head: list[list[Line]] = [[] for _ in columns]
    top = frame.top
    for level in reversed(level_groups(above)):
        whole = joined(level)
        is_title = len(level) == 1 and (whole.size > 1.15 * size or _nearest(whole, columns) == 0)
        if is_title or top - whole.box.bottom > _HEAD_GAP * size:
            break
        top = whole.box.top
        for cell, phrases in zip(head, _spread(level, columns), strict=True):
            cell[:0] = phrases
    return head


def _spread(level: Sequence[Line], columns: Sequence[Box]) -> list[list[Line]]:
    """One line of a head, by column. Where 3 years stand over 9 columns, each heads the 3 that it stands among."""
    cells: list[list[Line]] = [[] for _ in columns]
    for phrase in level:
        cells[_nearest(phrase, columns)].append(phrase)
    filled = [index for index in range(1, len(columns)) if cells[index]]
    texts = {cells[index][0].text for index in filled}
    # A word that recurs, such as "Non-" over every third column, is the first line of a longer head.
    if len(filled) < 2 or len(texts) < len(filled) or (len(columns) - 1) % len(filled):
        return cells
    span = (len(columns) - 1) // len(filled)
    if any((index - 1) // span != group for group, index in enumerate(filled)):
        return cells
    return [cells[0], *(cells[index] for index in filled for _ in range(span))]
