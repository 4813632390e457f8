"""A result as parts of the store.

    record      {"request": {…, "user": USER, "items": [ITEM, …], "draws": [[ITEM, …], …]},
                 "dimensions": {name: {"evaluator": fingerprint, "judgments": JUDGMENTS}}}
    user        {…, "history": [ITEM, …]}
    item        {…}
    judgments   {"judgments": [{…}, …]}

Capitals stand for the names of parts. A new kind of name needs a new format number, since an earlier release
would prune what it names.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .._model.evaluator import Evaluator
from .._model.request import Item, Record, User, sparse
from .._scoring.run import Result, Scores
from .._scoring.stored import judgments_to_json, request_from_json, scores_from_json
from .store import Store, name_of


def _fields(record: Record, *, without: set[str]) -> dict[str, Any]:
    return record.model_dump(mode="json", exclude_defaults=True, exclude=without)


class RecordWriter:
    """`put` gives the name of a part."""

    def __init__(self, put: Callable[[object], str]) -> None:
        self._put = put
        # By identity, since sets share equal items. The items are held, so that no other can take an id.
        self._names: dict[int, str] = {}
        self._named: list[Item] = []

    def write(self, result: Result) -> str:
        """Gives the record's name."""
        request = result.request
        fields = _fields(request, without={"user", "items", "draws"})
        if request.user is not None:
            fields["user"] = self.user(request.user)
        fields["items"] = self._item_names(request.items)
        if request.draws:
            fields["draws"] = [self._item_names(items) for items in request.draws]
        dimensions = {name: self._scores(result.dimensions[name]) for name in sorted(result.dimensions)}
        return self._put({"request": fields, "dimensions": dimensions})

    def user(self, user: User) -> str:
        fields = _fields(user, without={"history"})
        if user.history is not None:
            fields["history"] = self._item_names(user.history)
        return self._put(fields)

    def _item_names(self, items: list[Item]) -> list[str]:
        return [self._names.get(id(item)) or self._new_item(item) for item in items]

    def _new_item(self, item: Item) -> str:
        self._named.append(item)
        name = self._names[id(item)] = self._put(sparse(item))
        return name

    def _scores(self, scores: Scores) -> dict[str, str]:
        judgments = self._put({"judgments": judgments_to_json(scores.judgments)})
        return {"evaluator": scores.evaluator.fingerprint, "judgments": judgments}


class RecordReader:
    """Results that it reads share their equal items and users."""

    def __init__(self, store: Store, evaluators: Mapping[str, Evaluator]) -> None:
        self._store = store
        self._evaluators = evaluators
        self._items: dict[str, Item] = {}
        self._users: dict[str, User] = {}

    def reuse(self, users: Iterable[User]) -> None:
        """A stored user that equals one of these is not read. The two then compare at once, too."""
        namer = RecordWriter(name_of)
        for user in {id(user): user for user in users}.values():
            self._users[namer.user(user)] = user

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
        return [self._items.get(name) or self._new_item(name) for name in names]

    def _new_item(self, name: str) -> Item:
        item = self._items[name] = Item.model_validate(self._store.get(name), extra="ignore")
        return item
