"""One dimension's judgments on one side, as arrays."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._scoring.columns import NO_EVIDENCE, OUTCOMES, Floats, Ints, Mask, ScoreColumns
from ..._scoring.parts import chosen, every_row, taken
from .sides import Side

#: An odd number that spreads places over all 64 bits, so that a place and an item make one key.
_SPREAD = 0x2545F4914F6CDD1D
_IS_FAULT = ~np.isin(np.arange(len(OUTCOMES)), (0, *NO_EVIDENCE))


@dataclass(frozen=True, kw_only=True)
class Judgments:
    """An element for each judgment of each training run."""

    #: Training runs, and places.
    shape: tuple[int, int]
    #: The judgment's training run and place, as one index into an array of that shape.
    cell: Ints
    position: Ints
    item: Ints
    outcome: Ints
    score: Floats
    raw_score: Floats

    @property
    def place(self) -> Ints:
        return self.cell % self.shape[1] if self.shape[0] > 1 else self.cell

    @property
    def is_scored(self) -> Mask:
        return ~np.isnan(self.score)

    @property
    def is_fault(self) -> Mask:
        """A score that should be there, as against one for which the request holds no evidence."""
        return _IS_FAULT[self.outcome]

    @property
    def subject(self) -> Ints:
        """Equal for one item of one request on both sides."""
        return self.place.astype(np.int64) * _SPREAD + self.item

    def count(self, which: Mask | None = None) -> Ints:
        """For each place, over all training runs."""
        return np.bincount(self.place if which is None else self.place[which], minlength=self.shape[1])

    def share(self, which: Mask) -> Floats:
        """For each place, these as a share of its judgments. 0 where it has none."""
        shares: Floats = self.count(which) / np.maximum(self.count(), 1)
        return shares

    def mean(self, numbers: Floats, weights: Floats | None = None) -> Floats:
        """For each request, over its judgments that have a score. NaN where one of those has no number."""
        size = self.shape[0] * self.shape[1]
        if numbers is self.score and self.cell is every_row(size):
            # Each request has one judgment.
            return numbers.reshape(self.shape)
        scored = self.is_scored
        cells = self.cell[scored]
        shares = np.ones(len(cells)) if weights is None else weights[scored]
        totals = np.bincount(cells, shares, size)
        means: Floats = np.bincount(cells, numbers[scored] * shares, size) / np.where(totals > 0, totals, np.nan)
        return means.reshape(self.shape)

    def without(self, which: Mask) -> "Judgments":
        return replace(self, score=np.where(which, np.nan, self.score))

    def causes(self, which: Mask) -> Counter[str]:
        counts = np.bincount(self.outcome[which])
        return Counter({OUTCOMES[outcome]: int(n) for outcome, n in enumerate(counts) if n})


def judgments_on(side: Side, name: str, top_k: int | None = None) -> Judgments:
    """With `top_k`, only those of the first positions and of whole lists."""
    runs = [columns.scores[name] for columns in side.training_runs]
    places = [taken(side.places, scores.request) for scores in runs]
    kept = [_kept(scores, own, top_k) for scores, own in zip(runs, places, strict=True)]

    def joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
        parts = [chosen(array, keep) for array, keep in zip(arrays, kept, strict=True)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return Judgments(
        shape=(len(runs), len(side)),
        cell=joined([run * len(side) + own if run else own for run, own in enumerate(places)]),
        position=joined([scores.position for scores in runs]),
        item=joined([scores.item for scores in runs]),
        outcome=joined([scores.outcome for scores in runs]),
        score=joined([scores.score for scores in runs]),
        raw_score=joined([scores.raw_score for scores in runs]),
    )


def _kept(scores: ScoreColumns, places: Ints, top_k: int | None) -> Mask:
    if top_k is None:
        return places >= 0
    return (places >= 0) & (scores.position <= top_k)
