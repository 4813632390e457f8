"""One dimension on both sides, and what every check of it needs to know."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._model.evaluator import DimensionSpec
from ..._scoring.columns import Floats, Ints, Mask
from .check import FALL, RISE, Check, Measure, measured
from .judgments import Judgments, judgments_on
from .sides import Part, Side, Sides, Values
from .thresholds import MARGINS_FOR_A_FEW
from .tolerance import Tolerance


@dataclass(frozen=True, kw_only=True)
class Scored:
    spec: DimensionSpec
    sides: Sides
    old: Judgments
    new: Judgments
    tolerance: Tolerance
    #: For each pair, whether its list changed.
    changed: Mask | None = None

    @property
    def worse(self) -> int:
        return RISE if self.spec.lower_is_better else FALL

    @cached_property
    def means(self) -> Values:
        return self.sides.values(self.old.mean(self.old.score), self.new.mean(self.new.score))

    @property
    def per_request(self) -> bool:
        """False where the figure is no mean of the requests' scores, as an AUC or a Gini is."""
        return self.spec.statistic == "mean"

    def values(self, part: Part | None = None) -> Values:
        """Whose mean is the dimension's figure, of the set or of a part of it."""
        means = self.means if part is None else self.means.only(part)
        if self.per_request:
            return means
        known = means.known if self.sides.paired or self.spec.statistic == "auc" else _of_one_size(means)
        old, old_groups = _pseudo_values(self.sides.old, self.spec.name, known.old)
        new, new_groups = _pseudo_values(self.sides.new, self.spec.name, known.new)
        if not self.sides.paired:
            new_groups = new_groups + len(old_groups)
        return Values(self.sides, old, new, old_groups, new_groups, per_request=False)

    @cached_property
    def figure(self) -> Values:
        return self.values()

    @cached_property
    def baseline(self) -> float:
        """Where the figure is undefined, no check is made, and nothing reads this."""
        known = self.figure.before[self.figure.known.old]
        return float(known.mean()) if len(known) else 0.0

    @cached_property
    def scale(self) -> float:
        if self.spec.bounded:
            return self.spec.high - self.spec.low
        known = self.means.before[self.means.known.old]
        return span_of(known) if self.per_request and len(known) else abs(self.baseline)

    @cached_property
    def margin(self) -> float:
        spec = self.spec
        # A sum of money or of time has a bottom, though none was given. Its spread alone would let it halve.
        if spec.low == -math.inf and self.per_request and not (self.old.score < 0).any():
            spec = replace(spec, low=0)
        return self.tolerance.margin(spec, self.baseline, self.scale)

    @property
    def margin_share(self) -> float:
        """The margin as a share of the scale, from which the margins of other measures follow."""
        return self.margin / self.scale if self.scale else 0.0

    @cached_property
    def scores_per_list(self) -> float:
        counts = self.new.count(self.new.is_scored)
        return max(1.0, float(np.median(counts[counts > 0])) / self.new.shape[0]) if counts.any() else 1.0

    @property
    def step(self) -> float:
        """The least by which a request's mean can move."""
        level = 1 if self.spec.levels else self.spec.high - self.spec.low
        return level / self.scores_per_list

    @property
    def margin_for_a_few(self) -> float:
        """Never less than one score's move by one level, which may have crossed the line by a hair."""
        return max(MARGINS_FOR_A_FEW * self.margin, self.step if self.spec.levels else 0)

    @cached_property
    def is_hit_or_miss(self) -> bool:
        """No score lies between the ends, or most are the lowest. The smallest fall that there is then is a miss."""
        scores = self.old.score[self.old.is_scored]
        if 2 * np.count_nonzero(scores == self.spec.worst) > len(scores):
            return True
        both = np.concatenate([scores, self.new.score[self.new.is_scored]])
        return len(self.spec.levels) <= 2 and bool(np.isin(both, (self.spec.low, self.spec.high)).all())

    def measure(self, kind: str, words: str = "") -> Measure:
        """On the dimension's own scale, with its margin."""
        return Measure(name=self.spec.name, kind=kind, words=words, worse=self.worse, margin=self.margin)

    def check(self, measure: Measure, values: Values) -> list[Check]:
        """Empty where a side has no value."""
        step, scale = self.step, self.spec.high - self.spec.low
        if measure.is_share:
            step, scale = 1 / self.scores_per_list, 1
        found = measured(measure, values, self.tolerance.confidence, step=step, scale=scale)
        return [found] if found else []


def scored_on(
    sides: Sides, name: str, tolerance: Tolerance, *, top_k: int | None = None, changed: Mask | None = None
) -> Scored:
    """Of a pair, an item that a fault left unscored on one side is left out of both."""
    old, new = judgments_on(sides.old, name, top_k), judgments_on(sides.new, name, top_k)
    spec = sides.new.columns.scores[name].spec
    scored = Scored(spec=spec, sides=sides, old=old, new=new, tolerance=tolerance, changed=changed)
    if not (sides.paired and (old.is_fault.any() or new.is_fault.any())):
        return scored
    faulty = np.concatenate([old.subject[old.is_fault], new.subject[new.is_fault]])
    return replace(scored, old=old.without(np.isin(old.subject, faulty)), new=new.without(np.isin(new.subject, faulty)))


def _of_one_size(values: Values) -> Part:
    """More lists cover more items, so the larger arm is cut to the size of the smaller by a fixed choice of users."""
    size = min(values.known.old.sum(), values.known.new.sum())
    chances = np.random.default_rng(0).random(len(values.sides.new.columns))

    def cut(known: Mask, users: Ints) -> Mask:
        kept = np.zeros(len(known), dtype=bool)
        kept[np.argsort(np.where(known, chances[users], np.inf), kind="stable")[:size]] = True
        return kept

    return Part(cut(values.known.old, values.old_users), cut(values.known.new, values.new_users))


def _pseudo_values(side: Side, name: str, known: Mask) -> tuple[Floats, Ints]:
    values = np.full((len(side.training_runs), len(side)), np.nan)
    groups = np.zeros(len(side), dtype=np.int32)
    for run, columns in enumerate(side.training_runs):
        jackknife = columns.scores[name].pseudo_values
        sample = jackknife(side.rows[known]) if jackknife and known.any() else None
        if sample:
            values[run, known], groups[known] = sample
    return values, groups


def span_of(values: Floats) -> float:
    """What stands for the scale of values that have none: their size or, if that is more, four standard deviations."""
    return float(max(abs(values.mean()), 4 * values.std()))
