"""From examples to a judge in a folder, and to what is known of how good it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from .._judges.embedded.calibration import CROSS_ENCODER, MULTILINGUAL_ENCODER
from .._judges.embedded.encoder import Encoder
from .._judges.embedded.folders import content_fingerprint, folder_of
from .._judges.trained.features import TextEncoder, describe, open_encoder
from .._judges.trained.spelling import CharacterEncoder
from .._judges.trained.stored import CHARACTERS, StoredJudge
from .._model.errors import InputError
from .._model.judge_settings import DEFAULT_ENCODER
from .._model.labels import Label
from .._model.ports import Fault
from .._model.text import count
from .._project.project import Project
from .._scoring.labelled import provenance
from .examples import ScoredInput, TrainingSet
from .fitting import TrainingExample
from .present import current_judges
from .saving import save_judge
from .trainer import HeldOut, Trainer, hold_out
from .validation import OtherJudge, Reference, Validation

_FEWEST_EXAMPLES = 20
#: One to hold out, and two more, so that the fit can hold one out in turn.
_FEWEST_CLUSTERS = 3
#: Where the default encoder cannot read more than this share of the inputs, they are read by their characters.
_MOST_UNREADABLE = 0.1


@dataclass(frozen=True, kw_only=True)
class Training:
    folder: Path
    judge: StoredJudge
    #: Against what it learnt from.
    validation: Validation
    #: Against labels, or people's labels, where a model taught it.
    second_validation: Validation | None
    notes: Sequence[str]


def train(
    project: Project, training_set: TrainingSet, folder: Path, *, present: str, model: str | None, fine_tune: bool
) -> Training:
    """`model` is the encoder or, with `fine_tune`, the model to tune. `present` names the judge to compare with."""
    _check_enough(training_set)
    if fine_tune and not (find_spec("torch") and find_spec("transformers")):
        raise InputError("--fine-tune needs an extra. Install pytest-recjudge[sentence-transformers].")
    try:
        encoder, training_set = _readable(project, training_set, None if fine_tune else model)
        _check_enough(training_set)
        to_tune = _model_to_tune(project, training_set, model, encoder) if fine_tune else None
        trainer = Trainer(min(training_set.dimension.rubric.levels), to_tune, project.options.progress)
        encoded = _encoded(training_set.examples, encoder)
        held_out = hold_out(trainer, encoded)
        head, tuned = trainer.learn(encoded)
    except Fault as fault:
        raise InputError(f"{fault}.") from None

    # Before anything is written, since the present judge may be the one that is replaced.
    others, notes = current_judges(project, present, training_set, held_out)
    if tuned:
        others.append(OtherJudge("without fine-tuning", held_out.head_levels, "Train it without --fine-tune."))
    validation, second_validation = _validations(training_set, held_out, others)

    encoder_folder = folder_of(encoder.name, project.config.root) if encoder.name != CHARACTERS else None
    judge = StoredJudge(
        dimension=training_set.dimension.name,
        rubric=training_set.dimension.spec.fingerprint,
        trained_on=_trained_on(training_set),
        teacher=training_set.teacher.fingerprint if training_set.teacher else None,
        encoder=encoder.pinned_name if isinstance(encoder, Encoder) else encoder.name,
        encoder_content=content_fingerprint(encoder_folder) if encoder_folder else None,
        least_familiar=held_out.least_familiar,
        head=head.stored(),
        inputs=[example.input for example in training_set.examples],
    )
    judge = save_judge(folder, judge, tuned)
    notes = [*training_set.notes, *notes, *_caveats(training_set, head.levels)]
    return Training(folder=folder, judge=judge, validation=validation, second_validation=second_validation, notes=notes)


def _encoded(examples: Sequence[ScoredInput], encoder: TextEncoder) -> list[TrainingExample]:
    descriptions = describe([example.parts for example in examples], encoder)
    return [
        TrainingExample(description, example.scores, example.target, example.cluster)
        for description, example in zip(descriptions, examples, strict=True)
    ]


def _check_enough(training_set: TrainingSet) -> None:
    examples = training_set.examples
    remedy = "Record a larger or more varied set." if training_set.teacher else "Label more of the set."
    levels = {score for example in examples for score in example.scores}
    clusters = {example.cluster for example in examples}
    if len(examples) < _FEWEST_EXAMPLES:
        problem = f"{count(len(examples), 'distinct input')} to learn from, and training takes {_FEWEST_EXAMPLES}"
    elif len(levels) < 2:
        problem = f"only the level {levels.pop()} to learn from, and training takes two"
    elif len(clusters) < _FEWEST_CLUSTERS:
        found = count(len(clusters), "user or query", "users or queries")
        problem = f"{found} to learn from, and it takes {_FEWEST_CLUSTERS} to hold some out"
    else:
        return
    raise InputError(
        f"{training_set.set} has, for {training_set.dimension.name}, {problem}. {remedy}", *training_set.notes
    )


def _readable(project: Project, training_set: TrainingSet, name: str | None) -> tuple[TextEncoder, TrainingSet]:
    """The encoder, and the material without what it cannot read."""
    encoder = open_encoder(name or DEFAULT_ENCODER, project.store, project.config.root)
    if isinstance(encoder, Encoder) and encoder.model.cross_encoder:
        raise InputError(f"{name} is a cross-encoder. Add --fine-tune to tune it, or name a sentence encoder.")
    unreadable = encoder.unreadable(text for example in training_set.examples for text in example.parts.texts)
    readable = [example for example in training_set.examples if unreadable.isdisjoint(example.parts.texts)]
    lost = len(training_set.examples) - len(readable)
    if not lost:
        return encoder, training_set
    if name is None and lost > _MOST_UNREADABLE * len(training_set.examples):
        note = (
            f"{encoder.name} cannot read these texts, so the judge goes by their characters. With the "
            f"sentence-transformers extra, --encoder {MULTILINGUAL_ENCODER} also knows their meaning."
        )
        return CharacterEncoder(), replace(training_set, notes=[*training_set.notes, note])
    note = f"Left out: {count(lost, 'input')} that {encoder.name} cannot read. --encoder {CHARACTERS} reads any script."
    return encoder, replace(training_set, examples=readable, notes=[*training_set.notes, note])


def _model_to_tune(project: Project, training_set: TrainingSet, name: str | None, encoder: TextEncoder) -> str:
    if not any(example.parts.subjects for example in training_set.examples):
        raise InputError(f"{training_set.dimension.name} shows its judge no text to tune on. Leave out --fine-tune.")
    if name:
        return str(folder_of(name, project.config.root) or name)
    return MULTILINGUAL_ENCODER if encoder.name == CHARACTERS else CROSS_ENCODER


def _validations(
    training_set: TrainingSet, held_out: HeldOut, others: Sequence[OtherJudge]
) -> tuple[Validation, Validation | None]:
    examples = training_set.examples
    clusters = [example.cluster for example in examples]
    scale = sorted(training_set.dimension.rubric.levels)
    measuring = [[label for label in example.labels if not label.train_only] for example in examples]
    by_people = [[label for label in labels if label.source == "human"] for labels in measuring]

    def against(labels: Sequence[Sequence[Label]], others: Sequence[OtherJudge]) -> Validation:
        scores = [[label.score for label in own] for own in labels]
        name = provenance(label for own in labels for label in own)
        return Reference(name, scores, clusters, scale).validation(held_out.levels, others)

    if training_set.teacher is None:
        first = against(measuring, others)
        mixed = any(by_people) and by_people != measuring
        return first, against(by_people, others) if mixed else None

    taught = [example.scores for example in examples]
    first = Reference(f"its teacher, {training_set.teacher.model}", taught, clusters, scale).validation(
        held_out.levels, others
    )
    if not any(measuring):
        return first, None
    teacher_levels = {index: scores[0] for index, scores in enumerate(taught)}
    teacher = OtherJudge("its teacher", teacher_levels, f"Keep {training_set.teacher.name} where you can afford it.")
    return first, against(by_people if any(by_people) else measuring, [teacher, *others])


def _trained_on(training_set: TrainingSet) -> str:
    if training_set.teacher:
        return f"{len(training_set.examples):,} scores by the model {training_set.teacher.model}"
    labels = [label for example in training_set.examples for label in example.labels]
    return f"{len(labels):,} {provenance(labels)}"


def _caveats(training_set: TrainingSet, learnt_levels: Sequence[int]) -> list[str]:
    notes = []
    unseen = [str(level) for level in training_set.dimension.rubric.levels if level not in learnt_levels]
    if unseen:
        notes.append(f"No example has the level {' or '.join(unseen)}, so this judge never gives it.")
    if training_set.teacher is None:
        notes.append("assert_kappa leaves out the labels that it was trained on. Label a fresh sample to gate on.")
    return notes
