"""From examples to a judge in a folder, and to what is known of how good it is."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from .._files.writing import write_text
from .._judges.embedded.calibration import CROSS_ENCODER, MULTILINGUAL_ENCODER
from .._judges.embedded.encoder import Encoder
from .._judges.embedded.folders import content_fingerprint, folder_of
from .._judges.trained.cross_encoder import CrossEncoder
from .._judges.trained.features import TextEncoder, describe, open_encoder
from .._judges.trained.spelling import CHARACTERS, CharacterEncoder
from .._judges.trained.stored import JUDGE_FILE, TUNED_FOLDER, StoredJudge
from .._model.errors import InputError
from .._model.judge_settings import DEFAULT_ENCODER
from .._model.labels import Label
from .._model.ports import Fault
from .._model.text import count
from .._project.project import Project
from .._scoring.labelled import provenance
from .examples import Example, Material
from .fitting import Lesson
from .learner import HeldOut, Learner, hold_out
from .present import present_contenders
from .trial import Contender, Reference, Trial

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
    trial: Trial
    #: Against labels, or people's labels, where a model taught it.
    second_trial: Trial | None
    notes: Sequence[str]


def train(
    project: Project, material: Material, folder: Path, *, present: str, model: str | None, fine_tune: bool
) -> Training:
    """`model` is the encoder or, with `fine_tune`, the model to tune. `present` names the judge to compare with."""
    _check_enough(material)
    if fine_tune and not (find_spec("torch") and find_spec("transformers")):
        raise InputError("--fine-tune needs an extra. Install pytest-recjudge[sentence-transformers].")
    try:
        encoder, material = _readable(project, material, None if fine_tune else model)
        _check_enough(material)
        to_tune = _model_to_tune(project, material, model, encoder) if fine_tune else None
        learner = Learner(min(material.dimension.rubric.levels), to_tune, project.options.progress)
        lessons = lessons_of(material.examples, encoder)
        held_out = hold_out(learner, lessons)
        head, tuned = learner.learn(lessons)
    except Fault as fault:
        raise InputError(f"{fault}.") from None

    # Before anything is written, since the present judge may be the one that is replaced.
    contenders, notes = present_contenders(project, present, material, held_out)
    if tuned:
        contenders.append(Contender("without fine-tuning", held_out.head_levels, "Train it without --fine-tune."))
    trial, second_trial = _trials(material, held_out, contenders)

    encoder_folder = folder_of(encoder.name, project.config.root) if encoder.name != CHARACTERS else None
    judge = StoredJudge(
        dimension=material.dimension.name,
        rubric=material.dimension.spec.fingerprint,
        trained_on=_trained_on(material),
        teacher=material.teacher.fingerprint if material.teacher else None,
        encoder=encoder.name,
        encoder_content=content_fingerprint(encoder_folder) if encoder_folder else None,
        tuned_content=_replace_tuned(folder / TUNED_FOLDER, tuned),
        least_familiar=held_out.least_familiar,
        head=head.stored(),
        inputs=[example.input for example in material.examples],
    )
    write_text(folder / JUDGE_FILE, judge.model_dump_json(indent=1, exclude_none=True) + "\n")
    notes = [*material.notes, *notes, *_caveats(material, head.levels)]
    return Training(folder=folder, judge=judge, trial=trial, second_trial=second_trial, notes=notes)


def lessons_of(examples: Sequence[Example], encoder: TextEncoder) -> list[Lesson]:
    descriptions = describe([example.parts for example in examples], encoder)
    return [
        Lesson(description, example.scores, example.target, example.cluster)
        for description, example in zip(descriptions, examples, strict=True)
    ]


def _check_enough(material: Material) -> None:
    examples = material.examples
    remedy = "Record a larger or more varied set." if material.teacher else "Label more of the set."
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
    raise InputError(f"{material.set} has, for {material.dimension.name}, {problem}. {remedy}", *material.notes)


def _readable(project: Project, material: Material, name: str | None) -> tuple[TextEncoder, Material]:
    """The encoder, and the material without what it cannot read."""
    encoder = open_encoder(name or DEFAULT_ENCODER, project.store, project.config.root)
    if isinstance(encoder, Encoder) and encoder.model.cross_encoder:
        raise InputError(f"{name} is a cross-encoder. Add --fine-tune to tune it, or name a sentence encoder.")
    unreadable = encoder.unreadable(text for example in material.examples for text in example.parts.texts)
    readable = [example for example in material.examples if unreadable.isdisjoint(example.parts.texts)]
    lost = len(material.examples) - len(readable)
    if not lost:
        return encoder, material
    if name is None and lost > _MOST_UNREADABLE * len(material.examples):
        note = (
            f"{encoder.name} cannot read these texts, so the judge goes by their characters. With the "
            f"sentence-transformers extra, --encoder {MULTILINGUAL_ENCODER} also knows their meaning."
        )
        return CharacterEncoder(), replace(material, notes=[*material.notes, note])
    note = f"Left out: {count(lost, 'input')} that {encoder.name} cannot read. --encoder {CHARACTERS} reads any script."
    return encoder, replace(material, examples=readable, notes=[*material.notes, note])


def _model_to_tune(project: Project, material: Material, name: str | None, encoder: TextEncoder) -> str:
    if not any(example.parts.subjects for example in material.examples):
        raise InputError(f"{material.dimension.name} shows its judge no text to tune on. Leave out --fine-tune.")
    if name:
        return str(folder_of(name, project.config.root) or name)
    return MULTILINGUAL_ENCODER if encoder.name == CHARACTERS else CROSS_ENCODER


def _trials(material: Material, held_out: HeldOut, contenders: Sequence[Contender]) -> tuple[Trial, Trial | None]:
    examples = material.examples
    clusters = [example.cluster for example in examples]
    scale = sorted(material.dimension.rubric.levels)
    measuring = [[label for label in example.labels if not label.train_only] for example in examples]
    by_people = [[label for label in labels if label.source == "human"] for labels in measuring]

    def against(labels: Sequence[Sequence[Label]], others: Sequence[Contender]) -> Trial:
        scores = [[label.score for label in own] for own in labels]
        name = provenance(label for own in labels for label in own)
        return Reference(name, scores, clusters, scale).trial(held_out.levels, others)

    if material.teacher is None:
        first = against(measuring, contenders)
        mixed = any(by_people) and by_people != measuring
        return first, against(by_people, contenders) if mixed else None

    taught = [example.scores for example in examples]
    first = Reference(f"its teacher, {material.teacher.model}", taught, clusters, scale).trial(
        held_out.levels, contenders
    )
    if not any(measuring):
        return first, None
    teacher_levels = {index: scores[0] for index, scores in enumerate(taught)}
    teacher = Contender("its teacher", teacher_levels, f"Keep {material.teacher.name} where you can afford it.")
    return first, against(by_people if any(by_people) else measuring, [teacher, *contenders])


def _trained_on(material: Material) -> str:
    if material.teacher:
        return f"{len(material.examples):,} scores by the model {material.teacher.model}"
    labels = [label for example in material.examples for label in example.labels]
    return f"{len(labels):,} {provenance(labels)}"


def _replace_tuned(folder: Path, tuned: CrossEncoder | None) -> str | None:
    """The fingerprint of what is then in the folder."""
    if folder.is_dir():
        shutil.rmtree(folder)
    if tuned is None:
        return None
    tuned.save(folder)
    return content_fingerprint(folder)


def _caveats(material: Material, learnt_levels: Sequence[int]) -> list[str]:
    notes = []
    unseen = [str(level) for level in material.dimension.rubric.levels if level not in learnt_levels]
    if unseen:
        notes.append(f"No example has the level {' or '.join(unseen)}, so this judge never gives it.")
    if material.teacher is None:
        notes.append("assert_kappa leaves out the labels that it was trained on. Label a fresh sample to gate on.")
    return notes
