"""An experiment in words: each treatment's two answers, its figures, its findings and the requests behind them."""

from collections.abc import Mapping

from ..._model.run import Result
from ..._model.text import count
from ..._report.lines import judgment_line
from ..._scoring.pairing import judgments_of, some
from ..verdict_text import movement, table
from .analysis import Effect, Experiment, Treatment
from .arms import ArmFigures
from .findings import feature_name, leading_features

_GOALS = {
    "met": "met its goal",
    "inconclusive": "may owe the gain on its goal to missing scores",
    "missed": "did not show a gain on its goal",
    "worsened": "made its goal worse",
}
_BASICS = {"held": "the basics held", "inconclusive": "it is inconclusive whether the basics held"}
_PASSING = ("passed", "inconclusive")
_REQUESTS = 2


def summary(found: Experiment, set: str, strict: bool) -> str:
    if found.verdict == "incomplete":
        return f"{set}: the experiment is incomplete. {found.problems[0]}"
    strictly = " That fails under strict=True." if strict and found.verdict == "inconclusive" else ""
    answers = " ".join(f"{_answers(treatment)}." for treatment in found.treatments)
    return f"{set}, against {found.control}: {answers}{strictly}"


def _answers(treatment: Treatment) -> str:
    goals = [one.dimension for one in treatment.dimensions if one.kind == "goal" and one.verdict == treatment.goal]
    paid = [_cost(effect) for effect in treatment.dimensions if effect.verdict == "regressed"]
    basic = "; ".join(paid) or _BASICS.get(treatment.basic, "the basics are incomplete")
    if treatment.goal == "none":
        return f"in {treatment.arm}, {basic}"
    goal = f"{treatment.arm} {_GOALS.get(treatment.goal, 'is incomplete on its goal')} ({', '.join(goals)})"
    if treatment.basic == "none":
        return goal
    return f"{goal}, {'but' if (treatment.goal == 'met') != (treatment.basic == 'held') else 'and'} {basic}"


def _cost(effect: Effect) -> str:
    text = movement(next(check for check in effect.checks if check.verdict == "regressed"))
    features = [feature_name(effect, feature) for feature in leading_features(effect)[:2]]
    return f"{text}, with a change in {' and in '.join(features)}" if features else text


def lines(found: Experiment, results: Mapping[str, Result]) -> list[str]:
    """When any treatment failed, only what failed is told in full."""
    failed = found.verdict not in _PASSING
    told = found.problems[found.verdict == "incomplete" :] + [_arm(arm) for arm in found.arms]
    for treatment in found.treatments:
        checks = [check for effect in treatment.dimensions for check in effect.checks]
        told += [f"{treatment.arm}: {treatment.verdict}", *table(checks, found.control, treatment.arm, found.alpha)]
        if not (failed and treatment.verdict in _PASSING):
            told += _findings(treatment, results, failed)
    return told


def _findings(treatment: Treatment, results: Mapping[str, Result], failed: bool) -> list[str]:
    verdicts: dict[str | None, str] = {effect.dimension: effect.verdict for effect in treatment.dimensions}
    told, evidence = [], []
    for finding in treatment.findings:
        verdict, headline = verdicts.get(finding.dimension), finding.topic in ("basic", "goal")
        if headline and finding.dimension and verdict in ("regressed", "worsened"):
            evidence.append(f"  Worst on {finding.dimension}:")
            evidence += [_lowest(results[case], finding.dimension) for case in finding.cases[:_REQUESTS]]
        # The table holds the headlines, and the notes hold the warnings.
        if (headline and verdict != "missed") or finding.topic == "failures" or (failed and verdict == "met"):
            continue
        told.append(f"  - {finding.text}" + (f" See {some(finding.cases)}." if finding.dimension else ""))
    return told + evidence


def _arm(arm: ArmFigures) -> str:
    statuses: dict[str, int] = {}
    for scores in arm.dimensions.values():
        for status, n in scores.statuses.items():
            statuses[status] = statuses.get(status, 0) + n
    counts = [f"{statuses.pop('scored', 0):,} scored", *(f"{n:,} {status}" for status, n in sorted(statuses.items()))]
    errors = f"; {count(arm.errors, 'recommender error')}" if arm.errors else ""
    users = f" of {count(arm.users, 'user')}" if arm.users < arm.requests else ""
    return f"Arm {arm.name}: {count(arm.requests, 'request')}{users}; judgments: {', '.join(counts)}{errors}."


def _lowest(result: Result, dimension: str) -> str:
    scored = [(one.value, one) for one in judgments_of(result, dimension) if one.value is not None]
    _, judgment = min(scored, key=lambda pair: pair[0])
    return f"  {judgment_line(result, judgment)}"


def notes(found: Experiment) -> list[str]:
    warnings, told = [], []
    for treatment in found.treatments:
        open_ = [effect.dimension for effect in treatment.dimensions if effect.verdict == "inconclusive"]
        for finding in treatment.findings:
            if finding.topic == "failures":
                warnings.append(finding.text)
            elif finding.topic == "basic" and finding.dimension in open_ and found.verdict == "inconclusive":
                told.append(f"Inconclusive in {treatment.arm}: {finding.text}")
    return warnings + told
