"""Putting a log's rows together as requests and labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._files.labels import distinct, level_key, read_score
from .._files.problems import Problems
from .._files.reading import validated
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.labels import Label, spelling_key
from .._model.request import Request
from .._model.text import count, quoted
from .imported import Imported
from .layout import Layout, listed
from .log_tables import LogTables
from .names import ITEM_FIELDS
from .options import ImportOptions
from .ordering import ONE_REQUEST, Ordering
from .records import ParsedRow, item_fields, read_joined, require_comparable_times

_NOTES = {
    "times": "had rows with different times; the earliest is the request's",
    "repeats": "showed an item twice; its behavior is the larger of each signal",
    "empty": "showed no item, which counts as a failure of the recommender",
    "item tags": "had other tags on each row, so these are the items' attribute `tags`",
}


class Assembly:
    def __init__(self, imported: Imported, options: ImportOptions) -> None:
        self.imported, self._options = imported, options
        self._rows: dict[str, list[ParsedRow]] = defaultdict(list)
        self._parsed: list[ParsedRow] = []
        #: For each log, the rows of its item table and of its user table, by id.
        self._items_of: dict[Layout, Mapping[str, ParsedRow]] = {}
        self._users_of: dict[Layout, Mapping[str, ParsedRow]] = {}
        self._seen: Counter[str] = Counter()

    def add(self, keys: Sequence[str], rows: Sequence[ParsedRow], tables: LogTables, problems: Problems) -> None:
        """One log's rows, each with the key of its request."""
        notes = self.imported.notes
        wanted = {row.fields["user_id"] for row in rows if "user_id" in row.fields}
        users = read_joined(tables.users, wanted, problems, notes)
        wanted = {row.fields["item_id"] for row in rows if "item_id" in row.fields}
        wanted.update(item for row in (*rows, *users.values()) for item in row.fields.get("history", ()))
        items = read_joined(tables.items, wanted, problems, notes)
        self._items_of[tables.log], self._users_of[tables.log] = items, users
        self._read_scores(tables.log, rows, problems)
        self._parsed += [*rows, *items.values()]
        for key, row in zip(keys, rows, strict=True):
            if tables.arm:
                row.fields["arm"] = tables.arm
            self._rows[key].append(row)

    def _read_scores(self, layout: Layout, rows: Sequence[ParsedRow], problems: Problems) -> None:
        """A column that was only guessed to hold labels, and cannot be read, is left with a note."""
        if layout.labels and not self._options.dimension and not layout.is_search:
            raise InputError("--label needs the dimension that was graded, as in --dimension interest_match.")
        levels = {level_key(name): score for name, score in self._options.levels.items()}
        for column in layout.labels:
            unread: dict[str, str] = {}
            for row in rows:
                try:
                    if (score := read_score(row.cells[column.index], levels, "")) is not None:
                        row.scores[column.stored_name] = score
                except ValueError:
                    unread.setdefault(level_key(row.cells[column.index]), row.place)
            if unread:
                message = (
                    f"{next(iter(unread.values()))}: {column.name}: no score is known for "
                    f"{listed([quoted(name) for name in unread])}. Give each, as in --levels no=0,partly=1,yes=2."
                )
                if self._options.labels or levels:
                    problems.add(message)
                else:
                    self.imported.notes.append(f"No labels are written. {message}")
                    for row in rows:
                        row.scores.clear()

    def finish(self) -> None:
        require_comparable_times(self._parsed)
        self._ordering = Ordering(self._rows.values())
        self._tags_vary = any(
            len({frozenset(row.fields["tags"]) for row in rows if row.fields.get("tags")}) > 1
            for rows in self._rows.values()
        )
        with Problems() as problems:
            for key, rows in self._rows.items():
                try:
                    self.imported.requests.append(self._request(key, rows))
                except InputError as error:
                    problems.add(*error.problems)
            self.imported.labels = distinct(self.imported.labels, problems)
        self.imported.notes += [f"{count(n, 'request')} {_NOTES[what]}." for what, n in self._seen.items() if n]
        self.imported.notes += self._ordering.notes()
        _require_one_spelling({request.arm for request in self.imported.requests if request.arm})

    def _request(self, key: str, rows: Sequence[ParsedRow]) -> Request:
        shared = _agreed(rows, "fields", ("query", "arm", "user_id", "profile", "interests", "history"))
        times = {row.fields["time"] for row in rows if "time" in row.fields}
        self._seen["times"] += len(times) > 1
        self._seen["item tags"] += self._tags_vary
        first = rows[0]
        user = _user(shared, rows, self._users_of[first.layout], self._items_of[first.layout])
        tags: list[str] = next(filter(None, (row.fields.get("tags") for row in rows)), [])
        if _shows_nothing(rows):
            self._seen["empty"] += 1
            rows, ordered = [], True
        else:
            rows, ordered = self._ordering.arrange(rows)
        items = self._items(rows)
        dimension = self._options.dimension or "relevance"
        self.imported.labels += [
            Label(key, item["id"], dimension, rater, score, self._options.source, place=row.place)
            for row, item in zip(rows, items, strict=True)
            for rater, score in row.scores.items()
        ]
        fields = {
            "id": key,
            "time": min(times, default=None),
            "query": shared.get("query"),
            "user": user,
            "items": items,
            "ordered": ordered,
            "arm": shared.get("arm"),
            "tags": [] if self._tags_vary else tags,
            "behavior": self._behavior(rows, items),
        }
        return validated(Request, fields, first.place)

    def _items(self, rows: Sequence[ParsedRow]) -> list[dict[str, Any]]:
        items = []
        made: Counter[str] = Counter()
        for row in rows:
            item = item_fields(self._items_of[row.layout].get(row.fields.get("item_id", "")), row)
            if self._tags_vary and row.fields.get("tags"):
                item["attributes"]["tags"] = row.fields["tags"]
            if "id" not in item:
                if "item_id" in row.layout.fields or not (item.get("title") or item.get("text")):
                    raise InputError(f"{row.place}: the row has no item. Fill in its id, or remove the row.")
                # Named by its text, so that the id survives sorting; a text that recurs may have another grade.
                name = f"d{fingerprint([item.get('title'), item.get('text')])[:12]}"
                made[name] += 1
                item["id"] = name if made[name] == 1 else f"{name}-{made[name]}"
            items.append(item)
        return items

    def _behavior(self, rows: Sequence[ParsedRow], items: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
        behavior: dict[str, dict[str, float]] = {}
        for row, item in zip(rows, items, strict=True):
            signals = behavior.setdefault(item["id"], {})
            if self._ordering.has_gaps and "position" in row.fields:
                signals.setdefault("logged_position", row.fields["position"])
            for name, value in row.behavior.items():
                signals[name] = max(value, signals.get(name, value))
        self._seen["repeats"] += len(behavior) < len(items) and any(behavior.values())
        return {item: signals for item, signals in behavior.items() if signals}


def _shows_nothing(rows: Sequence[ParsedRow]) -> bool:
    """An empty list, or the one row of a query that found nothing."""
    row = rows[0]
    if len(rows) > 1 or not (row.layout.has_lists or "query" in row.fields):
        return False
    has_item = any(name in row.fields for name in ITEM_FIELDS)
    return not (has_item or row.scores or any(row.behavior.values()))


def _require_one_spelling(arms: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for arm in sorted(arms):
        first = seen.setdefault(spelling_key(arm), arm)
        if first != arm:
            raise InputError(f"The arms {quoted(first)} and {quoted(arm)} differ only in spelling. Write each one way.")


def _agreed(rows: Sequence[ParsedRow], part: str, names: Iterable[str]) -> dict[str, Any]:
    """What belongs to the request or its user may be on any of its rows, and must be the same wherever it is."""
    agreed = {}
    for name in names:
        given = [(row, value) for row in rows if (value := getattr(row, part).get(name)) is not None]
        given = [(row, value) for row, value in given if value != []] or given
        for row, value in given:
            if value != given[0][1]:
                raise InputError(
                    f"{row.place}: {name} is {quoted(str(value))}, but {quoted(str(given[0][1]))} at "
                    f"{given[0][0].place} in the same request. {ONE_REQUEST}, or leave the column out with --drop."
                )
            agreed[name] = value
    return agreed


def _user(
    shared: Mapping[str, Any], rows: Sequence[ParsedRow], users: Mapping[str, ParsedRow], items: Mapping[str, ParsedRow]
) -> dict[str, Any] | None:
    attributes = _agreed(rows, "user_attributes", dict.fromkeys(name for row in rows for name in row.user_attributes))
    fields = dict(shared)
    if joined := users.get(shared.get("user_id", "")):
        fields = joined.fields | {name: value for name, value in shared.items() if value or name not in joined.fields}
        attributes = joined.user_attributes | attributes
    user = {name: fields[name] for name in ("profile", "interests") if fields.get(name)}
    if "user_id" in fields:
        user["id"] = fields["user_id"]
    if "history" in fields:
        user["history"] = [item_fields(items.get(item)) | {"id": item} for item in fields["history"]]
    return user | {"attributes": attributes} if user or attributes else None
