"""An experiment as lines for the terminal, and as JSON that holds the same words."""

from collections.abc import Sequence
from typing import Any

from ..._model.text import count, one_line
from ..._scoring.lines import judgment_line
from ..._scoring.pairing import judgments_of, some
from ..checks.check import Check
from ..checks.sides import count_users
from ..checks.table import table, telling_checks
from ..checks.text import check_data, movement
from ..checks.verdicts import passes
from ..diagnosis.text import diagnosis_data, diagnosis_lines
from .arms import Arm
from .decision import decision
from .options import ExperimentOptions
from .result import Treatment, verdict_of
from .signals import is_opinion

_REQUESTS = 2


def summary(treatments: Sequence[Treatment], options: ExperimentOptions) -> str:
    return " ".join(decision(one, options).text for one in treatments)


def lines(treatments: Sequence[Treatment], options: ExperimentOptions) -> list[str]:
    """When any treatment failed, only what failed is told in full."""
    all_pass = passes(verdict_of(treatments), options.strict)
    told = []
    for one in treatments:
        told.append(f"{one.name}: {one.verdict}, on {_sizes(one)}.")
        told += filter(None, [decision(one, options).next_step])
        told += [] if all_pass else _caveats(one, options)
        told += table(one.checks, one.arms.control.name, one.name, one.alpha)
        told += _legend(one, options)
        if one.checks and (all_pass or not passes(one.verdict, options.strict)):
            told += diagnosis_lines(one.diagnosis)
            told += [f"  - {finding.text} See {some(finding.examples)}." for finding in one.findings]
            told += _worst(one)
    return told


def notes(treatments: Sequence[Treatment], options: ExperimentOptions) -> list[str]:
    """What a pass must not be silent about."""
    if not passes(verdict_of(treatments), options.strict):
        return []
    return [f"{one.name}: {line}" for one in treatments for line in _caveats(one, options)]


def _sizes(found: Treatment) -> str:
    def of_users(arm: Arm) -> str:
        users = count_users(arm.side.users)
        return f" of {count(users, 'user')}" if users < len(arm.side) else ""

    control, arm = found.arms.control, found.arms.treatment
    own = count(len(arm.side), "request") + of_users(arm)
    return f"{own}, against {len(control.side):,}{of_users(control)} in {control.name}"


def _caveats(found: Treatment, options: ExperimentOptions) -> list[str]:
    """Those that the decision does not hold."""
    text = decision(found, options).text
    others = [one for one in [*found.problems, *found.doubts] if one.text.removesuffix(".") not in text]
    told = [f"Also, {one.text.removesuffix('.')}. {one.remedy}".rstrip() for one in others]
    groups = found.diagnosis.groups
    if groups and not groups[0].is_clear and found.verdict != "regressed":
        told.append(f"Possibly hit: {one_line(groups[0].name)}. That may be chance.")
    return told


def _legend(found: Treatment, options: ExperimentOptions) -> list[str]:
    told = []
    signals = [check.name for check in found.checks if check.kind == "signal" and check.slice is None]
    rates = [name for name in signals if not is_opinion(name)]
    if rates:
        told.append(f"Counted for each item shown: {', '.join(rates)}.")
    unknown = {signal.name for signal in options.signals if not signal.is_named}
    for check in found.shown:
        advice = f" To guard it, say which way is better: {options.spelt('guardrails', {check.name: 'higher'})}"
        told.append(f"{movement(check)}, which decides nothing.{advice if check.name in unknown else ''}")
    return told


def _harmed(found: Treatment) -> list[Check]:
    """For each dimension, the first check that failed."""
    firsts: dict[str, Check] = {}
    for check in found.checks:
        if check.verdict in ("regressed", "worsened") and check.examples:
            firsts.setdefault(check.name, check)
    return list(firsts.values())


def _worst(found: Treatment) -> list[str]:
    told = []
    for check in _harmed(found):
        if check.kind in ("signal", "lists"):
            told.append(f"  Worst on {check.words or check.name}: {some(check.examples[:3])}.")
            continue
        told.append(f"  Worst on {check.name}:")
        for case in check.examples[:_REQUESTS]:
            result = found.arms.treatment.run.results[case]
            worse = 1 if result[check.name].evaluator.dimension.lower_is_better else -1
            scored = [one for one in judgments_of(result, check.name) if one.value is not None]
            told.append(f"  {judgment_line(result, max(scored, key=lambda one: worse * (one.value or 0)))}")
    return told


def to_data(treatments: Sequence[Treatment], options: ExperimentOptions) -> dict[str, Any]:
    first = treatments[0]
    return {
        "verdict": verdict_of(treatments),
        "alpha": first.alpha,
        "paired": first.arms.sides.paired,
        "control": first.arms.control.name,
        "decisions": [decision(one, options)._asdict() for one in treatments],
        "treatments": [_treatment_data(one, options) for one in treatments],
    }


def _treatment_data(found: Treatment, options: ExperimentOptions) -> dict[str, Any]:
    scores = found.arms.sides.new.columns.scores
    specs = [scores[name].spec for name in options.dimensions if name in scores and scores[name].spec.levels]
    best = {spec.name: (spec.low if spec.lower_is_better else spec.high, spec.levels) for spec in specs}
    return {
        "arm": found.name,
        "verdict": found.verdict,
        "goal": found.goal,
        "basic": found.basic,
        "sizes": _sizes(found),
        "caveats": _caveats(found, options),
        "table": [check_data(check, found.alpha) for check in telling_checks(found.checks, found.alpha)],
        "legend": _legend(found, options),
        "scales": [f"On {name}, {level:g} is best: {levels[int(level)]}" for name, (level, levels) in best.items()],
        "checks": [check_data(check, found.alpha) for check in found.checks],
        "diagnosis": diagnosis_data(found.diagnosis),
        "findings": [finding._asdict() for finding in found.findings],
    }
