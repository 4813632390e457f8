"""Putting a log's rows together as requests and labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._files.labels import distinct, level_key, read_score
from .._files.problems import Problems
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.labels import Label, spelling_key
from .._model.request import Request
from .._model.text import count
from .._tables.cells import NULL_WORDS, quoted
from .imported import Imported, build_request
from .layout import Layout, listed, stored_name
from .names import ITEM_FIELDS
from .options import ImportOptions
from .ordering import ONE_REQUEST, LogRow, Ordering
from .records import Entry, Row

_NOTES = {
    "times": "had rows with different times; the earliest is the request's",
    "repeats": "showed an item twice; its behavior is the larger of each signal",
    "empty": "showed no item, which counts as a failure of the recommender",
    "item tags": "had other tags on each row, so these are the items' attribute `tags`",
}


class Assembly:
    def __init__(self, imported: Imported, options: ImportOptions) -> None:
        self.imported, self._options = imported, options
        self._rows: dict[str, list[LogRow]] = defaultdict(list)
        self._seen: Counter[str] = Counter()

    def add(self, key: str, row: LogRow) -> None:
        self._rows[key].append(row)

    def scores(self, layout: Layout, rows: Sequence[Row], problems: Problems) -> list[dict[str, int]]:
        """Each row's labels. A column that was only guessed to hold them, and cannot be read, is left with a note."""
        if layout.labels and not self._options.dimension and not layout.is_search:
            raise InputError("--label needs the dimension that was graded, as in --dimension interest_match.")
        levels = {level_key(name): score for name, score in self._options.levels.items()}
        scores: list[dict[str, int]] = [{} for _ in rows]
        for column in layout.labels:
            unread: dict[str, int] = {}
            for found, (line, cells) in zip(scores, rows, strict=True):
                try:
                    if (score := read_score(cells[column.index], levels, "")) is not None:
                        found[stored_name(column)] = score
                except ValueError:
                    unread.setdefault(level_key(cells[column.index]), line)
            if unread:
                message = (
                    f"{layout.table.place(min(unread.values()))}: {column.name}: no score is known for "
                    f"{listed([quoted(name) for name in unread])}. Give each, as in --levels no=0,partly=1,yes=2."
                )
                if self._options.labels or levels:
                    problems.add(message)
                else:
                    self.imported.notes.append(f"No labels are written. {message}")
                    return [{} for _ in rows]
        return scores

    def finish(self) -> None:
        self._ordering = Ordering(self._rows.values())
        self._tags_vary = any(
            len({frozenset(row.entry.fields["tags"]) for row in rows if row.entry.fields.get("tags")}) > 1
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

    def _request(self, key: str, rows: Sequence[LogRow]) -> Request:
        entries = [row.entry for row in rows]
        shared = _agreed(entries, "fields", ("query", "arm", "user_id", "profile", "interests", "history"))
        times = {entry.fields["time"] for entry in entries if "time" in entry.fields}
        self._seen["times"] += len(times) > 1
        self._seen["item tags"] += self._tags_vary
        user = _user(shared, rows)
        if _shows_nothing(rows):
            self._seen["empty"] += 1
            rows, ordered = [], True
        else:
            rows, ordered = self._ordering.arrange(rows)
        items = self._items(rows)
        dimension = self._options.dimension or "relevance"
        self.imported.labels += [
            Label(key, item["id"], dimension, rater, score, self._options.source, place=row.entry.place)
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
            "tags": None if self._tags_vary else next(filter(None, (e.fields.get("tags") for e in entries)), None),
            "behavior": self._behavior(rows, items),
        }
        return build_request(fields, entries[0].place)

    def _items(self, rows: Sequence[LogRow]) -> list[dict[str, Any]]:
        items = []
        made: Counter[str] = Counter()
        for row in rows:
            entry = row.entry
            item = item_fields(row.items.get(entry.fields.get("item_id", "")), entry)
            if self._tags_vary and entry.fields.get("tags"):
                item["attributes"]["tags"] = entry.fields["tags"]
            if "id" not in item:
                if "item_id" in row.layout.fields or not (item.get("title") or item.get("text")):
                    raise InputError(f"{entry.place}: the row has no item. Fill in its id, or remove the row.")
                # Named by its text, so that the id survives sorting; a text that recurs may have another grade.
                name = f"d{fingerprint([item.get('title'), item.get('text')])[:12]}"
                made[name] += 1
                item["id"] = name if made[name] == 1 else f"{name}-{made[name]}"
            items.append(item)
        return items

    def _behavior(self, rows: Sequence[LogRow], items: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
        behavior: dict[str, dict[str, float]] = {}
        for row, item in zip(rows, items, strict=True):
            signals = behavior.setdefault(item["id"], {})
            if self._ordering.has_gaps and "position" in row.entry.fields:
                signals.setdefault("logged_position", row.entry.fields["position"])
            for name, value in row.entry.behavior.items():
                signals[name] = max(value, signals.get(name, value))
        self._seen["repeats"] += len(behavior) < len(items) and any(behavior.values())
        return {item: signals for item, signals in behavior.items() if signals}


def _shows_nothing(rows: Sequence[LogRow]) -> bool:
    """An empty list, or the one row of a query that found nothing."""
    row = rows[0]
    if len(rows) > 1 or not (row.layout.has_lists or "query" in row.entry.fields):
        return False
    has_item = any(name in row.entry.fields for name in ITEM_FIELDS)
    return not (has_item or row.scores or any(row.entry.behavior.values()))


def _require_one_spelling(arms: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for arm in sorted(arms):
        first = seen.setdefault(spelling_key(arm), arm)
        if first != arm:
            raise InputError(f"The arms {quoted(first)} and {quoted(arm)} differ only in spelling. Write each one way.")


def _agreed(entries: Sequence[Entry], part: str, names: Iterable[str]) -> dict[str, Any]:
    """What belongs to the request or its user may be on any of its rows, and must be the same wherever it is."""
    agreed = {}
    for name in names:
        given = [(entry, value) for entry in entries if (value := getattr(entry, part).get(name)) is not None]
        given = [(entry, value) for entry, value in given if value != []] or given
        for entry, value in given:
            if value != given[0][1]:
                raise InputError(
                    f"{entry.place}: {name} is {quoted(str(value))}, but {quoted(str(given[0][1]))} at "
                    f"{given[0][0].place} in the same request. {ONE_REQUEST}, or leave the column out with --drop."
                )
            agreed[name] = value
    return agreed


def item_fields(*entries: Entry | None) -> dict[str, Any]:
    """An item from its rows. A later row's values replace an earlier one's."""
    item: dict[str, Any] = {"attributes": {}}
    for entry in filter(None, entries):
        for name, value in entry.fields.items():
            # A title that may be an export's word for none replaces no other.
            if name in ITEM_FIELDS and not (name in item and str(value) in NULL_WORDS):
                item[name.removeprefix("item_")] = value
        item["attributes"] |= entry.item_attributes
    return item


def _user(shared: Mapping[str, Any], rows: Sequence[LogRow]) -> dict[str, Any] | None:
    entries = [row.entry for row in rows]
    attributes = _agreed(entries, "user_attributes", dict.fromkeys(n for e in entries for n in e.user_attributes))
    fields = dict(shared)
    if joined := rows[0].users.get(shared.get("user_id", "")):
        fields = joined.fields | {name: value for name, value in shared.items() if value or name not in joined.fields}
        attributes = joined.user_attributes | attributes
    user = {name: fields[name] for name in ("profile", "interests") if fields.get(name)}
    if "user_id" in fields:
        user["id"] = fields["user_id"]
    if "history" in fields:
        user["history"] = [item_fields(rows[0].items.get(item)) | {"id": item} for item in fields["history"]]
    return user | {"attributes": attributes} if user or attributes else None
