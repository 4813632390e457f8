"""`recjudge agreement --fit`: the cut points that suit the labels best, as a table to paste."""

import json
from typing import Any

from .._model.errors import InputError
from .._model.evaluator import Evaluator
from .._model.judge_settings import JudgeSettings
from .._scoring.labelled import Joined
from .._stats.cuts import Graded, fit_and_test
from .agreement_output import FittedCuts


def fit_judge(joined: Joined, evaluator: Evaluator, name: str, settings: JudgeSettings) -> FittedCuts:
    spec = evaluator.dimension
    if settings.kind == "embedded":
        cut_on = "similarity"
        cuts_for = (spec.rubric or {}).get("similarity") or spec.name
    elif settings.reading == "probabilities":
        cut_on = "expected"
        cuts_for = spec.name
    else:
        raise InputError(
            f"The judge {name} has no cut points to fit. Add --judge embedded, "
            'or name an LLM that has reading = "probabilities".'
        )

    graded = []
    for labelled in joined.scored:
        detail = labelled.judgment.detail or {}
        if cut_on in detail:
            graded += [Graded(detail[cut_on], label.score, labelled.cluster) for label in labelled.labels]
    if not graded:
        raise InputError(f"The judge {name} scored nothing labelled for {spec.name}. Choose another --dimension.")
    fit = fit_and_test(graded, spec.levels)
    if fit is None:
        raise InputError(
            "Cut points need labels at two levels or more, from two users or queries or more, so that some can be "
            "held out. Label more of the set."
        )

    # The whole table, so that pasting it over the present one loses nothing.
    table = settings.model_dump(mode="json", exclude_unset=True)
    cuts = {**table.pop("cuts", {}), cuts_for: fit.cuts}
    lines = [f"[tool.recjudge.judges.{_key(name)}]"]
    lines += [f"{key} = {_toml(value)}" for key, value in table.items()]
    lines += [f"cuts.{_key(key)} = {points}" for key, points in cuts.items()]
    return FittedCuts(fit, "\n".join(lines))


def _key(name: str) -> str:
    return name if name.isidentifier() and name.isascii() else _toml(name)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        entries = [f"{_key(key)} = {_toml(inner)}" for key, inner in value.items()]
        return "{ " + ", ".join(entries) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
