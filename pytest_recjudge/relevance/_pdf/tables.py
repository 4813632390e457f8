"""A page's tables, known by a ruled grid (which pdfplumber finds), by rules between rows, or by columns of figures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, pairwise
from statistics import median_low

from pdfplumber.page import Page

from .geometry import Box, around
from .lines import TextLine, joined, level_groups
from .rules import Rule, drawn_rules, ladders

_FIGURE = re.compile(r"[-–−+<>~(]*[$€£¥]? ?\d[\d.,'’\s]*[%)kmx]*[*†⁰¹²³⁴-⁹˒]*|n/?a|n\.a\.|[-–—]", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d[*†⁰¹²³⁴-⁹˒]*")
_FEWEST_GRID_ROWS = 3
_FEWEST_FIGURES = 4
# These are multiples of the type's size.
_ROW_GAP = 3.5
_HEAD_GAP = 2.0
_TALLEST_ROW = 15
_TITLE_SIZE = 1.15
_LONGEST_UNIT = 16


@dataclass(frozen=True)
class PrintedTable:
    """The first row is the head, if it `has_head`. A cell is the pieces of text that stand in it."""

    rows: Sequence[Sequence[Sequence[TextLine]]]
    has_head: bool

    @property
    def phrases(self) -> set[TextLine]:
        return {phrase for row in self.rows for cell in row for phrase in cell}

    @property
    def box(self) -> Box:
        return around(phrase.box for phrase in self.phrases)


def find_tables(page: Page, phrases: Sequence[TextLine]) -> list[PrintedTable]:
    rules = drawn_rules(page)
    tables = list(_ruled_tables(page, rules, phrases))
    for bands in ladders(rules):
        for run in _runs_of_rows(bands, _outside(tables, phrases)):
            lined = _lined_table(run, _outside(tables, phrases))
            if lined:
                tables.append(lined)
    free = _outside(tables, phrases)
    bodies = _stacks(_figure_rows(free))
    taken = {phrase for body in bodies for row in body for phrase in row}
    for body in bodies:
        table = _figure_table(body, [phrase for phrase in free if phrase not in taken])
        taken |= table.phrases
        tables.append(table)
    return tables


def _outside(tables: Iterable[PrintedTable], phrases: Iterable[TextLine]) -> list[TextLine]:
    taken = {phrase for table in tables for phrase in table.phrases}
    return [phrase for phrase in phrases if phrase not in taken]


def _ruled_tables(page: Page, rules: Sequence[Rule], phrases: Sequence[TextLine]) -> Iterator[PrintedTable]:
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
            table = PrintedTable(_without_empty_columns(rows), has_head=not _is_data(rows[0]))
            free -= table.phrases
            yield table


def _runs_of_rows(bands: Iterable[Box], free: Sequence[TextLine]) -> Iterator[list[Box]]:
    """Rules of one width may belong to several tables, or part the sections of a page."""
    contents = {band: _within(band, free) for band in bands}
    sizes = [phrase.size for phrases in contents.values() for phrase in phrases]
    if not sizes:
        return
    size = median_low(sizes)
    for are_rows, run in groupby(contents, lambda band: _may_be_a_row(band, contents[band], size)):
        if are_rows:
            yield list(run)


def _may_be_a_row(band: Box, phrases: Sequence[TextLine], size: float) -> bool:
    """A row is low, its text fills it, and none of that is a title."""
    if not phrases:
        return band.height < _ROW_GAP * size
    lines = [joined(level).box for level in level_groups(phrases)]
    has_title = any(phrase.size > _TITLE_SIZE * size for phrase in phrases)
    has_gap = any(below.top - above.bottom > size for above, below in pairwise(lines))
    is_filled = band.height - around(lines).height < _ROW_GAP * size
    return band.height < _TALLEST_ROW * size and is_filled and not has_gap and not has_title


def _lined_table(bands: Sequence[Box], free: Sequence[TextLine]) -> PrintedTable | None:
    """Each of the `bands` between two rules is a row, whose cells may run over several lines."""
    contents = {band: _within(band, free) for band in bands}
    body = [band for band in bands if contents[band]]
    if any(_is_data([contents[band]]) for band in body):
        # A head may span columns, so it is read once these are known.
        body = list(dropwhile(lambda band: not _is_data([contents[band]]), body))
    divided = [contents[band] for band in body if len(_columns(contents[band])) > 1]
    columns = _columns(phrase for row in divided for phrase in row)
    if len(divided) < 2 or 2 * len(divided) <= len(body) or len(columns) < 2:
        return None
    size = divided[0][0].size
    rows = [_cells(contents[band], columns) for band in body]
    # Rules stand behind a chart too, whose figures have no labels.
    labelled = [row for row in rows if not all(map(_is_figure, row[0]))]
    if 2 * len(labelled) <= len(rows) or _rows_share_cells(rows) or any(map(_runs_across, rows)):
        return None
    frame = around(body)
    rows += _last_row(frame, columns, free, size)
    head = _head(frame, columns, free, size)
    if sum(map(bool, head)) > 1:
        return PrintedTable([head, *rows], has_head=True)
    return PrintedTable(rows, has_head=not _is_data(rows[0]))


def _runs_across(row: Sequence[Sequence[TextLine]]) -> bool:
    """Whether a sentence goes on from one cell to the next, as it does in columns of running text."""
    for cell, following in pairwise(row):
        are_paragraphs = min(len(level_groups(cell)), len(level_groups(following))) > 2
        if are_paragraphs and following[0].text[0].islower():
            return True
    return False


def _last_row(frame: Box, columns: Sequence[Box], free: Iterable[TextLine], size: float) -> list[list[list[TextLine]]]:
    """The row under the last rule, if there is one: it stands close, and keeps to the columns."""
    below = [phrase for phrase in free if phrase.box.middle >= frame.bottom and phrase.box.shares_column_with(frame)]
    row: list[TextLine] = []
    bottom = frame.bottom
    for level in level_groups(below):
        whole = joined(level)
        spans_columns = any(sum(map(phrase.box.shares_column_with, columns)) != 1 for phrase in level)
        if spans_columns or whole.box.top - bottom > size or abs(whole.size - size) >= 1:
            break
        row += level
        bottom = whole.box.bottom
    cells = _cells(row, columns)
    if cells[0] and any(cells[1:]):
        return [cells]
    return []


def _cells(row: Iterable[TextLine], columns: Sequence[Box]) -> list[list[TextLine]]:
    cells: list[list[TextLine]] = [[] for _ in columns]
    for phrase in row:
        cells[_nearest(phrase, columns)].append(phrase)
    return cells


def _within(cell: tuple[float, float, float, float] | None, phrases: Iterable[TextLine]) -> list[TextLine]:
    if cell is None:
        return []
    inside = [phrase for phrase in phrases if Box(*cell).holds_middle_of(phrase.box)]
    return [phrase for level in level_groups(inside) for phrase in level]


def _rows_share_cells(rows: Sequence[Sequence[Sequence[TextLine]]]) -> bool:
    """Whether the rules only frame groups of rows or columns, so that one cell holds several figures."""
    return any(sum(map(_is_figure, cell)) > 1 for row in rows for cell in row)


def _without_empty_columns(rows: Sequence[Sequence[list[TextLine]]]) -> list[list[list[TextLine]]]:
    used = [any(column) for column in zip(*rows, strict=True)]
    return [[cell for cell, is_used in zip(row, used, strict=True) if is_used] for row in rows]


def _is_figure(phrase: TextLine) -> bool:
    return _FIGURE.fullmatch(phrase.text) is not None


def _is_data(row: Iterable[Sequence[TextLine]]) -> bool:
    """Years head columns, and other figures do not."""
    return any(_is_figure(phrase) and not _YEAR.fullmatch(phrase.text) for cell in row for phrase in cell)


def _figure_rows(phrases: Iterable[TextLine]) -> Iterator[list[TextLine]]:
    """Each is a label, perhaps a unit, and the figures to their right. A further label begins another table's row."""
    for level in level_groups(phrases):
        words: list[TextLine] = []
        figures: list[TextLine] = []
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


