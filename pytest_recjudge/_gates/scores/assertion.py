"""`assert_scores`: floors that a request or a set must hold, whatever came before."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from ..._model.errors import InputError
from ..._model.evaluator import DimensionSpec
from ..._model.gate import Gate
from ..._model.judgment import Judgment
from ..._model.run import Result, Run
from ..._model.text import count, number, one_line
from ..._report.lines import SCREEN, cut_to_screen, unscored_lines, worst_first
from ..._scoring.statistic import RequestValue
from ..._scoring.statistics import statistic_of
from ..._scoring.values import request_values
from ..outcome import conclude

# So that a mean of exactly the floor is not lost to rounding.
_EPSILON = 1e-9


@dataclass
class _Column:
    """One dimension's judgments, within the top positions."""

    spec: DimensionSpec
    entries: list[tuple[Result, Judgment]]
    values: list[RequestValue]

    @property
    def scored(self) -> list[tuple[Result, Judgment]]:
        return [entry for entry in self.entries if entry[1].score is not None]

    @property
    def zeros(self) -> list[tuple[Result, Judgment]]:
        return [entry for entry in self.entries if entry[1].score == self.spec.low]

    @property
    def mean(self) -> float | None:
        return statistic_of(self.spec).figure(self.values)


@dataclass
class _Findings:
    #: What could not be judged, and what was judged too low. They are different news.
    gaps: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unscored: list[tuple[Result, Judgment]] = field(default_factory=list)
    low: dict[int, tuple[Result, Judgment]] = field(default_factory=dict)

    def fault(self, message: str, entries: Sequence[tuple[Result, Judgment]]) -> None:
        self.faults.append(message)
        self.low.update((id(entry[1]), entry) for entry in entries)


def assert_scores(
    subject: Result | Run,
    floors: Mapping[str, float] | None = None,
    *,
    veto: str | Collection[str] = (),
    max_zero_share: Mapping[str, float] | None = None,
    top_k: int | None = None,
    weights: Mapping[str, float] | None = None,
    composite: float | None = None,
    min_coverage: float = 1.0,
) -> Gate:
    """Hold one request, or a whole run, to floors.

    `floors` are lowest means. A dimension in `veto` may have no zero (its lowest level), and `max_zero_share`
    allows a share of them. `composite` is the floor of the mean of dimensions under `weights`. `top_k` keeps only
    the first positions. `min_coverage` is the share of each dimension's judgments that must have a score.
    """
    __tracebackhide__ = True
    if not isinstance(subject, Result | Run):
        raise InputError(f"assert_scores takes rec_result or rec_run, not {one_line(repr(subject), 60)}.")
    run = subject if isinstance(subject, Run) else Run(subject.set, "", {subject.request.id: subject})
    case = subject.request.id if isinstance(subject, Result) else None
    floors, weights = _by_dimension("floors", floors), _by_dimension("weights", weights)
    shares = _by_dimension("max_zero_share", max_zero_share)
    if not isinstance(veto, Collection):
        raise InputError(f"veto is {veto!r}. Name the dimensions, such as veto=['diversity'].")
    vetoed = [veto] if isinstance(veto, str) else list(veto)
    names = list(dict.fromkeys([*floors, *vetoed, *shares, *weights]))
    _check_arguments(names, floors, shares, top_k, weights, composite, min_coverage)

    errors = [result for result in run if result.error]
    columns = {name: _column(run, name, top_k) for name in names} if len(errors) < len(run) else {}
    found = _Findings(gaps=[] if len(run) else ["there are no requests"])
    if errors:
        found.faults.append(f"the recommender failed on {count(len(errors), 'request')}")
    for name, column in columns.items():
        _check_coverage(column, min_coverage, found)
        _check_levels(column, floors.get(name), name in vetoed, shares.get(name), found)
    data: dict[str, Any] = {"dimensions": {name: _figures(c, floors.get(name)) for name, c in columns.items()}}
    if composite is not None and columns:
        data["composite"] = _check_composite(columns, weights, composite, found)

    where = "/".join(filter(None, [run.set, case])) + (f", top {top_k}" if top_k else "")
    passed = not found.gaps and not found.faults
    means = ", ".join(f"{name} {number(column.mean)}" for name, column in columns.items())
    lines = cut_to_screen(
        [f"  {one_line(result.request.id)}: {one_line(result.error or '', 300)}" for result in errors], 4
    )
    lines += cut_to_screen(unscored_lines(found.unscored), 6) + worst_first(found.low.values(), SCREEN)
    gate = Gate(
        name="scores",
        set=run.set,
        run=run.label,
        case=case,
        passed=passed,
        verdict="passed" if passed else "failed" if found.faults else "incomplete",
        summary=f"{where}: {f'scores hold ({means})' if passed else '; '.join(found.gaps + found.faults)}",
        lines=lines,
        notes=_fallback_notes(columns),
        data=data,
    )
    return conclude(gate, runs=() if case else (run,))


def _by_dimension(argument: str, given: Mapping[str, float] | None) -> dict[str, float]:
    if isinstance(given, str) or not isinstance(given, Collection | None):
        raise InputError(f"{argument} is {given!r}. Give a number for each dimension, such as {{'diversity': 0.5}}.")
    return dict(given or {})


