"""The behaviour model: from appeal, position and state to probabilities, and the file that holds it."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, field_validator, model_validator

from .._files.formats import read_stored
from .._files.reading import explain
from .._files.writing import write_text
from .._gates.arguments import known, within
from .._model.errors import InputError
from .._model.evaluator import Evaluator
from .._model.fingerprint import digest
from .._model.judgment import Judgment
from .._model.request import Item, Record, Request, cluster_of
from .._model.text import count, shown
from .._scoring.run import Scores
from ._state import Action, Features, State

BEHAVIOR_FORMAT = 1
SCREEN_ONLY = "Simulated users are a screen before an A/B test, never a substitute for one."

#: OUTCOME_FEATURE is that feature's weight in the outcome's log-odds. The last two shape the state.
ASSUMPTIONS = {
    "click_base": -2.0,
    "click_appeal": 3.0,
    "click_position": -0.5,
    "click_interest": 0.5,
    "click_repetition": -2.0,
    "click_seen": -1.5,
    # Large, since a judge finds that nothing fits a history better than an item which is already in it.
    "click_consumed": -4.0,
    "click_fatigue": -0.5,
    "dislike_base": -3.0,
    "dislike_appeal": -1.5,
    "dislike_repetition": 1.5,
    "leave_base": -3.0,
    "leave_clicks": -1.5,
    "leave_dislikes": 2.0,
    "leave_repetition": 1.5,
    "leave_fatigue": 1.5,
    "memory": 0.6,
    "tiring": 0.02,
}
_SHARES = ("memory", "tiring")
_LARGEST_WEIGHT = 1000
_BY_HAND = "set by hand after the fit"


def checked(values: Mapping[str, float]) -> dict[str, float]:
    known("parameters", values, ASSUMPTIONS, "a parameter of the behaviour model")
    return {
        name: within(name, value, 0, 1) if name in _SHARES else within(name, value, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        for name, value in values.items()
    }


def terms_of(outcome: str) -> list[str]:
    return [name.partition("_")[2] for name in ASSUMPTIONS if name.startswith(f"{outcome}_")]


def user_key(request: Request) -> str:
    return digest(cluster_of(request), 12)


def appeals_of(scores: Scores) -> list[float | None]:
    """Each item's level, from 0 to 1. From the embedded judge, the similarity, which says more than its level."""
    scale = scores.evaluator.dimension

    def appeal(judgment: Judgment) -> float | None:
        if judgment.value is None:
            return None
        if judgment.detail and "similarity" in judgment.detail:
            return float(judgment.detail["similarity"])
        return (judgment.value - scale.low) / (scale.high - scale.low)

    return [appeal(judgment) for judgment in scores.judgments]


class Parameter(Record):
    """`assumed` says why the value was not fitted, and is None where it was."""

    value: float
    standard_error: float | None = None
    assumed: str | None = None

    @model_validator(mode="after")
    def _has_an_origin(self) -> Self:
        if self.standard_error is None and not self.assumed:
            raise ValueError("it is neither fitted nor assumed. Restore the file, or fit the model again.")
        return self


class Reading(Record):
    """How a log is read. The checks read theirs as the fit did."""

    click: str = "click"
    dislike: str = "dislike"
    absent_is_zero: bool = False
    whole_sessions: bool = False
    session_gap: float = 30.0


class Fit(Record):
    """What a model was fitted to."""

    log: str
    synthetic: bool
    reading: Reading
    evaluator: str
    judge: str
    notes: list[str]
    #: Outcome to its share of the log's rows.
    rates: dict[str, float]
    #: Digests of the users.
    users: list[str]
    #: Item to its clicks and showings, for the popularity baseline.
    popularity: dict[str, tuple[int, int]]


