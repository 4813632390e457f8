"""Logged requests as sessions, and as rows that a behaviour model is fitted to or checked on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._engine.engine import Plan
from .._model.errors import InputError, suggest
from .._model.request import Request, cluster_of
from .._model.text import count, one_line
from .._project.project import Project
from .._scoring.lines import judgment_line
from ._behavior import BehaviorModel, Reading, advance, appeals_of
from ._sessions import ATTRIBUTE
from ._state import Action, Features, State

_LEAVE = "leave"


@dataclass(frozen=True)
class LoggedList:
    """None is what the log does not say."""

    request: Request
    clicks: Sequence[bool | None]
    dislikes: Sequence[bool | None]
    left: bool | None

    @property
    def actions(self) -> list[Action | None]:
        return [
            "click" if click else "dislike" if dislike else None if click is None else "skip"
            for click, dislike in zip(self.clicks, self.dislikes, strict=True)
        ]


@dataclass(frozen=True, slots=True)
class Row:
    """One chance to click, to dislike or to leave, and whether it was taken."""

    user: str
    features: Features
    happened: bool
    item: str | None = None


@dataclass
class Rows:
    by_outcome: dict[str, list[Row]] = field(default_factory=lambda: {"click": [], "dislike": [], "leave": []})
    #: Why, for each logged action whose item has no appeal.
    lost: list[str] = field(default_factory=list)
    unlogged: int = 0

    @property
    def lost_share(self) -> float:
        return len(self.lost) / max(1, len(self.lost) + len(self.by_outcome["click"]))

    def notes(self, reading: Reading) -> list[str]:
        notes = [f"Left out {count(len(self.lost), 'logged item')} with no appeal: {self.lost[0]}"] if self.lost else []
        if self.unlogged:
            notes.append(
                f"Left out {count(self.unlogged, 'shown item')} with no {reading.click!r} signal. "
                "If that means no click, fit with absent_is_zero."
            )
        return notes


def logged_sessions(plan: Plan, reading: Reading) -> list[list[LoggedList]]:
    if plan.recommender:
        raise InputError("Logged behaviour belongs to the logged lists. Take recommender= off the marker.")
    signals = {name for request in plan.requests for signals in request.behavior.values() for name in signals}
    if reading.click not in signals:
        remedy = f"Name the signal that means a click. {suggest(reading.click, signals)}"
        raise InputError(
            f"No request of {plan.set} has the signal {reading.click!r} in its behavior. "
            + (remedy if signals else "Import a log that holds what users did.")
        )
    return [
        [_logged(request, reading, last=request is session[-1]) for request in session]
        for session in _split([request for request in plan.requests if request.items], reading.session_gap)
    ]


def _split(requests: Sequence[Request], gap_minutes: float) -> list[list[Request]]:
    """A user's requests in order of time, cut at each gap. Without a user id or a time, a request stands alone."""
    timelines: defaultdict[tuple[str, str], list[tuple[float, Request]]] = defaultdict(list)
    for request in requests:
        simulated: Any = request.user.attributes.get(ATTRIBUTE) if request.user else None
        if isinstance(simulated, dict) and type(simulated.get("round")) is int:
            timelines["simulated", str(simulated.get("session"))].append((simulated["round"] / 1e9, request))
        elif request.time and request.user and request.user.id:
            timelines["user", request.user.id].append((request.time.timestamp() / 60, request))
        else:
            timelines["request", request.id].append((0.0, request))
    sessions: list[list[Request]] = []
    for _, timeline in sorted(timelines.items()):
        before = None
        for minute, request in sorted(timeline, key=lambda entry: entry[0]):
            if before is None or minute - before > gap_minutes:
                sessions.append([])
            sessions[-1].append(request)
            before = minute
    return sessions


def _logged(request: Request, reading: Reading, *, last: bool) -> LoggedList:
    leaving = [signals[_LEAVE] > 0 for signals in request.behavior.values() if _LEAVE in signals]
    left = any(leaving) if leaving else last if reading.whole_sessions else None
    clicks, dislikes = (_signal(request, name, reading) for name in (reading.click, reading.dislike))
    return LoggedList(request, clicks, dislikes, left)


def _signal(request: Request, name: str, reading: Reading) -> list[bool | None]:
    """An item that is listed twice has one entry, which counts once."""
    found: list[bool | None] = []
    counted = set()
    for item in request.items:
        value = request.behavior.get(item.id, {}).get(name, 0 if reading.absent_is_zero else None)
        if value is not None and (value < 0 or value != int(value)):
            raise InputError(
                f"{one_line(request.id, 60)}: {name} is {value:g} for item {one_line(item.id, 60)}. "
                "An action is 0 or a count; name another signal, or turn this one into 0 and 1."
            )
        found.append(None if value is None or item.id in counted else value > 0)
        counted.add(item.id)
    return found


def rows_of(project: Project, plan: Plan, sessions: Sequence[Sequence[LoggedList]], model: BehaviorModel) -> Rows:
    """Each list is judged as it was logged, and the state follows what the user really did."""
    run = project.evaluate(replace(plan, requests=[logged.request for session in sessions for logged in session]))
    rows = Rows()
    for session in sessions:
        state = State()
        for logged in session:
            request, result = logged.request, run.results[logged.request.id]
            user, scores = cluster_of(request), result[plan.dimensions[0].spec.name]
            for n, (rest, appeal) in enumerate(zip(state.item_features(request), appeals_of(scores), strict=True)):
                click, dislike = logged.clicks[n], logged.dislikes[n]
                if click is None:
                    rows.unlogged += 1
                elif appeal is None:
                    rows.lost.append(judgment_line(result, scores.judgments[n]).strip())
                else:
                    features = {**rest, "appeal": appeal}
                    rows.by_outcome["click"].append(Row(user, features, click, request.items[n].id))
                    if not click and dislike is not None:
                        rows.by_outcome["dislike"].append(Row(user, features, dislike))
            state = advance(model, state, request.items, logged.actions)
            if logged.left is not None:
                rows.by_outcome["leave"].append(Row(user, state.leave_features(logged.actions), logged.left))
    return rows