def _label(words: Sequence[TextLine]) -> Sequence[TextLine]:
    """What stands further to the left may be another column of the page."""
    has_unit = len(words) > 1 and len(words[-1].text) <= _LONGEST_UNIT and words[-2].size == words[-1].size
    if has_unit and len(words[-2].text.split()) < 8:
        return words[-2:]
    return words[-1:]


def _stacks(rows: Iterable[list[TextLine]]) -> list[list[list[TextLine]]]:
    """Rows that follow each other closely, with their figures in the same columns."""
    stacks: list[list[list[TextLine]]] = []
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


def _figures(rows: Iterable[Sequence[TextLine]]) -> list[TextLine]:
    return [phrase for row in rows for phrase in row if _is_figure(phrase)]


def _follows(row: Sequence[TextLine], above: Sequence[TextLine]) -> bool:
    if not 0 < row[0].box.middle - above[0].box.middle < (1 + _ROW_GAP) * row[0].size:
        return False
    return any(figure.box.shares_column_with(other.box) for figure in _figures([row]) for other in _figures([above]))


def _figure_table(body: Sequence[Sequence[TextLine]], free: Sequence[TextLine]) -> PrintedTable:
    """`free` holds what may be its head, or a row with no figures."""
    frame = around(phrase.box for row in body for phrase in row)
    columns = _columns(_figures(body))
    labels = Box(frame.left, frame.top, columns[0].left, frame.bottom)
    within = [phrase for phrase in free if frame.holds_middle_of(phrase.box)]
    levels = level_groups([*within, *(phrase for row in body for phrase in row)])
    rows = _with_whole_labels(_cells(level, [labels, *columns]) for level in levels)
    head = _head(frame, [labels, *columns], free, body[0][0].size)
    if any(head):
        return PrintedTable([head, *rows], has_head=True)
    return PrintedTable(rows, has_head=False)


