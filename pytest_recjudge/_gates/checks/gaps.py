"""What keeps paired scores from standing for the set. What has no score may be what got worse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._model.text import count
from ..._scoring.columns import Floats, Mask
from ..._scoring.pairing import some, tally
from ..._stats.interval import TINY
from ..._stats.means import paired_difference
from .judgments import Judgments, judgments_on
from .sides import Sides
from .thresholds import EVIDENCE_LOSS, FEWEST_PAIRS


@dataclass(frozen=True)
class Gaps:
    """Of one dimension. Each array has an element for each pair."""

    name: str
    sides: Sides
    old: Judgments
    new: Judgments
    #: A judge sees only a sample of the users, which may have grown or shrunk.
    sampled: bool = False

    @cached_property
    def scored_before(self) -> Floats:
        return self.old.share(self.old.is_scored)

    @cached_property
    def scored_after(self) -> Floats:
        return self.new.share(self.new.is_scored)

    @cached_property
    def applies(self) -> Mask:
        """Elsewhere, neither side holds the dimension's evidence, or the user is not in both samples."""
        has_fault = self.old.count(self.old.is_fault) + self.new.count(self.new.is_fault) > 0
        applies = (self.scored_before > 0) | (self.scored_after > 0) | has_fault
        if self.sampled:
            applies &= (self.old.count() > 0) & (self.new.count() > 0)
        return applies

    @cached_property
    def _newly_failed(self) -> Mask:
        failed = self.new.is_fault
        if not failed.any():
            return failed
        had_failed: Mask = np.isin(self.new.subject, self.old.subject[self.old.is_fault])
        return failed & ~had_failed

    @cached_property
    def lost_all(self) -> Mask:
        lost: Mask = self.applies & (self.scored_before > 0) & (self.scored_after == 0)
        return lost

    @cached_property
    def lost(self) -> Floats:
        """The share that a fault has taken since the baseline."""
        return np.where(self.lost_all, 1.0, self.new.share(self._newly_failed))

    @cached_property
    def unseen(self) -> Floats:
        """The share that cannot be compared."""
        faults = np.maximum(self.old.share(self.old.is_fault), self.new.share(self.new.is_fault))
        one_sided = (self.scored_before == 0) | (self.scored_after == 0)
        return np.where(self.applies & one_sided, 1.0, faults * self.applies)

    def named(self, pairs: Mask) -> str:
        """'2 requests (r1, r7)'."""
        return f"{count(int(pairs.sum()), 'request')} ({some(self.sides.new.ids(pairs))})"

    def problems(self, enough: float, max_lost: float, alpha: float) -> list[str]:
        requests = int(self.applies.sum())
        if not requests:
            return [
                f"{self.name} has no score on either side: no request holds its evidence. Add that, or leave it out."
            ]
        if self.lost.sum() > max_lost * requests:
            causes = self.new.causes(self._newly_failed | (self.lost_all[self.new.place] & ~self.new.is_scored))
            return [
                f"{self.name} lost scores on {self.named(self.lost > 0)}, to {tally(causes) or 'an empty list'}. What "
                f"has no score may be what got worse. Put that right and run again, or raise max_lost ({max_lost:g})."
            ]
        compared = requests - self.unseen.sum()
        if (self.applies & (self.unseen < 1)).sum() < FEWEST_PAIRS or compared < enough * requests - TINY:
            why = f" Unscored now: {self._unscored()}." if not self.new.is_scored.all() else ""
            return [
                f"Too few pairs for {self.name}: {compared / requests:.0%} of its {count(requests, 'request')} is "
                f"scored on both sides.{why} Score the rest, and record the baseline again if the gaps are there."
            ]
        loss = self._evidence_loss(alpha)
        if loss > max_lost:
            return [
                f"{self.name} lost scores: the share of items with one fell by {loss:.0%} ({self._unscored()}). "
                f"Give the new items the evidence that it needs, or raise max_lost ({max_lost:g})."
            ]
        return []

    def _unscored(self) -> str:
        return tally(self.new.causes(~self.new.is_scored))

    def _evidence_loss(self, alpha: float) -> float:
        """The net fall in the share that is scored, or 0 where it is no more than a change of items explains."""
        before, after = self.scored_before[self.applies], self.scored_after[self.applies]
        loss = float(before.mean() - after.mean())
        if loss <= EVIDENCE_LOSS[0]:
            return 0.0
        p = paired_difference(before, after, self.sides.new.users[self.applies]).p(-1)
        return loss if loss > EVIDENCE_LOSS[1] or p is None or p <= alpha else 0.0


def gaps_on(sides: Sides, name: str, top_k: int | None = None, *, sampled: bool = False) -> Gaps:
    return Gaps(name, sides, judgments_on(sides.old, name, top_k), judgments_on(sides.new, name, top_k), sampled)
