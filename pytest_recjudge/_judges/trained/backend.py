"""A folder that `recjudge train` wrote, as a judge."""

from pathlib import Path

from ..._model.evaluator import JudgeSpec
from ..._model.fingerprint import canonical, digest, fingerprint
from ..._model.judge_settings import JudgeSettings
from ..._model.ports import Question, Store
from ..backend import Abilities
from ..batching import BatchingBackend, GradeBatch
from ..embedded.hub import is_pinned
from .stored import CHARACTERS, read_judge


class TrainedBackend(BatchingBackend):
    """It is known by what its file holds, so training again changes the evaluator and moving the folder does not."""

    abilities = Abilities(source="embedded", local=True)

    def __init__(self, name: str, settings: JudgeSettings, store: Store, root: Path) -> None:
        super().__init__()
        self._folder = root / settings.target
        self._stored = read_judge(self._folder)
        self._store = store
        self._root = root
        self.identity = fingerprint(self._stored.model_dump(exclude_none=True))
        encoder = self._stored.encoder
        self.is_pinned = encoder == CHARACTERS or bool(self._stored.encoder_content) or is_pinned(encoder)
        model = f"trained on {self._stored.trained_on}"
        self.spec = JudgeSpec(name=name, backend="trained", model=model, fingerprint=self.identity)

    def key(self, question: Question, repeat: int) -> str:
        # The rubric is in it so that a question of another rubric never meets this one's answer.
        rubric = question.rubric_input.dimension.fingerprint if question.rubric_input else None
        return digest(canonical([self.identity, repeat, rubric, question.evidence]), 32)

    def obstacle(self, question: Question) -> str | None:
        learnt = self._stored.dimension
        asked = question.rubric_input.dimension if question.rubric_input else None
        if asked and asked.fingerprint == self._stored.rubric:
            return None
        if asked and asked.name == learnt:
            return f"{self.spec.name} was trained on another wording or language of {learnt}; train it again"
        return f"{self.spec.name} was trained for {learnt} alone; name another judge for this dimension with judge="

    def load(self) -> GradeBatch:
        # This imports numpy and the tokenizers, which a replay does without.
        from .grader import TrainedGrader

        return TrainedGrader(self._stored, self._folder, self._store, self._root).grade
