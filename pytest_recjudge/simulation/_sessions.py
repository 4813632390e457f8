"""Simulated sessions, played in lockstep: a list, its appeal, seeded actions, the next request."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from .._model.fingerprint import fingerprint
from .._model.request import Request, User
from .._scoring.lines import judgment_line
from .._scoring.run import Result
from ._behavior import BehaviorModel, advance, appeals_of, chance
from ._state import Action, State

#: The user attribute in which a recommender finds the session so far, and the tag of every simulated request.
ATTRIBUTE, TAG = "simulation", "simulated"
_ROUND_TAKES = timedelta(minutes=1)


@dataclass(frozen=True)
class Slot:
    """One item as the user met it. The chances of a click, a dislike and a skip sum to 1."""

    appeal: float
    click_chance: float
    dislike_chance: float
    action: Action


@dataclass(frozen=True)
class Round:
    """`state` is what the list left behind."""

    result: Result
    slots: Sequence[Slot]
    state: State
    leave_chance: float
    left: bool

    @property
    def clicks(self) -> int:
        return sum(slot.action == "click" for slot in self.slots)


@dataclass
class Session:
    """One user's rounds. `lost` says why it broke off; then it is no sample of anything."""

    start: Request
    rounds: list[Round] = field(default_factory=list)
    lost: str | None = None
    #: The request on which it broke off.
    failed: Result | None = None

    @property
    def clicks(self) -> int:
        return sum(played.clicks for played in self.rounds)

    @property
    def state(self) -> State:
        return self.rounds[-1].state if self.rounds else State()

    @property
    def results(self) -> list[Result]:
        return [*(played.result for played in self.rounds), *([self.failed] if self.failed else [])]


def draw(seed: int, start: Request, round_number: int, what: int | str) -> float:
    """Uniform on [0, 1). It knows nothing of the recommender, or of the order in which the work is done."""
    return (int(fingerprint([seed, start.id, round_number, what]), 16) >> 11) / 2**53


def next_request(session: Session) -> Request:
    """The starting request, with this session's clicks at the end of its history. Its items remain as candidates."""
    start, state, number = session.start, session.state, len(session.rounds) + 1
    user = start.user or User()
    clicked = {item.id: item for item in state.clicked}
    history = [*(entry for entry in user.history or () if entry.id not in clicked), *clicked.values()]
    so_far: dict[str, Any] = {
        "session": start.id,
        "round": number,
        "shown": list(state.shown),
        "disliked": list(state.disliked),
        "interest": {topic: round(share, 3) for topic, share in state.interest.items()},
        "repetition": round(state.repetition, 3),
        "fatigue": round(state.fatigue, 3),
    }
    changes = {"history": history if clicked else user.history, "attributes": {**user.attributes, ATTRIBUTE: so_far}}
    return Request(
        id=f"{start.id}-round-{number}",
        time=start.time and start.time + (number - 1) * _ROUND_TAKES,
        query=start.query,
        user=user.model_copy(update=changes),
        items=start.items,
        tags=list(dict.fromkeys([*start.tags, TAG, f"round-{number}"])),
        unavailable=start.unavailable,
    )


def play(
    starts: Sequence[Request],
    model: BehaviorModel,
    seed: int,
    ask: Callable[[Session], Request | None],
    serve: Callable[[list[Request]], Mapping[str, Result]],
) -> list[Session]:
    """`ask` gives a session's next request, or None at its end. `serve` gives one round's lists, judged, by id."""
    sessions = active = [Session(start) for start in starts]
    while asked := [(session, request) for session in active if not session.lost and (request := ask(session))]:
        results = serve([request for _, request in asked])
        for session, request in asked:
            _respond(session, results[request.id], model, seed)
        active = [session for session, _ in asked]
    return sessions


def until_they_leave(rounds: int) -> Callable[[Session], Request | None]:
    def ask(session: Session) -> Request | None:
        over = len(session.rounds) >= rounds or (session.rounds and session.rounds[-1].left)
        return None if over else next_request(session)

    return ask


def _respond(session: Session, result: Result, model: BehaviorModel, seed: int) -> None:
    request, number = result.request, len(session.rounds) + 1
    if result.error:
        session.lost, session.failed = f"{request.id}: {result.error}", result
        return
    scores = result[model.appeal.partition(":")[0]]
    slots = []
    for position, (appeal, judgment, rest) in enumerate(
        zip(appeals_of(scores), scores.judgments, session.state.item_features(request), strict=True), start=1
    ):
        if appeal is None:
            session.lost, session.failed = judgment_line(result, judgment).strip(), result
            return
        features = {**rest, "appeal": appeal}
        click = chance(model, "click", features)
        dislike = (1 - click) * chance(model, "dislike", features)
        # The two actions lie at opposite ends, so that a better item never turns a click into something else.
        luck = draw(seed, session.start, number, position)
        action: Action = "click" if luck < click else "dislike" if luck >= 1 - dislike else "skip"
        slots.append(Slot(appeal, click, dislike, action))
    actions = [slot.action for slot in slots]
    state = advance(model, session.state, request.items, actions)
    leave = chance(model, "leave", state.leave_features(actions))
    left = draw(seed, session.start, number, "leave") < leave
    acted = request.model_copy(update={"behavior": _behavior(request, actions, left)})
    session.rounds.append(Round(replace(result, request=acted), slots, state, leave, left))


def _behavior(request: Request, actions: Sequence[Action], left: bool) -> dict[str, dict[str, float]]:
    """As a log would hold it. Leaving is noted on the last item."""
    behavior = {item.id: {"click": 0.0, "dislike": 0.0} for item in request.items}
    for item, action in zip(request.items, actions, strict=True):
        if action != "skip":
            behavior[item.id][action] = 1.0
    behavior[request.items[-1].id]["leave"] = float(left)
    return behavior
