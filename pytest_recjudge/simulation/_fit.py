"""`fit_behavior`."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from .._gates.arguments import within
from .._model.errors import InputError
from .._model.text import count
from .._project.plans import Requests
from .._scoring.run import BaseRun
from ._behavior import BehaviorModel, Fit, Parameter, Reading, terms_of, user_key
from ._logs import Row, logged_sessions, rows_of
from ._sessions import TAG
from ._simulation import appeal_plan, project_of

#: Of an outcome, and of its absence.
_FEWEST_EVENTS = 10
_MOST_POPULAR = 20_000


def fit_behavior(
    log: Requests | BaseRun,
    *,
    holdout: float = 0.3,
    appeal: str = "interest_match",
    click: str = "click",
    dislike: str = "dislike",
    absent_is_zero: bool = False,
    whole_sessions: bool = False,
    session_gap: float = 30,
    assume: Mapping[str, float] | None = None,
    max_lost: float = 0.0,
    judge: str | None = None,
    root: str | Path | None = None,
) -> BehaviorModel:
    """Fit a behaviour model to logged requests with `behavior`.

    Args:
        log: A set's name, a Path, requests or a run.
        holdout: The share of users, chosen by a hash of their ids, that is kept for the checks.
        appeal: The item dimension whose scores are the appeal.
        click: The signal that means a click.
        dislike: The signal that means negative feedback.
        absent_is_zero: A shown item without a signal drew no such action. Otherwise it is unknown, and left out.
        whole_sessions: The log holds every request of each session, so its last one is where the user left.
        session_gap: The minutes without a request that end a session.
        assume: Values for the parameters that the log cannot identify, in place of the defaults.
        max_lost: The share of logged items that may lack an appeal score.
        judge: Left out: the project's.
        root: The project's folder. Left out: found from the current one.
    """
    __tracebackhide__ = True
    within("holdout", holdout, 0, 1)
    within("max_lost", max_lost, 0, 1)
    reading = Reading(
        click=click,
        dislike=dislike,
        absent_is_zero=absent_is_zero,
        whole_sessions=whole_sessions,
        session_gap=within("session_gap", session_gap, 0, math.inf, ends="()"),
    )
    prior = BehaviorModel(appeal=appeal).assuming(**(assume or {}))
    project = project_of(log, root)
    plan = appeal_plan(project, log, prior, judge)
    sessions = [s for s in logged_sessions(plan, reading) if int(user_key(s[0].request), 16) / 16**12 >= holdout]
    requests = [logged.request for session in sessions for logged in session]
    _need_both_outcomes([one for s in sessions for logged in s for one in logged.clicks], plan.set, reading)
    rows = rows_of(project, plan, sessions, prior)
    if rows.lost_share > max_lost:
        raise InputError(
            f"{count(len(rows.lost), 'logged item')} of {plan.set} got no appeal score, such as {rows.lost[0]}. "
            f"Put that right and fit again, or leave them out with max_lost={math.ceil(rows.lost_share * 100) / 100}."
        )
    shuffled = {} if any(r.ordered for r in requests) else {"position": "the log does not keep the order shown"}
    parameters = {name: Parameter(value=prior[name], assumed="never fitted") for name in prior.parameters}
    for outcome, own in rows.by_outcome.items():
        parameters |= _fit_outcome(outcome, own, prior, shuffled if outcome == "click" else {})
    evaluator = plan.evaluators[0]
    fit = Fit(
        log=plan.set,
        synthetic=any(TAG in request.tags for request in requests),
        reading=reading,
        evaluator=evaluator.fingerprint,
        judge=evaluator.judge.model if evaluator.judge else "no judge",
        notes=rows.notes(reading),
        rates={name: round(fmean(row.happened for row in own), 6) for name, own in rows.by_outcome.items() if own},
        users=sorted({user_key(request) for request in requests}),
        popularity=_popularity(rows.by_outcome["click"]),
    )
    return BehaviorModel(appeal=appeal, parameters=parameters, fit=fit)


def _need_both_outcomes(clicks: Sequence[bool | None], log: str, reading: Reading) -> None:
    """Before anything is paid for."""
    clicked, passed = clicks.count(True), clicks.count(False)
    if min(clicked, passed) < _FEWEST_EVENTS:
        remedy = "If a shown item without the signal was not clicked, fit with absent_is_zero."
        raise InputError(
            f"The users of {log} that are not held out have {count(clicked, 'item')} with {reading.click} above 0 and "
            f"{passed:,} with 0. A fit needs {_FEWEST_EVENTS} of each. "
            + (remedy if passed < _FEWEST_EVENTS and None in clicks else "Give a larger log.")
        )


def _fit_outcome(
    outcome: str, rows: Sequence[Row], prior: BehaviorModel, held: Mapping[str, str]
) -> dict[str, Parameter]:
    from ._logistic import fit_weights

    assumed = {term: prior[f"{outcome}_{term}"] for term in terms_of(outcome)}
    events = sum(row.happened for row in rows)
    if min(events, len(rows) - events) < _FEWEST_EVENTS:
        why = f"logged {count(events, 'time')} in {len(rows):,}, too one-sided to fit" if rows else "not logged"
        weights = {term: Parameter(value=value, assumed=why) for term, value in assumed.items()}
    else:
        weights = fit_weights(rows, assumed, held)
    return {f"{outcome}_{term}": parameter for term, parameter in weights.items()}


def _popularity(rows: Sequence[Row]) -> dict[str, tuple[int, int]]:
    shown = Counter(str(row.item) for row in rows)
    clicked = Counter(str(row.item) for row in rows if row.happened)
    return {item: (clicked[item], n) for item, n in sorted(shown.most_common(_MOST_POPULAR))}
