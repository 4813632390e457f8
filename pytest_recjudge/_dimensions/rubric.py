"""A rubric at work: evidence check, rule, features, prompt, judge."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from typing import Any, cast

from .._judges.judge import Answer, Packer
from .._model.calls import Function
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import canonical, fingerprint
from .._model.judgment import Judgment
from .._model.ports import Question, RubricInput
from .._model.request import Request, sparse
from .._model.rubric import Rubric
from .._model.secrets import blank_secrets
from .._model.text import one_line
from .._rubrics import prompts
from .._rubrics.evidence import Subject, picture_references, subjects
from .._rubrics.pictures import Pictures
from .._rubrics.replies import parse_grade, parse_grades
from .dimension import Grading, scored_fields


class _FunctionError(Exception):
    pass


@dataclass
class _Asking:
    """One request's questions. The three lists run side by side."""

    shared_lines: str = ""
    own_lines: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    fields: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class RubricDimension:
    name: str
    rubric: Rubric
    rule: Function | None = None
    features: Function | None = None

    @cached_property
    def spec(self) -> DimensionSpec:
        rubric = self.rubric
        # `kind` decides what a gate asks of the scores, not what they are.
        definition = {name: value for name, value in sparse(rubric).items() if name != "kind"}
        sources = [function and function.fingerprint for function in (self.rule, self.features)]
        return DimensionSpec(
            name=self.name,
            question=rubric.question,
            scope=rubric.scope,
            kind=rubric.kind,
            low=min(rubric.levels),
            high=max(rubric.levels),
            levels=rubric.levels,
            fingerprint=fingerprint([definition, sources]),
            rubric=sparse(rubric),
        )

    async def grade(self, grading: Grading) -> list[Judgment]:
        found = subjects(self.rubric, grading.request)
        references = [picture_references(self.rubric, grading.request, subject) for subject in found]
        fields = []
        for subject, own in zip(found, references, strict=True):
            fields.append(_lost_picture(subject, own, grading.pictures) or self._settle(subject))
        asking = self._asking(found, fields)
        if asking.questions:
            questions = asking.questions
            packer: Packer | None = partial(self._pack, asking.shared_lines, asking.own_lines)
            if any(references):
                asked = [own for own, settled in zip(references, fields, strict=True) if "status" not in settled]
                questions = list(map(grading.pictures.attached, questions, asked))
                # In a pack, a judge could not tell whose picture is whose.
                packer = None
            answers = await grading.grade(questions, packer)
            for settled, answer in zip(asking.fields, answers, strict=True):
                self._check_level(answer)
                settled.update(scored_fields(answer))
        judgments = []
        for subject, settled in zip(found, fields, strict=True):
            item = subject.item.id if subject.item else None
            judgments.append(grading.judgment(item=item, position=subject.position, input=subject.input, **settled))
        return judgments

    def questions(self, request: Request) -> list[Question]:
        """Those that a judge would be asked."""
        found = subjects(self.rubric, request)
        return self._asking(found, [self._settle(subject) for subject in found]).questions

    def _asking(self, found: Sequence[Subject], fields: Sequence[dict[str, Any]]) -> _Asking:
        """A question for each subject that code left unsettled, whose fields then note what the limits cut."""
        asking = _Asking()
        unsettled = [(subject, own) for subject, own in zip(found, fields, strict=True) if "status" not in own]
        if not unsettled:
            return asking
        shared, shared_cut = prompts.within(self.rubric.limits, found[0].shared)
        asking.shared_lines = prompts.evidence_lines(shared)
        for subject, settled in unsettled:
            own, own_cut = prompts.within(self.rubric.limits, subject.own)
            settled["cut"] = shared_cut + own_cut or None
            lines = prompts.evidence_lines(own, settled["features"])
            rubric_input = RubricInput(self.spec, self.rubric, {**shared, **own}, settled["features"])
            asking.own_lines.append(lines)
            asking.questions.append(self._question(asking.shared_lines + lines, rubric_input))
            asking.fields.append(settled)
        return asking

    def settled(self, request: Request) -> list[dict[str, Any]]:
        """For each subject, the fields that code gives, with no judge asked."""
        return [self._settle(subject) for subject in subjects(self.rubric, request)]

    def _check_level(self, answer: Answer) -> None:
        if answer.value is not None and answer.value.get("score") not in self.rubric.levels:
            raise InputError(
                f"A stored answer for {self.name} has the score {answer.value.get('score')!r}, which is no "
                "level. Record the version again with --recjudge-mode=refresh, or clear the cache."
            )

    def _settle(self, subject: Subject) -> dict[str, Any]:
        """The fields that code can give. Without a status among them, the judge is asked."""
        if subject.absent:
            return {"status": subject.absent[0], "reason": subject.absent[1]}
        try:
            ruling = self._ruling(subject)
            # Counted even where the rule decides, so that a diagnosis can say which feature moved.
            return {"features": self._features(subject), **ruling}
        except _FunctionError as error:
            return {"status": "judge_failed", "cause": "rule_error", "reason": str(error)}

    def _ruling(self, subject: Subject) -> dict[str, Any]:
        match _run(self.rule, self.rubric.rule, subject) if self.rule else None:
            case None:
                return {}
            case (Real() as score, str(reason)) if not isinstance(score, bool) and score in self.rubric.levels:
                return {"status": "scored", "score": int(float(score)), "reason": reason, "source": "rule"}
            case other:
                raise _FunctionError(
                    f"{self.rubric.rule} returned {one_line(repr(other), 60)}; a rule returns (score, reason) "
                    f"with a score in {list(self.rubric.levels)}, or None"
                )

    def _features(self, subject: Subject) -> Mapping[str, Any] | None:
        if not self.features:
            return None
        counted = _run(self.features, self.rubric.features, subject)
        try:
            return cast("dict[str, Any]", json.loads(canonical({**counted})))
        except (TypeError, ValueError) as error:
            raise _FunctionError(f"{self.rubric.features} must return a dict of finite JSON values: {error}") from None

    @cached_property
    def _fixed(self) -> tuple[str, dict[str, Any], Callable[[str], Any]]:
        parse = partial(parse_grade, levels=self.rubric.levels, confidence=self.rubric.confidence)
        return prompts.instructions(self.rubric), prompts.grade_schema(self.rubric), parse

    def _question(self, body: str, rubric_input: RubricInput) -> Question:
        instructions, schema, parse = self._fixed
        return Question(instructions, prompts.fence(body), schema, parse, rubric_input)

    def _pack(self, shared_lines: str, own_lines: Sequence[str], indexes: Sequence[int]) -> Question:
        # Numbered afresh, so that the judge learns neither the items' ids nor their positions.
        items = {str(number): own_lines[index] for number, index in enumerate(indexes, start=1)}
        return Question(
            prompts.instructions(self.rubric, pack=True),
            prompts.packed(shared_lines, items),
            prompts.grade_schema(self.rubric, list(items)),
            partial(parse_grades, ids=list(items), levels=self.rubric.levels, confidence=self.rubric.confidence),
        )


def _lost_picture(subject: Subject, references: Sequence[str], pictures: Pictures) -> dict[str, Any] | None:
    """Even where pictures are optional, an item that has one is never graded on its text alone."""
    if subject.absent:
        return None
    for reference in references:
        problem = pictures.problem(reference)
        if problem:
            return {"status": "fetch_failed", "reason": problem}
    return None


def _run(function: Function, name: str | None, subject: Subject) -> Any:
    # Attributes belong to the request, and a function that edited them would change what later ones see.
    evidence = {path: deepcopy(value) if "attributes" in path else value for path, value in subject.evidence.items()}
    try:
        return function.call({path: value[:] if type(value) is list else value for path, value in evidence.items()})
    except (Exception, SystemExit) as error:
        hint = "; is it listed in the rubric's evidence?" if isinstance(error, KeyError) else ""
        raise _FunctionError(f"{name} raised {blank_secrets(repr(error))}{hint}") from None
