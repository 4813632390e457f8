"""Puts every check of the lists to both sides."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._scoring.columns import Columns, Floats, Ints, ListColumns, Mask
from ..._scoring.parts import chosen, of_each
from .check import Check, Measure, measured
from .list_check import CheckedLists, ListCheck
from .lists import LIST_CHECKS
from .sides import Side, Sides
from .tolerance import Tolerance


class _PartValues(NamedTuple):
    """What the checks say of some lists of one training run."""

    run: int
    places: Ints
    #: By a check's name and what it measures.
    values: dict[tuple[str, str], Floats]


def list_checks(sides: Sides, tolerance: Tolerance) -> list[Check]:
    """Bugs come before styles."""
    if not (sides.old and sides.new):
        return []
    declared = {name: check for name, check in LIST_CHECKS.items() if name not in tolerance.allowed}
    length = min(usual_length(side.columns, side.places >= 0) for side in (sides.old, sides.new))
    old, new = _measured(sides.old, declared, length), _measured(sides.new, declared, length)
    checks = []
    for name, words in sorted({key for part in (*old, *new) for key in part.values}):
        values = sides.values(_taken(sides.old, old, (name, words)), _taken(sides.new, new, (name, words)))
        known = values.before[values.known.old]
        margin = declared[name].margin(float(known.mean())) if len(known) else None
        if margin is not None:
            checks.append(measured(_measure(name, words, declared[name], margin), values, tolerance.confidence))
    return sorted(filter(None, checks), key=lambda check: check.role == "style")


def _measure(name: str, words: str, declared: ListCheck, margin: float) -> Measure:
    return Measure(
        name=name,
        kind="lists",
        words=words,
        meaning=declared.meaning,
        worse=declared.worse,
        margin=margin,
        role="style" if declared.is_style else "watched",
        is_share=declared.is_share,
        is_flaw=not declared.is_style,
        holds_each=not declared.is_style,
    )


def usual_length(columns: Columns, rows: Mask | None = None) -> int:
    """The median length of the lists, or of some rows' lists. The first part is a fair sample of a large set."""
    entries = columns.parts[0].request
    lengths = np.bincount(entries if rows is None else entries[rows[entries]])
    return int(np.median(lengths[lengths > 0])) if lengths.any() else 0


def _measured(side: Side, declared: Mapping[str, ListCheck], length: int) -> list[_PartValues]:
    is_users_first = np.zeros(len(side), dtype=bool)
    is_users_first[np.unique(side.users, return_index=True)[1]] = True

    def measure_part(run: int, number: int) -> _PartValues:
        part = side.training_runs[run].parts[number]
        places = side.places[part.start : part.start + len(part)]
        kept = places >= 0
        places, own = chosen(places, kept), part if kept.all() else _only(part, kept)
        lists = CheckedLists(**vars(own), is_users_first=is_users_first[places], shared_length=length)
        listed = lists.lengths > 0
        found = _PartValues(run, chosen(places, listed), {})
        for name, check in declared.items():
            for words, values in check.values(lists).items():
                found.values[name, words] = _compact(values[listed])
        return found

    measured_parts: list[_PartValues] = []
    for run, columns in enumerate(side.training_runs):
        measured_parts += of_each(partial(measure_part, run), range(len(columns.parts)))
    return measured_parts


def _taken(side: Side, parts: Sequence[_PartValues], key: tuple[str, str]) -> Floats:
    """One measure of the whole side. The parts give it up, so that it is not held twice."""
    values = np.full((len(side.training_runs), len(side)), np.nan)
    for part in parts:
        values[part.run, part.places] = part.values.pop(key, 0.0)
    return _compact(values)


def _compact(values: Floats) -> Floats:
    """Most measures are the same for every list, and then take no memory."""
    if values.size and ((values == values.flat[0]).all() or np.isnan(values).all()):
        return np.broadcast_to(values.flat[0], values.shape)
    return values


def _only(part: ListColumns, kept: Mask) -> ListColumns:
    entries = kept[part.request]
    return ListColumns(
        start=part.start,
        ordered=part.ordered[kept],
        has_history=part.has_history[kept],
        request=(np.cumsum(kept) - 1)[part.request[entries]],
        item=part.item[entries],
        category=part.category[entries],
        author=part.author[entries],
        category_names=part.category_names,
        author_names=part.author_names,
        seen=part.seen[entries],
        has_field={path: has[entries] for path, has in part.has_field.items()},
    )


def marked(part: ListColumns, names: Iterable[str] = LIST_CHECKS) -> dict[str, Mask]:
    """The entries that these checks find at fault, by the words for the fault."""
    lists = CheckedLists(**vars(part), is_users_first=np.ones(len(part), dtype=bool), shared_length=1)
    return {words: entries for name in names for words, entries in LIST_CHECKS[name].marks(lists).items()}
