"""Whether a request's rows are one list, and in what order."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from .._model.errors import InputError
from .._model.text import count, quoted
from .columns import ImportedColumn
from .records import ParsedRow

ONE_REQUEST = "Tell the requests apart with --map request_id=COLUMN+COLUMN"


class Ordering:
    """By position; failing that by falling score; failing that as the rows stand."""

    def __init__(self, requests: Collection[Sequence[ParsedRow]]) -> None:
        positions = [_positions(rows) for rows in requests]
        self._first_position = min([1, *(found[0] for found in positions if found)])
        self.has_gaps = any(map(self._has_gaps, positions))
        #: The scores that the rows of some request do not follow.
        self._not_followed = {
            column
            for rows in requests
            for column in rows[0].layout.other_scores
            if not rows[0].layout.has_order and not _follow(rows, column)
        }
        self._seen: Counter[str] = Counter()

    def notes(self) -> list[str]:
        return [f"{count(n, 'request')} {what}." for what, n in self._seen.items()]

    def _has_gaps(self, positions: list[int]) -> bool:
        return positions != list(range(self._first_position, self._first_position + len(positions)))

    def arrange(self, rows: Sequence[ParsedRow]) -> tuple[Sequence[ParsedRow], bool]:
        """The rows from the top, and whether that order means anything."""
        layout = rows[0].layout
        if all("position" in row.fields for row in rows):
            return self._by_position(rows), True
        has_query = any("query" in row.fields for row in rows) or "query" not in layout.fields
        if layout.is_search and has_query and not layout.has_order:
            note = "had a query and no position column; the set says that positions mean nothing"
            if layout.other_scores:
                note += f". To order by {layout.other_scores[0].name}, give --map score={layout.other_scores[0].name}"
            self._seen[note] += 1
            return rows, False
        _require_one_maker(rows)
        if len({row.place.rpartition(":")[0] for row in rows}) > 1:
            self._seen["had rows in several files. If each file is one model's, give an --arm for each"] += 1
        if layout.has_lists:
            return rows, True
        if "score" in layout.fields:
            return self._by_score(rows), True
        if layout.other_scores and self._not_followed.issuperset(layout.other_scores):
            name = layout.other_scores[0].name
            self._seen[
                f"had no position column, and rows that do not follow {name}; the set says that positions mean "
                f"nothing. Give --map score={name} to order by it, or --drop {name} to keep the order of the rows"
            ] += 1
            return rows, False
        self._seen["had no position column; the items are in the order of the rows"] += 1
        return rows, True

    def _by_position(self, rows: Sequence[ParsedRow]) -> Sequence[ParsedRow]:
        rows = sorted(rows, key=lambda row: row.fields["position"])
        for before, after in pairwise(rows):
            if before.fields["position"] == after.fields["position"]:
                _require_one_maker(rows)
                raise InputError(
                    f"{after.place}: this request has position {after.fields['position']} at {before.place} too. "
                    f"{ONE_REQUEST}, or remove the repeated row."
                )
        if self._has_gaps(_positions(rows)):
            self._seen[
                "had gaps in their positions; the items are in order, and behavior has each logged_position"
            ] += 1
        return rows

    def _by_score(self, rows: Sequence[ParsedRow]) -> Sequence[ParsedRow]:
        first_seen: dict[str, ParsedRow] = {}
        for row in rows:
            if "score" not in row.fields:
                raise InputError(
                    f"{row.place}: the score is blank, so the item has no place in its list. Fill it in, "
                    "or keep the order of the rows by leaving the column out with --drop."
                )
            first = first_seen.setdefault(row.fields.get("item_id", row.place), row)
            if first is not row:
                raise InputError(
                    f"{row.place}: this request has a score for the same item at {first.place}, as if two lists "
                    f"were mixed. {ONE_REQUEST}, or remove the repeated row."
                )
        name = rows[0].layout.fields["score"][0].name
        self._seen[f"had no position column; the items are in the order of falling {name}"] += 1
        return sorted(rows, key=lambda row: -row.fields["score"])


def _positions(rows: Sequence[ParsedRow]) -> list[int]:
    return sorted(row.fields["position"] for row in rows if "position" in row.fields)


def _follow(rows: Sequence[ParsedRow], column: ImportedColumn) -> bool:
    """Whether the rows are in the order of this score, best first. A column of text is no score."""
    try:
        values = [column.number(row.cells[column.index]) for row in rows if row.layout is rows[0].layout]
    except ValueError:
        return True
    known = [value for value in values if value is not None]
    return known == sorted(known, reverse="distance" not in column.name.lower())


def _require_one_maker(rows: Sequence[ParsedRow]) -> None:
    first = rows[0]
    for column in first.layout.list_makers:
        maker = first.cells[column.index].strip()
        for row in rows:
            if row.layout is first.layout and (other := row.cells[column.index].strip()) != maker:
                name = column.name
                remedy = ONE_REQUEST if {"arm", "request_id"} & first.layout.fields.keys() else f"Give --map arm={name}"
                raise InputError(
                    f"{row.place}: {name} is {quoted(other)}, but {quoted(maker)} at {first.place}, so "
                    f"two lists would become one. {remedy}, or --drop {name} if the rows are one list."
                )
