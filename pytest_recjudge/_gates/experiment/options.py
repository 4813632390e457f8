"""What an experiment is asked."""

import math
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..._model.errors import InputError
from ..._model.evaluator import DimensionSpec
from ..arguments import Names, check_choice, known, listed, within
from ..checks.check import FALL, RISE
from ..checks.thresholds import ENOUGH_COMPARED
from ..checks.tolerance import Tolerance
from ..comparing import tolerance
from .signals import usual_worse

Split = float | Mapping[str, float]
#: A mapping says of each signal what is better. An empty text leaves that to its name.
Guardrails = Names | Mapping[str, str]

#: It falls as a model gets more accurate, so it is tested only where it is named as a goal or given a margin.
_NOVELTY = "novelty"
_WORSE = {"higher": FALL, "lower": RISE, "ignore": None}


@dataclass(frozen=True, kw_only=True)
class Signal:
    name: str
    #: The direction of harm. None where the signal decides nothing.
    worse: int | None
    is_named: bool
    #: None: a share of the control's rate.
    margin: float | None


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions:
    dimensions: Sequence[str]
    #: Those of them that decide nothing.
    shown: Collection[str]
    signals: Sequence[Signal]
    #: Dimensions and signals.
    goals: Collection[str]
    tolerance: Tolerance
    #: Names, or whether tags are watched.
    slices: bool | Sequence[str]
    #: The planned weight of each arm, if it is known.
    split: Mapping[str, float]
    strict: bool
    top_k: int | None
    min_coverage: float
    max_lost: float
    from_command: bool

    def spelt(self, argument: str, value: bool | list[str] | Mapping[str, object]) -> str:
        """For advice: as this user would write it, in Python or on the command."""
        if not self.from_command:
            return f"{argument}={value!r}"
        option = f"--{argument.removesuffix('s')}"
        if isinstance(value, bool):
            return option
        parts = [f"{name}={one}" for name, one in value.items()] if isinstance(value, Mapping) else value
        return f"{option} {shlex.quote(','.join(parts))}"


def checked_options(
    specs: Mapping[str, DimensionSpec],
    logged: Sequence[str],
    *,
    split: Mapping[str, float],
    goals: Names | None = None,
    guardrails: Guardrails = (),
    margin: float | Mapping[str, float] | None = None,
    zero_margin: float | None = None,
    alpha: float = 0.05,
    strict: bool = False,
    slices: bool | Names = True,
    top_k: int | None = None,
    allow: Names = (),
    min_coverage: float = ENOUGH_COMPARED,
    max_lost: float = 0.0,
    from_command: bool = False,
) -> ExperimentOptions:
    """From the arguments of `assert_experiment`, the dimensions that are tested, and the signals that are `logged`."""
    dashes = "--" if from_command else ""
    if goals is None or not (specs or logged):
        goals = [name for name, spec in specs.items() if spec.kind == "goal" and name != _NOVELTY]
    goals = known(f"{dashes}goal", goals, [*specs, *logged], "a dimension that is tested here, nor a logged signal")
    named = known(f"{dashes}guardrail", guardrails, logged, "a signal in the requests' behavior")
    named += [goal for goal in goals if goal not in specs]
    better = guardrails if isinstance(guardrails, Mapping) else {}
    # One margin for all is on the dimensions' scale, so only one that is given by name applies to a signal.
    margins = margin if isinstance(margin, Mapping) else {}
    known(f"{dashes}margin", margins, [*specs, *logged], "a dimension that is tested here, nor a logged signal")
    of_signals = {name: value for name, value in margins.items() if name not in specs}
    if of_signals:
        margin = {name: value for name, value in margins.items() if name in specs}
    signals = [_signal(name, better.get(name), of_signals.get(name), is_named=name in named) for name in logged]
    for signal in signals:
        if signal.name in goals and signal.name not in specs and signal.worse is None:
            raise InputError(f"{signal.name} is a goal, so it cannot be ignored. Say 'higher' or 'lower' of it.")
    return ExperimentOptions(
        dimensions=list(specs),
        shown={_NOVELTY}.difference(goals, margins),
        signals=signals,
        goals=goals,
        tolerance=tolerance(specs, margin, zero_margin, alpha, allow),
        slices=bool(slices) if slices is None or isinstance(slices, bool) else listed(slices),
        split=split,
        strict=strict,
        top_k=top_k,
        min_coverage=within("min_coverage", min_coverage, 0, 1, ends="(]"),
        max_lost=within("max_lost", max_lost, 0, 1),
        from_command=from_command,
    )


def _signal(name: str, better: str | None, margin: float | None, *, is_named: bool) -> Signal:
    is_named = is_named or margin is not None
    worse = usual_worse(name) or (FALL if is_named else None)
    if better:
        check_choice(f"What is better for the guardrail {name}", better, _WORSE)
        worse = _WORSE[better]
    if margin is not None:
        margin = within(f"The margin of {name}", margin, 0, math.inf)
    return Signal(name=name, worse=worse, is_named=is_named, margin=margin)


def checked_split(split: Split | None, compared: Sequence[str], every_arm: Collection[str]) -> dict[str, float]:
    """The planned weight of each of the `compared` arms, of which the control is the first."""
    if split is None:
        return {}
    if not isinstance(split, Mapping):
        if len(compared) > 2:
            raise InputError(f"split is one number for {len(compared)} arms. Give each arm's share, by its name.")
        share = within("split, the treatment's share,", split, 0, 1, ends="()")
        return {compared[0]: 1 - share, compared[1]: share}
    # An arm that was planned and is not in the log at all is the worst mismatch.
    known("split", split, every_arm, "an arm that has requests")
    shares = {str(arm): share for arm, share in split.items()}
    for arm in compared:
        if arm not in shares:
            raise InputError(f"split has no share for the arm {arm!r}. Give one for each arm that is compared.")
    return {arm: within(f"The split of {arm}", shares[arm], 0, math.inf, ends="()") for arm in compared}
