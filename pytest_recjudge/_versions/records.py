"""A result as parts of the store.

    record      {"request": {…, "user": USER, "items": [ITEM, …], "draws": [[ITEM, …], …], "logged_items": [ITEM, …]},
                 "dimensions": {name: {"evaluator": fingerprint, "judgments": [{…}, …]}}}
    user        {…, "history": [ITEM, …]}
    item        {…}

Capitals stand for the names of parts. In format 2, "judgments" is the name of a part {"judgments": [{…}, …]}.
A new kind of name needs a new format number, since an earlier release would prune what it names.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from .._model.evaluator import Evaluator
from .._model.request import Item, Record, Request, User
from .._scoring.plain import Fields, PlainResult, fields_of
from .store import Parts, PartStore, put

AnyRecord = TypeVar("AnyRecord", bound=Record)


def _items_in(request: Mapping[str, Any]) -> list[str]:
    lists = [request["items"], *request.get("draws", ()), request.get("logged_items", ())]
    return [name for names in lists for name in names]


def _distinct(records: list[AnyRecord]) -> list[AnyRecord]:
    """By identity."""
    return list({id(record): record for record in records}.values())


class _ItemWriter:
    """Puts each item among `parts` once, however many lists hold it."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        # By identity, since sets share equal items. The items are held, so that no other can take an id.
        self._names: dict[int, str] = {}
        self._held: list[Item] = []

    def names(self, items: Iterable[Item]) -> list[str]:
        names = self._names
        return [names.get(id(item)) or self._new(item) for item in items]

    def _new(self, item: Item) -> str:
        self._held.append(item)
        name = self._names[id(item)] = put(self.parts, fields_of(item))
        return name


class WrittenRecord(NamedTuple):
    name: str
    #: Its request, with the names of parts.
    request: Mapping[str, Any]
    #: The user's own name, and then those of the items in their history.
    user_parts: list[str]

    @property
    def parts(self) -> list[str]:
        return [self.name, *_items_in(self.request), *self.user_parts]


class RecordWriter:
    """Puts records and the items of their lists among `parts`. Users are kept aside, since a store may have them."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.of_users: Parts = {}
        self._listed = _ItemWriter(parts)
        self._histories = _ItemWriter(self.of_users)

    def write(self, result: PlainResult) -> WrittenRecord:
        fields = dict(result.request)
        user_parts = []
        if "user" in fields:
            user_parts = self.user_parts(fields["user"])
            fields["user"] = user_parts[0]
        fields["items"] = self._listed.names(fields.get("items", ()))
        if "draws" in fields:
            fields["draws"] = [self._listed.names(draw) for draw in fields["draws"]]
        if "logged_items" in fields:
            fields["logged_items"] = self._listed.names(fields["logged_items"])
        dimensions = {}
        for name in sorted(result.dimensions):
            evaluator, judgments = result.dimensions[name]
            dimensions[name] = {"evaluator": evaluator.fingerprint, "judgments": judgments}
        return WrittenRecord(put(self.parts, {"request": fields, "dimensions": dimensions}), fields, user_parts)

    def user_parts(self, user: Fields) -> list[str]:
        """The user's own name comes first."""
        if "history" not in user:
            return [put(self.of_users, user)]
        history = self._histories.names(user["history"])
        return [put(self.of_users, user | {"history": history}), *history]


class RecordReader:
    """Results that it reads share their equal items and users."""

    def __init__(self, store: PartStore, evaluators: Mapping[str, Evaluator]) -> None:
        self._store = store
        self._evaluators = evaluators
        self._items: dict[str, Item] = {}
        self._users: dict[str, User] = {}

    def reuse(self, requests: Sequence[Request]) -> None:
        """A stored user or item that equals one of theirs is not read. The two then compare at once, too."""
        namer = RecordWriter({})
        for user in _distinct([request.user for request in requests if request.user]):
            self._users[namer.user_parts(fields_of(user))[0]] = user
        items = _distinct([item for request in requests for item in request.items])
        self._items.update(zip(_ItemWriter({}).names(items), items, strict=True))

    def result(self, name: str, set_name: str) -> PlainResult:
        """But that its user is an object, which is shared."""
        record = self._store.get(name)
        fields = record["request"]
        fields["items"] = self._items_named(fields["items"])
        if "draws" in fields:
            fields["draws"] = [self._items_named(names) for names in fields["draws"]]
        if "logged_items" in fields:
            fields["logged_items"] = self._items_named(fields["logged_items"])
        if "user" in fields:
            fields["user"] = self._user(fields["user"])
        dimensions = {}
        for dimension, stored in record["dimensions"].items():
            evaluator = self._evaluators.get(stored["evaluator"])
            if evaluator is None:
                raise ValueError(f"the manifest lacks its evaluator of {dimension}")
            dimensions[dimension] = evaluator, self._rows(stored)
        return PlainResult(set_name, fields, dimensions)

    def judgment_rows(self, name: str) -> Iterator[Mapping[str, Any]]:
        for stored in self._store.get(name)["dimensions"].values():
            yield from self._rows(stored)

    def evaluators_of(self, name: str) -> list[str]:
        return [stored["evaluator"] for stored in self._store.get(name)["dimensions"].values()]

    def names_user(self, record: str, user: str) -> bool:
        """Without decoding it. No other text in a record holds a part's hash."""
        return f'"user":"{user}"'.encode() in self._store.text(record)

    def parts_of(self, name: str) -> list[str]:
        """The record and all that it names."""
        record = self._store.get(name)
        parts = [name, *_items_in(record["request"])]
        parts += [one["judgments"] for one in record["dimensions"].values() if isinstance(one["judgments"], str)]
        if user := record["request"].get("user"):
            parts += [user, *self._store.get(user).get("history", ())]
        return parts

    def _rows(self, dimension: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        if isinstance(dimension["judgments"], str):
            dimension = self._store.get(dimension["judgments"])
        rows: list[Mapping[str, Any]] = dimension["judgments"]
        return rows

    def _user(self, name: str) -> User:
        if name not in self._users:
            fields = self._store.get(name)
            if "history" in fields:
                fields["history"] = self._items_named(fields["history"])
            self._users[name] = User.model_validate(fields, extra="ignore")
        return self._users[name]

    def _items_named(self, names: list[str]) -> list[Item]:
        items = self._items
        return [items.get(name) or self._new_item(name) for name in names]

    def _new_item(self, name: str) -> Item:
        item = self._items[name] = Item.model_validate(self._store.get(name), extra="ignore")
        return item
