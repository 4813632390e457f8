"""Finds the dimensions whose evaluator is not the one that scored a baseline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from .._dimensions.rubric import RubricDimension
from .._model.judgment import Judgment
from .._model.request import Request
from .._scoring.pairing import judgments_of
from .._scoring.pairs import Pairing
from .._scoring.run import BaseRun
from ..rubrics._functions import VERSIONS as BUILT_IN_FUNCTIONS
from .run import ProjectRun

#: What code said of one subject: its score, if it gave one, and its features.
Ruling = tuple[float | None, Mapping[str, Any] | None]


@runtime_checkable
class RunsCode(Protocol):
    def settled(self, request: Request) -> Sequence[Mapping[str, Any]]:
        """For each subject, the fields of its judgment that code gives. No judge is asked."""


def stale_dimensions(baseline: BaseRun, run: BaseRun, pairing: Pairing, dimensions: Iterable[str]) -> list[str]:
    """Those for which the baseline holds no scores by today's evaluator."""
    stale = []
    for name in dimensions:
        if name not in run:
            continue
        if not same_fingerprint(baseline, run, name) or _code_drifted(baseline, run, pairing, name):
            stale.append(name)
    return stale


def same_fingerprint(baseline: BaseRun, run: BaseRun, name: str) -> bool:
    return name in baseline and baseline.evaluator(name).fingerprint == run.evaluator(name).fingerprint


def _code_drifted(baseline: BaseRun, run: BaseRun, pairing: Pairing, name: str) -> bool:
    """A fingerprint cannot see all that code depends on, such as a data file. So its answers are compared too."""
    changed = set(pairing.inputs_changed)
    code = _users_code(run, name)
    for case in pairing.cases:
        then = baseline.results[case]
        recorded = judgments_of(then, name)
        if case not in changed:
            if any(map(_differ, recorded, judgments_of(run.results[case], name))):
                return True
        elif code and recorded and any(map(_contradicts, recorded, code.settled(then.request))):
            return True
    return False


def _users_code(run: BaseRun, name: str) -> RunsCode | None:
    if not (isinstance(run, ProjectRun) and run.plan):
        return None
    dimension = next(one for one in run.plan.dimensions if one.spec.name == name)
    if isinstance(dimension, RubricDimension):
        functions = {dimension.rubric.rule, dimension.rubric.features} - {None}
        if functions <= BUILT_IN_FUNCTIONS.keys():
            return None
    return dimension if isinstance(dimension, RunsCode) else None


def _ruling(judgment: Judgment) -> Ruling:
    return (judgment.score if judgment.source == "rule" else None), judgment.features or None


def _differ(old: Judgment, new: Judgment) -> bool:
    comparable = old.status == new.status == "scored" and old.input is not None and old.input == new.input
    return comparable and _ruling(old) != _ruling(new)


def _contradicts(old: Judgment, fields: Mapping[str, Any]) -> bool:
    if old.status != "scored" or fields.get("input", old.input) != old.input:
        return False
    return _ruling(old) != (fields.get("score"), fields.get("features") or None)
