"""A table of held-out truth as a set: a request for each user, which is made only when it is asked for."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..._model.errors import InputError
from ..._model.fingerprint import digest
from ..._model.request import MOST_HISTORY, Item, Request
from ..._scoring.columns import Ints, TraitColumn
from ..._scoring.lists import by_row
from ..._scoring.plain import Fields, request_of
from ..._scoring.traits import HISTORY, OF_USER, TAGS
from ..._tables.database import query, unreadable_as
from ..._tables.table import Table
from .interactions import history_rows, truth_rows
from .sequences import Sequences
from .storage import ItemCodes, Rows, Stored, coded, distinct
from .user_table import UserTable

#: So many users' arrays are in memory at once, or fewer if their lists and histories hold more than so many items.
_USERS_IN_A_PART = 100_000
_ITEMS_IN_A_PART = 2_000_000


class TruthSet:
    """Users are in the order of a stable hash of their ids, so any stretch of them is a fair sample."""

    def __init__(self, truth: Table, history: Table | None = None, users: Table | None = None) -> None:
        self.name = truth.name
        rows, self.how_it_was_read = truth_rows(truth)
        past = history_rows(history) if history else None
        with unreadable_as(truth.name, "a table"):
            self.users = Stored(f"""
                SELECT (row_number() OVER (ORDER BY digest, key) - 1)::INTEGER AS n, key, digest
                FROM (SELECT key, ('0x' || left(sha256('user:' || key), 16))::UBIGINT AS digest
                      FROM ({distinct(rows, "key")}))
                ORDER BY n
            """)
        self._digests = query(f"SELECT digest FROM {self.users.sql}").fetchnumpy()["digest"]
        if not len(self):
            raise InputError(f"{truth.name}: the table has no rows. Check the export.")
        self.items = ItemCodes([rows, past] if past else [rows])
        true = coded(rows, self.users, self.items)
        #: An item that a user has twice stands twice, with its highest gain first.
        self.truth = Stored(f"SELECT n, code, gain FROM {true} WHERE gain > 0 ORDER BY n, code, gain DESC")
        self.history = None
        if past:
            self.history = self.sequences(past, self.items)
        self._user_table = UserTable(users, self.users.sql, len(self)) if users else None
        if history:
            self._check_histories(history.name)

    def _check_histories(self, name: str) -> None:
        longest = self.history_lengths.max()
        if not longest:
            raise InputError(f"{name}: it has none of the users of {self.name}. Check that both spell ids alike.")
        if longest > MOST_HISTORY:
            user = self.ids[self.history_lengths.argmax()].decode()
            raise InputError(
                f"{name}: the user {user!r} has over {MOST_HISTORY:,} rows, which is the limit. Keep fewer."
            )

    def __len__(self) -> int:
        return len(self._digests)

    @cached_property
    def ids(self) -> Any:
        """In UTF-8."""
        parts = (self.users.read("key", rows)[1].tolist() for rows in self.parts())
        return np.concatenate([np.array([*map(str.encode, keys)], dtype=np.bytes_) for keys in parts])

    @cached_property
    def history_lengths(self) -> Ints:
        return self.history.lengths if self.history else np.zeros(len(self), dtype=np.int32)

    def sequences(self, select: str, items: ItemCodes) -> Sequences:
        """Of a query for key, item, place and entry."""
        [(rows,)] = query(f"SELECT count(*) FROM ({select})").fetchall()
        return Sequences(coded(select, self.users, items), self.parts(rows / len(self)), items)

    def parts(self, items_a_user: float = 1) -> list[range]:
        size = max(1, min(_USERS_IN_A_PART, int(_ITEMS_IN_A_PART / max(1, items_a_user))))
        return [range(start, min(start + size, len(self))) for start in range(0, len(self), size)]

    def row_of(self, user: str) -> int | None:
        wanted = np.uint64(int(digest(f"user:{user}"), 16))
        alike = range(np.searchsorted(self._digests, wanted), np.searchsorted(self._digests, wanted, "right"))
        return next((row for row in alike if self.ids[row].decode() == user), None)

    @cached_property
    def checksum(self) -> object:
        """Equal for sets with the same users, truth, histories and attributes."""
        history = self.history and self.history.checksum()
        users = self._user_table and self._user_table.checksum()
        return self.users.checksum("n, key"), self.items.ids, self.truth.checksum("n, code, gain"), history, users

    def gains(self, rows: Rows) -> tuple[Ints, Ints, Any]:
        """For each true item of these users: the user's place among them, the item's code and its gain."""
        users, items, gains = self.truth.read("code, gain", rows)
        is_first = np.ones(len(users), dtype=bool)
        is_first[1:] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
        return users[is_first], items[is_first], gains[is_first]

    def truths(self, rows: Rows) -> Iterator[dict[str, float]]:
        users, items, gains = self.gains(rows)
        return map(dict, by_row(users, list(zip(self.items.of(items), gains.tolist(), strict=True)), len(rows)))

    def plain(self, rows: Rows) -> Iterator[Fields]:
        """These users' requests, with empty lists, and histories of bare ids."""
        described = self._user_table.fields(rows) if self._user_table else [{}] * len(rows)
        names = map(bytes.decode, self.ids[rows].tolist())
        for name, truth, history, own in zip(names, self.truths(rows), self._histories(rows), described, strict=True):
            request = {"id": name, "user": _user(name, history, own), "items": []}
            if own.get(TAGS):
                request["tags"] = own[TAGS]
            request["truth"] = truth
            yield request

    def requests(self, rows: Rows) -> list[Request]:
        return [request_of(request) for request in self.plain(rows)]

    def _histories(self, rows: Rows) -> Iterable[list[Item] | None]:
        if self.history is None:
            return [None] * len(rows)
        users, codes = self.history.read(rows)
        return by_row(users, self.items.bare(codes), len(rows))

    @cached_property
    def traits(self) -> Mapping[str, TraitColumn]:
        return _Traits(self, self._user_table)


def _user(name: str, history: list[Item] | None, own: Mapping[str, Any]) -> Fields:
    """`own` holds the users' table's values, by path."""
    user: Fields = {"id": name}
    if "user.profile" in own:
        user["profile"] = own["user.profile"]
    if own.get("user.interests"):
        user["interests"] = own["user.interests"]
    if history is not None:
        user["history"] = history
    if own and (attributes := {path.removeprefix(OF_USER): own[path] for path in own if path.startswith(OF_USER)}):
        user["attributes"] = attributes
    return user


class _Traits(Mapping[str, TraitColumn]):
    def __init__(self, truth: TruthSet, users: UserTable | None) -> None:
        self._size = len(truth)
        self._history_lengths = truth.history_lengths if truth.history else None
        self._users = users
        self._paths = sorted([*(users.trait_paths if users else ()), *([HISTORY] if truth.history else ())])

    def __getitem__(self, path: str) -> TraitColumn:
        if path == HISTORY and self._history_lengths is not None:
            lengths, codes = np.unique(self._history_lengths, return_inverse=True)
            return TraitColumn(codes, lengths.astype(float).tolist())
        if self._users and path in self._paths:
            return self._users.trait(path)
        if path == TAGS:
            return TraitColumn(np.full(self._size, -1, dtype=np.int32), [])
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
