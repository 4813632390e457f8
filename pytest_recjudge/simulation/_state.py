"""What a session has done to its user so far. Logged and simulated sessions both pass through this."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from .._model.request import Item, Request

Action = Literal["click", "skip", "dislike"]
#: What a probability depends on, by the second half of its parameters' names.
Features = Mapping[str, float]


def topic_of(item: Item) -> str:
    """Items without a category share one topic, so that leaving categories out never hides repetition."""
    return (item.category or "").strip().casefold()


@dataclass(frozen=True)
class State:
    """`interest` and `exposure` are each topic's fading share of the clicks and of the slots."""

    interest: Mapping[str, float] = field(default_factory=dict)
    exposure: Mapping[str, float] = field(default_factory=dict)
    fatigue: float = 0.0
    #: How familiar the topics of the last list felt.
    repetition: float = 0.0
    shown: tuple[str, ...] = ()
    disliked: tuple[str, ...] = ()
    clicked: tuple[Item, ...] = ()

    def item_features(self, request: Request) -> list[Features]:
        """For each item, all but its appeal."""
        history = request.user.history if request.user else None
        seen, consumed = set(self.shown), {entry.id for entry in [*(history or ()), *self.clicked]}
        depths = [math.log(position) for position in range(1, len(request.items) + 1)]
        if depths and not request.ordered:
            depths = [fmean(depths)] * len(depths)
        found: list[Features] = []
        for item, depth in zip(request.items, depths, strict=True):
            topic = topic_of(item)
            found.append(
                {
                    "base": 1.0,
                    "position": depth,
                    "interest": self.interest.get(topic, 0.0),
                    "repetition": self.exposure.get(topic, 0.0),
                    "seen": float(item.id in seen),
                    "consumed": float(item.id in consumed),
                    "fatigue": self.fatigue,
                }
            )
            seen.add(item.id)
        return found

    def after(self, items: Sequence[Item], actions: Sequence[Action | None], memory: float, tiring: float) -> "State":
        """An action of None was not logged: the item was shown, and no more is known."""
        topics = [topic_of(item) for item in items]
        clicked = [item for item, action in zip(items, actions, strict=True) if action == "click"]
        disliked = [item.id for item, action in zip(items, actions, strict=True) if action == "dislike"]
        return State(
            interest=_faded(self.interest, map(topic_of, clicked), memory),
            exposure=_faded(self.exposure, topics, memory),
            fatigue=1 - (1 - self.fatigue) * (1 - tiring) ** (actions.count("skip") + len(disliked)),
            repetition=fmean(self.exposure.get(topic, 0.0) for topic in topics),
            shown=tuple(dict.fromkeys([*self.shown, *(item.id for item in items)])),
            disliked=tuple(dict.fromkeys([*self.disliked, *disliked])),
            clicked=(*self.clicked, *clicked),
        )

    def leave_features(self, actions: Sequence[Action | None]) -> Features:
        """Of the state after the list that drew `actions`."""
        return {
            "base": 1.0,
            "clicks": actions.count("click") / len(actions),
            "dislikes": actions.count("dislike") / len(actions),
            "repetition": self.repetition,
            "fatigue": self.fatigue,
        }


def _faded(old: Mapping[str, float], topics: Iterable[str], memory: float) -> dict[str, float]:
    counts = Counter(topics)
    total = counts.total() or 1
    return {topic: memory * old.get(topic, 0.0) + (1 - memory) * counts[topic] / total for topic in [*old, *counts]}
