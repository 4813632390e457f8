"""A sentence encoder or a cross-encoder as a judge."""

from dataclasses import fields
from pathlib import Path

from ..._model.evaluator import JudgeSpec
from ..._model.fingerprint import canonical, digest, fingerprint
from ..._model.judge_settings import DEFAULT_ENCODER, JudgeSettings
from ..._model.ports import Question, Store
from ..backend import Abilities
from ..batching import BatchingBackend, GradeBatch
from ..recorded import Recorded
from .calibration import calibration_fingerprint
from .comparison import TextComparison, comparison_of, method_of
from .editions import edition_of
from .folders import folder_of
from .hub import is_pinned

_COMPARED = [part.name for part in fields(TextComparison)]
_NEEDS_AN_LLM = (
    "the embedded judge measures only similarity, and this dimension needs an LLM; "
    "define one under [tool.recjudge.judges] and name it with judge="
)


class EmbeddedBackend(BatchingBackend):
    abilities = Abilities(source="embedded", local=True, measures_similarity=True)

    def __init__(self, name: str, settings: JudgeSettings, store: Store, root: Path, recorded: Recorded) -> None:
        super().__init__()
        self._model = settings.target or DEFAULT_ENCODER
        self._cuts = settings.cuts
        self._store = store
        self._root = root
        parts: list[object] = [self._model, self._cuts, calibration_fingerprint(self._model)]
        params: dict[str, object] = {"cuts": self._cuts} if self._cuts else {}
        edition = edition_of(self._model, root, recorded)
        if edition:
            parts.append(edition)
            params["edition"] = edition
        self.is_pinned = bool(edition) if folder_of(self._model, root) else is_pinned(self._model)
        self.identity = fingerprint(parts)
        self.spec = JudgeSpec(
            name=name,
            backend="embedded",
            model=self._model,
            fingerprint=fingerprint([self.identity, settings.repeats]),
            params=params,
        )

    def key(self, question: Question, repeat: int) -> str:
        """Only the compared texts are in it, so rewording a rubric costs nothing."""
        compared = comparison_of(question.rubric_input)
        parts = {}
        for name in _COMPARED:
            part = getattr(compared, name, None)
            if part:
                parts[name] = part
        return digest(canonical([self.identity, repeat, parts]), 32)

    def obstacle(self, question: Question) -> str | None:
        return None if method_of(question.rubric_input) else _NEEDS_AN_LLM

    def load(self) -> GradeBatch:
        # These import numpy and the tokenizers, which a replay does without.
        from .encoder import Encoder
        from .grader import Grader

        encoder = Encoder(self._model, self._store, self._root)
        if encoder.pinned_name != self._model:
            self.served_model = encoder.pinned_name
        return Grader(encoder, self._cuts).grade