class BehaviorModel(Record):
    """Turns a judge's appeal into probabilities. `BehaviorModel()` is uncalibrated; `fit_behavior` calibrates one."""

    #: The dimension whose item scores are the appeal.
    appeal: str = "interest_match"
    parameters: dict[str, Parameter] = Field(
        default_factory=lambda: {name: Parameter(value=v, assumed="no fit") for name, v in ASSUMPTIONS.items()}
    )
    fit: Fit | None = Field(default=None, repr=False)

    @field_validator("parameters")
    @classmethod
    def _parameters_are_whole(cls, parameters: dict[str, Parameter]) -> dict[str, Parameter]:
        checked({name: parameter.value for name, parameter in parameters.items()})
        if missing := [name for name in ASSUMPTIONS if name not in parameters]:
            raise ValueError(f"{missing[0]} is missing. Fit the model again.")
        return parameters

    def __getitem__(self, name: str) -> float:
        return self.parameters[name].value

    @property
    def assumed(self) -> dict[str, str]:
        """Each parameter that was not fitted, and why."""
        return {name: parameter.assumed for name, parameter in self.parameters.items() if parameter.assumed}

    @property
    def calibrated(self) -> bool:
        return self._why_uncalibrated() is None

    def assuming(self, **values: float) -> Self:
        """A copy with other values, to see what a result depends on. It is not calibrated."""
        why = _BY_HAND if self.fit else "no fit"
        changed = {name: Parameter(value=value, assumed=why) for name, value in checked(values).items()}
        return type(self)(appeal=self.appeal, parameters=self.parameters | changed, fit=self.fit)

    def save(self, path: str | Path) -> None:
        """One parameter a line, so that a new fit diffs well."""
        data = self.model_dump(mode="json", exclude_none=True)
        lines = [f' "format": {BEHAVIOR_FORMAT}', f' "appeal": {json.dumps(data.pop("appeal"))}']
        for name, table in data.items():
            rows = ",\n".join(f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in table.items())
            lines.append(f' "{name}": {{\n{rows}\n }}')
        write_text(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        stored, place = read_stored(Path(path), BEHAVIOR_FORMAT), shown(Path(path))
        if "parameters" not in stored:
            raise InputError(f"{place}: this is not a behaviour model. Make one: recjudge simulate LOG --fit PATH")
        try:
            return cls.model_validate(stored, extra="ignore")
        except ValidationError as error:
            raise InputError(*explain(error, cls, place)) from None
        except InputError as error:
            raise InputError(*(f"{place}: {problem}" for problem in error.problems)) from None

    @cached_property
    def _weights(self) -> dict[str, list[tuple[str, float]]]:
        outcomes = ("click", "dislike", "leave")
        return {outcome: [(term, self[f"{outcome}_{term}"]) for term in terms_of(outcome)] for outcome in outcomes}

    def _why_uncalibrated(self) -> str | None:
        if self.fit is None:
            return "it was not fitted to a log, so every parameter is an assumption"
        if by_hand := [name for name, why in self.assumed.items() if why == _BY_HAND]:
            return f"{', '.join(by_hand)} was {_BY_HAND}"
        needed = [name for name in ("click_base", "click_appeal") if name in self.assumed]
        return f"the log could not identify {needed[0]} ({self.assumed[needed[0]]})" if needed else None


def chance(model: BehaviorModel, outcome: str, features: Features) -> float:
    """Of a click; of a dislike where there was no click; or of leaving after a list."""
    log_odds = sum(weight * features[term] for term, weight in model._weights[outcome])
    return (1 + math.tanh(log_odds / 2)) / 2


def advance(model: BehaviorModel, state: State, items: Sequence[Item], actions: Sequence[Action | None]) -> State:
    return state.after(items, actions, model["memory"], model["tiring"])


def as_model(model: BehaviorModel | str | Path | None, root: Path) -> BehaviorModel:
    if isinstance(model, str | Path):
        return BehaviorModel.load(root / model)
    if not isinstance(model, BehaviorModel | None):
        raise InputError(f"model is a {type(model).__name__}. Give a BehaviorModel, or the path of a saved one.")
    return model or BehaviorModel()


def check_evaluator(model: BehaviorModel, evaluator: Evaluator) -> None:
    if evaluator.dimension.scope != "item":
        raise InputError(f"{model.appeal} grades a whole {evaluator.dimension.scope}. Appeal needs an item dimension.")
    if model.fit and model.fit.evaluator != evaluator.fingerprint:
        today = evaluator.judge.model if evaluator.judge else "no judge"
        change = "the rubric or the judge's settings have changed" if today == model.fit.judge else f"this is {today}"
        raise InputError(
            f"The behaviour model was fitted to {model.appeal} as {model.fit.judge} scored it, and {change}. Its "
            "weights mean nothing on another scale. Use that evaluator, or fit again: recjudge simulate LOG --fit PATH"
        )


def model_notes(model: BehaviorModel) -> list[str]:
    """What every output says of the simulator behind it."""
    notes = [SCREEN_ONLY]
    if why := model._why_uncalibrated():
        notes.append(f"The simulator is uncalibrated: {why}. It cannot pass a gate.")
    if model.fit:
        if model.fit.synthetic:
            notes.append(f"The model was fitted to a synthetic log ({model.fit.log}), so it describes no real users.")
        if model["click_appeal"] <= 0:
            notes.append(f"Higher {model.appeal} draws no more clicks in this model. The judge may not suit the log.")
        by_reason = defaultdict(list)
        for name, reason in model.assumed.items():
            by_reason[reason].append(f"{name} = {model[name]:g}")
        listed = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
        notes.append(f"Fitted to {count(len(model.fit.users), 'user')}. Assumed, not fitted: {listed}.")
    else:
        notes.append(f"Assumed: {', '.join(f'{name} = {model[name]:g}' for name in model.parameters)}.")
    return notes
