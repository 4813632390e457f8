"""Whether two labels are about one thing: names in two spellings, and rows that have no ids of their own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .._model.errors import InputError
from .._model.labels import Label, spelling_key
from .._model.text import quoted, words
from .._tables.cells import name_key, read_id
from .label_columns import ABOUT_GRADING, ABOUT_SUBJECT, LabelColumns

_REMEDY = "Put the rows of both files in one order, or give both a `case` column."
Rows = dict[str, tuple[int, Sequence[str]]]


def spelt_alike(labels: list[Label], others: Sequence[Label] = ()) -> list[Label]:
    """Each dimension and each rater in one spelling: of those that are here or among `others`, the plainest."""
    everything = [*labels, *others]
    dimensions = _respellings({label.dimension for label in everything})
    raters = _respellings({label.rater for label in everything})
    if not dimensions and not raters:
        return labels
    return [
        replace(one, dimension=dimensions.get(one.dimension, one.dimension), rater=raters.get(one.rater, one.rater))
        for one in labels
    ]


def _respellings(names: Iterable[str]) -> dict[str, str]:
    plainest: dict[str, str] = {}
    changes = {}
    for name in sorted(names, key=lambda name: (name != spelling_key(name), len(name), name)):
        kept = plainest.setdefault(spelling_key(name), name)
        if kept != name:
            changes[name] = kept
    return changes


def require_same_rows(first: LabelColumns, second: LabelColumns) -> None:
    """Where a case is only a row's number, or a tool's `id` for it, the files' other columns must bear it out."""
    if not (_has_no_ids(first) or _has_no_ids(second)):
        return
    ours, theirs = _rows(first), _rows(second)
    shared = [case for case in ours if case in theirs]
    is_confirmed = False
    for own, other in _shared_columns(first, second):
        name = first.table.names[own]
        left = [_plain(ours[case][1][own]) for case in shared]
        right = [_plain(theirs[case][1][other]) for case in shared]
        names_the_subject = own == first.fields.get("item") or ABOUT_SUBJECT.search(words(name))
        is_shuffled = Counter(left) == Counter(right)
        for case, one, another in zip(shared, left, right, strict=True):
            if one and another and one != another and (names_the_subject or is_shuffled):
                raise InputError(
                    f"{second.table.place(theirs[case][0])}: {name} is {quoted(another)}, but {quoted(one)} in the "
                    f"row that it would be paired with, {first.table.place(ours[case][0])}. {_REMEDY}"
                )
        is_confirmed = is_confirmed or bool(names_the_subject)
    if not (first.case and second.case) and ours.keys() != theirs.keys() and not is_confirmed:
        raise InputError(
            f"With no `case` column, rows are paired by their number from 1, and the {len(ours):,} of "
            f"{first.table.name} are not the {len(theirs):,} of {second.table.name}. {_REMEDY}"
        )


def _has_no_ids(columns: LabelColumns) -> bool:
    return all(name_key(columns.table.names[column]) == "id" for column in columns.case)


def _rows(columns: LabelColumns) -> Rows:
    rows: Rows = {}
    for number, (line, cells) in enumerate(columns.table.rows(), start=1):
        try:
            rows.setdefault(columns.case_of(cells, number), (line, cells))
        except ValueError:
            continue
    return rows


def _shared_columns(first: LabelColumns, second: LabelColumns) -> list[tuple[int, int]]:
    pairs = []
    # With an id for each case, a case may have a row for each item.
    by_number = not (first.case and second.case)
    if by_number and "item" in first.fields and "item" in second.fields:
        pairs.append((first.fields["item"], second.fields["item"]))
    elif "item" in first.fields:
        return []
    for own, name in enumerate(first.table.names):
        other = second.table.find(name) if name else None
        is_label = own in (*first.scored, *first.fields.values()) or other in second.scored
        if other is not None and not is_label and not ABOUT_GRADING.search(words(name)):
            pairs.append((own, other))
    return pairs


def _plain(cell: str) -> str:
    text = " ".join(cell.casefold().split())
    try:
        return read_id(text)
    except ValueError:
        return text
