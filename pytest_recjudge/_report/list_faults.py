"""What is wrong with a list itself, whatever it scores. The gate's checks of the lists say which items are at fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .._gates.checks.of_lists import marked
from .._model.request import Request
from .._model.text import count, one_line
from .._scoring.lists import RequestLists


@dataclass(frozen=True)
class InspectedList:
    length: int
    #: By position, the words for each fault of the item there.
    marks: dict[int, list[str]] = field(default_factory=dict)
    #: The positions of the items that are in the request's truth.
    hits: list[int] = field(default_factory=list)
    #: How many of its items have each field.
    fields: dict[str, int] = field(default_factory=dict)

    @property
    def tally(self) -> Counter[str]:
        return Counter(words for marks in self.marks.values() for words in marks)


def inspect(requests: Sequence[Request]) -> list[InspectedList]:
    found = [InspectedList(len(request.items)) for request in requests]
    if not any(one.length for one in found):
        return found
    lists = RequestLists(requests)
    part, positions = lists.columns(), lists.shown.rank
    for entry in np.flatnonzero(lists.shown_in_truth >= 0):
        found[part.request[entry]].hits.append(int(positions[entry]))
    for words, entries in marked(part).items():
        for entry in np.flatnonzero(entries):
            found[part.request[entry]].marks.setdefault(int(positions[entry]), []).append(words)
    for path, has in part.has_field.items():
        for one, having in zip(found, np.bincount(part.request[has], minlength=len(found)).tolist(), strict=True):
            one.fields[path] = having
    return found


def new_faults(old: InspectedList, new: InspectedList) -> list[str]:
    """Those of which the new list has more than the old one had."""
    faults = list(new.tally - old.tally)
    if new.length < old.length:
        faults.append(f"{count(new.length, 'item')}, was {old.length:,}")
    if old.length and new.length:
        lost = [path for path, having in old.fields.items() if having == old.length and not new.fields[path]]
        faults += [f"lost {one_line(path, 40)}" for path in lost]
    return faults
