"""A change of evaluator in words."""

from ..._model.settings import review_stem
from ..._model.text import count
from ..._scoring.lines import judgment_line
from ..._scoring.pairing import judgments_of
from ..._scoring.run import BaseRun
from ..checks.text import change, figure, movement
from .evaluator_change import MIN_LABELLED, EvaluatorChange, Moved
from .result import DimensionChange
from .runs import Runs

_MOVED = 5


def evaluator_lines(dimension: DimensionChange, runs: Runs, versions: tuple[str, str]) -> list[str]:
    judge, rejudged = dimension.evaluator, runs.rejudged
    if judge is None or rejudged is None:
        return []
    lines = _parts(dimension, runs) if judge.moved else []
    if judge.rescaled:
        lines.append(
            f"{dimension.dimension} has a new scale, so old and new scores cannot be set against each other or labels."
        )
    if judge.untested:
        lines.append(
            f"The old and the new evaluator agree on all {count(judge.compared, 'score')} of the baseline. "
            f"Only the new one has seen the input of {judge.untested:,} of today's."
        )
    if not judge.moved:
        return lines
    lines.append(f"The new evaluator moved {judge.moved:,} of {count(judge.compared, 'score')}. {_basis(judge)}")
    if judge.constant:
        lines.append("It gives every subject the same score, so it cannot tell a good list from a bad one.")
    if judge.unreviewed:
        lines.append(_how_to_review(judge, rejudged.set, versions))
    if judge.verdict != "held":
        lines += [_moved(dimension.dimension, moved, rejudged) for moved in judge.worst[:_MOVED]]
    return lines


def accepted(dimension: DimensionChange, judge: EvaluatorChange) -> str:
    tested = [f" {movement(check)}." for check in dimension.checks if check.kind == "labels"]
    return f"The evaluator of {dimension.dimension} changed. {_basis(judge)}{''.join(tested)}"


def _parts(dimension: DimensionChange, runs: Runs) -> list[str]:
    name, mean = dimension.dimension, dimension.figure
    if dimension.judge_part is None or mean is None:
        return []
    if not runs.pairing.inputs_changed:
        return [f"The evaluator alone moved the mean of {name} by {change(dimension.judge_part)}."]
    return [
        f"{name} went from {figure(dimension.before, mean)} as recorded to {figure(mean.after, mean)}: "
        f"the lists' part is {change(mean.difference, mean)} and the judge's part "
        f"{change(dimension.judge_part, mean)}."
    ]


def _basis(judge: EvaluatorChange) -> str:
    if judge.basis == "labels":
        return (
            f"It was tested on {count(judge.labelled, 'labelled score')} ({judge.label_source}), of which "
            f"{judge.moved_labelled:,} moved: {judge.improved:,} for the better and {judge.regressed:,} for the worse."
        )
    if not (judge.improved or judge.same or judge.regressed):
        return f"None has a label or a mark{' that still holds' if judge.lapsed else ''}."
    source = f"marks and {judge.label_source}" if judge.moved_labelled else "marks"
    return f"By {source}: {judge.improved:,} improved, {judge.same:,} same, {judge.regressed:,} regressed."


def _how_to_review(judge: EvaluatorChange, set_name: str, versions: tuple[str, str]) -> str:
    old, new = versions
    why, labelling = "Lower scores are not worse scores", f"label {MIN_LABELLED} or more, some of these among them,"
    if judge.basis == "labels":
        why, labelling = "Those labels cannot show that it is no worse", "label more, at every level,"
    lapsed = f" The marks of {judge.lapsed:,} have lapsed, as the judgments changed." if judge.lapsed else ""
    return (
        f"{why}, so {count(judge.unreviewed, 'moved score')} must be checked.{lapsed} "
        f"Run `recjudge review {old} {new}` to mark them in reviews/{review_stem(old, new)}/, "
        f"or {labelling} in labels/{set_name}.csv."
    )


def _moved(name: str, moved: Moved, rejudged: BaseRun) -> str:
    result = rejudged.results[moved.case]
    judgment = next(one for one in judgments_of(result, name) if one.item == moved.item)
    basis = ""
    if moved.label is not None:
        basis = f", label {moved.label:.3g}"
    elif moved.mark:
        basis = f", {moved.mark}"
    return f"  was {moved.before:.3g}{basis}:{judgment_line(result, judgment)}"
