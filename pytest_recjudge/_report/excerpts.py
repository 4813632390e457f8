"""Keeps a report small at any size, by choosing the requests of a large run that it shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from .._model.gate import GateResult
from .._scoring.columns import NO_EVIDENCE, Floats, Ints
from .._scoring.excerpt import Excerpt, is_large
from .._scoring.report import Report
from .._scoring.run import BaseRun, overview_of, results_of
from .._scoring.to_columns import columns_of
from .figures import view_figures
from .views import View, views_of

#: Of a large run, so many requests are shown.
CHOSEN = 1_000
#: Where a gate's data names requests.
_NAMING = ("examples", "cases", "control_cases", "worse_cases", "errors", "baseline_errors", "dropped", "resampled")


def bounded(report: Report) -> Report:
    """With an excerpt in place of each large run, and of each that is compared with one."""
    if not any(map(_is_too_large, [*report.runs, *report.baselines])):
        return report
    views = views_of(report)
    runs = []
    #: By a baseline's set and label, the requests that the runs beside it show.
    shown: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for run in report.runs:
        own = [view for view in views if view.run is run]
        baselines = [view.baseline for view in own if view.baseline is not None]
        is_cut = not isinstance(run.results, Excerpt) and any(map(_is_too_large, [run, *baselines]))
        cases = _chosen(own, report.gates) if _is_too_large(run) else list(run.results)
        runs.append(_excerpt(run, cases, own) if is_cut else run)
        for baseline in baselines if is_cut else ():
            shown[baseline.set, baseline.label] += cases
    # A baseline is cut to the same requests, or the others would seem to have been dropped.
    baselines = [
        _excerpt(one, shown[one.set, one.label], []) if (one.set, one.label) in shown or _is_too_large(one) else one
        for one in report.baselines
    ]
    return replace(report, runs=runs, baselines=baselines)


def _is_too_large(run: BaseRun) -> bool:
    return is_large(run) and not isinstance(run.results, Excerpt)


def _excerpt(run: BaseRun, cases: Sequence[str], views: Sequence[View]) -> BaseRun:
    results = results_of(run, cases)
    held = {case: results[case] for case in cases if case in results}
    evaluators = {name: run[name].evaluators[0] for name in run.dimensions}
    figures = [(view_figures(view), None if view.baseline is None else view.baseline.key) for view in views]
    return BaseRun(run.set, run.label, Excerpt(held, overview_of(run), evaluators, figures), key=run.key)


def _chosen(views: Sequence[View], gates: Sequence[GateResult]) -> list[str]:
    """From the top of each order in turn, so that none crowds out another."""
    run = views[0].run
    own = [gate for gate in gates if (gate.set, gate.run) == (run.set, run.label)]
    orders = [[gate.case for gate in own if gate.case and not gate.passed]]
    orders += [cases for gate in own for cases in _named_in(gate.data)]
    columns = columns_of(run)
    orders.append(columns.names(np.flatnonzero(columns.failed)[:CHOSEN]))
    for name, scores in columns.scores.items():
        sign = -1 if scores.spec.lower_is_better else 1
        faults = np.flatnonzero(~np.isin(scores.outcome, (0, *NO_EVIDENCE)))[:CHOSEN]
        orders += [columns.names(scores.request[rows]) for rows in (faults, _lowest(sign * scores.score))]
        for view in views:
            if values := view.values.get(name):
                orders.append(values.sides.new.names(_lowest(sign * (values.after - values.before))))
    in_turn = (case for of_rank in zip_longest(*orders) for case in of_rank if case is not None)
    return list(islice(dict.fromkeys(in_turn), CHOSEN))


def _lowest(values: Floats) -> Ints:
    """The places of the lowest numbers, lowest first. Of equal ones, the earlier."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) > CHOSEN:
        known = known[values[known] <= np.partition(values[known], CHOSEN)[CHOSEN]]
    return known[np.argsort(values[known], kind="stable")[:CHOSEN]]


def _named_in(data: Any) -> Iterator[list[str]]:
    if isinstance(data, list | tuple):
        for inner in data:
            yield from _named_in(inner)
    elif isinstance(data, dict):
        for key, inner in data.items():
            if key in _NAMING and isinstance(inner, list | tuple) and all(isinstance(one, str) for one in inner):
                yield list(inner[:CHOSEN])
            else:
                yield from _named_in(inner)
