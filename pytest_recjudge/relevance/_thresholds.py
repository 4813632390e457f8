"""Choosing the filter's threshold from labels, and asserting that it still holds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike

from .._api.gate import Gate
from .._api.kappa import join_labels, labels_of
from .._api.outcome import conclude
from .._gates.arguments import need_run, within
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.gate import GateResult
from .._model.text import count, number, one_line
from .._report.terminal import table
from .._scoring.labelled import Joined, Labelled, left_out, provenance
from .._scoring.run import BaseRun
from .._stats.interval import TINY, Interval
from ._curve import OperatingPoint, WeightedLabel, choose, curve, kept_when_held_out, precision_and_recall
from ._verdicts import weight_of

_SHOWN_POINTS = 12
_SHOWN_MISTAKES = 8
_DECISIONS = {"passed": "OK to filter", "failed": "Do not filter", "incomplete": "Cannot tell whether to filter"}


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """`threshold` is chosen on every label. `precision` and `recall` are from queries that had no part in a choice."""

    threshold: float
    precision: float | None
    recall: float | None
    #: Whether those two meet the targets.
    holds: bool
    #: On every label, from the highest threshold down.
    curve: Sequence[OperatingPoint] = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def tune_threshold(
    run: BaseRun,
    *,
    precision: float | None = None,
    recall: float | None = None,
    labels: str | PathLike[str] | None = None,
) -> Tuning:
    """The threshold for a target precision or recall or, with neither, for the best F1."""
    need_run("tune_threshold", run)
    targets = _targets(precision, recall)
    joined, samples = _samples(run, labels)
    gaps = _gaps(run, joined, samples, 1)
    if not gaps and len({sample.query for sample in samples}) < 2:
        gaps.append("the labels are for one query, so none can be held out; label more queries")
    if gaps:
        raise InputError(f"No threshold can be chosen for {run.set}: {'; '.join(gaps)}.", *left_out(joined))
    points = curve(samples)
    chosen = choose(points, precision, recall)
    if chosen is None:
        wanted = " and ".join(f"{name} {target:g}" for name, target in targets.items())
        raise InputError(
            f"No threshold reaches {wanted} on {run.set}. Lower the target, or use a stronger judge.",
            *_curve_lines(points, None),
        )
    held = _by_name(samples, kept_when_held_out(samples, precision, recall))
    missed = _misses(held, targets)
    lines = [
        f"threshold {chosen.threshold:g}, from {len(samples):,} {provenance(joined.labels)}",
        f"on held-out queries: {_figures(held)}" + (f"; {'; '.join(missed)}" if missed else ""),
        *_curve_lines(points, chosen),
    ]
    return Tuning(
        threshold=chosen.threshold,
        precision=held["precision"].value,
        recall=held["recall"].value,
        holds=not missed,
        curve=points,
        _text="\n".join(lines),
    )


def assert_threshold(
    run: BaseRun,
    threshold: float,
    *,
    precision: float | None = None,
    recall: float | None = None,
    min_labels: int = 20,
    labels: str | PathLike[str] | None = None,
) -> Gate:
    """Fail unless a filter at `threshold` has this precision and recall on the labelled passages."""
    __tracebackhide__ = True
    need_run("assert_threshold", run)
    threshold = within("threshold", threshold, 0, 1, ends="[]")
    targets = _targets(precision, recall)
    if not targets:
        raise InputError("assert_threshold has no default target. Give one, such as precision=0.8 or recall=0.9.")
    joined, samples = _samples(run, labels)
    figures = _by_name(samples, [sample.weight >= threshold for sample in samples])
    gaps, misses = _gaps(run, joined, samples, min_labels), _misses(figures, targets)
    points, notes = curve(samples), left_out(joined)
    lines = [f"Measured: {_figures(figures)}.", *_mistakes(joined, run.evaluator("relevance").dimension, threshold)]
    if misses and not gaps:
        better = choose(points, precision, recall)
        lines.append(f"Threshold {better.threshold:g} would meet the targets." if better else "No threshold would do.")
    unlabelled = len(run["relevance"].judgments) - len(joined.scored) - len(joined.unscored)
    if unlabelled:
        notes.append(f"The figures leave out {count(unlabelled, 'passage')} without a label.")
    found = "; ".join(gaps or misses) or _figures(figures)
    verdict = "failed" if misses else "passed"
    if gaps:
        verdict = "incomplete"
    labelled_by = f"{len(samples):,} {provenance(joined.labels)}"
    gate = GateResult(
        name="threshold",
        set=run.set,
        run=run.label,
        passed=not (gaps or misses),
        verdict=verdict,
        summary=f"{_DECISIONS[verdict]} at relevance threshold {threshold:g}. Against {labelled_by}: {found}.",
        lines=lines,
        notes=notes,
        data={name: estimate.value for name, estimate in figures.items()}
        | {"threshold": threshold, "targets": targets, "n": len(samples), "curve": [asdict(p) for p in points]},
    )
    return conclude(gate, runs=(run,))


def _targets(precision: float | None, recall: float | None) -> dict[str, float]:
    given = {"precision": precision, "recall": recall}
    return {name: within(name, value, 0, 1, ends="(]") for name, value in given.items() if value is not None}


def _samples(run: BaseRun, labels: str | PathLike[str] | None) -> tuple[Joined, list[WeightedLabel]]:
    _, joined = join_labels(run, "relevance", labels_of(run, "relevance", labels), None)
    spec = run.evaluator("relevance").dimension
    samples = []
    for weight, entry in _weighed(joined, spec):
        query = (entry.request.query or entry.cluster).casefold()
        samples += [WeightedLabel(weight, label.score > spec.low, query) for label in entry.labels]
    return joined, samples


def _weighed(joined: Joined, spec: DimensionSpec) -> list[tuple[float, Labelled]]:
    weighed = [(weight_of(entry.judgment, spec), entry) for entry in joined.scored]
    return [(weight, entry) for weight, entry in weighed if weight is not None]


def _gaps(run: BaseRun, joined: Joined, samples: Sequence[WeightedLabel], min_labels: int) -> list[str]:
    """What keeps the figures from being trusted, however high they are."""
    gaps = []
    broken = sum(result.error is not None for result in run)
    if broken:
        gaps.append(f"the retriever failed on {count(broken, 'request')}")
    if joined.stale:
        gaps.append(f"{count(len(joined.stale), 'label')} may be for input that has since changed")
    if joined.unscored:
        gaps.append(f"no grade for {count(len(joined.unscored), 'labelled passage')}")
    if len(joined.scored) < min_labels:
        gaps.append(f"labels on {count(len(joined.scored), 'passage')}, where it takes {min_labels}")
    elif len({sample.relevant for sample in samples}) < 2:
        gaps.append("the labels must hold both relevant and irrelevant passages")
    return gaps


def _by_name(samples: Sequence[WeightedLabel], kept: Sequence[bool]) -> dict[str, Interval]:
    return dict(zip(("precision", "recall"), precision_and_recall(samples, kept), strict=True))


def _misses(figures: dict[str, Interval], targets: dict[str, float]) -> list[str]:
    misses = []
    for name, target in targets.items():
        value = figures[name].value
        if value is None:
            misses.append(f"{name} is undefined, since no passage is kept")
        elif value < target - TINY:
            misses.append(f"{name} {value:.3f} is below {target:g}")
    return misses


def _figures(figures: dict[str, Interval]) -> str:
    def interval(low: float | None, high: float | None) -> str:
        return "" if low is None or high is None else f" [{max(low, 0):.2f}, {min(high, 1):.2f}]"

    return ", ".join(f"{name} {number(e.value)}{interval(e.low, e.high)}" for name, e in figures.items())


def _curve_lines(points: Sequence[OperatingPoint], chosen: OperatingPoint | None) -> list[str]:
    step = max(1, len(points) // _SHOWN_POINTS)
    shown = [point for at, point in enumerate(points) if at % step == 0 or point in (chosen, points[-1])]
    rows = [
        [f"{p.threshold:g}", str(p.kept), *map(number, (p.precision, p.recall, p.f1)), "chosen" if p is chosen else ""]
        for p in shown
    ]
    return table([["threshold", "kept", "precision", "recall", "F1", ""], *rows], "  ")


def _mistakes(joined: Joined, spec: DimensionSpec, threshold: float) -> list[str]:
    """Those furthest on the wrong side first."""
    wrong = []
    for weight, entry in _weighed(joined, spec):
        is_kept = weight >= threshold
        if any((label.score > spec.low) != is_kept for label in entry.labels):
            wrong.append((weight, entry))
    wrong.sort(key=lambda mistake: -abs(mistake[0] - threshold))
    return [
        f"  {'kept' if weight >= threshold else 'dropped'} at {weight:.2f} against its label: "
        f"{entry.judgment.case}/{entry.judgment.item} “{one_line(entry.title, 50)}”, "
        f"for “{one_line(entry.request.query or '', 60)}”"
        for weight, entry in wrong[:_SHOWN_MISTAKES]
    ]
