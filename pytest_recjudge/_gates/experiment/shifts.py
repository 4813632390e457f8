"""Where a change between two arms lies: by position, tag and feature. It describes, and decides no verdict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ..._model.request import cluster_of
from ..._scoring.pairing import is_fault, judgments_of
from ..._scoring.run import Result
from ..._stats.interval import TINY, Interval, holm
from ..._stats.means import unpaired_difference
from .arms import Arm

POSITIONS = 10
_TAGS = 30
_EXAMPLES = 3
#: Named figures of one request.
Measurer = Callable[[Result], Iterable[tuple[str, float]]]


@dataclass(kw_only=True)
class Shift:
    """`moved`: significant after correction within its table. The cases are where each arm shows it most."""

    name: str
    before: float
    after: float
    difference: Interval
    moved: bool = False
    cases: list[str] = field(default_factory=list)
    control_cases: list[str] = field(default_factory=list)

    @property
    def strength(self) -> float:
        se = self.difference.se
        return abs(self.after - self.before) / se if se else float("inf")


def shifts(control: Arm, treatment: Arm, measure: Measurer, alpha: float, *, paired: bool) -> list[Shift]:
    """One shift for each figure that both arms have."""
    old, new = _measured(control, measure), _measured(treatment, measure)
    found = []
    for name in (name for name in old if name in new):
        before, after = old[name], new[name]
        if paired:
            before = {case: figure for case, figure in before.items() if case in after}
            after = {case: after[case] for case in before}
        if not before:
            continue
        one = _shift(name, _columns(before), _columns(after), alpha)
        one.cases, one.control_cases = examples(
            {case: value for case, (value, _) in before.items()},
            {case: value for case, (value, _) in after.items()},
            paired=paired,
        )
        found.append(one)
    return mark_moved(found, alpha)


def _measured(arm: Arm, measure: Measurer) -> dict[str, dict[str, tuple[float, str]]]:
    found: defaultdict[str, dict[str, tuple[float, str]]] = defaultdict(dict)
    for result in arm.results:
        cluster = cluster_of(result.request)
        for name, value in measure(result):
            found[name][result.request.id] = value, cluster
    return found


def _columns(figures: Mapping[str, tuple[float, str]]) -> tuple[list[float], list[str]]:
    return [value for value, _ in figures.values()], [cluster for _, cluster in figures.values()]


def _shift(name: str, old: tuple[list[float], list[str]], new: tuple[list[float], list[str]], alpha: float) -> Shift:
    """Each side is its values and their clusters. Clusters on both sides are paired by the estimate itself."""
    difference = unpaired_difference(*old, *new, 1 - alpha)
    return Shift(name=name, before=fmean(old[0]), after=fmean(new[0]), difference=difference)


def mark_moved(table: list[Shift], alpha: float) -> list[Shift]:
    p_values = [1.0 if one.difference.tail is None else 2 * one.difference.tail for one in table]
    for one, p in zip(table, holm(p_values), strict=True):
        one.moved = p <= alpha
    return table


def examples(before: Mapping[str, float], after: Mapping[str, float], *, paired: bool) -> tuple[list[str], list[str]]:
    """The treatment's requests that show the change most, and the control's to set beside them."""
    centre = fmean(before.values())
    sign = 1 if fmean(after.values()) > centre + TINY else -1
    gaps = {case: sign * (value - (before[case] if paired else centre)) for case, value in after.items()}
    ranked = sorted(gaps, key=lambda case: -gaps[case])
    cases = [case for case in ranked[:_EXAMPLES] if gaps[case] > TINY] or ranked[:1]
    return cases, cases if paired else sorted(before, key=lambda case: abs(before[case] - centre))[:_EXAMPLES]


def by_position(dimension: str) -> Measurer:
    def measure(result: Result) -> Iterator[tuple[str, float]]:
        places = _places(result, dimension)
        yield from ((str(position), value) for position, value in places if position <= POSITIONS)
        if rest := [value for position, value in places if position > POSITIONS]:
            yield f"{POSITIONS + 1}+", fmean(rest)

    return measure


def head_over_tail(dimension: str, head: int) -> Measurer:
    """How much better the first positions score than the rest. If that changes, the change depends on position."""

    def measure(result: Result) -> Iterator[tuple[str, float]]:
        places = _places(result, dimension)
        top, rest = ([value for position, value in places if (position <= head) is side] for side in (True, False))
        if top and rest:
            yield "head", fmean(top) - fmean(rest)

    return measure


def _places(result: Result, dimension: str) -> list[tuple[int, float]]:
    judgments = judgments_of(result, dimension) if result.request.ordered else ()
    return [(one.position, one.value) for one in judgments if one.position and one.value is not None]


def by_tag(dimension: str, arms: Sequence[Arm]) -> Measurer:
    counts = Counter(tag for arm in arms for result in arm.results for tag in result.request.tags)
    common = {tag for tag, _ in counts.most_common(_TAGS)}

    def measure(result: Result) -> list[tuple[str, float]]:
        tags = [tag for tag in result.request.tags if tag in common]
        score = result[dimension].score if tags and dimension in result else None
        return [] if score is None else [(tag, score) for tag in tags]

    return measure


def by_feature(dimension: str) -> Measurer:
    """What the rubric counted, and what the embedded judge measured."""

    def measure(result: Result) -> Iterator[tuple[str, float]]:
        figures = defaultdict(list)
        for judgment in judgments_of(result, dimension):
            similarity = None if judgment.fallback else (judgment.detail or {}).get("similarity")
            for name, value in {**(judgment.features or {}), "similarity": similarity}.items():
                if isinstance(value, int | float):
                    figures[name].append(value)
        yield from ((name, fmean(values)) for name, values in figures.items())
        # A repeated item is settled by a rule, before any feature is counted.
        if dimension == "diversity" and (items := result.request.items):
            yield "repeated_items", len(items) - len({item.id for item in items})

    return measure


def unscored(dimension: str) -> Measurer:
    """The share of a request that has no score, and the share that a fault took."""

    def measure(result: Result) -> Iterator[tuple[str, float]]:
        judgments = judgments_of(result, dimension)
        yield "unscored", fmean(one.value is None for one in judgments) if judgments else 1.0
        yield "failed", fmean(map(is_fault, judgments)) if judgments else float(bool(result.error))

    return measure
