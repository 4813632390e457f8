"""A log of interactions, cut by time into what was known at each request and what the user did next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._model.errors import InputError
from .._model.text import count
from .._tables.cells import TOTALS
from .._tables.database import connect, identifier, literal, save
from .columns import holds_numbers
from .layout import Layout, listed
from .names import CLICKS, is_named
from .sampling import Sampling

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Where one of these is 0, the item was shown and passed over.
_CHOICES = ("label", *CLICKS)


@dataclass(frozen=True)
class SplitOptions:
    """With no `at`, each user's last `length` events are held out; further requests step back from there."""

    length: int = 10
    history: int = 50
    min_history: int = 5
    per_user: int = 1
    at: datetime | None = None
    min_rating: float | None = None


class Event(NamedTuple):
    row: int
    item: str
    time: datetime
    #: False for an item that was shown and passed over, which is no part of a history or of the truth.
    chosen: bool
    signals: dict[str, float]


class Holdout(NamedTuple):
    """One request. `past` is what the user chose strictly before `time`, and `following` is not before it."""

    id: str
    user: str
    time: datetime
    past: Sequence[Event]
    following: Sequence[Event]

    @property
    def attributes(self) -> dict[str, int]:
        """For segments. They count the whole past, of which a history keeps only the newest part."""
        return {
            "history_length": len(self.past),
            "days_since_first": (self.time - self.past[0].time).days,
            "days_since_last": (self.time - self.past[-1].time).days,
        }

    @property
    def behavior(self) -> dict[str, dict[str, float]]:
        # Of an item that was shown twice, the choice counts.
        events = sorted(self.following, key=lambda event: event.chosen)
        return {event.item: event.signals for event in events if event.signals}

    def truth(self, min_rating: float | None) -> list[str] | None:
        liked = [event for event in self.following if event.chosen]
        if min_rating is not None:
            liked = [event for event in liked if event.signals.get("rating", min_rating) >= min_rating]
        return list(dict.fromkeys(event.item for event in liked)) or None


