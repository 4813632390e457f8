"""What a judge can learn from: a set's labels, or the scores that a version recorded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from .._api.kappa import labelled_requests
from .._api.labelled_set import in_recorded_language, requests_of, usual_evaluator, version_labelled
from .._dimensions.rubric import RubricDimension
from .._files.labels import load_labels
from .._judges.trained.inputs import Parts, input_fingerprint, parts_of
from .._model.errors import InputError
from .._model.evaluator import JudgeSpec
from .._model.judgment import Judgment
from .._model.labels import Label
from .._model.ports import RubricInput
from .._model.request import Request, cluster_of
from .._model.text import count
from .._project.options import Options
from .._project.plans import make_plan
from .._project.project import Project
from .._rubrics.evidence import subjects
from .._rubrics.prompts import within
from .._scoring.labelled import by_raters, current_labels, of_dimension
from .._scoring.run import BaseRun
from .._versions.versions import read_history


@dataclass(frozen=True, kw_only=True)
class ScoredInput:
    """One distinct input. `request` and `item` say where it was first met."""

    input: str
    parts: Parts
    request: Request
    item: str | None
    cluster: str
    labels: Sequence[Label] = ()
    #: The teacher's judgment of it.
    taught: Judgment | None = None

    @property
    def scores(self) -> list[int]:
        """What it is trained to give."""
        if self.taught:
            return [round(self.taught.score or 0)]
        return [label.score for label in self.labels]

    @property
    def target(self) -> float:
        level = fmean(self.scores)
        detail = self.taught.detail if self.taught else None
        if not detail or "expected" not in detail:
            return level
        # The teacher's doubt is worth learning, but its cut points may have put the level far from the expectation.
        return float(min(max(detail["expected"], level - 0.5), level + 0.5))


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    set: str
    dimension: RubricDimension
    examples: Sequence[ScoredInput]
    teacher: JudgeSpec | None = None
    #: What was left out.
    notes: Sequence[str]


def from_labels(
    project: Project, set_name: str, dimension: str, version: str | None, raters: Sequence[str] | None
) -> TrainingSet:
    rubric = _rubric(project, usual_evaluator(project, set_name, dimension).dimension)
    labels = of_dimension(load_labels(project.config.golden, set_name), rubric.name)
    if not labels:
        raise InputError(
            f"{set_name} has no labels for {rubric.name}. `recjudge review` writes a page for labelling, and "
            "--from VERSION learns from an LLM's recorded scores instead."
        )
    labels = by_raters(labels, raters)
    version = version or version_labelled(project, set_name, labels)
    requests = labelled_requests(requests_of(project, set_name, version), labels)
    # A dry run gives each subject's input, to which labels are bound, and asks no judge.
    with Project(project.config, Options(dry_run=True)) as dry:
        run = dry.evaluate(make_plan(dry, requests, [rubric], judge="embedded", name=set_name))
    current, stale, absent = current_labels(run, rubric.name, labels, _history(project, set_name, version))

    examples, settled = [], 0
    rubric_inputs = _rubric_inputs(rubric, requests)
    for labelled in current:
        rubric_input = rubric_inputs.get((labelled.request.id, labelled.judgment.position))
        if rubric_input is None:
            settled += len(labelled.labels)
        else:
            examples.append(
                replace(_example(rubric_input, labelled.request, labelled.judgment), labels=labelled.labels)
            )
    left_out = {
        "for input that may have changed since": len(stale),
        "for requests or items that are not in the set": len(absent),
        "where a rule decides, or evidence is missing": settled,
    }
    notes = [f"Left out: {count(n, 'label')} {why}." for why, n in left_out.items() if n]
    return TrainingSet(set=set_name, dimension=rubric, examples=_distinct(examples), notes=notes)


def from_teacher(
    project: Project, set_name: str, dimension: str, version: str, raters: Sequence[str] | None
) -> TrainingSet:
    """The set's labels, where it has any, go with the examples to measure the result, and are not learnt."""
    run = project.version(version, set_name)
    name = dimension.partition(":")[0]
    evaluator = run.evaluator(name)
    rubric = _rubric(project, in_recorded_language(dimension, evaluator))
    if rubric.spec.fingerprint != evaluator.dimension.fingerprint:
        raise InputError(f"{version} holds scores for another wording of {name}. Record it again with today's rubric.")
    if evaluator.judge is None or evaluator.judge.backend == "trained":
        raise InputError(f"{version} holds no LLM's scores for {name}. Name the version that the teacher recorded.")

    labels = by_raters(of_dimension(load_labels(project.config.golden, set_name), name), raters)
    current, _, _ = current_labels(run, name, labels, [run])
    labels_of = {labelled.subject: labelled.labels for labelled in current}
    rubric_inputs = _rubric_inputs(rubric, [result.request for result in run])
    examples, unscored = [], 0
    for judgment in run[name].judgments:
        rubric_input = rubric_inputs.get((judgment.case, judgment.position))
        if rubric_input is None or judgment.draw is not None:
            continue
        if judgment.value is None:
            unscored += 1
            continue
        example = _example(rubric_input, run.results[judgment.case].request, judgment)
        examples.append(replace(example, taught=judgment, labels=labels_of.get((judgment.case, judgment.item), ())))
    notes = [f"Left out: {count(unscored, 'judgment')} that the teacher did not score."] if unscored else []
    return TrainingSet(
        set=set_name, dimension=rubric, examples=_distinct(examples), teacher=evaluator.judge, notes=notes
    )


