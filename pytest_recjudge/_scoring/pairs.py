"""Which requests of two runs can be compared, and what else changed in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import overload

import numpy as np

from .._model.request import Item, Request, same_context, same_list
from .catalog_edits import catalog_edits, with_edits
from .columns import Columns, Ints, Mask
from .parts import chosen, every_row, taken
from .run import BaseRun, requests_of, same_inputs
from .to_columns import columns_of


class Ids(Sequence[str]):
    """The ids of some rows of a run. Each is decoded only when it is read."""

    def __init__(self, columns: Columns, rows: Ints) -> None:
        self.columns = columns
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return self.columns.names(self.rows[index])
        return self.columns.names(self.rows[[index]])[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self[:])

    def where(self, holds: Mask) -> "Ids":
        return Ids(self.columns, chosen(self.rows, holds))


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """Requests by what became of them."""

    #: The pairs, as rows of today's run and of the baseline.
    cases: Ids
    baseline_cases: Ids
    #: For each pair.
    list_differs: Mask
    #: The catalogue has other fields for one of its items. That is no change of the list or the user.
    catalog_differs: Mask
    #: Its truth differs, or what is known of the items in its history.
    context_differs: Mask

    added: Ids
    dropped: Ids
    #: The recommender was asked something else: another user state, time or query.
    resampled: Ids
    #: With no list today. Of those, `never_listed` had none in the baseline either.
    errors: Ids
    never_listed: Ids
    baseline_errors: Ids

    @property
    def lists_changed(self) -> Ids:
        return self.cases.where(self.list_differs)

    @property
    def catalog_changed(self) -> Ids:
        return self.cases.where(self.catalog_differs)

    @property
    def input_differs(self) -> Mask:
        """An evaluator may see the two sides differently."""
        return self.list_differs | self.catalog_differs | self.context_differs

    @property
    def inputs_changed(self) -> Ids:
        return self.cases.where(self.input_differs)

    def only(self, holds: Mask) -> "Pairing":
        """With only these pairs."""
        return replace(
            self,
            cases=self.cases.where(holds),
            baseline_cases=self.baseline_cases.where(holds),
            list_differs=self.list_differs[holds],
            catalog_differs=self.catalog_differs[holds],
            context_differs=self.context_differs[holds],
        )


def pair(baseline: BaseRun, run: BaseRun) -> Pairing:
    old, new = columns_of(baseline), columns_of(run)
    old_rows, new_rows = _shared_rows(old, new)
    old_failed, new_failed = old.failed[old_rows], new.failed[new_rows]
    listed = ~old_failed & ~new_failed
    before, both = Ids(old, old_rows).where(listed), Ids(new, new_rows).where(listed)
    ids_differ = taken(old.list_hashes, before.rows) != taken(new.list_hashes, both.rows)
    question, lists, catalog, context = _differences_of(baseline, run, both, ids_differ)
    return Pairing(
        cases=both.where(~question),
        baseline_cases=before.where(~question),
        list_differs=lists[~question],
        catalog_differs=catalog[~question],
        context_differs=context[~question],
        added=_others(new, new_rows),
        dropped=_others(old, old_rows),
        resampled=both.where(question),
        errors=Ids(new, np.flatnonzero(new.failed)),
        never_listed=Ids(new, new_rows[old_failed & new_failed]),
        baseline_errors=Ids(new, new_rows[old_failed & ~new_failed]),
    )


def _differences_of(baseline: BaseRun, run: BaseRun, both: Ids, ids_differ: Mask) -> Sequence[Mask]:
    if same_inputs(baseline, run):
        nowhere = np.zeros(len(both), dtype=bool)
        return nowhere, ids_differ, nowhere, nowhere
    then, now = requests_of(baseline), requests_of(run)
    pairs = zip(both, ids_differ.tolist(), strict=True)
    differences = [_differences(then[case], now[case], differ) for case, differ in pairs]
    return list(np.array(differences, dtype=bool).reshape(-1, 4).T)


def digest_of_change(baseline: BaseRun, run: BaseRun) -> str:
    """Of the requests whose lists differ, and of those that only one side has."""
    old, new = columns_of(baseline), columns_of(run)
    old_rows, new_rows = _shared_rows(old, new)
    is_same = old.list_hashes[old_rows] == new.list_hashes[new_rows]
    found = sha256()
    for columns, same in ((old, old_rows[is_same]), (new, new_rows[is_same])):
        # The padding depends on the longest id of all.
        found.update(np.delete(columns.ids, same).tobytes().replace(b"\0", b""))
        found.update(np.delete(columns.list_hashes, same).tobytes())
    return found.hexdigest()[:16]


def _shared_rows(old: Columns, new: Columns) -> tuple[Ints, Ints]:
    if np.array_equal(old.ids, new.ids):
        return every_row(len(new)), every_row(len(new))
    _, old_rows, new_rows = np.intersect1d(old.ids, new.ids, assume_unique=True, return_indices=True)
    order = np.argsort(old_rows)
    return old_rows[order], new_rows[order]


def _others(columns: Columns, shared: Ints) -> Ids:
    """Those with a list that only this side has."""
    is_other = ~columns.failed
    is_other[shared] = False
    return Ids(columns, np.flatnonzero(is_other))


def _differences(old: Request, new: Request, ids_differ: bool) -> tuple[bool, bool, bool, bool]:
    """Whether the question, the list, the catalogue and the rest of the context differ."""
    # A sample that cannot be read is a lost score, not another sample.
    if new.unavailable.get("generations") == "fetch_failed":
        return False, False, False, False
    edits = catalog_edits(old, new)
    old = with_edits(old, edits)
    context_differs = not same_context(old, new)
    question_differs = context_differs and not same_context(_question(old), _question(new))
    list_differs = ids_differ or not same_list(old, new)
    return question_differs, list_differs, bool(edits), context_differs


def _question(request: Request) -> Request:
    """What the recommender was asked: no truth, and of the history only which items it holds."""
    user = request.user
    if user and user.history:
        user = user.model_copy(update={"history": [Item.model_construct(id=item.id) for item in user.history]})
    return request.model_copy(update={"truth": None, "user": user})
