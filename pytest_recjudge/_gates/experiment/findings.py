"""What changed in the feeds, as sentences. Each says what moved and where, and none says why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from ..._model.text import one_line
from ..._scoring.columns import Floats
from ..._scoring.lines import measure_name
from ..._scoring.pairing import judgments_of
from ..._stats.interval import holm
from ..checks.check import FALL, RISE, Check, Measure, measured
from ..checks.judgments import Judgments, judgments_on
from ..checks.sides import Values
from ..checks.text import figure, harm_done, movement
from ..diagnosis.result import Group
from .arms import Arm, Arms
from .options import ExperimentOptions
from .result import Caveat, Finding, Treatment

#: Each feature of diversity in words, and the direction in which it makes a list less diverse.
_FEATURES = {
    "top_category_share": ("category concentration", RISE),
    "top_author_share": ("author concentration", RISE),
    "top_author_type_share": ("author-type concentration", RISE),
    "longest_category_run": ("the longest run of one category", RISE),
    "distinct_categories": ("the number of categories", FALL),
    "near_duplicate_titles": ("near-duplicate titles", RISE),
}
#: Where the embedded judge keeps its measure. Of diversity, it says what nothing that is counted can.
_MEANING = "similarity"
_FEATURES_NAMED = 4
_HEAD = 3
_EXAMPLES = 3


def outcome(check: Check, arms: Arms) -> str:
    """For a decision: 'clicks fell 48% (0.198 to 0.102)'. A score is said to get better or worse, not to rise."""
    before, after = figure(check.before, check), figure(check.after, check)
    where = "" if check.slice is None else f" in {one_line(check.slice, 60)!r}"
    if check.kind == "signal" and check.before > 0 and before != after:
        name = "clicks" if check.name == "click" else one_line(check.name, 40)
        verb = "rose" if check.after > check.before else "fell"
        return f"{name}{where} {verb} {abs(check.after / check.before - 1):,.0%} ({before} to {after})"
    spec = arms.sides.new.columns.scores[check.name].spec if check.kind == "mean" else None
    if spec and spec.levels and before != after:
        best = spec.low if spec.lower_is_better else spec.high
        how = "worse" if check.harm > 0 else "better"
        return f"{check.name}{where} got {how} ({before} to {after}, where {best:g} is best)"
    return harm_done(check) if check.harm > 0 else movement(check)


def group_caveat(group: Group, arms: Arms, options: ExperimentOptions) -> Caveat:
    leading = group.effects[0]
    harm = outcome(replace(leading.check, before=leading.before, after=leading.after), arms)
    decides = options.spelt("slices", [group.name])
    return Caveat(
        f"where {one_line(group.name, 120)}, {harm}",
        f"Read that group's feeds. Add {decides} to have it decide the verdict.",
    )


def findings(found: Treatment, options: ExperimentOptions) -> list[Finding]:
    """Of each dimension whose mean moved."""
    means = [check for check in found.checks if check.kind == "mean" and check.slice is None]
    moved = [check for check in means if check.verdict in ("regressed", "worsened", "met")]
    told: list[Finding] = []
    for check in sorted(moved, key=lambda check: check.verdict == "met"):
        told += _of_features(check, found.arms, found.alpha)
        told += _of_positions(check, found.arms, options)
    return told


def _of_features(check: Check, arms: Arms, alpha: float) -> Iterator[Finding]:
    """Those that clearly moved, clearest first. Of diversity's, only those that moved the way that its score did."""
    old, new = _features(arms.control, check.name), _features(arms.treatment, check.name)
    is_diversity = not _FEATURES.keys().isdisjoint(new)
    shared = [name for name in new if name in old and (is_diversity or name != _MEANING)]
    table = [_shift(name, arms.sides.values(old[name][None], new[name][None]), alpha) for name in shared]
    clear = sorted(_clear([*filter(None, table)], alpha), key=lambda one: (one.name == _MEANING, one.difference.tail))
    meaning = f"the {measure_name(arms.sides.new.columns.scores[check.name].spec)} in meaning", FALL
    told = 0
    for shift in clear:
        words, worse = meaning if shift.name == _MEANING else _FEATURES.get(shift.name, ("", 0))
        is_against = (shift.after - shift.before) * worse * check.harm < 0
        if not is_against and told < _FEATURES_NAMED:
            told += 1
            name = f"{words} ({shift.name})" if shift.name in _FEATURES else words or one_line(shift.name, 40)
            text = f"In {check.name}, {movement(replace(shift, name=name))}."
            yield Finding(text, check.name, shift.examples[:_EXAMPLES])


def _features(arm: Arm, dimension: str) -> dict[str, Floats]:
    """What the rubric counted and the embedded judge measured, as a mean for each request."""
    table: dict[str, Floats] = defaultdict(lambda: np.full(len(arm.side), np.nan))
    for place, result in enumerate(arm.results):
        figures = defaultdict(list)
        for judgment in judgments_of(result, dimension):
            measure = None if judgment.fallback else (judgment.detail or {}).get(_MEANING)
            for name, value in {**(judgment.features or {}), _MEANING: measure}.items():
                if isinstance(value, int | float):
                    figures[name].append(value)
        for name, values in figures.items():
            table[name][place] = fmean(values)
    return dict(table)


def _shift(name: str, values: Values, alpha: float) -> Check | None:
    """Its examples are the requests that moved furthest the way that the mean did."""
    measure = Measure(name=name, kind="feature", worse=RISE, margin=0)
    shift = measured(measure, values, 1 - alpha)
    return measured(replace(measure, worse=FALL), values, 1 - alpha) if shift and shift.harm < 0 else shift


def _clear(shifts: Sequence[Check], alpha: float) -> list[Check]:
    p_values = [1.0 if one.difference.tail is None else 2 * one.difference.tail for one in shifts]
    return [one for one, p in zip(shifts, holm(p_values), strict=True) if p <= alpha]


def _of_positions(check: Check, arms: Arms, options: ExperimentOptions) -> Iterator[Finding]:
    """Where the first positions changed by clearly more, or less, than the rest."""
    if not all(request.ordered for arm in (arms.control, arms.treatment) for request in arm.requests):
        return
    old, new = (judgments_on(side, check.name, options.top_k) for side in (arms.sides.old, arms.sides.new))
    head = min(_HEAD, int(min(old.position.max(), new.position.max())) // 2)

    def means(side: Judgments) -> tuple[Floats, Floats]:
        top, rest = side.without(side.position > head), side.without(side.position <= head)
        return top.mean(top.score), rest.mean(rest.score)

    (old_top, old_rest), (new_top, new_rest) = means(old), means(new)
    pairs = (old_top, new_top), (old_rest, new_rest), (old_top - old_rest, new_top - new_rest)
    top, rest, gap = (_shift(check.name, arms.sides.values(*pair), options.tolerance.alpha) for pair in pairs)
    if top and rest and gap and _clear([gap], options.tolerance.alpha):
        first = "position 1" if head == 1 else f"positions 1-{head}"
        at_top, below = (figure(part.after - part.before, check, "+") for part in (top, rest))
        text = f"The change in {check.name} depends on position: {at_top} at {first} and {below} below."
        yield Finding(text, check.name, max(top, rest, key=lambda part: part.harm).examples[:_EXAMPLES])
