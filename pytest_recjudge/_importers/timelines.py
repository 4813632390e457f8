"""Cutting users' timelines into what was known at a moment and what they did next."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from .._files.columns import Column
from .._model.errors import InputError
from .._model.text import count
from .imported import Imported
from .sampling import Sampling


class Event(NamedTuple):
    time: datetime
    item: str
    signals: tuple[float | None, ...]
    #: False for an item that was shown and passed over, which is no part of a history.
    chosen: bool = True


def unix_time(cell: str, column: Column) -> datetime:
    """These formats are in Unix time, so a small number is seconds, and a date with no zone is in UTC."""
    whole = cell.strip().removesuffix(".0")
    if whole.isdecimal() and len(whole) <= 10:
        return datetime.fromtimestamp(int(whole), UTC)
    if (moment := column.time(cell)) is None:
        raise ValueError("the timestamp is blank. Fill it in, or remove the row.")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Cut(NamedTuple):
    """`past` is what the user chose strictly before `time`, and `following` is not before it."""

    id: str
    user: str
    time: datetime
    past: Sequence[Event]
    following: Sequence[Event]


@dataclass(frozen=True)
class Cutting:
    """With no `at`, each user's last `length` events are the list; further requests step back from there."""

    length: int = 10
    history: int = 50
    min_history: int = 5
    per_user: int = 1
    at: datetime | None = None

    def _starts(self, events: Sequence[Event]) -> Iterator[tuple[int, datetime, int]]:
        """Each request's first event, its time, and how many events are before that."""
        times = [event.time for event in events]
        chosen_among_first = [0, *accumulate(event.chosen for event in events)]
        if self.at is None:
            starts = range(len(events) - self.length, -1, -self.length)
        else:
            starts = range(bisect_left(times, self.at), len(events), self.length)
        for n, start in enumerate(starts[: self.per_user]):
            time = self.at if self.at and n == 0 else times[start]
            # What shares the cut's second may have come after it, so it is not history.
            known = bisect_left(times, time)
            if chosen_among_first[known] >= self.min_history:
                yield start, time, known

    def cuts(self, timelines: Mapping[str, list[Event]], sampling: Sampling, imported: Imported) -> Iterator[Cut]:
        found = {}
        for user in sorted(timelines, key=lambda user: (len(user), user)):
            timelines[user].sort(key=lambda event: (event.time, len(event.item), event.item))
            for n, cut in enumerate(sorted(self._starts(timelines[user])), start=1):
                found[f"user-{user}" if self.per_user == 1 else f"user-{user}-{n}"] = user, *cut
        if not found:
            raise InputError(
                f"No user has {self.min_history} events before the request and a list after it. "
                "Lower --min-history or --length, or move --at."
            )
        imported.available = len(found)
        if short := len(timelines) - len({user for user, *_ in found.values()}):
            imported.notes.append(
                f"Left out: {count(short, 'user')} of {len(timelines):,}, with fewer than {self.min_history} "
                "events before the request or no list after it."
            )
        chosen = sampling.choose(found)
        for key, (user, start, time, known) in found.items():
            if key in chosen:
                past = [event for event in timelines[user][:known] if event.chosen]
                yield Cut(key, user, time, past, timelines[user][start : start + self.length])
