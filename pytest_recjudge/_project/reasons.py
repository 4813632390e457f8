"""Reasons for grades that were read from probabilities, and so came without one."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .._model.judgment import Judgment
from .._model.ports import Question, Value
from .._model.rubric import Rubric
from .._rubrics import prompts
from .._rubrics.evidence import picture_references, subjects
from .._rubrics.replies import find_object, invalid
from .._scoring.run import Result

if TYPE_CHECKING:
    from .project import Project

_SCHEMA = prompts.object_schema(reason={"type": "string"})


def with_reasons(project: "Project", shown: Sequence[tuple[Result, Judgment]]) -> list[Judgment]:
    """The judgments in order, each with the judge's own words before its `reason` where it can be asked for them.

    That is one call for each, once. It changes no score and nothing that is recorded. Where no reason can be had, as
    in a replay or from a judge that is down, the judgment comes back as it was.
    """
    judgments = [judgment for _, judgment in shown]
    if not any("probabilities" in (judgment.detail or {}) for judgment in judgments):
        return judgments

    async def explain_all() -> list[Judgment]:
        return await asyncio.gather(*(_explained(project, result, judgment) for result, judgment in shown))

    with project:
        work = project.engine.submit(explain_all())
        return project.engine.wait(work, lambda: "asking the judge for its reasons")


async def _explained(project: "Project", result: Result, judgment: Judgment) -> Judgment:
    evaluator = result[judgment.dimension].evaluator
    spec, stored_rubric = evaluator.judge, evaluator.dimension.rubric
    if "probabilities" not in (judgment.detail or {}) or judgment.fallback or not spec or not stored_rubric:
        return judgment
    # Only the judge that gave a level can say why.
    judge = project.judges.get(spec.name)
    if judge is None or judge.spec.fingerprint != spec.fingerprint:
        return judgment
    rubric = Rubric.model_validate(stored_rubric, extra="ignore")
    (evidence,) = prompts.show_evidence(rubric, result.request, [judgment])
    graded = f"{evidence}\nlevel: {judgment.score:g}"
    question = Question(prompts.explanation_instructions(rubric), graded, _SCHEMA, _parse)
    subject = subjects(rubric, result.request)[(judgment.position or 1) - 1]
    references = picture_references(rubric, result.request, subject)
    answer = await judge.ask_aside(project.pictures.attached(question, references))
    if answer is None:
        return judgment
    return replace(judgment, reason=f"{answer['reason']} ({judgment.reason})")


def _parse(text: str) -> Value:
    reason = find_object(text, "reason")["reason"]
    if not isinstance(reason, str) or not reason.strip():
        raise invalid("the reply gives no reason")
    return {"reason": reason.strip()}
