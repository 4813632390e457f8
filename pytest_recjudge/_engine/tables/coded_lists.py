"""The lists that a job wrote for the users of a table of truth."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ..._model.errors import InputError
from ..._model.request import MOST_ITEMS, Item
from ..._model.text import quoted
from ..._recommenders.entries import Entry
from ..._recommenders.filling import Catalog, CatalogRow
from ..._recommenders.known_ids import unknown_ids
from ..._recommenders.written import JobLists
from ..._scoring.columns import Ints, Mask
from ..._scoring.item_fields import ItemFields
from ..._scoring.lists import Entries, Lists, Truth, by_row
from ..._tables.database import query, unreadable_as
from .storage import ItemCodes, Rows
from .truth_set import TruthSet

#: Stands for every item of which only the id is known.
_BARE = Item(id="?")
_MOST_SUSPECTS = 50_000


class CodedLists:
    def __init__(self, name: str, written: JobLists, truth: TruthSet, catalog: Catalog | None) -> None:
        self.name = name
        self.truth = truth
        self._written = written
        self._catalog = catalog
        rows = f"FROM {written.sql}"
        with unreadable_as(written.name, "a table"):
            self.items = ItemCodes([rows], truth.items)
            self.shown = truth.sequences(rows, self.items)
        self.lengths = self.shown.lengths
        self._faults = self._find_faults()
        if not self.lengths.any() and not self._rows_with_faults():
            raise InputError(
                f"{written.name}: it has none of the users of {truth.name}, such as {quoted(truth.ids[0].decode())}. "
                "Check that both spell ids alike, leading zeros included."
            )
        if catalog and truth.history and not self.records[0][truth.history.codes].any():
            raise InputError(
                f"{catalog.name}: the catalogue has none of the ids in the histories. Check that both spell ids alike, "
                "leading zeros included."
            )

    def _find_faults(self) -> dict[str, str]:
        """A pass over all rows costs as much as reading them, so only the lists that may have one are looked at."""
        written = self._written
        suspects = np.flatnonzero(self.shown.is_irregular | (self.shown.has_repeat & (not written.columns.rank)))
        if not written.faults_show_in_rows or len(suspects) > _MOST_SUSPECTS:
            return written.faults()
        return written.faults([key.decode() for key in self.truth.ids[suspects]]) if len(suspects) else {}

    @property
    def usual_length(self) -> int:
        return int(np.bincount(self.lengths[self.lengths > 0], minlength=2)[1:].argmax()) + 1

    @cached_property
    def records(self) -> tuple[Ints, ItemFields]:
        """For each item's code, its place among the fields. 0 is that of an item which no catalogue holds."""
        found: Mapping[str, CatalogRow] = {}
        if self._catalog:
            in_histories = self.truth.history.codes if self.truth.history else self.shown.codes
            found = self._catalog.find(self.items.of(np.union1d(self.shown.codes, in_histories)))
        is_known = np.array([item in found for item in self.items.ids], dtype=bool)
        items = [found[item].item for item in self.items.ids if item in found]
        return np.cumsum(is_known) * is_known, ItemFields([_BARE, *items])

    @cached_property
    def _meets_nothing(self) -> str | None:
        record_of, _ = self.records
        in_catalog = self.items.of(np.flatnonzero(record_of))
        true_ids = self.items.of(query(f"SELECT DISTINCT code FROM {self.truth.truth.sql}").fetchnumpy()["code"])
        return unknown_ids(self.items.of(self.shown.codes), set(true_ids), [*self.truth.items.ids, *in_catalog])

    def _rows_with_faults(self) -> list[int]:
        return [row for row in map(self.truth.row_of, self._faults) if row is not None]

    @cached_property
    def failed(self) -> Mask:
        """The users who have no list that can be judged. `outcome` and the catalogue say why."""
        failed: Mask = (self.lengths == 0) | (self.lengths > MOST_ITEMS) | bool(self._meets_nothing)
        failed[self._rows_with_faults()] = True
        record_of, _ = self.records
        if self._catalog and not record_of[self.shown.codes].all():
            for rows in self.parts():
                users, codes = self.shown.read(rows)
                failed[rows.start + users[record_of[codes] == 0]] = True
        return failed

    def parts(self) -> list[range]:
        return self.truth.parts(self.lengths.mean() + self.truth.history_lengths.mean())

    def lists(self, rows: Rows) -> Iterator[list[Item]]:
        """Of bare ids."""
        users, codes = self.shown.read(rows)
        return by_row(users, self.items.bare(codes), len(rows))

    def outcome(self, user: str, items: list[Item]) -> list[Entry] | str:
        """A user's list or, in words that follow the job's name, why they have none."""
        return self._meets_nothing or self._faults.get(user) or [*items] or self._written.missing(user)


class TablePart(Lists):
    """Some users' arrays. Those who are `failed`, in any training run, have no list."""

    def __init__(self, job: CodedLists, rows: range, failed: Mask) -> None:
        super().__init__(np.ones(len(rows), dtype=bool))
        self._job, self.rows = job, rows
        self._failed = failed[rows.start : rows.stop]

    @cached_property
    def shown(self) -> Entries:
        users, codes = self._job.shown.read(self.rows)
        kept = ~self._failed[users] if self._failed.any() else slice(None)
        return self._entries(users[kept], codes[kept])

    @cached_property
    def history(self) -> Entries:
        history, nothing = self._job.truth.history, np.zeros(0, dtype=np.int32)
        return self._entries(*(history.read(self.rows) if history else (nothing, nothing)))

    @cached_property
    def truth(self) -> Truth:
        users, items, gains = self._job.truth.gains(self.rows)
        return Truth(users, items, gains, absent=~self.ordered, unreadable=~self.ordered, unordered=self.ordered)

    @cached_property
    def items(self) -> list[list[Item]]:
        shown = self.shown
        items = self._job.items.bare(shown.item)
        for place in np.flatnonzero(shown.record).tolist():
            items[place] = shown.fields.items[shown.record[place]]
        return list(by_row(shown.row, items, len(self)))

    @cached_property
    def gains(self) -> list[dict[str, float]]:
        return list(self._job.truth.truths(self.rows))

    @property
    def users(self) -> Ints:
        return np.arange(len(self))

    def ids(self, items: Ints) -> list[str]:
        return self._job.items.of(items)

    def hashes(self, items: Ints) -> Ints:
        return self._job.items.hashes[items]

    def _entries(self, users: Ints, codes: Ints) -> Entries:
        record_of, fields = self._job.records
        return Entries(users, codes, record_of[codes], fields)
