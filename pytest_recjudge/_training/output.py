"""What `recjudge train` prints, as text or as JSON."""

from typing import Any

from .._gates.agreement.data import agreement_data, ends
from .._gates.agreement.text import matrix_lines, signed, with_interval
from .._model.text import count, shown
from .training import Training
from .validation import Validation


def training_lines(training: Training) -> list[str]:
    judge, name = training.judge, training.folder.name
    lines = [f"Wrote {shown(training.folder)}: a judge of {judge.dimension}, trained on {judge.trained_on}."]
    for validation in filter(None, [training.validation, training.second_validation]):
        if validation.agreement.n:
            lines += ["", *_validation_lines(validation, name)]
    if training.validation.agreement.n:
        rows = "teacher" if judge.teacher else "labels"
        lines += ["", *matrix_lines(training.validation.agreement, rows, name)]
    lines += ["", _advice(training.validation, name)]
    second = training.second_validation
    if second and second.verdict in ("no better", "no better than chance"):
        lines.append(f"Against {second.reference}: {_advice(second, name)}")
    return [*lines, *training.notes]


def _validation_lines(validation: Validation, name: str) -> list[str]:
    agreement = validation.agreement
    clusters = count(agreement.clusters, "held-out user, query or item", "held-out users, queries or items")
    width = max(len(title) for title in [name, *(comparison.name for comparison in validation.comparisons)])
    lines = [
        f"Quadratic kappa with {validation.reference}, on {count(agreement.n, 'pair')} from {clusters}:",
        f"  {name:<{width}}  {with_interval(agreement.kappa_quadratic)}",
    ]
    for comparison in validation.comparisons:
        line = f"  {comparison.name:<{width}}  {with_interval(comparison.agreement.kappa_quadratic)}"
        if comparison.agreement.n < agreement.n:
            line += f", on the {comparison.agreement.n:,} that it scored"
        lines.append(line)
    return lines


def _advice(validation: Validation, name: str) -> str:
    verdict, comparison = validation.verdict, validation.strongest
    use = f"To use it: pytest --recjudge-judge={name}"
    if verdict == "unmeasured":
        return f"Nothing shows how good {name} is. That takes a random sample of labels, at two levels or more."
    if verdict == "no better than chance":
        return f"{name} is not shown to be better than chance. Do not gate on it; give it more examples."
    if comparison is None:
        return f"{name} is better than chance, and there is no other judge to compare it with. {use}"
    lead = signed(comparison.lead)
    if verdict == "no better":
        return f"{name} is no better than {comparison.name}: {lead}. {comparison.advice}"
    if verdict == "perhaps better":
        return f"{name} is ahead of {comparison.name}, though that may be chance: {lead}. {use}"
    return f"{name} is better than {comparison.name}: {lead}. {use}"


def training_data(training: Training) -> dict[str, Any]:
    judge, second = training.judge, training.second_validation
    return {
        "format": 1,
        "name": training.folder.name,
        "dimension": judge.dimension,
        "trained_on": judge.trained_on,
        "encoder": judge.encoder,
        "held_out": _validation_data(training.validation),
        "against_labels": _validation_data(second) if second else None,
        "notes": list(training.notes),
    }


def _validation_data(validation: Validation) -> dict[str, Any]:
    comparisons = []
    for comparison in validation.comparisons:
        lead = {"lead": comparison.lead.value, "lead_interval": ends(comparison.lead)}
        comparisons.append({"name": comparison.name, **lead, **agreement_data(comparison.agreement)})
    return {
        "reference": validation.reference,
        "verdict": validation.verdict,
        **agreement_data(validation.agreement),
        "rivals": comparisons,
    }
