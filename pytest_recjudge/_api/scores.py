"""`assert_scores`: floors that a request or a set must hold, whatever came before."""

import math
from collections.abc import Collection, Mapping
from functools import partial

from .._gates.scores import text
from .._gates.scores.analysis import examine
from .._gates.scores.result import ScoreLimits
from .._model.errors import InputError
from .._model.gate import GateResult
from .._model.text import one_line
from .._project.project import ProjectRun
from .._scoring.run import BaseRun, Result
from .gate import Gate
from .outcome import conclude
from .reasons import explained


def assert_scores(
    subject: Result | BaseRun,
    floors: Mapping[str, float] | None = None,
    *,
    veto: str | Collection[str] = (),
    max_zero_share: Mapping[str, float] | None = None,
    top_k: int | None = None,
    weights: Mapping[str, float] | None = None,
    composite: float | None = None,
    min_coverage: float = 1.0,
) -> Gate:
    """Hold one request, or a whole run, to floors.

    `floors` are the worst means. A dimension in `veto` may have no zero (its worst level), and `max_zero_share`
    allows a share of them. `composite` is the floor of the mean of dimensions under `weights`. `top_k` keeps only
    the first positions. `min_coverage` is the share of each dimension's judgments that must have a score.
    """
    __tracebackhide__ = True
    if not isinstance(subject, Result | BaseRun):
        raise InputError(f"assert_scores takes rec_result or rec_run, not {one_line(repr(subject), 60)}.")
    if not isinstance(veto, Collection):
        raise InputError(f"veto is {veto!r}. Name the dimensions, such as veto=['diversity'].")
    limits = ScoreLimits(
        sampled=isinstance(subject, ProjectRun) and bool(subject.plan and subject.plan.sample),
        floors=_by_dimension("floors", floors),
        vetoed=[veto] if isinstance(veto, str) else list(veto),
        zero_shares=_by_dimension("max_zero_share", max_zero_share),
        top_k=top_k,
        weights=_by_dimension("weights", weights),
        composite=composite,
        min_coverage=min_coverage,
    )
    _check_limits(limits)
    if isinstance(subject, BaseRun):
        run, case, where = subject, None, subject.set
    else:
        case = subject.request.id
        run, where = BaseRun(subject.set, "", {case: subject}), f"{subject.set}/{case}"

    found = examine(run, limits)
    gate = GateResult(
        name="scores",
        set=run.set,
        run=run.label,
        case=case,
        passed=found.verdict == "passed",
        verdict=found.verdict,
        summary=text.summary(found, where),
        lines=text.lines(found, partial(explained, run)),
        notes=text.notes(found),
        data=found.to_data(),
    )
    return conclude(gate, runs=() if case else (run,))


def _by_dimension(argument: str, given: Mapping[str, float] | None) -> dict[str, float]:
    if isinstance(given, str) or not isinstance(given, Collection | None):
        raise InputError(f"{argument} is {given!r}. Give a number for each dimension, such as {{'diversity': 0.5}}.")
    return dict(given or {})


def _check_limits(limits: ScoreLimits) -> None:
    if not limits.dimensions:
        raise InputError("assert_scores has nothing to check. Give floors, such as {'diversity': 1.0}, or a veto.")
    if bool(limits.weights) != (limits.composite is not None):
        raise InputError("weights and composite go together: weights={'diversity': 1, …}, composite=<its floor>.")
    shares = [*limits.zero_shares.values(), limits.min_coverage]
    for value in [*limits.floors.values(), *shares, *limits.weights.values(), limits.composite or 0]:
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"assert_scores was given the limit {value!r}. Give a finite number.")
    if not all(0 <= share <= 1 for share in shares):
        raise InputError("max_zero_share and min_coverage are shares. Give them between 0 and 1, such as 0.05.")
    if any(weight <= 0 for weight in limits.weights.values()) or (limits.top_k is not None and limits.top_k < 1):
        raise InputError("weights and top_k must be above 0.")
