"""What `recjudge agreement` prints, as text or as JSON."""

from dataclasses import dataclass
from typing import Any

from .._gates.agreement.data import as_data
from .._gates.agreement.result import JudgeStudy, LabelStudy
from .._gates.agreement.text import disagreement_lines, figure_lines, matrix_lines, rater_lines
from .._model.text import count
from .._stats.agreement import Agreement
from .._stats.cuts import CutPoints


@dataclass(frozen=True)
class FittedCuts:
    fit: CutPoints
    #: The judge's table, to paste into pyproject.toml.
    toml: str


@dataclass(frozen=True, kw_only=True)
class DimensionOutput:
    """One dimension's part of the output."""

    dimension: str | None
    title: str
    #: What the rows and the columns of the matrix are called.
    sides: tuple[str, str]
    study: LabelStudy
    #: Besides the study's own.
    notes: list[str]
    #: For files: how many grades were moved into the scale.
    clipped: int | None = None
    #: For a set: the judge's model.
    judge: str | None = None
    fitted: FittedCuts | None = None


def output_data(output: DimensionOutput) -> dict[str, Any]:
    data = {
        "dimension": output.dimension,
        "title": output.title,
        "sides": list(output.sides),
        **as_data(output.study),
        "notes": [*output.study.notes, *output.notes],
    }
    if output.clipped is not None:
        data["clipped"] = output.clipped
    if output.judge is not None:
        data["judge"] = output.judge
    if output.fitted:
        data["fit"] = as_data(output.fitted.fit) | {"toml": output.fitted.toml}
    return data


def output_lines(output: DimensionOutput) -> list[str]:
    study = output.study
    agreement = study.agreement
    title = f"{output.dimension}: {output.title}" if output.dimension else output.title
    lines = [title, f"{count(agreement.n, 'pair')} on the scale {agreement.levels[0]} to {agreement.levels[-1]}"]
    if agreement.n:
        lines += ["", *figure_lines(agreement), *rater_lines(study)]
        lines += ["", *matrix_lines(agreement, *output.sides)]
    if isinstance(study, JudgeStudy) and study.disagreements:
        lines += ["", *disagreement_lines(study)]
    notes = [*study.notes, *output.notes]
    if notes:
        lines += ["", *notes]
    if output.fitted:
        lines += ["", *_fit_lines(output.fitted, agreement)]
    return lines


def _fit_lines(fitted: FittedCuts, present: Agreement) -> list[str]:
    held_out = fitted.fit.held_out
    lines = [f"With fitted cut points, on held-out users or queries ({fitted.fit.folds} folds):"]
    lines += [*figure_lines(held_out), ""]
    if (held_out.kappa_quadratic.value or 0) <= (present.kappa_quadratic.value or 0):
        lines.append("That is no better than the present cut points, unless those were fitted to these labels.")
    lines += ["To use the fitted ones, put this in pyproject.toml:", ""]
    return lines + fitted.toml.split("\n")
