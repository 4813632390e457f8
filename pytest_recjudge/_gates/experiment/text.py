"""An experiment in words: each treatment's two answers, its figures, its findings and the requests behind them."""

from collections.abc import Mapping

from ..._model.text import count
from ..._scoring.lines import judgment_line
from ..._scoring.pairing import judgments_of, some
from ..._scoring.run import Result
from ..diagnosis.text import diagnosis_lines, group_sentence, hit_sentence
from ..old_checks.notes import change_notes, how_to_allow, seen_notes
from ..old_checks.table import table
from ..old_checks.text import harm_done, movement, undecided
from .arms import ArmFigures
from .findings import feature_name, leading_features
from .result import Effect, Experiment, Treatment

_GOALS = {
    "met": "met its goal",
    "inconclusive": "may owe the gain on its goal to missing scores",
    "missed": "did not show a gain on its goal",
    "worsened": "made its goal worse",
}
_BASICS = {"held": "the basics held", "inconclusive": "it is inconclusive whether the basics held"}
_PASSING = ("passed", "inconclusive")
_REQUESTS = 2
_WARNINGS = ("failures", "sample")
#: The tables hold the headlines, guardrails and groups, and the notes hold the warnings.
_TOLD_ELSEWHERE = ("guardrail", "group", *_WARNINGS)


def summary(found: Experiment, set: str, strict: bool) -> str:
    if found.verdict == "incomplete":
        return f"{set}: the experiment is incomplete. {found.problems[0]}"
    strictly = " That fails under strict=True." if strict and found.verdict == "inconclusive" else ""
    answers = " ".join(f"{_answers(one)}.{hit_sentence(one.diagnosis)}" for one in found.treatments)
    doubt = " The arms may not be fair samples." if any(map(_is_doubted, found.treatments)) else ""
    return f"{set}, against {found.control}: {answers}{doubt}{strictly}"


def _is_doubted(treatment: Treatment) -> bool:
    return bool(treatment.diagnosis.imbalances) or any(sizes.mismatched for sizes in treatment.sizes)


def _answers(treatment: Treatment) -> str:
    goals = [one.dimension for one in treatment.dimensions if one.kind == "goal" and one.verdict == treatment.goal]
    facts = {check.dimension: check for check in reversed(treatment.facts) if check.verdict == "regressed"}
    paid = [harm_done(check) for check in reversed(facts.values())]
    paid += [_cost(effect) for effect in treatment.dimensions if effect.verdict == "regressed"]
    guardrails = {check.dimension: check for check in reversed(treatment.guardrails) if check.verdict == "regressed"}
    paid += [movement(check) for check in reversed(guardrails.values())]
    basic = "; ".join(paid) or _BASICS.get(treatment.basic, "the basics are incomplete")
    if treatment.goal == "none":
        return f"in {treatment.arm}, {basic}"
    goal = f"{treatment.arm} {_GOALS.get(treatment.goal, 'is incomplete on its goal')} ({', '.join(goals)})"
    if treatment.basic == "none":
        return goal
    both_alike = (treatment.goal == "met") == (treatment.basic == "held")
    return f"{goal}, {'and' if both_alike else 'but'} {basic}"


def _cost(effect: Effect) -> str:
    text = movement(next(check for check in effect.all_checks if check.verdict == "regressed"))
    features = [feature_name(effect, feature) for feature in leading_features(effect)[:2]]
    return f"{text}, with a change in {' and in '.join(features)}" if features else text


def lines(found: Experiment, results: Mapping[str, Result]) -> list[str]:
    """When any treatment failed, only what failed is told in full."""
    failed = found.verdict not in _PASSING
    told = list(found.problems)
    if found.verdict == "incomplete":
        # The summary holds the first.
        del told[0]
    told += [_arm(arm) for arm in found.arms]
    for treatment in found.treatments:
        checks = [check for effect in treatment.dimensions for check in effect.all_checks]
        checks += treatment.guardrails + treatment.facts
        told += [f"{treatment.arm}: {treatment.verdict}", *table(checks, found.control, treatment.arm, found.alpha)]
        told += how_to_allow(checks)
        if not (failed and treatment.verdict in _PASSING):
            told += diagnosis_lines(treatment.diagnosis)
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
        if finding.topic in _TOLD_ELSEWHERE or (headline and verdict != "missed") or (failed and verdict == "met"):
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
    worst = max if result[dimension].evaluator.dimension.lower_is_better else min
    _, judgment = worst(scored, key=lambda pair: pair[0])
    return f"  {judgment_line(result, judgment)}"


def notes(found: Experiment) -> list[str]:
    warnings, told = [], []
    for treatment in found.treatments:
        open_ = [effect.dimension for effect in treatment.dimensions if effect.verdict == "inconclusive"]
        for finding in treatment.findings:
            if finding.topic in _WARNINGS:
                warnings.append(finding.text)
            elif finding.topic == "basic" and finding.dimension in open_ and found.verdict == "inconclusive":
                told.append(f"Inconclusive in {treatment.arm}: {finding.text}")
        if treatment.verdict in _PASSING:
            told += [f"In {treatment.arm}: {note}" for note in _unsettled(treatment, found.alpha)]
    return warnings + told


def _unsettled(treatment: Treatment, alpha: float) -> list[str]:
    others = treatment.guardrails + treatment.facts
    notes = [undecided(check) for check in others if check.counts and check.verdict == "inconclusive"]
    notes += seen_notes(treatment.basic_checks, alpha)
    if treatment.diagnosis.groups:
        hardest = group_sentence(treatment.diagnosis.groups[0])
        notes.append(f"{hardest} A group that was found decides no verdict; one that is named in slices= does.")
    if treatment.changes:
        notes += change_notes(treatment.changes, treatment.basic_checks)
    return notes
