"""Some requests' lists, truth and histories as arrays: what metrics and the checks of the lists are computed from.

A row is a request. Each part is made when it is first read, since most metrics need few.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import md5
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from .._model.fingerprint import fingerprint
from .._model.request import Absence, Id, Item, Request, cluster_of
from .columns import Floats, Ints, ListColumns, Mask
from .item_fields import ItemFields, codes_of

T = TypeVar("T")

#: An odd number that spreads a product over all 64 bits.
_SPREAD = 0x2545F4914F6CDD1D


def pair_keys(rows: Ints, codes: Ints) -> NDArray[np.int64]:
    """One number for each pair, in the order of rows and then of codes. Sorting and searching these is a join."""
    return rows.astype(np.int64) << 32 | codes


def find(keys: Ints, wanted: Ints) -> Ints:
    """The place in `keys` of each that is wanted, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    places = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[places] == wanted, places, -1)


def ranks_in(rows: Ints) -> Ints:
    """The place of each element among those of its row, from 1. Rows never descend."""
    lengths = np.bincount(rows)
    return np.arange(1, len(rows) + 1) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def by_row(rows: Ints, values: list[T], count: int) -> Iterator[list[T]]:
    """The values of each of so many rows. Rows never descend."""
    ends = np.searchsorted(rows, np.arange(count + 1)).tolist()
    return (values[start:end] for start, end in pairwise(ends))


@dataclass(frozen=True)
class Entries:
    """The places of some lists, in order."""

    row: Ints
    #: A place in `Lists.ids`.
    item: Ints
    #: A place in `fields`. One id may have other fields in another request.
    record: Ints
    fields: ItemFields

    @cached_property
    def rank(self) -> Ints:
        return ranks_in(self.row)

    def first(self, k: int | None) -> "Entries":
        if k is None or self.rank.max(initial=0) <= k:
            return self
        kept = self.rank <= k
        return Entries(self.row[kept], self.item[kept], self.record[kept], self.fields)


@dataclass(frozen=True)
class Truth:
    """The true items, each once, with gains above 0."""

    row: Ints
    item: Ints
    gain: Floats
    #: For each request: it has no truth; its truth cannot be read; its truth has gains, and so no order.
    absent: Mask
    unreadable: Mask
    unordered: Mask


class Hits(NamedTuple):
    """The true items among the first k, by request and then by rank. A repeat takes a place and earns nothing."""

    k: int
    #: For each hit: its request, its rank from 1, and its place in the truth.
    row: Ints
    rank: Ints
    true: Ints
    #: For each request: its hits, its true items, and the rank of its first hit, or 0.
    found: Ints
    wanted: Ints
    best_rank: Ints


class Lists(ABC):
    def __init__(self, ordered: Mask) -> None:
        #: For each request: whether its positions mean something.
        self.ordered = ordered
        self._hits: dict[int, Hits] = {}
        self._ranking_inputs: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.ordered)

    @property
    @abstractmethod
    def shown(self) -> Entries: ...

    @property
    @abstractmethod
    def history(self) -> Entries: ...

    @property
    @abstractmethod
    def truth(self) -> Truth: ...

    @property
    @abstractmethod
    def users(self) -> Ints:
        """For each request, a code of its cluster."""

    @property
    @abstractmethod
    def items(self) -> Sequence[Sequence[Item]]:
        """Each request's list. Only what explains a score reads this and `gains`."""

    @property
    @abstractmethod
    def gains(self) -> Sequence[Mapping[str, float] | None]:
        """Each request's true ids. None where its truth cannot be read."""

    def written_truth(self, row: int) -> object:
        return self.gains[row]

    @abstractmethod
    def ids(self, items: Ints) -> list[str]: ...

    @abstractmethod
    def hashes(self, items: Ints) -> Ints:
        """The first 60 bits of each id's MD5."""

    @property
    def unavailable(self) -> Mapping[str, Mapping[Absence, Mask]]:
        """The requests that say of a path of evidence that it is absent, by why."""
        return {}

    @cached_property
    def lengths(self) -> Ints:
        return self.count(self.shown.row)

    @cached_property
    def shown_in_truth(self) -> Ints:
        """The join that all ranking metrics share: for each entry, its place in the truth, or -1."""
        return find(pair_keys(self.truth.row, self.truth.item), pair_keys(self.shown.row, self.shown.item))

    def hits(self, k: int) -> Hits:
        if k not in self._hits:
            shown, in_truth = self.shown, self.shown_in_truth
            entries = np.flatnonzero((in_truth >= 0) & (shown.rank <= k))
            _, firsts = np.unique(in_truth[entries], return_index=True)
            entries = entries[np.sort(firsts)]
            row, rank = shown.row[entries], shown.rank[entries]
            is_best = ranks_in(row) == 1
            best_rank = np.zeros(len(self), dtype=int)
            best_rank[row[is_best]] = rank[is_best]
            found, wanted = self.count(row), self.count(self.truth.row)
            self._hits[k] = Hits(k, row, rank, in_truth[entries], found, wanted, best_rank)
        return self._hits[k]

    def ranking_inputs(self, k: int) -> list[str]:
        """For each request, the fingerprint of its first k and its truth. Metrics of one depth share it."""
        if k not in self._ranking_inputs:
            first = self.shown.first(k)
            lists = by_row(first.row, self.ids(first.item), len(self))
            self._ranking_inputs[k] = [
                fingerprint([ids, list((gains or {}).items())]) for ids, gains in zip(lists, self.gains, strict=True)
            ]
        return self._ranking_inputs[k]

    def list_hashes(self) -> Ints:
        """Of each list's ids in their order. Acceptances store a digest of these."""
        mixed = (self.hashes(self.shown.item) + self.shown.rank) * _SPREAD
        running = np.concatenate([[0], np.cumsum((mixed ^ mixed >> 32) * _SPREAD)])
        ends = np.cumsum(self.lengths)
        hashes: Ints = running[ends] - running[ends - self.lengths]
        return hashes

    def count(self, rows: Ints) -> Ints:
        return np.bincount(rows, minlength=len(self))

    def total(self, rows: Ints, terms: Floats) -> Floats:
        """Each row's sum of terms from 0 up, rounded once as by `math.fsum`, since recorded scores must repeat."""
        rough = np.bincount(rows, terms, len(self))
        # Adding a power of two that is above the sum cuts a term into two parts, and each part's sum is exact.
        above = np.ldexp(2.0, np.frexp(rough)[1])[rows]
        coarse = terms + above - above
        sums: Floats = np.bincount(rows, coarse, len(self)) + np.bincount(rows, terms - coarse, len(self)).astype(float)
        return sums

    def columns(self) -> ListColumns:
        shown, history = self.shown, self.history
        return ListColumns(
            ordered=self.ordered,
            has_history=self.count(history.row) > 0,
            request=shown.row,
            item=shown.item,
            category=shown.fields.category.codes[shown.record],
            author=shown.fields.author.codes[shown.record],
            category_names=shown.fields.category.names,
            author_names=shown.fields.author.names,
            seen=find(pair_keys(history.row, history.item), pair_keys(shown.row, shown.item)) >= 0,
            has_field={path: has[shown.record] for path, has in shown.fields.has_field.items()},
        )


