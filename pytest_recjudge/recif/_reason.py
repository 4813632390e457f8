"""`rec_reason`: the generated reasoning against the true one."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from .._dimensions.dimension import Grading, scored_fields
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment
from .._model.ports import Question
from .._rubrics.prompts import fence, line, object_schema
from .._rubrics.replies import parse_grade
from ._prompts import REASON_LEVELS, Prompt, provenance
from ._samples import unreadable

_LEADING_MARKS = re.compile(r"^[\s*#:：]+")
_SCHEMA = object_schema(reason={"type": "string"}, score={"type": "integer", "enum": list(REASON_LEVELS)})
_parse = partial(parse_grade, levels=REASON_LEVELS)


def refined(text: str) -> str:
    _, marker, rest = text.rpartition("精炼推理")
    if not marker:
        return text
    return _LEADING_MARKS.sub("", rest) or text


@dataclass(frozen=True)
class Reasoning:
    prompt: Prompt

    @cached_property
    def spec(self) -> DimensionSpec:
        return DimensionSpec(
            name="llm_score",
            question="How well does the generated reasoning match the true one, in motive and kind of content?",
            scope="request",
            kind="basic",
            low=min(REASON_LEVELS),
            high=max(REASON_LEVELS),
            levels=REASON_LEVELS,
            fingerprint=fingerprint(["recif", self.prompt.fingerprint]),
            note=provenance(self.prompt),
        )

    async def grade(self, grading: Grading) -> list[Judgment]:
        return [grading.judgment(**(unreadable(grading.request) or await self._fields(grading)))]

    async def _fields(self, grading: Grading) -> dict[str, Any]:
        request = grading.request
        truth, generated = refined(str(request.truth)), refined(str((request.generations or [""])[0]))
        if not (truth and generated):
            return {"status": "missing_input", "reason": f"there is no {'generated' if truth else 'true'} reasoning"}
        evidence = fence(line("reference", truth) + line("generated", generated))
        (answer,) = await grading.grade([Question(self.prompt.instructions, evidence, _SCHEMA, _parse)])
        return {**scored_fields(answer), "input": fingerprint([truth, generated])}
