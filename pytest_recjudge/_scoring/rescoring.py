"""The same inputs under two evaluators."""

from collections.abc import Iterator

from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._stats.interval import TINY
from .pairing import judgments_of
from .run import BaseRun


def same_scale(old: DimensionSpec, new: DimensionSpec) -> bool:
    return (old.low, old.high, old.scope, set(old.levels)) == (new.low, new.high, new.scope, set(new.levels))


def rescored(name: str, baseline: BaseRun, rejudged: BaseRun) -> Iterator[tuple[Judgment, Judgment]]:
    """The old and the new judgment of each subject that has a score under both evaluators."""
    for case, result in rejudged.results.items():
        # An item that a list repeats is one subject, as it is to raters and reviewers.
        then = {judgment.item: judgment for judgment in reversed(judgments_of(baseline.results[case], name))}
        for new in judgments_of(result, name):
            old = then.pop(new.item, None)
            if old and old.value is not None and new.value is not None:
                yield old, new


def moved_judgments(name: str, baseline: BaseRun, rejudged: BaseRun) -> list[tuple[Judgment, Judgment]]:
    """Those that a reviewer is asked about. On a new scale, that is every one."""
    pairs = list(rescored(name, baseline, rejudged))
    if not same_scale(baseline.evaluator(name).dimension, rejudged.evaluator(name).dimension):
        return pairs
    return [(old, new) for old, new in pairs if score_moved(old, new)]


def score_moved(old: Judgment, new: Judgment) -> bool:
    if old.value is None or new.value is None:
        return False
    return abs(new.value - old.value) > TINY