class TimeSplit:
    """The log is in the table `events`, and each request's place in it in `starts`. Times are Unix microseconds."""

    def __init__(self, layout: Layout, options: SplitOptions) -> None:
        self._layout, self._options = layout, options
        self._user, self._item, self._time = (layout.fields[name][0] for name in ("user_id", "item_id", "time"))
        self._signals = {
            name: column for name, column in layout.behavior.items() if holds_numbers(column.some_values())
        }
        self._database = connect()
        self.notes: list[str] = []
        self._load_events()
        self._find_starts()
        [(self.size, self.users)] = self._ask("SELECT count(*), count(DISTINCT user_id) FROM events")
        [(self.requests,)] = self._ask("SELECT count(*) FROM starts")
        if not self.requests:
            raise InputError(
                f"{layout.table.name}: no user has {options.min_history} events before the request and "
                f"{1 if options.at else options.length} after it. Lower --min-history or --length, or move --at."
            )

    def _ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._database.execute(sql).fetchall()

    def _ids(self, field: str) -> str:
        parts = [column.ids() for column in self._layout.fields[field]]
        return " || '-' || ".join(parts)

    def _load_events(self) -> None:
        table = self._layout.table
        if len(self._layout.fields["time"]) > 1:
            raise InputError(f"{table.name}: the time must be one column. Join its date and its clock in the export.")
        numbers = {name: column.numbers() for name, column in self._signals.items()}
        choice = next((name for name in numbers if is_named(name, _CHOICES)), None)
        self._ask(f"""CREATE TEMP TABLE events AS
            SELECT row, {self._ids("user_id")} AS user_id, {self._ids("item_id")} AS item_id,
                epoch_us({self._time.times()}) AS time, [{", ".join(numbers.values())}]::DOUBLE[] AS signals,
                {f"coalesce({numbers[choice]}, 0) > 0" if choice else "true"} AS chosen
            FROM {table.sql}""")
        totals = ", ".join(map(literal, sorted(TOTALS)))
        self._ask(f"DELETE FROM events WHERE user_id IN ({totals}) AND item_id IS NULL AND time IS NULL")
        [(anonymous,)] = self._ask("DELETE FROM events WHERE user_id IS NULL")
        for field, column in (("item_id", self._item), ("time", self._time)):
            [(row,)] = self._ask(f"SELECT min(row) FROM events WHERE {field} IS NULL")
            if row is not None:
                raise InputError(f"{table.place(row)}: {column.name} is blank. Fill it in, or remove the row.")
        if anonymous:
            self.notes.append(f"Left out: {count(anonymous, 'row')} with no {self._user.name}.")
        if choice:
            self.notes.append(f"Histories and the truth hold only items whose {self._signals[choice].name} is above 0.")
        if texts := [column.name for name, column in self._layout.behavior.items() if name not in self._signals]:
            self.notes.append(f"Every row counts as the user's choice, whatever its {listed(texts)} says.")

    def _find_starts(self) -> None:
        options = self._options
        if options.at is None:
            time = "time"
            steps = f"total - place - {options.length}"
        else:
            at = _microseconds(options.at)
            time = f"CASE WHEN step = 0 THEN {at} ELSE time END"
            steps = f"place - count(*) FILTER (time < {at}) OVER (PARTITION BY user_id)"
        # What shares a request's moment may have come after it, so it is not known by then.
        self._ask(f"""CREATE TEMP TABLE starts AS
            WITH placed AS (
                SELECT user_id, time, chosen, row_number() OVER (PARTITION BY user_id ORDER BY time) - 1 AS place,
                    count(*) OVER (PARTITION BY user_id) AS total,
                    count(*) FILTER (chosen) OVER (PARTITION BY user_id ORDER BY time)
                        - count(*) FILTER (chosen) OVER (PARTITION BY user_id, time) AS known
                FROM events
            ), stepped AS (SELECT *, {steps} AS step FROM placed)
            SELECT user_id, place, {time} AS time, row_number() OVER (PARTITION BY user_id ORDER BY place) AS number
            FROM stepped
            WHERE step >= 0 AND step % {options.length} = 0 AND step // {options.length} < {options.per_user}
                AND known >= {options.min_history}""")

    def highest(self, signal: str) -> float | None:
        if signal not in self._signals:
            return None
        [(value,)] = self._ask(f"SELECT max(signals[{list(self._signals).index(signal) + 1}]) FROM events")
        return float(value)

    def items(self) -> dict[str, int]:
        """Each item of the log, with the first row that names it."""
        return dict(self._ask("SELECT item_id, min(row) FROM events GROUP BY 1 ORDER BY length(item_id), item_id"))

    def holdouts(self, sampling: Sampling) -> list[Holdout]:
        starts = {}
        for user, place, time, number in self._ask("FROM starts ORDER BY length(user_id), user_id, number"):
            key = f"user-{user}" if self._options.per_user == 1 else f"user-{user}-{number}"
            starts[key] = user, place, _moment(time)
        if short := self.users - len({user for user, _, _ in starts.values()}):
            self.notes.append(
                f"Left out of the set: {count(short, 'user')} of {self.users:,}, with fewer than "
                f"{self._options.min_history} events before the request (--min-history), or too few after it "
                f"({'--at' if self._options.at else '--length'})."
            )
        chosen = sampling.choose(starts)
        timelines = dict(self._timelines({starts[key][0] for key in chosen}))
        holdouts = []
        for key, (user, place, time) in starts.items():
            if key in chosen:
                events = timelines[user]
                past = [event for event in events[:place] if event.chosen and event.time < time]
                holdouts.append(Holdout(key, user, time, past, events[place : place + self._options.length]))
        return holdouts

    def _timelines(self, users: set[str]) -> Iterator[tuple[str, list[Event]]]:
        self._database.register("wanted", {"user_id": np.array(list(users), object)})
        rows = self._ask("""SELECT user_id, row, item_id, time, chosen, signals
            FROM events SEMI JOIN wanted USING (user_id) ORDER BY user_id, time, length(item_id), item_id, row""")
        for user, of_user in groupby(rows, itemgetter(0)):
            events = []
            for _, row, item, time, chosen, values in of_user:
                signals = {name: value for name, value in zip(self._signals, values, strict=True) if value is not None}
                events.append(Event(row, item, _moment(time), chosen, signals))
            yield user, events

    def write_training(self, path: Path, pseudonym: Callable[[str], str] | None) -> int:
        """Writes the rows from before their user's first request, sampled or not, and gives their number.

        Only ids, times and behaviour are written, under the log's own names: other columns may be private.
        """
        users = [user for (user,) in self._ask("SELECT DISTINCT user_id FROM events")]
        names = list(map(pseudonym, users)) if pseudonym else users
        self._database.register("names", {"user_id": np.array(users, object), "name": np.array(names, object)})
        # Whole numbers stay so in Parquet.
        columns = {
            self._user.name: "name" if pseudonym or not self._is_whole("user_id") else self._user.sql,
            self._item.name: self._item.sql if self._is_whole("item_id") else "item_id",
            **{column.name: column.sql for column in self._layout.behavior.values()},
            **{column.name: f"signals[{n}]" for n, column in enumerate(self._signals.values(), start=1)},
            self._time.name: self._time.sql,
        }
        end = _microseconds(self._options.at) if self._options.at else "coalesce(first_request, time + 1)"
        selected = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in columns.items())
        rows = f"""SELECT {selected} FROM (
                FROM events JOIN names USING (user_id)
                LEFT JOIN (SELECT user_id, min(time) AS first_request FROM starts GROUP BY 1) USING (user_id)
                WHERE time < {end}
            ) JOIN {self._layout.table.sql} AS log USING (row) ORDER BY log.row"""
        return save(self._database, rows, path)

    def _is_whole(self, field: str) -> bool:
        first, *others = self._layout.fields[field]
        return first.is_whole and not others


def _microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def _moment(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)
