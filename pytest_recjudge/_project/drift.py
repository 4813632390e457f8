"""Finds the dimensions whose evaluator is not the one that scored a baseline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from .._dimensions.rubric import RubricDimension
from .._model.evaluator import Drift
from .._model.judgment import Judgment
from .._model.request import Request
from .._scoring.pairing import judgments_of
from .._scoring.pairs import Pairing
from .._scoring.run import BaseRun
from ..rubrics._functions import VERSIONS as BUILT_IN_FUNCTIONS
from .judge_drift import judge_drift
from .project import ProjectRun


@runtime_checkable
class RunsCode(Protocol):
    def settled(self, request: Request) -> Sequence[Mapping[str, Any]]:
        """For each subject, the fields of its judgment that code gives. No judge is asked."""


def stale_dimensions(baseline: BaseRun, run: BaseRun, pairing: Pairing, dimensions: Iterable[str]) -> dict[str, Drift]:
    """Those for which the baseline holds no scores by today's evaluator, and why."""
    found = {name: _drift(baseline, run, pairing, name) for name in dimensions if name in run}
    return {name: drift for name, drift in found.items() if drift}


def _drift(baseline: BaseRun, run: BaseRun, pairing: Pairing, name: str) -> Drift | None:
    if name not in baseline:
        return Drift("new dimension")
    if not same_fingerprint(baseline, run, name):
        return Drift(" and ".join(run.evaluator(name).changes_from(baseline.evaluator(name))))
    of_the_judge = judge_drift(baseline, run, name, pairing.inputs_changed)
    if of_the_judge is None and _code_drifted(baseline, run, pairing, name):
        return Drift("what its code answers")
    return of_the_judge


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


def _differ(old: Judgment, new: Judgment) -> bool:
    comparable = new.status == "scored" and old.input is not None
    ruled = new.score if new.source == "rule" else None
    return comparable and _contradicts(old, {"input": new.input, "score": ruled, "features": new.features})


def _contradicts(old: Judgment, fields: Mapping[str, Any]) -> bool:
    if old.status != "scored" or fields.get("input", old.input) != old.input:
        return False
    if (old.score if old.source == "rule" else None) != fields.get("score"):
        return True
    # A version that must hold nothing about its users has no features.
    return bool(old.features) and old.features != fields.get("features")