class RequestLists(Lists):
    def __init__(self, requests: Sequence[Request]) -> None:
        super().__init__(np.array([request.ordered for request in requests], dtype=bool))
        self.requests = requests
        self._codes: dict[str, int] = {}

    @cached_property
    def shown(self) -> Entries:
        return self._entries(self.items)

    @cached_property
    def items(self) -> Sequence[Sequence[Item]]:
        return [request.items for request in self.requests]

    @cached_property
    def history(self) -> Entries:
        return self._entries([(request.user and request.user.history) or [] for request in self.requests])

    @cached_property
    def gains(self) -> list[dict[str, float] | None]:
        return [_gains(request.truth) for request in self.requests]

    def written_truth(self, row: int) -> object:
        return self.requests[row].truth

    @cached_property
    def truth(self) -> Truth:
        readable = [gains or {} for gains in self.gains]
        return Truth(
            row=_rows_of(readable),
            item=self._coded(chain.from_iterable(readable)),
            gain=np.array([gain for gains in readable for gain in gains.values()], dtype=float),
            absent=np.array([request.truth is None for request in self.requests], dtype=bool),
            unreadable=np.array([gains is None for gains in self.gains], dtype=bool),
            unordered=np.array([isinstance(request.truth, dict) for request in self.requests], dtype=bool),
        )

    @cached_property
    def users(self) -> Ints:
        return codes_of(map(cluster_of, self.requests))

    @cached_property
    def unavailable(self) -> Mapping[str, Mapping[Absence, Mask]]:
        found: dict[str, dict[Absence, Mask]] = {}
        for row, request in enumerate(self.requests):
            for path, why in request.unavailable.items():
                if why not in found.setdefault(path, {}):
                    found[path][why] = np.zeros(len(self), dtype=bool)
                found[path][why][row] = True
        return found

    def ids(self, items: Ints) -> list[str]:
        ids: list[str] = np.array(list(self._codes), dtype=object)[items].tolist()
        return ids

    def hashes(self, items: Ints) -> Ints:
        digests = (md5(one.encode(errors="surrogatepass"), usedforsecurity=False) for one in self._codes)
        return np.array([int(digest.hexdigest()[:15], 16) for digest in digests], dtype=np.int64)[items]

    def _coded(self, ids: Iterable[str]) -> Ints:
        codes = self._codes
        return np.array([codes.setdefault(one, len(codes)) for one in ids], dtype=np.int32)

    def _entries(self, lists: Sequence[Sequence[Item]]) -> Entries:
        # Lists share their items, so each is read once.
        items = list(chain.from_iterable(lists))
        addresses = np.fromiter(map(id, items), dtype=np.int64, count=len(items))
        _, firsts, by_address = np.unique(addresses, return_index=True, return_inverse=True)
        # In order of first appearance, so that nothing depends on where an item lies in memory.
        records = np.argsort(np.argsort(firsts))[by_address]
        distinct = [items[place] for place in np.sort(firsts).tolist()]
        return Entries(
            _rows_of(lists), self._coded(item.id for item in distinct)[records], records, ItemFields(distinct)
        )


def _rows_of(lists: Sequence[Sequence[object] | Mapping[str, float]]) -> Ints:
    return np.repeat(np.arange(len(lists)), [len(one) for one in lists])


@cache
def _truths() -> TypeAdapter[list[str] | dict[str, float] | str]:
    return TypeAdapter(list[Id] | dict[str, float] | Id)


def _gains(truth: object) -> dict[str, float] | None:
    if truth is None or truth == "":
        return {}
    # The usual forms, without the cost of validation.
    if isinstance(truth, list) and all(type(item) is str and item for item in truth):
        return dict.fromkeys(truth, 1.0)
    if isinstance(truth, dict) and all(type(gain) is float and 0 < gain < math.inf for gain in truth.values()):
        return truth
    try:
        read = _truths().validate_python(truth)
    except ValidationError:
        return None
    if not isinstance(read, dict):
        return dict.fromkeys([read] if isinstance(read, str) else read, 1.0)
    if not all(map(math.isfinite, read.values())):
        return None
    return {item: gain for item, gain in read.items() if gain > 0}