def _check_arguments(
    names: Sequence[str],
    floors: Mapping[str, float],
    shares: Mapping[str, float],
    top_k: int | None,
    weights: Mapping[str, float],
    composite: float | None,
    min_coverage: float,
) -> None:
    if not names:
        raise InputError("assert_scores has nothing to check. Give floors, such as {'diversity': 1.0}, or a veto.")
    if bool(weights) != (composite is not None):
        raise InputError("weights and composite go together: weights={'diversity': 1, …}, composite=<its floor>.")
    for value in [*floors.values(), *shares.values(), *weights.values(), composite or 0, min_coverage]:
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"assert_scores was given the limit {value!r}. Give a finite number.")
    if not all(0 <= share <= 1 for share in [*shares.values(), min_coverage]):
        raise InputError("max_zero_share and min_coverage are shares. Give them between 0 and 1, such as 0.05.")
    if any(weight <= 0 for weight in weights.values()) or (top_k is not None and top_k < 1):
        raise InputError("weights and top_k must be above 0.")


def _column(run: Run, name: str, top_k: int | None) -> _Column:
    spec = run.evaluator(name).dimension
    entries, judged = [], []
    for result in run:
        if result.error:
            continue
        if top_k and spec.scope == "item" and not result.request.ordered:
            raise InputError(f"Positions mean nothing in {run.set}/{result.request.id} (ordered is false). Drop top_k.")
        kept = [j for j in result[name].judgments if not top_k or (j.position or 0) <= top_k]
        entries += [(result, judgment) for judgment in kept]
        # A floor is on the rubric's own levels, so unlike a comparison it can use a fallback judge's score.
        judged.append((result.request, [replace(one, fallback=None) if one.fallback else one for one in kept]))
    return _Column(spec, entries, request_values(statistic_of(spec), judged))


def _check_coverage(column: _Column, min_coverage: float, found: _Findings) -> None:
    unscored = [entry for entry in column.entries if entry[1].score is None]
    total = len(column.entries)
    if column.values and column.mean is None:
        found.gaps.append(f"{column.spec.name} is undefined: it needs a whole set, with positives and negatives")
    if column.values and 1 - len(unscored) / total >= min_coverage - _EPSILON:
        return
    failed = sum(judgment.status == "judge_failed" for _, judgment in unscored)
    reasons = [f"the judge failed on {failed:,}"] if failed else []
    reasons += [f"evidence is absent for {len(unscored) - failed:,}"] if failed < len(unscored) else []
    found.gaps.append(
        f"{column.spec.name} was not judged in full, which is not a low score: {' and '.join(reasons)} of "
        f"{count(total, 'judgment')} (min_coverage={min_coverage:g})"
    )
    found.unscored += unscored


def _check_levels(column: _Column, floor: float | None, veto: bool, share: float | None, found: _Findings) -> None:
    name, mean = column.spec.name, column.mean
    if mean is None:
        return
    if floor is not None and mean < floor - _EPSILON:
        below = [entry for entry in column.scored if (entry[1].score or 0) < floor]
        shown = f"{mean:.2f}" if round(mean, 2) < floor else f"{mean:.6f}"
        found.fault(f"{name} is {shown}, below the floor of {floor:g}", below)
    zeros = column.zeros if veto or share is not None else []
    if veto and zeros:
        found.fault(f"veto: {name} has {count(len(zeros), 'score')} of {column.spec.low:g}", zeros)
    if share is not None and (actual := len(zeros) / len(column.scored)) > share + _EPSILON:
        found.fault(f"{actual:.1%} of {name} scores are {column.spec.low:g}, above the limit of {share:.1%}", zeros)


def _check_composite(
    columns: Mapping[str, _Column], weights: Mapping[str, float], floor: float, found: _Findings
) -> float | None:
    if len({(columns[name].spec.low, columns[name].spec.high) for name in weights}) > 1:
        raise InputError(f"{', '.join(weights)} are on different scales, so they have no composite. Give each a floor.")
    means = {name: mean for name in weights if (mean := columns[name].mean) is not None}
    if len(means) < len(weights):
        return None  # The coverage check has reported it.
    value = fmean(means.values(), weights.values())
    if value < floor - _EPSILON:
        below = [entry for name in weights for entry in columns[name].scored if (entry[1].score or 0) < floor]
        found.fault(f"the composite is {value:.3f}, below the floor of {floor:g}", below)
    return value


def _figures(column: _Column, floor: float | None) -> dict[str, float | None]:
    scored = len(column.scored)
    return {
        "score": column.mean,
        "floor": floor,
        "coverage": scored / len(column.entries),
        "zero_share": len(column.zeros) / scored if scored else None,
    }


def _fallback_notes(columns: Mapping[str, _Column]) -> list[str]:
    used = {(name, j.fallback) for name, column in columns.items() for _, j in column.entries if j.fallback}
    return [f"Some {name} scores are from the fallback judge {judge!r}." for name, judge in sorted(used)]
