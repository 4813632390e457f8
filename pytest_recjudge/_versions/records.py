"""A result as parts of the store.

    record      {"request": {…, "user": USER, "items": [ITEM, …], "draws": [[ITEM, …], …]},
                 "dimensions": {name: {"evaluator": fingerprint, "judgments": JUDGMENTS}}}
    user        {…, "history": [ITEM, …]}
    item        {…}
    judgments   {"judgments": [{…}, …]}

Capitals stand for the names of parts. A new kind of name needs a new format number, since an earlier release
would prune what it names.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from .._model.evaluator import Evaluator
from .._model.request import Item, Record, User
from .._model.run import Result, Scores
from .._model.stored import judgments_to_json, request_from_json, scores_from_json
from .store import Store


def _fields(record: Record, *, without: set[str]) -> dict[str, Any]:
    return record.model_dump(mode="json", exclude_defaults=True, exclude=without)


class RecordWriter:
    def __init__(self, store: Store) -> None:
        self._store = store
        # By identity, since sets share equal items. Each entry holds its item, so that no other can take its id.
        self._items: dict[int, tuple[Item, str]] = {}

    def write(self, result: Result) -> str:
        """Gives the record's name."""
        request = result.request
        fields = _fields(request, without={"user", "items", "draws"})
        if request.user is not None:
            fields["user"] = self._user(request.user)
        fields["items"] = [self._item(item) for item in request.items]
        if request.draws:
            fields["draws"] = [[self._item(item) for item in items] for items in request.draws]
        dimensions = {name: self._scores(result.dimensions[name]) for name in sorted(result.dimensions)}
        return self._store.put({"request": fields, "dimensions": dimensions})

    def _user(self, user: User) -> str:
        fields = _fields(user, without={"history"})
        if user.history is not None:
            fields["history"] = [self._item(item) for item in user.history]
        return self._store.put(fields)

    def _item(self, item: Item) -> str:
        if id(item) not in self._items:
            self._items[id(item)] = item, self._store.put(_fields(item, without=set()))
        return self._items[id(item)][1]

    def _scores(self, scores: Scores) -> dict[str, str]:
        judgments = self._store.put({"judgments": judgments_to_json(scores.judgments)})
        return {"evaluator": scores.evaluator.fingerprint, "judgments": judgments}


class RecordReader:
    """Results that it reads share their equal items and users."""

    def __init__(self, store: Store, evaluators: Mapping[str, Evaluator]) -> None:
        self._store = store
        self._evaluators = evaluators
        self._items: dict[str, Item] = {}
        self._users: dict[str, User] = {}

    def result(self, name: str, set_name: str) -> Result:
        record = self._store.get(name)
        fields = record["request"]
        fields["items"] = self._items_named(fields["items"])
        if "draws" in fields:
            fields["draws"] = [self._items_named(names) for names in fields["draws"]]
        if "user" in fields:
            fields["user"] = self._user(fields["user"])
        request = request_from_json(fields)
        dimensions = {}
        for dimension, stored in record["dimensions"].items():
            if stored["evaluator"] not in self._evaluators:
                raise ValueError(f"the manifest lacks its evaluator of {dimension}")
            rows = self._store.get(stored["judgments"])["judgments"]
            dimensions[dimension] = scores_from_json(self._evaluators[stored["evaluator"]], rows, set_name, request.id)
        return Result(set_name, request, dimensions)

    def judgment_rows(self, name: str) -> Iterator[Mapping[str, Any]]:
        for stored in self._store.get(name)["dimensions"].values():
            yield from self._store.get(stored["judgments"])["judgments"]

    def evaluators_of(self, name: str) -> list[str]:
        return [stored["evaluator"] for stored in self._store.get(name)["dimensions"].values()]

    def parts_of(self, name: str) -> list[str]:
        """The record and all that it names."""
        record = self._store.get(name)
        parts = [name, *record["request"]["items"]]
        parts += [item for items in record["request"].get("draws", ()) for item in items]
        parts += [stored["judgments"] for stored in record["dimensions"].values()]
        if user := record["request"].get("user"):
            parts += [user, *self._store.get(user).get("history", ())]
        return parts

    def _user(self, name: str) -> User:
        if name not in self._users:
            fields = self._store.get(name)
            if "history" in fields:
                fields["history"] = self._items_named(fields["history"])
            self._users[name] = User.model_validate(fields, extra="ignore")
        return self._users[name]

    def _items_named(self, names: list[str]) -> list[Item]:
        items = self._items
        for name in names:
            if name not in items:
                items[name] = Item.model_validate(self._store.get(name), extra="ignore")
        return [items[name] for name in names]
