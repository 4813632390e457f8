"""`assert_no_worse`: the gate on two simulated recommenders."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .._api.gate import Gate
from .._api.outcome import conclude
from .._gates.arguments import Names, known, within
from .._gates.checks.check import Check
from .._gates.checks.verdicts import decide, gravest, passes
from .._model.errors import InputError
from .._model.gate import GateResult
from .._model.text import count, one_line
from .._scoring.lines import cut_to_screen
from .._stats.interval import with_least_spread
from ._comparison import Contrast, SessionComparison, comparison_lines, describe, lined_up, sides_of, with_interval
from ._sessions import Round, Session
from ._simulation import Simulation

FEWEST_USERS = 20
#: Each figure that can be gated, and the sign of a change for the better.
BETTER = {"clicks": 1, "session_length": 1, "dislikes": -1, "diversity": 1, "repetition": -1}
#: For each verdict: the decision, and what to do next.
_DECISIONS = {
    "held": ("OK to A/B test", ""),
    "inconclusive": ("No sign of harm", "To rule out a loss past the margin, simulate more users."),
    "regressed": ("Don't ship", "Step through the sessions that lost the most clicks."),
    "incomplete": ("No verdict", "Put that right and simulate again."),
    "uncalibrated": ("No verdict", "Fit a behaviour model to a log: recjudge simulate LOG --fit FILE"),
}
_MOST_TRACES = 200
_ALPHA = 0.05


def assert_no_worse(
    candidate: Simulation,
    baseline: Simulation | str | None = None,
    *,
    metrics: Names = ("clicks", "session_length"),
    margin: float = 0.05,
    strict: bool = False,
    max_lost: float = 0.0,
) -> Gate:
    """Fail if simulated users do worse with the candidate than with the baseline.

    Args:
        candidate: From `simulate`.
        baseline: Another simulation of the same users, or a version that recorded this one. Left out: the
            configured baseline.
        metrics: Of clicks, session_length, dislikes, diversity and repetition.
        margin: The loss that is accepted, as a share of the baseline's figure.
        strict: Also fail where a loss larger than the margin cannot be ruled out.
        max_lost: The share of sessions that may break off on a failed judge or recommender.
    """
    __tracebackhide__ = True
    names = known("metrics", metrics, BETTER, "a figure of a session")
    if not names:
        raise InputError("metrics is empty, so nothing would be tested. Name some, such as ['clicks'].")
    margin, max_lost = within("margin", margin, 0, 1), within("max_lost", max_lost, 0, 1)
    sides = sides_of(candidate, baseline)
    return conclude(screen(sides, names, margin, strict, max_lost), runs=tuple(sides))


def screen(
    sides: Sequence[Simulation], metrics: Sequence[str], margin: float, strict: bool, max_lost: float
) -> GateResult:
    """One simulation alone is described, and decides nothing."""
    found, first = describe(sides), sides[0]
    verdicts = _verdicts(found, metrics, margin) if sides[1:] else {}
    figures = "; ".join(
        f"{name.replace('_', ' ')} {with_interval(found.totals[name].difference, '+.2f')}"
        if verdicts
        else f"{name.replace('_', ' ')} {with_interval(found.totals[name].candidate)}"
        for name in metrics
    )
    if obstacle := _obstacle(found, len(first.sessions), max_lost, verdicts):
        verdict, figures = "incomplete", obstacle
    elif not first.model.calibrated:
        verdict = "uncalibrated"
    else:
        verdict = gravest(verdicts.values(), "inconclusive")
    if verdict in ("incomplete", "uncalibrated"):
        # Harm that is shown stands, and nothing else does.
        verdicts = {name: own if own in ("regressed", "undefined") else verdict for name, own in verdicts.items()}
    lost = cut_to_screen([f"  {reason}" for reason in found.lost.values()], 5)
    who = f"{count(found.users, 'simulated user')} for up to {count(first.rounds, 'round')}"
    summary = f"{' against '.join(found.names)}, {who}: {verdict}: {figures}"
    decision, step = _DECISIONS[verdict]
    if verdict == "inconclusive" and not verdicts:
        decision, step = "No verdict", "To get one, give a baseline to compare with."
    tone = "good" if verdict == "held" else "warn" if passes(verdict, strict) else "bad"
    return GateResult(
        name="simulation",
        set=first.set,
        run=first.label,
        passed=passes(verdict, strict),
        verdict=verdict,
        summary=summary,
        lines=[*lost, *(comparison_lines(found) if found.users else [])],
        notes=found.notes,
        data={
            **{name: value for name, value in asdict(found).items() if name != "notes"},
            "decisions": [{"text": f"{decision}. {summary}", "tone": tone, "next_step": step}],
            "verdicts": verdicts,
            "seed": first.seed,
            "runs": [{"set": side.set, "run": side.label} for side in sides],
            "parameters": first.model.model_dump()["parameters"],
            **_traces(sides),
        },
    )


def _verdicts(found: SessionComparison, metrics: Sequence[str], margin: float) -> dict[str, str]:
    checks = {name: _check(name, found.totals[name], margin) for name in metrics}
    decided = decide([check for check in checks.values() if check], _ALPHA)
    return dict.fromkeys(metrics, "undefined") | {check.name: check.verdict for check in decided}


def _check(name: str, contrast: Contrast, margin: float) -> Check | None:
    change, level = contrast.difference, contrast.baseline.value
    if change.value is None or level is None or change.clusters < FEWEST_USERS:
        return None
    # A figure that only some users have on both sides describes those users alone.
    if change.n < max(contrast.baseline.n, contrast.candidate.n):
        return None
    return Check(
        name=name,
        kind="mean",
        role="required",
        before=level,
        after=level + change.value,
        difference=with_least_spread(change, abs(change.value), change.n),
        margin=margin * level,
        worse=-BETTER[name],
    )


def _obstacle(found: SessionComparison, sessions: int, max_lost: float, verdicts: dict[str, str]) -> str | None:
    if len(found.lost) > max_lost * sessions:
        return f"{len(found.lost):,} of {count(sessions, 'session')} broke off"
    if not verdicts:
        return None
    if found.users < FEWEST_USERS:
        return f"a verdict needs {FEWEST_USERS} users"
    if undefined := [name for name, verdict in verdicts.items() if verdict == "undefined"]:
        return f"{undefined[0]} is undefined for some users; it needs lists of two or more items with categories"
    if "clicks" in verdicts and not (found.totals["clicks"].baseline.value or found.totals["clicks"].candidate.value):
        return "no simulated user clicked anything"
    return None


def _traces(sides: Sequence[Simulation]) -> dict[str, Any]:
    """For the report's reader: broken sessions first, then those that lost the most clicks."""
    items: dict[tuple[str, str | None], int] = {}

    def round_trace(played: Round) -> dict[str, Any]:
        request, slots = played.result.request, []
        for item, slot in zip(request.items, played.slots, strict=True):
            index = items.setdefault((one_line(item.title or item.text or item.id), item.category), len(items))
            slots.append([index, round(slot.appeal, 2), round(slot.click_chance, 3), slot.action])
        state = {"repetition": played.state.repetition, "fatigue": played.state.fatigue, "leave": played.leave_chance}
        return {"case": request.id, "slots": slots, "left": played.left, **{k: round(v, 3) for k, v in state.items()}}

    def user_trace(own: Sequence[Session]) -> dict[str, Any]:
        user = own[0].start.user
        return {
            "id": own[0].start.id,
            "about": one_line((user.profile or ", ".join(user.interests)) if user else "", 300),
            "sides": [{"clicks": s.clicks, "lost": s.lost, "rounds": [*map(round_trace, s.rounds)]} for s in own],
        }

    everyone = sorted(lined_up(sides), key=lambda own: (not any(s.lost for s in own), own[0].clicks - own[-1].clicks))
    traces = [user_trace(own) for own in everyone[:_MOST_TRACES]]
    return {"sessions": len(everyone), "traces": traces, "items": [list(item) for item in items]}
