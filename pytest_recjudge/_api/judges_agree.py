"""`assert_judges_agree`: may one judge take another's place?"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import get_args

from .._gates.agreement.data import as_data
from .._gates.agreement.judges import AgreementLimits, JudgedRuns, compare
from .._gates.agreement.result import Bound, JudgesResult
from .._gates.agreement.text import NAMES, judges_lines, judges_notes, judges_summary
from .._gates.arguments import check_choice, judged_dimensions, need_run, optional, within
from .._model.errors import InputError
from .._model.gate import GateResult
from .._project.project import project_run
from .._scoring.run import BaseRun
from .._stats.agreement import KAPPAS, Weights
from .gate import Gate
from .outcome import conclude


def assert_judges_agree(
    run: BaseRun | Sequence[BaseRun],
    judges: str | BaseRun | Sequence[str | BaseRun] = (),
    *,
    dimensions: Sequence[str] | None = None,
    at_least: float | None = None,
    max_drift: float | None = None,
    baseline: str | BaseRun | None = None,
    weights: Weights = "quadratic",
    bound: Bound = "estimate",
    min_pairs: int = 20,
    min_coverage: float = 1.0,
) -> Gate:
    """Fail unless every two of the judges agree on the same inputs.

    Give a run and the names of configured judges (one name is compared with the run's own judge), or several runs.
    `at_least` is a floor on kappa or, for a continuous dimension, on concordance. `max_drift` limits the mean
    difference. With neither, the judges must agree better than chance and drift by at most a tenth of the scale.
    With `baseline`, each also grades that version, and they must put the two versions in the same order.
    """
    __tracebackhide__ = True
    optional("at_least", at_least, -1, 1)
    optional("max_drift", max_drift, 0, math.inf)
    within("min_coverage", min_coverage, 0, 1, ends="[]")
    check_choice("weights", weights, KAPPAS)
    check_choice("bound", bound, get_args(Bound))
    limits = AgreementLimits(at_least, max_drift, weights, bound, min_pairs, min_coverage)
    given = list(run) if isinstance(run, Sequence) else [run]
    for one in given:
        need_run("assert_judges_agree", one)
    others = [judges] if isinstance(judges, str | BaseRun) else list(judges)
    if len(given) + len(others) < 2 or not given:
        raise InputError('Name the judges to compare, as in assert_judges_agree(rec_run, ["main", "cheap"]).')
    names = judged_dimensions(given[0], dimensions)
    if isinstance(baseline, str):
        baseline = project_run(given[0], "baseline=").baseline(baseline)
    judged = _judge_all(given, others, names, baseline)

    comparisons = []
    for name in names:
        comparisons += [compare(first, second, name, limits) for first, second in combinations(judged, 2)]
    comparisons.sort(key=lambda comparison: not comparison.problems)
    result = JudgesResult(
        judges=[one.name for one in judged], dimensions=names, weights=weights, comparisons=comparisons
    )

    notes = []
    if at_least is None and max_drift is None:
        notes.append("With no at_least or max_drift, this asks only for better than chance and a drift within a tenth.")
    evaluators = {one.run.evaluator(comparisons[0].dimension).fingerprint for one in judged}
    if len(evaluators) < len(judged):
        notes.append("Two of these judges have the same model and settings, so the same answers may serve both.")
    gate = GateResult(
        name="judges_agree",
        set=given[0].set,
        run=given[0].label,
        passed=result.verdict == "passed",
        verdict=result.verdict,
        summary=judges_summary(result),
        lines=judges_lines(result),
        notes=[*notes, *judges_notes(result)],
        baseline=baseline.label if baseline else None,
        data=as_data(result) | {"names": NAMES},
    )
    return conclude(gate, runs=tuple(one.run for one in judged))


def _judge_all(
    given: list[BaseRun], others: list[str | BaseRun], names: list[str], baseline: BaseRun | None
) -> list[JudgedRuns]:
    def again(like: BaseRun, inputs: BaseRun, judge: str | None = None) -> BaseRun:
        requests = [result.request for result in inputs if not result.error]
        label = f"{inputs.label}, {judge or _judge_name(like, names[0])}"
        return project_run(like, "assert_judges_agree").rejudge(requests, dimensions=names, judge=judge, label=label)

    named = [other for other in others if isinstance(other, str)]
    if len(set(named)) < len(named) or others == [_judge_name(given[0], names[0])]:
        raise InputError("A judge would be compared with itself. Name two different judges.")
    # Two names or more are the whole field; the run then supplies only the inputs.
    runs = given[1:] if len(named) > 1 else list(given)
    runs += [other for other in others if isinstance(other, BaseRun)]
    runs += [again(given[0], given[0], name) for name in named]
    titles = [_judge_name(run, names[0]) for run in runs]
    if len(set(titles)) < len(titles):
        titles = [f"{title} #{number}" for number, title in enumerate(titles, start=1)]
    judged = []
    for title, run in zip(titles, runs, strict=True):
        graded_baseline = again(run, baseline) if baseline else None
        judged.append(JudgedRuns(title, run, graded_baseline))
    return judged


def _judge_name(run: BaseRun, dimension: str) -> str:
    judge = run.evaluator(dimension).judge
    return judge.name if judge else run.label
