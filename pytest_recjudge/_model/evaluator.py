"""What produced a score: a dimension's definition and, where one may be asked, a judge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

from .fingerprint import canonical, fingerprint
from .growth import known_fields, stored_fields

Scope = Literal["item", "list", "request"]
Kind = Literal["basic", "goal"]

#: In an answer, and so in a judgment's `detail`: the model that the provider says it served.
SERVED_MODEL = "served_model"

# Written even at their defaults. Any other field is written only where it is set.
_DIMENSION_KEYS = ("levels", "judged", "rubric", "statistic", "note")
_JUDGE_KEYS = ("api_base", "params", "repeats", "pack")


@dataclass(frozen=True)
class DimensionSpec:
    """Scores run from `low` to `high`, either of which may be infinite. `levels` is empty for a continuous measure."""

    name: str
    question: str
    scope: Scope
    kind: Kind
    low: float
    high: float
    fingerprint: str
    levels: Mapping[int, str] = field(default_factory=dict)
    judged: bool = True
    #: The rubric's fields, from which a report shows the prompt again. None for a dimension written in code.
    rubric: Mapping[str, Any] | None = None
    #: How the requests' judgments become the set's figure: a name in `_scoring/statistics.py`.
    statistic: str = "mean"
    #: What a reader of its scores must know. Every report shows it.
    note: str | None = None
    lower_is_better: bool = False

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    @property
    def worst(self) -> float:
        return self.high if self.lower_is_better else self.low


@dataclass(frozen=True)
class JudgeSpec:
    """A judge as reports name it. `fingerprint` covers what can change an answer, and no secret."""

    name: str
    #: Such as 'litellm', 'direct', 'embedded', 'trained' or 'python'.
    backend: str
    model: str
    fingerprint: str
    api_base: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    repeats: int = 1
    pack: int = 1

    def to_json(self) -> dict[str, Any]:
        return stored_fields(self, always=_JUDGE_KEYS)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**known_fields(cls, data))


@dataclass(frozen=True)
class Drift:
    """How today's evaluator of a dimension is not the one that scored a baseline."""

    #: What differs, in words.
    change: str
    #: The judge changed behind its name, and its kept answers stand beside its new ones. They are not one scale.
    mixed: bool = False
    #: Why the judge could not be asked whether it changed.
    failure: str | None = None

    def obstacle(self, dimension: str) -> str | None:
        """Why judging the baseline again would not put both sides on one scale."""
        if self.failure:
            return (
                f"New scores of {dimension} are compared with recorded ones only once the judge is seen to be the "
                f"same, and it could not be asked: {self.failure.removesuffix('.')}."
            )
        if self.mixed:
            return (
                f"The judge of {dimension} changed behind its name: {self.change} is not as recorded. Its old and new "
                "answers are not one scale, so judge all of it again: "
                "pytest --recjudge-mode=refresh --snapshot-update"
            )
        return None


@dataclass(frozen=True)
class Evaluator:
    """Scores are on one scale only where this fingerprint is the same."""

    dimension: DimensionSpec
    judge: JudgeSpec | None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([self.dimension.name, self.dimension.fingerprint, self.judge and self.judge.fingerprint])

    @property
    def notes(self) -> list[str]:
        """The dimension's note, after the judge that it is about."""
        if not self.dimension.note:
            return []
        lines = self.dimension.note.split("\n")
        if not (judge := self.judge):
            return lines
        return [f"Judge: {judge.name} ({judge.backend}, {judge.model}), parameters {canonical(judge.params)}.", *lines]

    def changes_from(self, old: "Evaluator") -> list[str]:
        """What differs, in words: 'rubric', 'model' or 'judge settings'."""
        changes = ["rubric"] if old.dimension.fingerprint != self.dimension.fingerprint else []
        if (old.judge and old.judge.model) != (self.judge and self.judge.model):
            changes.append("model")
        elif old.judge and self.judge and old.judge.fingerprint != self.judge.fingerprint:
            changes.append("judge settings")
        return changes

    def only_other_cuts_differ(self, old: "Evaluator") -> bool:
        """A judge's fingerprint covers the cut points of all its dimensions, and those of others do not count here."""
        if not (self.judge and old.judge) or self.dimension.fingerprint != old.dimension.fingerprint:
            return False
        own = {self.dimension.name, (self.dimension.rubric or {}).get("similarity")}

        def settings(judge: JudgeSpec) -> JudgeSpec:
            cuts = {name: points for name, points in judge.params.get("cuts", {}).items() if name in own}
            return replace(judge, name="", fingerprint="", params={**judge.params, "cuts": cuts})

        cuts_differ = self.judge.params.get("cuts") != old.judge.params.get("cuts")
        return cuts_differ and self.judge.backend != "python" and settings(self.judge) == settings(old.judge)

    def to_json(self) -> dict[str, Any]:
        dimension = stored_fields(self.dimension, always=_DIMENSION_KEYS)
        dimension["levels"] = {str(score): text for score, text in self.dimension.levels.items()}
        # JSON has no infinity.
        for end in ("low", "high"):
            if math.isinf(dimension[end]):
                dimension[end] = None
        return {"dimension": dimension, "judge": self.judge and self.judge.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        dimension = dict(known_fields(DimensionSpec, data["dimension"]))
        dimension["levels"] = dict(sorted((int(score), text) for score, text in dimension["levels"].items()))
        for end, unbounded in (("low", -math.inf), ("high", math.inf)):
            if dimension[end] is None:
                dimension[end] = unbounded
        judge = JudgeSpec.from_json(data["judge"]) if data["judge"] else None
        return cls(DimensionSpec(**dimension), judge)