def _rubric(project: Project, name: str) -> RubricDimension:
    dimension = project.dimension(name)
    if not isinstance(dimension, RubricDimension):
        raise InputError(f"{name} is computed by code and asks no judge. Name a dimension that has a rubric.")
    return dimension


def _history(project: Project, set_name: str, version: str | None) -> Sequence[BaseRun]:
    if version is None:
        return read_history(project.config.golden, [set_name])
    return [project.version(version, set_name)]


def _rubric_inputs(
    dimension: RubricDimension, requests: Iterable[Request]
) -> dict[tuple[str, int | None], RubricInput]:
    """By request and position, what a judge would be shown. What code settles is shown to none."""
    rubric = dimension.rubric
    rubric_inputs = {}
    for request in requests:
        for subject, settled in zip(subjects(rubric, request), dimension.settled(request), strict=True):
            if "status" not in settled:
                shown, _ = within(rubric.limits, subject.evidence)
                rubric_inputs[request.id, subject.position] = RubricInput(
                    dimension.spec, rubric, shown, settled["features"]
                )
    return rubric_inputs


def _example(rubric_input: RubricInput, request: Request, judgment: Judgment) -> ScoredInput:
    fingerprint, parts = input_fingerprint(rubric_input), parts_of(rubric_input)
    paths = rubric_input.rubric.paths
    # What is held out is what will be new in use: a user, a query or, for a rubric that sees neither, an item.
    if any(path.startswith("user.") for path in paths):
        cluster = cluster_of(request)
    elif "query" in paths and request.query:
        cluster = f"query:{' '.join(request.query.casefold().split())}"
    elif judgment.item is not None:
        cluster = f"item:{parts.subjects or fingerprint}"
    else:
        cluster = cluster_of(request)
    return ScoredInput(input=fingerprint, parts=parts, request=request, item=judgment.item, cluster=cluster)


def _distinct(examples: Iterable[ScoredInput]) -> list[ScoredInput]:
    """An input that many requests show is one example, or it would be tested on where it had been learnt."""
    by_input = defaultdict(list)
    for example in sorted(examples, key=lambda example: (example.input, example.cluster)):
        by_input[example.input].append(example)
    merged = []
    for alike in by_input.values():
        labels = {(label.rater, label.score, label.train_only): label for one in alike for label in one.labels}
        merged.append(replace(alike[0], labels=list(labels.values())))
    return merged