def _with_whole_labels(lines: Iterable[list[list[TextLine]]]) -> list[list[list[TextLine]]]:
    """A label that wraps goes on in lower case, and has its figures on only one of its lines."""
    rows: list[list[list[TextLine]]] = []
    for cells in lines:
        goes_on = bool(rows and cells[0]) and cells[0][0].text[0].islower()
        if goes_on and not (any(cells[1:]) and any(rows[-1][1:])):
            rows[-1] = [above + cell for above, cell in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _columns(phrases: Iterable[TextLine]) -> list[Box]:
    columns: list[Box] = []
    for box in sorted(phrase.box for phrase in phrases):
        if columns and box.shares_column_with(columns[-1]):
            columns[-1] = around([columns[-1], box])
        else:
            columns.append(box)
    return columns


def _nearest(phrase: TextLine, columns: Sequence[Box]) -> int:
    """The first column is the labels', and reaches as far as the figures. A head may be wider than its figures."""
    if phrase.box.right <= columns[1].left or phrase.box.left <= columns[0].left + phrase.size:
        return 0
    indexes = range(1, len(columns))
    overlapped = [index for index in indexes if phrase.box.shares_column_with(columns[index])]
    return min(overlapped or indexes, key=lambda index: abs(columns[index].centre - phrase.box.centre))


def _head(frame: Box, columns: Sequence[Box], free: Iterable[TextLine], size: float) -> list[list[TextLine]]:
    """Each column's head, from the lines above it. These end at a gap, a title or running text."""
    above = [phrase for phrase in free if phrase.box.middle < frame.top and phrase.box.shares_column_with(frame)]
    head: list[list[TextLine]] = [[] for _ in columns]
    top = frame.top
    for level in reversed(level_groups(above)):
        whole = joined(level)
        is_title = len(level) == 1 and (whole.size > _TITLE_SIZE * size or _nearest(whole, columns) == 0)
        if is_title or top - whole.box.bottom > _HEAD_GAP * size:
            break
        top = whole.box.top
        for cell, phrases in zip(head, _spread(level, columns), strict=True):
            cell[:0] = phrases
    return head


def _spread(level: Sequence[TextLine], columns: Sequence[Box]) -> list[list[TextLine]]:
    """One line of a head, by column. Where 3 years stand over 9 columns, each heads the 3 that it stands among."""
    cells = _cells(level, columns)
    filled = [index for index in range(1, len(columns)) if cells[index]]
    texts = {cells[index][0].text for index in filled}
    # A word that recurs, such as "Non-" over every third column, is the first line of a longer head.
    if len(filled) < 2 or len(texts) < len(filled) or (len(columns) - 1) % len(filled):
        return cells
    span = (len(columns) - 1) // len(filled)
    if any((index - 1) // span != group for group, index in enumerate(filled)):
        return cells
    return [cells[0], *(cells[index] for index in filled for _ in range(span))]
