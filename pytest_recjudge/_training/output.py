"""What `recjudge train` prints, as text or as JSON."""

from typing import Any

from .._files.reading import shown
from .._gates.agreement.data import agreement_data, ends
from .._gates.agreement.text import matrix_lines, signed, with_interval
from .._model.text import count
from .training import Training
from .trial import Trial


def training_lines(training: Training) -> list[str]:
    judge, name = training.judge, training.folder.name
    lines = [f"Wrote {shown(training.folder)}: a judge of {judge.dimension}, trained on {judge.trained_on}."]
    for trial in filter(None, [training.trial, training.second_trial]):
        if trial.agreement.n:
            lines += ["", *_trial_lines(trial, name)]
    if training.trial.agreement.n:
        rows = "teacher" if judge.teacher else "labels"
        lines += ["", *matrix_lines(training.trial.agreement, rows, name)]
    lines += ["", _advice(training.trial, name)]
    second = training.second_trial
    if second and second.verdict in ("no better", "no better than chance"):
        lines.append(f"Against {second.reference}: {_advice(second, name)}")
    return [*lines, *training.notes]


def _trial_lines(trial: Trial, name: str) -> list[str]:
    agreement = trial.agreement
    clusters = count(agreement.clusters, "held-out user, query or item", "held-out users, queries or items")
    width = max(len(title) for title in [name, *(rival.name for rival in trial.rivals)])
    lines = [
        f"Quadratic kappa with {trial.reference}, on {count(agreement.n, 'pair')} from {clusters}:",
        f"  {name:<{width}}  {with_interval(agreement.kappa_quadratic)}",
    ]
    for rival in trial.rivals:
        line = f"  {rival.name:<{width}}  {with_interval(rival.agreement.kappa_quadratic)}"
        if rival.agreement.n < agreement.n:
            line += f", on the {rival.agreement.n:,} that it scored"
        lines.append(line)
    return lines


def _advice(trial: Trial, name: str) -> str:
    verdict, rival = trial.verdict, trial.strongest
    use = f"To use it: pytest --recjudge-judge={name}"
    if verdict == "unmeasured":
        return f"Nothing shows how good {name} is. That takes a random sample of labels, at two levels or more."
    if verdict == "no better than chance":
        return f"{name} is not shown to be better than chance. Do not gate on it; give it more examples."
    if rival is None:
        return f"{name} is better than chance, and there is no other judge to compare it with. {use}"
    lead = signed(rival.lead)
    if verdict == "no better":
        return f"{name} is no better than {rival.name}: {lead}. {rival.advice}"
    if verdict == "perhaps better":
        return f"{name} is ahead of {rival.name}, though that may be chance: {lead}. {use}"
    return f"{name} is better than {rival.name}: {lead}. {use}"


def training_data(training: Training) -> dict[str, Any]:
    judge, second = training.judge, training.second_trial
    return {
        "format": 1,
        "name": training.folder.name,
        "dimension": judge.dimension,
        "trained_on": judge.trained_on,
        "encoder": judge.encoder,
        "held_out": _trial_data(training.trial),
        "against_labels": _trial_data(second) if second else None,
        "notes": list(training.notes),
    }


def _trial_data(trial: Trial) -> dict[str, Any]:
    rivals = []
    for rival in trial.rivals:
        lead = {"lead": rival.lead.value, "lead_interval": ends(rival.lead)}
        rivals.append({"name": rival.name, **lead, **agreement_data(rival.agreement)})
    return {"reference": trial.reference, "verdict": trial.verdict, **agreement_data(trial.agreement), "rivals": rivals}
