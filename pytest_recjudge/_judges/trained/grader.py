"""A trained judge, loaded and at work."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..._model.learnt import TAUGHT_BY, TRAINED_ON
from ..._model.ports import Fault, Question, RubricInput, Store, Value
from ..._model.text import one_line
from ..embedded.folders import content_fingerprint
from .cross_encoder import CrossEncoder, expected_levels
from .features import describe, open_encoder
from .head import Head
from .inputs import input_fingerprint, parts_of
from .stored import TUNED_FOLDER, StoredJudge, damaged

_FAR = "far from what the judge learnt on, so its scores for them may be wrong; label some and train it again"


class TrainedGrader:
    """Making one loads the models, or raises a fatal `Fault`."""

    def __init__(self, stored: StoredJudge, folder: Path, store: Store, root: Path) -> None:
        self._stored = stored
        self._inputs = frozenset(stored.inputs)
        try:
            self._head = Head.from_stored(stored.head)
        except (ValueError, KeyError) as error:
            raise Fault("unavailable", damaged(folder, error), fatal=True) from None
        if stored.encoder_content:
            _check_content(root / stored.encoder, stored.encoder_content)
        self._encoder = open_encoder(stored.encoder, store, root)
        self._tuned = None
        if stored.tuned_content:
            _check_content(folder / TUNED_FOLDER, stored.tuned_content)
            self._tuned = CrossEncoder(str(folder / TUNED_FOLDER))

    def grade(self, questions: Sequence[Question]) -> list[Value | Fault]:
        rubric_inputs = [question.rubric_input for question in questions if question.rubric_input]
        assert len(rubric_inputs) == len(questions), "the backend turns other questions away"
        inputs = [parts_of(rubric_input) for rubric_input in rubric_inputs]
        unreadable = self._encoder.unreadable(text for parts in inputs for text in parts.texts)
        grades: dict[int, Value | Fault] = {}
        readable = []
        for index, parts in enumerate(inputs):
            foreign = [text for text in parts.texts if text in unreadable]
            if foreign:
                message = f"{self._encoder.name} cannot read {one_line(foreign[0], 20)!r}; train a judge on such texts"
                grades[index] = Fault("unsupported", message)
            else:
                readable.append(index)
        if readable:
            descriptions = describe([inputs[index] for index in readable], self._encoder)
            expected = expected_levels(descriptions, self._head, self._tuned).tolist()
            familiarity = self._head.frame.familiarity(descriptions).tolist()
            for place, index in enumerate(readable):
                grades[index] = self._grade(rubric_inputs[index], expected[place], familiarity[place])
        return [grades[index] for index in range(len(questions))]

    def _grade(self, rubric_input: RubricInput, expected: float, familiarity: float) -> Value | Fault:
        if not math.isfinite(expected):
            return Fault("invalid_reply", "the trained judge gave a level that is not a number")
        # Rounded, so that the noise of batching and of other processors seldom crosses a cut.
        expected = round(expected, 4)
        cuts = ", ".join(f"{cut:.2f}" for cut in self._head.cuts)
        grade: dict[str, Any] = {
            "score": self._head.level(expected),
            "reason": f"expected level: {expected:.2f} (cuts {cuts})",
            "expected": expected,
        }
        if rubric_input.rubric.confidence:
            grade["confidence"] = round(self._head.confidence(expected), 4)
        # The gates that measure a judge leave these inputs out, also where they replay a version.
        if input_fingerprint(rubric_input) in self._inputs:
            if self._stored.teacher:
                grade[TAUGHT_BY] = self._stored.teacher
            else:
                grade[TRAINED_ON] = True
        elif familiarity < self._stored.least_familiar:
            grade["warning"] = _FAR
        return grade


def _check_content(folder: Path, fingerprint: str) -> None:
    if content_fingerprint(folder) != fingerprint:
        message = f"{folder} is missing, or is not the model that the judge was trained with. Restore it or train again"
        raise Fault("unavailable", message, fatal=True)
