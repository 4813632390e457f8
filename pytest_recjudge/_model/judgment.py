"""One score, or the reason that there is none."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

Status = Literal["scored", "missing_input", "fetch_failed", "not_requested", "judge_failed"]
Cause = Literal[
    "invalid_reply",
    "truncated",
    "refused",
    "timeout",
    "rate_limit",
    "auth",
    "too_long",
    "budget",
    "not_recorded",
    "unsupported",
    "unavailable",
    "rejected",
    "rule_error",
]
Source = Literal["rule", "model", "embedded"]
STATUSES: tuple[Status, ...] = get_args(Status)
_NUMBERS = (float, int)


@dataclass(slots=True, kw_only=True)
class Judgment:
    """One dimension's answer on one item, list or request. Unless `status` is 'scored', `score` is None."""

    set: str
    case: str
    dimension: str
    item: str | None = None
    #: Counted from 1; None above item scope.
    position: int | None = None
    status: Status
    cause: Cause | None = None
    score: float | None = None
    reason: str = ""
    source: Source | None = None
    #: Fingerprint of the evidence, which binds labels and reviews to what was seen.
    input: str | None = None
    #: Where the answer lives in the cache.
    key: str | None = None
    features: Mapping[str, Any] | None = None
    #: What the answer held besides score and reason: confidence, similarity, the spread of repeats.
    detail: Mapping[str, Any] | None = None
    #: Key to answer, for a judgment made of several calls.
    steps: Mapping[str, Mapping[str, Any]] | None = None
    #: Evidence paths that the rubric's limits shortened.
    cut: list[str] | None = None
    #: The raw reply of a failed judgment.
    reply: str | None = None
    #: The judge that stood in. Such a score is on another scale, and enters no mean or comparison.
    fallback: str | None = None
    #: With `samples=`, which further list this is about, from 2: `request.draws[draw - 2]`. None for `request.items`.
    draw: int | None = None

    def __post_init__(self) -> None:
        score = self.score
        if self.status != "scored":
            if score is not None or self.status not in STATUSES:
                raise ValueError(f"status {self.status!r} cannot go with score {score!r}")
        elif isinstance(score, bool) or not isinstance(score, _NUMBERS) or not math.isfinite(score):
            raise ValueError(f"a scored judgment needs a finite score, not {score!r}")

    @property
    def value(self) -> float | None:
        """The score as statistics may use it: None also where a fallback judge gave it."""
        return None if self.fallback else self.score

    def to_json(self, names: Sequence[str] = ()) -> dict[str, Any]:
        """Those of these fields, or of all, that are set."""
        return {name: value for name in names or FIELDS if (value := getattr(self, name)) is not None}

    def answers(self) -> Mapping[str, Mapping[str, Any]]:
        """The judge's answers behind this judgment, by key, from which it can be replayed."""
        if self.steps:
            return self.steps
        if self.key and self.status == "scored":
            return {self.key: {"score": self.score, "reason": self.reason, **(self.detail or {})}}
        return {}


FIELDS = tuple(field.name for field in fields(Judgment))
