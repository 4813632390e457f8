"""The judge that a team has now, on the examples of a new one."""

from collections.abc import Mapping, Sequence

from .._model.errors import RecjudgeError
from .._model.judgment import Judgment
from .._model.learnt import TAUGHT_BY, TRAINED_ON
from .._model.text import one_line
from .._project.plans import make_plan
from .._project.project import Project
from .._stats.cuts import fit_cuts, grade
from .examples import TrainingSet
from .trainer import HeldOut
from .validation import Levels, OtherJudge


def current_judges(
    project: Project, name: str, training_set: TrainingSet, held_out: HeldOut
) -> tuple[list[OtherJudge], list[str]]:
    """The judge as it is and, if it has cut points, with those fitted. Where it cannot take part, a note says why."""
    try:
        judge = project.judge(name)
        if training_set.teacher and judge.spec.fingerprint == training_set.teacher.fingerprint:
            return [], []
        if training_set.teacher and not judge.abilities.local:
            return [], [f"The judge {name} was not compared, since it would have to be paid for every input."]
        judgments = _judgments(project, name, training_set)
    except RecjudgeError as error:
        return [], [f"The judge {name} could not be compared: {one_line(str(error), 300)}"]

    scored = {index: judgment for index, judgment in judgments.items() if judgment.value is not None}
    unseen = {index: judgment for index, judgment in scored.items() if not _was_learnt(judgment)}
    if not scored:
        reason = next(iter(judgments.values())).reason
        return [], [f"The judge {name} scored none of these inputs: {one_line(reason, 300)}."]
    if not unseen:
        return [], [f"The judge {name} was trained on these very inputs. To compare with another, add --judge."]

    levels = {index: round(judgment.score or 0) for index, judgment in unseen.items()}
    others = [OtherJudge(f"{name}, as it is", levels, f"Keep {name}.")]
    if training_set.teacher is None and judge.spec.backend != "trained":
        fitted = _with_fitted_cuts(unseen, training_set, held_out.parts)
        command = (
            f"recjudge agreement {training_set.set} --dimension {training_set.dimension.name} --judge {name} --fit"
        )
        others.append(OtherJudge(f"{name}, with fitted cuts", fitted, f"Use those: `{command}`."))
    return others, []


def _judgments(project: Project, name: str, training_set: TrainingSet) -> dict[int, Judgment]:
    requests = {example.request.id: example.request for example in training_set.examples}
    plan = make_plan(project, list(requests.values()), [training_set.dimension], judge=name, name=training_set.set)
    by_subject: dict[tuple[str, str | None], Judgment] = {}
    for judgment in project.evaluate(plan).judgments:
        by_subject.setdefault((judgment.case, judgment.item), judgment)
    return {index: by_subject[example.request.id, example.item] for index, example in enumerate(training_set.examples)}


def _was_learnt(judgment: Judgment) -> bool:
    detail = judgment.detail or {}
    return TRAINED_ON in detail or TAUGHT_BY in detail


def _with_fitted_cuts(
    judgments: Mapping[int, Judgment], training_set: TrainingSet, parts: Sequence[Sequence[int]]
) -> Levels:
    """Each part is graded with cut points that were fitted to the rest."""
    values = {}
    for index, judgment in judgments.items():
        detail = judgment.detail or {}
        value = detail.get("expected", detail.get("similarity"))
        if value is not None:
            values[index] = value
    scale = sorted(training_set.dimension.rubric.levels)
    levels = {}
    for part in parts:
        rest = sorted(values.keys() - set(part))
        graded = [(values[index], score) for index in rest for score in training_set.examples[index].scores]
        if not graded:
            continue
        cuts = fit_cuts([value for value, _ in graded], [score for _, score in graded], scale)
        levels.update({index: grade(values[index], cuts, scale) for index in part if index in values})
    return levels
